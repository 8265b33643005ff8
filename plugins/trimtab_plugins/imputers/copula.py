"""Imputation under a Gaussian copula."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from trimtab import check_parameters
from trimtab_plugins.common.arrays import Floats, require_square_matrices, sample_rows
from trimtab_plugins.common.parameters import Count, Share
from trimtab_plugins.common.table import read_numbers
from trimtab_plugins.copulas.conditional import Normal, em_step, fill_gaps
from trimtab_plugins.copulas.margins import Margins
from trimtab_plugins.dependence.ranks import rank_scores
from trimtab_plugins.imputers.base import Imputer

_LEAST_SAMPLE, _ROWS_PER_COLUMN = 20_000, 50  # EM learns from the larger number of rows
# Gauss–Hermite quadrature, for the mean of a function of a normal variable.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


class CopulaImputer(Imputer):
    """Fill each gap with its mean given the rest of its row, under a Gaussian copula.

    Filled values stay within their column's range, and observed values do not change. A flag,
    count or code gets its conditional median instead, which is a value that it had.

    Parameters
    ----------
    max_iter : int, default=30
        The most EM iterations for the covariance of the normal scores.
    tol : float, default=0.003
        EM stops when no covariance changes by more than this.

    Attributes
    ----------
    mean_, covariance_ : ndarray
        Of the normal scores.
    n_iter_ : int
        The EM iterations that were run.

    Examples
    --------
    >>> X = np.column_stack([np.arange(100.0), np.arange(100.0) ** 2])
    >>> CopulaImputer().fit(X).transform([[np.nan, 1600]])
    array([[  40., 1600.]])
    """

    _record_keys: ClassVar = {"mean_": "mean", "covariance_": "covariance"}

    def __init__(self, max_iter: Count = 30, tol: Share = 0.003) -> None:
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the margins and the dependence. `y` is ignored."""
        check_parameters(self)
        values = read_numbers(self, X, reset=True)
        require_square_matrices(9, values.shape[1], "A copula")
        self.margins_ = Margins(values)
        rows, columns = values.shape
        sample = sample_rows(rows, max(_LEAST_SAMPLE, _ROWS_PER_COLUMN * columns))
        scores = rank_scores(values, ndtri)[sample]
        missing, normal = np.isnan(scores), Normal(np.zeros(columns), np.eye(columns))
        prior_rows = columns**2 / max(rows, columns)  # halves a square table's correlations
        self.covariance_, self.n_iter_, change = np.eye(columns), 0, np.inf
        while change > self.tol and self.n_iter_ < self.max_iter:
            normal = em_step(scores, missing, normal, prior_rows)
            before, self.covariance_ = self.covariance_, normal.lower @ normal.lower.T
            change = np.abs(self.covariance_ - before).max() if missing.any() else 0
            self.mean_, self.n_iter_ = normal.mean, self.n_iter_ + 1
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """A copy of `X` without gaps."""
        values = read_numbers(self, X, reset=False).copy(order="K")
        missing = np.isnan(values)
        rows = np.flatnonzero(missing.any(axis=1))
        scores = ndtri(self.margins_.uniforms(values[rows]), order="C")
        variances = np.empty_like(scores)
        normal = Normal(self.mean_, np.linalg.cholesky(self.covariance_))
        fill_gaps(scores, missing[rows], normal, variances)
        for column in np.flatnonzero(missing.any(axis=0)):
            gaps = missing[rows, column]
            fills = self._expected(int(column), scores[gaps, column], variances[gaps, column])
            values[rows[gaps], column] = np.nan_to_num(fills)
        return values

    def to_record(self) -> dict[str, Any]:
        return super().to_record() | {"margins": {"ordered": self.margins_.ordered}}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        imputer = super().from_record(record)
        imputer.margins_ = Margins(record["margins"]["ordered"].T)
        return imputer

    def _expected(self, column: int, mean: Floats, variance: Floats) -> Floats:
        """A column's conditional mean on the data's scale, or its median if it is discrete."""
        if self.margins_.discrete[column]:
            return self.margins_.quantile(column, ndtr(mean))
        scores = mean + np.outer(_NODES, np.sqrt(np.maximum(variance, 0)))
        return _WEIGHTS @ self.margins_.quantile(column, ndtr(scores)) / _WEIGHTS.sum()
