"""Linear discriminant analysis from class moments."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted

from trimtab import check_parameters
from trimtab_plugins.classifiers.base import LogOddsMixin
from trimtab_plugins.classifiers.lda.fisher import automatic_shrinkage, fisher_directions
from trimtab_plugins.classifiers.lda.geometry import Geometry, Pooling, covariance_gap
from trimtab_plugins.common.arrays import Floats, Ints
from trimtab_plugins.common.labels import find_classes
from trimtab_plugins.common.moments import Moments, class_moments, merge
from trimtab_plugins.common.parameters import Count, Share, unsuited
from trimtab_plugins.common.records import Recorded
from trimtab_plugins.common.table import validate
from trimtab_plugins.common.weights import check_weights

FLOATS = (np.float64, np.float32)


class LDA(Recorded, ClassNamePrefixFeaturesOutMixin, LogOddsMixin, TransformerMixin, BaseEstimator):
    """Linear discriminant analysis, for any number of classes and for singular covariances.

    Parameters
    ----------
    priors : "equal", sequence of float or None, default=None
        Class probabilities, by default the classes' shares. They move the intercept only.
    pooling : {"pooled", "equal"}, default="pooled"
        Whether a class's covariance counts by its rows, or each class's counts the same.
    shrinkage : float, "auto" or None, default=None
        How far, from 0 to 1, the covariance is drawn towards its diagonal.
    n_components : int or None, default=None
        The most directions that `transform` returns.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels, and the probabilities used for them.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.
    coef_, intercept_ : ndarray of shape (n_classes, n_features) and (n_classes,)
        Each class's linear score. With two classes there is one: the log odds of the second.
    centre_, scalings_ : ndarray of shape (n_features,) and (n_features, n_directions)
        The origin and the directions of Fisher's projection.
    shrinkage_ : float
        The shrinkage used.

    Examples
    --------
    >>> X, y = [[0, 0], [1, 1], [4, 4], [6, 6]], ["a", "a", "b", "b"]
    >>> lda = LDA().fit(X, y)
    >>> lda.predict([[2, 2], [3, 3]]).tolist(), lda.rank_, lda.redundant_columns_.tolist()
    (['a', 'b'], 1, [1])
    """

    _record_keys: ClassVar = {
        "classes_": "classes", "coef_": "coef", "intercept_": "intercept", "centre_": "centre",
        "scalings_": "scalings", "_n_features_out": "_n_features_out",
    }  # fmt: skip

    def __init__(
        self,
        *,
        priors: Literal["equal"] | Sequence[Share] | None = None,
        pooling: Pooling = "pooled",
        shrinkage: Literal["auto"] | Share | None = None,
        n_components: Count | None = None,
    ) -> None:
        self.priors = priors
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.n_components = n_components

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows `X` and their labels `y`. A weight of 2 counts a row twice."""
        check_parameters(self)
        X = validate(self, X, reset=True, dtype=FLOATS)
        labels, members = find_classes(y, len(X))
        if len(labels) < 2:
            raise ValueError(f"LDA needs more than 1 class; got 1 class: {labels.tolist()}.")
        return self._solve(labels, class_moments(X, members, check_weights(sample_weight, len(X))))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch, as if `fit` got all rows so far. The first call lists all `classes`."""
        check_parameters(self)
        first = not self.__sklearn_is_fitted__()
        if first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        known = self.classes_ if classes is None else find_classes(classes, len(classes)).labels
        if len(known) < 2 or not (first or np.array_equal(known, self.classes_)):
            raise ValueError(f"classes must be two or more, the same on each call; got {classes}.")
        X = validate(self, X, reset=first, dtype=FLOATS)
        labels, members = find_classes(y, len(X))
        found = dict(zip(labels.tolist(), members, strict=True))
        members = [found.pop(label, np.empty(0, np.intp)) for label in known.tolist()]
        if found:
            raise ValueError(f"y has labels {[*found]} outside classes={known.tolist()}.")
        batch = class_moments(X, members, check_weights(sample_weight, len(X)))
        return self._solve(known, batch if first else merge(self._moments(), batch))

    def decision_function(self, X: Any) -> Floats:
        """The log odds of the second class, or with more classes a score for each."""
        scores = self._multiply(X, self._fitted().coef_.T)
        scores += self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def transform(self, X: Any) -> Floats:
        """Fisher's projection: uncorrelated scores of unit variance within the classes."""
        return self._multiply(X, self._fitted().scalings_) - self.centre_ @ self.scalings_

    @property
    def rank_(self) -> int:
        """The number of linearly independent columns, after centring."""
        return len(Geometry(self._moments(), "pooled").independent_columns())

    @property
    def redundant_columns_(self) -> Ints:
        """The positions of the columns that are constant, or combinations of those not listed."""
        kept = Geometry(self._moments(), "pooled").independent_columns()
        return np.delete(np.arange(self.n_features_in_), kept)

    @property
    def covariance_gap_(self) -> float:
        """How far the class covariances differ: 0 if equal, and at most 1 for two classes.

        It is then the root mean square of (v₁ - v₂) / (v₁ + v₂) over the classes' variances
        along their common axes. NaN unless two classes have more than one row.
        """
        return covariance_gap(self._moments())

    def _resolve_priors(self, weights: Floats) -> Floats:
        if self.priors is None:
            return weights / weights.sum()
        if isinstance(self.priors, str):
            return np.full(len(weights), 1 / len(weights))
        if len(self.priors) != len(weights) or abs(sum(self.priors) - 1) >= 1e-6:
            raise unsuited(self, "priors", f"{len(weights)} probabilities that sum to 1")
        return np.array(self.priors, np.float64)

    def _solve(self, labels: NDArray[Any], moments: Moments) -> Self:
        self.priors_ = self._resolve_priors(moments.weights)
        geometry = Geometry(moments, self.pooling)
        self.shrinkage_ = (
            automatic_shrinkage(geometry) if self.shrinkage == "auto" else self.shrinkage or 0.0
        )
        directions, rank = fisher_directions(geometry, self.shrinkage_)
        if self.shrinkage is None and rank > moments.sizes.sum() - np.count_nonzero(moments.counts):
            warnings.warn(
                f"LDA has too few rows for {self.n_features_in_} columns: it separates any labels, "
                "and its probabilities are 0 or 1. Set shrinkage='auto', or reduce the columns.",
                stacklevel=3,
            )
        scalings, positions = geometry.to_columns(directions), geometry.offsets @ directions
        with np.errstate(divide="ignore"):  # a class not yet seen is never predicted
            constants = np.log(self.priors_ * (moments.counts > 0)) - (positions**2).sum(axis=1) / 2
        if len(labels) == 2:
            positions, constants = positions[1:] - positions[:1], constants[1:] - constants[:1]
        self.classes_, self.centre_ = labels, geometry.centre
        self.coef_ = positions @ scalings.T
        self.intercept_ = constants - self.coef_ @ self.centre_
        self.scalings_ = scalings[:, : self.n_components]
        self._n_features_out = self.scalings_.shape[1]
        self._counts, self._weights, self.means_, self._spreads = moments
        return self

    def _moments(self) -> Moments:
        return Moments(self._fitted()._counts, self._weights, self.means_, self._spreads)

    def _multiply(self, X: Any, weights: Floats) -> Floats:
        X = validate(self, X, reset=False, dtype=FLOATS)
        with np.errstate(invalid="ignore"):
            products = X @ weights
        if not np.isfinite(products).all():
            assert_all_finite(X, input_name="X")
        return products

    def _fitted(self) -> Self:
        if not self.__sklearn_is_fitted__():  # check_is_fitted builds the tags on every call
            check_is_fitted(self)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")
