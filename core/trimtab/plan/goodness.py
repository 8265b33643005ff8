"""How well the model behind a dependence measure fits a table, in a form that a run can store."""

from dataclasses import dataclass

import numpy as np

from trimtab.data.positions import sample_rows
from trimtab.data.table import Floats, Table
from trimtab.errors import DataError
from trimtab.plugin.binding import bind
from trimtab.plugin.component import ModelCheck
from trimtab.plugin.registry import Registry, load_factory

CHECKED_ROWS, CHECKED_COLUMNS = 2000, 600
WORST_PAIRS, DRAWN_POINTS = 5, 500


@dataclass(frozen=True)
class PairFit:
    """Two columns, with some rows' ranks from 0 to 1 in the table and in the model's sample."""

    column: str
    other: str
    distance: float
    observed: list[list[float]]
    modelled: list[list[float]]


@dataclass(frozen=True)
class Goodness:
    """The figures of a `ModelCheck` on so many rows and columns, and the pairs that fit worst."""

    model: str
    rows: int
    columns: int
    distance: float
    expected: float
    pvalue: float
    worst: list[PairFit]


def checked_part(table: Table) -> Table:
    """A fixed random choice of the rows and numeric columns, if there are too many."""
    numbers = table.numbers[sample_rows(np.arange(len(table)), CHECKED_ROWS)]
    varying = np.flatnonzero(np.fmax.reduce(numbers) > np.fmin.reduce(numbers))
    slots = sample_rows(varying, CHECKED_COLUMNS)
    return Table.from_numbers(numbers[:, slots], [table.names[table.numeric[at]] for at in slots])


def goodness_of_fit(measure: str, part: Table) -> Goodness | None:
    """None if the measure declares no model, or if `part` is too small to check it."""
    declared = bind(Registry(), "dependence", measure, {}).offer.component.model_check
    if declared is None or len(part.names) < 2:
        return None
    try:
        check: ModelCheck = load_factory(declared)(part.numbers.copy())
    except DataError:
        return None
    worst = []
    for (one, other), distance in zip(check.pairs[:WORST_PAIRS], check.distances, strict=False):
        points = (_ranks(values[:, [one, other]]) for values in (part.numbers, check.sample))
        worst.append(PairFit(part.names[one], part.names[other], float(distance), *points))
    figures = float(check.distance), float(check.expected), float(check.pvalue)
    return Goodness(check.model, len(part), len(part.names), *figures, worst)


def _ranks(pair: Floats) -> list[list[float]]:
    """Ties are broken at random, so that a repeated value shows as a band and not as one dot."""
    rng = np.random.default_rng(0)
    pair = rng.permutation(pair[~np.isnan(pair).any(axis=1)])
    places = np.array([np.lexsort((rng.random(len(pair)), x)).argsort() for x in pair.T])
    return ((places[:, :DRAWN_POINTS] + 1) / (len(pair) + 1)).round(3).tolist()
