"""The empirical copula."""

import numpy as np
from numpy.typing import ArrayLike

from trimtab import DataError
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.copulas.base import Copula, share_below
from trimtab_plugins.dependence.ranks import rank_scores


class EmpiricalCopula(Copula):
    """The joint distribution of a table's ranks. A sample from it repeats the table's rows.

    Attributes
    ----------
    points_ : ndarray
        The pseudo-observations of the rows without missing values. The margins use all rows.

    Examples
    --------
    >>> EmpiricalCopula().fit([[1, 10], [2, 30], [3, 20], [4, 40]]).cdf([[0.7, 0.5]])
    array([0.5])
    """

    def cdf(self, U: ArrayLike) -> Floats:
        """The share of pseudo-observations at or below each row of `U` in every column."""
        points = self._read_points(U)
        return share_below(self.points_, points)

    def _fit(self, X: Floats) -> None:
        complete = ~np.isnan(X).any(axis=1)
        if not complete.any():
            raise DataError(
                f"The empirical copula needs complete rows; all {len(X)} have a missing value. "
                "Impute first, or use GaussianCopula."
            )
        self.points_ = rank_scores(X)[complete]

    def _draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.points_[rng.integers(len(self.points_), size=count)]
