"""Linear relations between columns, and a search for short ones.

A fit on all kept columns proves nothing when they are nearly as many as the rows, or when no row
has them all. A relation with few sources still can.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trimtab_plugins.common.arrays import Flags, Floats, Ints
from trimtab_plugins.common.cholesky import EXACT, first_best, regress
from trimtab_plugins.common.moments import PooledMoments, pooled_moments
from trimtab_plugins.reducers.copula_lu.evidence import Floor, can_stand_in
from trimtab_plugins.reducers.copula_lu.numbers import Numbers

_MAX_SOURCES = 40


class Relation(NamedTuple):
    """A column as `intercept + coefficients @ sources`, in the units of `Numbers.read`."""

    sources: Ints
    coefficients: Floats
    intercept: float
    left: float  # 1 − R²


def full_relations(moments: PooledMoments, sources: Ints, targets: Ints) -> dict[int, Relation]:
    """The least-squares fit of each target on all the sources."""
    mean, scale = moments.mean, moments.scale
    basis, standard, left = regress(moments.correlation, sources, targets)
    coefficients = (standard * scale[targets] / scale[basis, None]).T
    intercepts = mean[targets] - coefficients @ mean[basis]
    return {
        int(target): Relation(basis, coefficients[each], intercepts[each], left[each])
        for each, target in enumerate(targets)
    }


def short_relations(
    numbers: Numbers, floor: Floor, columns: Ints, kept: Flags, forced: Flags
) -> dict[int, Relation]:
    """Relations for as many of `columns` as possible, none of which is a source of another.

    `kept` and `forced` mark, among `columns`, those to start from and those that must stay.
    """
    relations = {}
    proposed = ~kept & (kept & ~forced).any()
    kept, needed = kept.copy(), forced.copy()
    least = numbers.least_left(columns)

    def settle(place: int) -> None:
        target, found, kept[place] = int(columns[place]), None, False
        if least[place] <= 1 - floor.min_r2 + _margin(numbers, target, 1):
            found = _find(numbers, floor, target, columns[kept], proposed[place])
        kept[place] = found is None
        if found:
            relations[target] = found
            needed[columns.searchsorted(found.sources)] = True

    for place in np.flatnonzero(~kept):
        settle(int(place))
    # A total that came before its parts can go now.
    for place in np.flatnonzero(kept)[::-1]:
        if not needed[place]:
            settle(int(place))
    return relations


def _margin(numbers: Numbers, target: int, sources: int) -> float:
    """By how much an estimated R² may miss the floor, and still be tried on the observed rows.

    Estimates from few rows get the most room. Long relations are dear to try, and get the least.
    """
    if not numbers.has_gaps:
        return EXACT
    return min(max(150 / numbers.overlaps[target, target], 0.01), 0.3) if sources <= 8 else 0.01


def _find(
    numbers: Numbers, floor: Floor, target: int, candidates: Ints, proposed: bool
) -> Relation | None:
    """A short relation or, for a target `proposed` by a fit on all candidates, that long one."""
    if numbers.has_gaps:
        counts = numbers.overlaps.diagonal()
        shared = numbers.overlaps[target, candidates]
        candidates = candidates[can_stand_in(counts[candidates], counts[target], shared)]
    found, before, worth_a_try = None, 1.0, np.inf
    for sources, left in _forward_path(numbers.correlation, target, candidates, numbers.rows):
        if found and (found.left <= EXACT or left > 0.75 * before):
            break  # once the floor is met, only large steps are worth a longer formula
        before = left
        if left > min(1 - floor.min_r2 + _margin(numbers, target, len(sources)), worth_a_try):
            continue
        relation, excess = _tried(numbers, floor, target, sources)
        if relation is None:
            break  # more sources would leave still fewer rows
        found = relation if excess <= 0 else found
        # After a miss, the estimate must fall by as much as was missing, or by a fifth.
        worth_a_try = max(left - excess, 0.8 * left) + EXACT
    if not found and numbers.has_gaps and proposed and len(candidates):
        relation, excess = _tried(numbers, floor, target, candidates)
        return relation if excess <= 0 else None
    return found


def _forward_path(
    correlation: Floats, target: int, candidates: Ints, rows: int
) -> Iterator[tuple[Ints, float]]:
    """Ever longer lists of sources, with the variance that each leaves, until only noise enters."""
    covariances, variances = correlation[target, candidates], np.ones(len(candidates))
    lower = np.empty((min(_MAX_SOURCES, len(candidates), max(rows - 2, 0)), len(candidates)))
    picks, left, weak_steps = [], 1.0, 0
    for step in range(len(lower)):
        gains = covariances**2 / np.where(variances > EXACT, variances, np.inf)
        pick = first_best(gains)
        # One weak step is allowed: a small difference of two large columns starts with one.
        weak_steps += gains[pick] * (rows - step) < left * (2 * np.log(len(candidates)) + 2)
        if weak_steps > 1 or gains[pick] <= 0:
            return
        pivot = np.sqrt(variances[pick])
        row = correlation[candidates[pick], candidates] - lower[:step, pick] @ lower[:step]
        lower[step] = row / pivot
        covariances = covariances - covariances[pick] / pivot * lower[step]
        variances -= lower[step] ** 2
        variances[pick] = 0
        left -= gains[pick]
        picks.append(pick)
        yield candidates[picks], left


def _tried(
    numbers: Numbers, floor: Floor, target: int, sources: Ints
) -> tuple[Relation | None, float]:
    """The fit on the rows that have all these columns, and its 1 − R² less the allowance.

    There is none if those rows could prove nothing.
    """
    columns = np.append(sources, target)
    shared = numbers.shared_rows(columns)
    allowance = floor.allowance(len(shared), len(sources))
    if allowance < 0:
        return None, np.inf
    if not numbers.has_gaps:
        relation = full_relations(numbers.moments, sources, columns[-1:])[target]
        return relation, relation.left - allowance
    values = np.array([numbers.read_column(column).take(shared) for column in columns]).T
    moments = pooled_moments(values.__getitem__, np.zeros(len(shared), np.intp))
    if not moments.correlation[-1, -1]:
        return None, np.inf
    places = np.arange(len(columns))
    (relation,) = full_relations(moments, places[:-1], places[-1:]).values()
    return relation._replace(sources=columns[relation.sources]), relation.left - allowance
