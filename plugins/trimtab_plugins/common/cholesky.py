"""Cholesky factors of singular matrices, and regression on a correlation matrix through them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from trimtab import DataError
from trimtab_plugins.common.arrays import Floats, Ints

# A share of a column's variance below this is rounding error.
EXACT = 1e-12


def forward_substitution(lower: ArrayLike, b: ArrayLike) -> Floats:
    """Solve `lower @ x = b` from the first row down.

    If `lower` is the Cholesky factor of some columns' correlations and `b` holds their
    correlations with another column, then `x @ x` is that column's R² on them.

    Parameters
    ----------
    lower
        A square matrix with no zero on its diagonal. What lies above the diagonal is ignored.
    b
        One right-hand side, or one in each column.

    Examples
    --------
    >>> forward_substitution([[2, 0], [1, 4]], [2, 9])
    array([1., 2.])
    """
    lower, b = np.asarray(lower, dtype=np.float64), np.asarray(b, dtype=np.float64)
    if b.ndim not in (1, 2) or lower.shape != (len(b), len(b)):
        raise DataError(
            f"lower must be square, with a row for each row of b; got the shapes {lower.shape} "
            f"and {b.shape}."
        )
    if not lower.diagonal().all():
        row = np.abs(lower.diagonal()).argmin()
        raise DataError(f"lower must have no zero on its diagonal; got one in row {row}.")
    return solve_lower(lower, b)


def solve_lower(lower: Floats, b: Floats, *, transposed: bool = False) -> Floats:
    """L⁻¹B, or L'⁻¹B, unchecked. SciPy's wrapper takes longer than a small solve."""
    return lapack.dtrtrs(lower.T, b, lower=0, trans=int(not transposed))[0] if b.size else b


def pivoted_cholesky(matrix: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """An order of the rows, and L of full column rank with LL' = `matrix` in that order.

    A pivot below `tolerance` counts as 0. The matrix is overwritten.
    """
    if not matrix.size:
        return np.empty(0, np.intp), matrix
    packed, order, rank, _ = lapack.dpstrf(matrix.T, tol=tolerance, lower=1, overwrite_a=1)
    return order.astype(np.intp) - 1, np.tril(packed[:, :rank])


def factor(correlation: Floats, columns: Ints) -> tuple[Ints, Floats]:
    """An independent subset of `columns` with the same span, and its Cholesky factor."""
    order, lower = pivoted_cholesky(correlation[columns[:, None], columns], EXACT / 10)
    rank = lower.shape[1]
    return columns[order[:rank]], lower[:rank]


def regress(correlation: Floats, sources: Ints, targets: Ints) -> tuple[Ints, Floats, Floats]:
    """The independent sources, the coefficients (sources by targets), and the variances left."""
    basis, lower = factor(correlation, sources)
    white = solve_lower(lower, correlation[basis[:, None], targets])
    left = np.maximum(correlation[targets, targets] - np.vecdot(white.T, white.T), 0)
    return basis, solve_lower(lower, white, transposed=True), left


def first_best(scores: Floats) -> int:
    """The first position of the largest score, so that rounding errors break no ties."""
    best = scores.max()
    return int(np.argmax(scores >= best - 1e-7 * abs(best)))
