"""Columns that a category column determines: relabellings, coarser groupings and their numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trimtab import Table
from trimtab_plugins.common.arrays import Flags, Floats, Ints
from trimtab_plugins.common.cholesky import EXACT
from trimtab_plugins.reducers.copula_lu.evidence import FALSE_DROP, Floor, can_stand_in
from trimtab_plugins.reducers.guard import tells_classes_apart

_SCREENING_ROWS = 8000  # drawn to rule out a pair of columns before all rows are read


@dataclass
class Lookup:
    """A column's value for each level of the column at `source`, and last for any other level."""

    source: int
    levels: list[Any]
    values: list[Any]
    r2: float

    def apply(self, column: pd.Series) -> Any:
        """Rebuild the column from its source."""
        places = pd.Index(self.levels, dtype=object).get_indexer(column.astype(object))
        return pd.Series(self.values).array.take(places)


def find_lookups(
    table: Table, varying: Ints, floor: Floor, forced: Flags, classes: Ints, tolerance: float
) -> tuple[dict[int, Lookup], list[int]]:
    """By position: the columns that a kept category rebuilds, and those the classes saved.

    The categories are tried, and the numbers at the positions `varying`.
    """
    if not table.categorical:
        return {}, []
    categories = {position: _factorize(table, position) for position in table.categorical}

    def precedence(position: int) -> tuple[Any, ...]:
        """Finer columns come first, since only they can determine coarser ones."""
        codes, levels = categories[position]
        return not forced[position], -len(levels), np.count_nonzero(codes < 0), codes.tobytes()

    ordered = sorted((at for at in categories if len(categories[at][1]) > 1), key=precedence)
    sources: list[_Source] = []
    lookups, saved = {}, []
    for position in ordered + varying.tolist():
        target = _Target(*categories.get(position, (table.column(position), None)))
        for source in () if forced[position] else sources:
            if found := source.explain(target, floor):
                lookup, rows, remainder = found
                if lookup.r2 < 1 - EXACT and tells_classes_apart(
                    remainder, classes[rows], tolerance, len(forced)
                ):
                    saved.append(position)
                else:
                    lookups[position] = lookup
                break
        if position in categories and position not in lookups:
            sources.append(_Source(position, *categories[position]))
    return lookups, saved


def _factorize(table: Table, position: int) -> tuple[Ints, list[Any]]:
    """Codes and levels in the order of their appearance, so that their names decide nothing."""
    column = pd.Categorical.from_codes(table.column(position), dtype=table.levels[position])
    codes, levels = pd.factorize(column)
    return codes, levels.tolist()


class _Target:
    """A column as floats with NaN: a number's values, or a category's codes."""

    def __init__(self, values: Ints | Floats, levels: list[Any] | None) -> None:
        self.values, self.levels = values.astype(np.float64), levels
        if levels is not None:
            self.values[values < 0] = np.nan
        self.observed = ~np.isnan(self.values)
        self.spread = self.variance(self.values[self.observed])

    def variance(self, values: Floats) -> float:
        """For a category, the sum of the variances of its levels' indicators."""
        if self.levels is None:
            return float(values.var())
        return 1 - float(np.sum((np.bincount(values.astype(np.intp)) / len(values)) ** 2))

    def squared_gap(self, one: Floats, other: Floats) -> Floats:
        """For a category, between indicators, of which two differ if the levels do."""
        return (one - other) ** 2 if self.levels is None else 2.0 * (np.abs(one - other) > 0)


class _Source:
    def __init__(self, position: int, codes: Ints, levels: list[Any]) -> None:
        self.position, self.codes, self.levels = position, codes, levels
        self.observed = self.codes >= 0
        rows = np.flatnonzero(self.observed)
        rows = rows[np.random.default_rng(0).integers(len(rows), size=_SCREENING_ROWS)]
        rows = rows[self.codes[rows].argsort(kind="stable")]
        alike = (self.codes[rows[1:]] == self.codes[rows[:-1]]) & (rows[1:] != rows[:-1])
        self.pairs = rows[1:][alike], rows[:-1][alike]

    def explain(self, target: _Target, floor: Floor) -> tuple[Lookup, Flags, Floats] | None:
        """The lookup, its rows and their remainders, if they meet the floor beyond chance."""
        # Rows of one level differ by twice the variance left, which rules out most pairs cheaply.
        gaps = target.squared_gap(*(target.values[rows] for rows in self.pairs))
        if np.nansum(gaps) > 2 * len(gaps) * target.spread * (1.5 - floor.min_r2):
            return None
        shared = self.observed & target.observed
        codes, values = self.codes[shared], target.values[shared]
        if not can_stand_in(self.observed.sum(), target.observed.sum(), len(codes)):
            return None
        counts = np.bincount(codes, minlength=len(self.levels) + 1)
        used, variance = int(np.count_nonzero(counts)), target.variance(values)
        if np.ptp(values) == 0 or used == len(codes):
            return None
        # The chance that rows of one level all agree, were the target independent of the source.
        agreement = np.sum((np.unique_counts(values).counts / len(values)) ** 2)
        if agreement ** (floor.min_r2 * (len(codes) - used)) > FALSE_DROP / floor.columns:
            return None
        limit = max(floor.adjusted(len(codes), used - 1), EXACT)
        if target.levels is None:
            means = np.bincount(codes, values, len(counts)) / np.maximum(counts, 1)
            fitted = np.where(counts > 0, means, values.mean())
            remainder, entries = values - fitted[codes], fitted.tolist()
            limit = min(limit, Floor(floor.min_r2, 1).allowance(len(codes), used - 1))
        else:
            fitted = _modes(codes, values.astype(np.intp), len(counts))
            remainder = (values != fitted[codes]).astype(np.float64)
            entries = [target.levels[int(code)] for code in fitted]
        left = float(target.squared_gap(values, fitted[codes]).mean() / variance)
        lookup = Lookup(self.position, self.levels, entries, 1 - left)
        return (lookup, shared, remainder) if left <= limit else None


def _modes(codes: Ints, values: Ints, size: int) -> Floats:
    """The most frequent value for each code, or overall for a code without rows."""
    width = values.max() + 1
    cells, counts = np.unique_counts(codes * width + values)
    cells = cells[np.lexsort((-counts, cells // width))]
    present, first = np.unique(cells // width, return_index=True)
    modes = np.full(size, float(np.bincount(values).argmax()))
    modes[present] = cells[first] % width
    return modes
