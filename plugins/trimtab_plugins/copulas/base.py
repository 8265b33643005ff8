"""What copulas share: empirical margins, and sampling back to the data's scale."""

from abc import ABCMeta, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from trimtab import DataError
from trimtab_plugins.common.arrays import Floats, as_floats, blocks, check_count
from trimtab_plugins.copulas.margins import Margins

Seed = int | np.random.RandomState | np.random.Generator | None


def generator(seed: Seed) -> np.random.Generator:
    """A generator from any of the seeds that numpy or scikit-learn take."""
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31, size=4))
    if seed is not None and not isinstance(seed, np.random.Generator):
        check_count("random_state", seed, 0)
    return np.random.default_rng(seed)


def read_numbers(estimator: BaseEstimator, X: Any, *, reset: bool, copy: bool = False) -> Floats:
    """`X` as floats with NaN, its columns recorded in or checked against the estimator."""
    if not reset:
        check_is_fitted(estimator)
    return validate_data(
        estimator, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan", copy=copy
    )


def share_below(sample: Floats, points: Floats) -> Floats:
    """For each point, the share of the sample's rows that exceed it in no column."""
    counts = np.zeros(len(points))
    for rows in blocks(len(sample), 1, 2048):
        part = sample[rows]
        order = part.argsort(axis=0).T
        # Sets of rows are bits, so one operation intersects 64 rows.
        words, bits = order // 64, np.uint64(1) << (order % 64).astype(np.uint64)
        for some in blocks(len(points), 1, 2**15):
            inside = np.full((len(points[some]), -(-len(part) // 64)), ~np.uint64(0))
            for column, limits in enumerate(points[some].T):
                lowest = np.zeros((len(part) + 1, inside.shape[1]), dtype=np.uint64)
                lowest[np.arange(1, len(lowest)), words[column]] = bits[column]
                np.bitwise_or.accumulate(lowest, out=lowest)
                inside &= lowest.take(part[order[column], column].searchsorted(limits, "right"), 0)
            counts[some] += np.bitwise_count(inside).sum(axis=1)
    return counts / len(sample)


class Copula(BaseEstimator, metaclass=ABCMeta):
    """A copula with empirical margins."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the margins and the dependence of a table of numbers. `y` is ignored."""
        values = read_numbers(self, X, reset=True)
        margins = Margins(values)
        if not margins.counts.all():
            raise DataError(f"Column {margins.counts.argmin()} of X has no values. Drop it.")
        self._fit(values)
        self.margins_ = margins
        return self

    def pseudo_observations(self, X: ArrayLike) -> Floats:
        """Each value's mid-rank in its fitted column, over n + 1. NaN stays NaN."""
        values = read_numbers(self, X, reset=False)
        return self.margins_.uniforms(values)

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Any:
        """Draw rows on the data's scale: a DataFrame if fitted on named columns.

        A column of whole numbers, or of mostly repeated ones, takes only values that it had.
        """
        check_is_fitted(self)
        check_count("n_samples", n_samples, 1)
        rows = self.margins_.quantiles(self._draw(n_samples, generator(random_state)))
        if hasattr(self, "feature_names_in_"):
            return pd.DataFrame(rows, columns=self.feature_names_in_, copy=False)
        return rows

    @abstractmethod
    def cdf(self, U: ArrayLike) -> Floats:
        """The copula's distribution function at each row of `U`, a point of the unit cube."""

    @abstractmethod
    def _fit(self, X: Floats) -> None:
        """Learn the dependence."""

    @abstractmethod
    def _draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Points of the unit cube."""

    def _read_points(self, U: ArrayLike) -> Floats:
        check_is_fitted(self)
        points = as_floats(np.atleast_2d(U))
        if points.shape[1] != self.n_features_in_:
            raise DataError(f"U must have {self.n_features_in_} columns; got {points.shape[1]}.")
        outside = points[~((points >= 0) & (points <= 1))]
        if outside.size:
            raise DataError(
                f"U must hold numbers from 0 to 1; got {outside[0]}. "
                "For rows of data, pass pseudo_observations(X)."
            )
        return points

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
