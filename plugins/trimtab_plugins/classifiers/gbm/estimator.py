"""Gradient-boosted trees, sized to the rare class."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from trimtab_plugins.classifiers.base import as_outputs, squeeze_outputs
from trimtab_plugins.classifiers.gbm.boosting import grow_trees
from trimtab_plugins.classifiers.trees import TreeClassifier
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.common.parameters import Count, PositiveShare
from trimtab_plugins.common.seeds import Seed, generator


class GBMClassifier(TreeClassifier):
    """Regularised boosted trees, which grow only as far as the evidence for their splits goes.

    Parameters
    ----------
    n_estimators : int, default=100
        The rounds of boosting. With over two classes, a round adds a tree for each.
    learning_rate : float, default=0.09
        The share of each tree's step that is taken.
    max_leaf_nodes : int or None, default=None
        The most leaves of a tree; by default 1.5 times the root of the rare rows, from 4 to 48.
    random_state : int, RandomState, Generator or None, default=None
        Draws the rows and columns that each tree sees.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    levels_ : list
        For each column: None, or a category's common levels, of which None is its gap.
    booster_ : xgboost.Booster
        The trees. They take a level as its position in `levels_`.
    intercept_ : ndarray of shape (n_outputs,)
        The log-odds that the trees add to: one for two classes, or else one for each.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> model = GBMClassifier(random_state=0).fit(X, (X[:, 0] > 0) & (X[:, 1] > 0))
    >>> model.predict([[1, 1, 0], [1, -1, np.nan]]).tolist()
    [True, False]
    """

    _record_keys: ClassVar = {"classes_": "classes", "levels_": "levels", "intercept_": "intercept"}

    def __init__(
        self,
        *,
        n_estimators: Count = 100,
        learning_rate: PositiveShare = 0.09,
        max_leaf_nodes: Annotated[int, Field(ge=2)] | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or DataFrame. Only the ratios of the weights matter."""
        training = self._read_training(X, y, sample_weight)
        seed = int(generator(self.random_state).integers(2**31))
        self._keep(
            grow_trees(training, self.n_estimators, self.learning_rate, self.max_leaf_nodes, seed)
        )
        self.intercept_ = as_outputs(np.log(training.totals) + training.offsets)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or with more classes a score for each."""
        return squeeze_outputs(self._sums(X) + self.intercept_)

    def contributions(self, X: Any) -> Floats:
        """Each column's Shapley value in `decision_function`, and last the base.

        The shape is (rows, columns + 1), or (rows, classes, columns + 1) with over two classes.
        """
        parts = self._parts(X)
        parts[..., -1] += self.intercept_
        return squeeze_outputs(parts)
