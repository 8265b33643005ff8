"""An additive model on the columns' copula scales."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from trimtab_plugins.classifiers.additive.basis import Basis, interpolate
from trimtab_plugins.classifiers.additive.discriminant import Discriminant
from trimtab_plugins.classifiers.additive.logistic import fit_logistic
from trimtab_plugins.classifiers.base import TableClassifier, as_outputs, squeeze_outputs
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.common.threads import one_thread_if


class AdditiveClassifier(TableClassifier):
    """Log-odds as a sum of one smooth curve for each number, and one effect for each level.

    A curve is a straight line plus a smooth function of the column's ranks, so skew and outliers
    hardly matter. How far each column is shrunk is learnt from the data, with nothing to tune.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    levels_ : list
        For each column: None, or a category's common levels, of which None is its gap.
    knots_ : list of ndarray of shape (n_knots,)
        For each column, the values between which its curve is straight. For a category they are
        positions in `levels_`, and the next position stands for any other level.
    effects_ : list of ndarray of shape (n_knots + 1, n_outputs)
        The log-odds that a column adds at each knot and, last, at a gap in a number. Their mean
        over the training rows is 0. There is one output for two classes, or else one for each.
    intercept_ : ndarray of shape (n_outputs,)
        The log-odds of an average row.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> model = AdditiveClassifier().fit(X, abs(X[:, 0]) > 1)
    >>> model.predict([[-2, 0, 0], [0, 0, 0], [2, 0, np.nan]]).tolist()
    [True, False, True]
    """

    _record_keys: ClassVar = {
        "classes_": "classes", "levels_": "levels", "knots_": "knots", "effects_": "effects",
        "intercept_": "intercept",
    }  # fmt: skip

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or DataFrame. Only the ratios of the weights matter."""
        training = self._read_training(X, y, sample_weight)
        with one_thread_if(True):  # another order of sums would end the search elsewhere
            basis = Basis(training)
            discriminant = Discriminant.from_design(basis.design, training, basis.owners).tuned()
            slopes, intercepts = fit_logistic(basis.design, training, discriminant)
        slopes = as_outputs(slopes)
        self.knots_ = basis.knots
        self.effects_ = [
            heights @ slopes[basis.owners == at] for at, heights in enumerate(basis.heights)
        ]
        self.intercept_ = as_outputs(intercepts + training.offsets)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or with more classes a score for each."""
        return squeeze_outputs(sum(self._effects(self._read(X)), self.intercept_))

    def contributions(self, X: Any) -> Floats:
        """What each column adds to `decision_function`, and last the base.

        The shape is (rows, columns + 1), or (rows, classes, columns + 1) with over two classes.
        """
        effects = list(self._effects(self._read(X)))
        base = np.broadcast_to(self.intercept_, effects[0].shape)
        return squeeze_outputs(np.stack([*effects, base], axis=-1))

    def _effects(self, values: Floats) -> Iterator[Floats]:
        return map(interpolate, self.knots_, self.effects_, values.T)
