"""The correlation of the Gaussian copula."""

from typing import Literal

import numpy as np
from numpy.polynomial.hermite_e import hermevander
from numpy.typing import ArrayLike
from scipy.special import factorial, ndtr, ndtri, softmax

from trimtab import check_parameters
from trimtab_plugins.common.arrays import Flags, Floats, Ints, blocks
from trimtab_plugins.dependence.kendall import kendall
from trimtab_plugins.dependence.matrix import MIN_OVERLAP, Overlap, check_input, finish
from trimtab_plugins.dependence.pearson import pair_moments
from trimtab_plugins.dependence.ranks import correlate_on_shared_rows, rank_scores

_TERMS = 32  # of a Hermite series
# Integrals over a normal variable are weighted sums on this grid.
_GRID = np.linspace(-5, 5, 1000)
_WEIGHTS = softmax(-(_GRID**2) / 2)
# The orthonormal Hermite polynomials of degree 1 and up, on the grid.
_POLYNOMIALS = hermevander(_GRID, _TERMS)[:, 1:] / np.sqrt(factorial(np.arange(1, _TERMS + 1)))


def gaussian(
    X: ArrayLike,
    method: Literal["scores", "kendall"] = "scores",
    correct_ties: bool = True,
    min_overlap: Overlap = MIN_OVERLAP,
) -> Floats:
    """The correlation of the normal variables of which the columns are increasing functions.

    Parameters
    ----------
    method
        `"scores"` correlates normal scores; `"kendall"` takes sin(πτ/2).
    correct_ties
        Heavy ties, as in a flag, pull both estimates towards zero. If true, a pair with such a
        column gets the correlation that would give its normal scores the one observed.

    Examples
    --------
    >>> z = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 20_000)
    >>> float(gaussian(np.column_stack([np.exp(z[:, 0]), z[:, 1] > 1.28]))[0, 1].round(1))
    0.8
    """
    check_parameters(gaussian, method=method, correct_ties=correct_ties)
    values = check_input(X, min_overlap)
    scores = rank_scores(values, ndtri)
    of_scores, counts, mean, variance = pair_moments(scores, min_overlap)
    if counts.size > 1:
        # Ranking each pair anew is dear, and matters only if the shared rows are untypical.
        own_mean, own_variance = mean.diagonal()[:, None], variance.diagonal()[:, None]
        untypical = (mean - own_mean) ** 2 > 0.05**2 * own_variance
        untypical |= np.abs(variance - own_variance) > 0.1 * own_variance
        between = (values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))
        untypical[~between.any(axis=0)] = False  # new ranks would only rescale a flag
        correlate_on_shared_rows(of_scores, values, untypical | untypical.T, ndtri)
    matrix = of_scores if method == "scores" else np.sin(np.pi / 2 * kendall(values, min_overlap))
    if correct_ties:
        # Ties take variance from the scores, so a column that has nearly all of it has few.
        suspects = np.flatnonzero(np.broadcast_to(variance, matrix.shape).diagonal() < 0.99)
        expansions, tied = _hermite_expansions(scores, suspects)
        if not tied.any():
            return finish(matrix)
        first, second = np.nonzero(np.triu(tied[:, None] | tied, 1) & ~np.isnan(of_scores))
        for block in blocks(len(first), _TERMS):
            i, j = first[block], second[block]
            shared = np.broadcast_to(counts, matrix.shape)[i, j]
            matrix[i, j] = matrix[j, i] = _latent(
                of_scores[i, j], expansions[:, i] * expansions[:, j], shared
            )
    return finish(matrix)


def _hermite_expansions(scores: Floats, suspects: Ints) -> tuple[Floats, Flags]:
    """Each score as a series in its normal variable, and whether ties make the two differ."""
    rows, columns = scores.shape
    expansions = np.zeros((_TERMS, columns))
    expansions[0] = 1
    tied = np.zeros(columns, dtype=bool)
    for block in blocks(len(suspects), rows):
        ordered = np.sort(scores.T[suspects[block]], axis=1)
        counts = rows - np.count_nonzero(np.isnan(ordered), axis=1)
        repeats = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=1)
        some = np.flatnonzero((repeats > 0.1 * counts) & (repeats < counts - 1))
        if not some.size:
            continue
        steps = ordered[some[:, None], (counts[some, None] * ndtr(_GRID)).astype(np.intp)]
        steps -= (steps @ _WEIGHTS)[:, None]
        with np.errstate(invalid="ignore"):
            series = (steps * _WEIGHTS) @ _POLYNOMIALS / np.sqrt(steps**2 @ _WEIGHTS)[:, None]
        heavy = series[:, 0] < 0.995
        expansions[:, suspects[block][some[heavy]]] = series[heavy].T
        tied[suspects[block][some[heavy]]] = True
    return expansions, tied


def _latent(observed: Floats, series: Floats, rows: Floats) -> Floats:
    """Solve Mehler's formula, observed = Σ series[k] ρ^(k+1), for ρ."""
    # For a rare flag the solution magnifies noise, so it counts only beyond three standard errors.
    trust = 1 - 9 / np.maximum(rows * observed**2, 9)
    clear = np.flatnonzero(trust)
    if not clear.size:
        return observed
    target, series = observed[clear], series[:, clear]
    rho, step = target, (np.sign(target) - target) / 2
    for _ in range(14):  # bisection between the observed value and ±1
        trial = rho + step
        implied = trial * np.polynomial.polynomial.polyval(trial, series, tensor=False)
        rho, step = np.where(np.abs(implied) < np.abs(target), trial, rho), step / 2
    result = observed.copy()
    result[clear] += trust[clear] * (rho - target)
    return result
