"""A greedy choice of columns from which all the others can be rebuilt."""

from collections.abc import Callable

import numpy as np

from trimtab_plugins.common.arrays import Flags, Floats
from trimtab_plugins.common.cholesky import EXACT, factor, first_best, solve_lower

# From the number of kept columns to the largest share of a variance that may be left.
Allowance = Callable[[int], float]


def cover(correlation: Floats, allowance: Allowance, forced: Flags, preferred: Flags) -> Flags:
    """Add to `forced` until no other column has more than the allowance left.

    Each pick is the column that most reduces the total shortfall, and is a `preferred` one while
    any of those falls short.
    """
    kept = forced.copy()
    while True:
        others = np.flatnonzero(~kept)
        limit = allowance(int(kept.sum()))
        if limit < 0:
            return np.ones_like(kept)
        # Picks lower the allowance a little, so columns that were covered are checked again.
        basis, lower = factor(correlation, np.flatnonzero(kept))
        white = solve_lower(lower, correlation[np.ix_(basis, others)]).T
        falls_short = correlation[others, others] - np.vecdot(white, white) > limit
        short, white = others[falls_short], white[falls_short]
        if not short.size:
            return kept
        left = correlation[np.ix_(short, short)] - white @ white.T
        while short.size and limit >= 0:
            picks, left = _pick_some(left, limit, preferred[short])
            kept[short[picks]] = True
            limit = allowance(int(kept.sum()))
            still = (left.diagonal() > limit) & ~kept[short]
            short, left = short[still], left[still][:, still]


def _pick_some(left: Floats, limit: float, preferred: Flags) -> tuple[list[int], Floats]:
    """Pick from a shortlist while it beats the rest, so that the matrix is updated seldom."""
    variances = left.diagonal().copy()
    gains = _gains(left, variances, variances, limit)
    if preferred.any():
        gains[~preferred] = -1
    ranked = np.argsort(-(gains / gains.max()).round(7), kind="stable")
    size = min(8 + len(left) // 16, int(np.count_nonzero(gains >= 0)))
    shortlist = np.sort(ranked[:size])
    rival = 0.9 * gains[ranked[size]] if size < len(left) else 0
    rows, gains = left[shortlist], gains[shortlist]
    picks, factors = [], []
    while True:
        best = first_best(gains)
        picks.append(int(shortlist[best]))
        factors.append(rows[best] / np.sqrt(variances[picks[-1]]))
        rows -= factors[-1][shortlist, None] * factors[-1]
        variances -= factors[-1] ** 2
        variances[picks[-1]] = 0
        gains = _gains(rows, variances[shortlist], variances, limit)
        if gains.max() <= max(rival, 0):
            lower = np.array(factors)
            return picks, left - lower.T @ lower


def _gains(rows: Floats, pivots: Floats, variances: Floats, limit: float) -> Floats:
    """How much of the total shortfall each row's column would remove; 0 if it is covered."""
    explained = np.square(rows)
    explained /= np.maximum(pivots, EXACT)[:, None]
    np.minimum(explained, np.maximum(variances - limit, 0), out=explained)
    return explained.sum(axis=1) * (pivots > limit)
