"""Linear correlation, from one blocked pass of matrix products."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trimtab_plugins.common.arrays import Floats, blocks
from trimtab_plugins.dependence.matrix import MIN_OVERLAP, Overlap, check_input, finish


class PairMoments(NamedTuple):
    """Entry `[i, j]` is about the rows that have both columns. A single column stands for all."""

    correlation: Floats
    counts: Floats
    mean: Floats  # of column i, after a shift and scaling that are the same for every j
    variance: Floats


def pearson(X: ArrayLike, min_overlap: Overlap = MIN_OVERLAP) -> Floats:
    """Pearson's correlation of each pair of columns, on the rows that have both.

    Examples
    --------
    >>> float(pearson([[1, 6], [2, 4], [3, 2]])[0, 1].round(6))
    -1.0
    """
    return pair_moments(check_input(X, min_overlap), min_overlap).correlation


def pair_moments(X: Floats, min_overlap: int) -> PairMoments:
    """The correlations, with the counts, means and variances behind them."""
    rows, columns = X.shape
    centre = X.mean(axis=0)
    incomplete = np.flatnonzero(np.isnan(centre))
    for block in blocks(len(incomplete), rows):
        part = X.T[incomplete[block]]
        missing = np.isnan(part)
        counts = np.maximum(rows - missing.sum(axis=1), 1)
        centre[incomplete[block]] = np.where(missing, 0, part).sum(axis=1) / counts
    # Squares overflow or vanish only at absurd magnitudes, so only those pay for scaling.
    size = np.fmax(np.abs(centre), np.abs(X[0]))
    scale = np.where((size > 1e100) | ((size < 1e-100) & (size > 0)), size, 1)

    # Sums are taken over all rows, and over the rows of each incomplete column.
    products: Any = 0
    sums, squares = np.zeros((2, columns, 1 + len(incomplete)))
    overlaps = np.zeros((1 + len(incomplete),) * 2)
    for block in blocks(rows, columns, least=2048):
        values = X[block] - centre
        if (scale != 1).any():
            values /= scale
        present = np.ones((len(values), 1 + len(incomplete)), order="F")
        if incomplete.size:
            missing = np.isnan(values)
            values = np.where(missing, 0, values)
            present[:, 1:] = ~missing[:, incomplete]
            squares += np.square(values).T @ present
        product = values.T @ values
        products = np.add(product, products, out=product)
        sums += values.T @ present
        overlaps += present.T @ present
    if incomplete.size:
        slot = np.zeros(columns, dtype=np.intp)
        slot[incomplete] = 1 + np.arange(len(incomplete))
        sums, squares, overlaps = sums[:, slot], squares[:, slot], overlaps[np.ix_(slot, slot)]
    else:
        squares = products.diagonal()[:, None].copy()

    with np.errstate(divide="ignore", invalid="ignore"):
        spread = squares - sums**2 / overlaps
        # What is left of a constant after centring is rounding error.
        spread[(spread <= 1e-11 * squares) | (overlaps < min_overlap)] = np.nan
        deviation = np.sqrt(spread)
        by_pair = np.broadcast_arrays(products, sums, sums.T, overlaps, deviation, deviation.T)[1:]
        for block in blocks(columns, columns):  # whole temporaries would cost more than the product
            own_sum, other_sum, shared, own, other = (each[block] for each in by_pair)
            products[block] -= own_sum * other_sum / shared
            products[block] /= own * other
        return PairMoments(finish(products), overlaps, sums / overlaps, spread / overlaps)
