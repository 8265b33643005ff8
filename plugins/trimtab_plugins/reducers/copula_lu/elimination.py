"""The two steps of the method, and the class guard after them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from trimtab import Table
from trimtab_plugins.common.arrays import Flags, Floats, Ints, sample_rows
from trimtab_plugins.common.cholesky import EXACT
from trimtab_plugins.reducers.copula_lu.cover import Allowance, cover
from trimtab_plugins.reducers.copula_lu.evidence import Floor
from trimtab_plugins.reducers.copula_lu.exchange import Exchange
from trimtab_plugins.reducers.copula_lu.numbers import Numbers
from trimtab_plugins.reducers.copula_lu.relations import Relation, full_relations, short_relations
from trimtab_plugins.reducers.copula_lu.tails import saved_by_ranks
from trimtab_plugins.reducers.guard import Guard, tells_classes_apart

# Step 1 only compares with a threshold, and this many rows fix a correlation to about 0.007.
_GROUPING_ROWS = 5000
# Above the guard's default: a needless column does little harm, and rare rows give weak tests.
_GUARD_LEVEL = 0.05
_MAX_ROUNDS = 2
_MIN_SAVED_FOR_NEW_ROUND = 10  # columns; fewer seldom make another one needless


def find_groups(
    table: Table, varies: Flags, measure: Callable[[Floats], Floats], threshold: float
) -> Ints:
    """Step 1: a label for each numeric column, shared by those that strong dependence connects."""
    sample = np.asarray(table.rows(sample_rows(len(table), _GROUPING_ROWS)).numbers, np.float64)
    matrix = measure(sample)
    strong = ((matrix > threshold) | (matrix < -threshold)) & varies & varies[:, None]
    return connected_components(csr_array(strong), directed=False)[1]


@dataclass
class Elimination:
    """Step 2. Columns are counted in the order of `numbers`."""

    numbers: Numbers
    floor: Floor
    forced: Flags
    search_steps: int
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.allowance: Allowance = cache(lambda k: self.floor.allowance(self.numbers.rows, k))

    def run(
        self, labels: Ints, across_groups: bool, classes: Ints, tolerance: float
    ) -> tuple[dict[int, Relation], list[int]]:
        """A relation for each column that goes, and the columns that the guard saved."""
        groups = [np.flatnonzero(labels == at) for at in np.flatnonzero(np.bincount(labels) > 1)]
        preferred = np.ones(len(labels), dtype=bool)
        if across_groups:
            for group in groups:
                preferred[group] = self._cover(group, preferred)
            groups = [np.arange(len(labels))]
        best: dict[int, Relation] = {}
        all_saved: list[int] = []
        # Saved columns are sources too, so a new round that starts from them may need fewer others.
        for attempt in range(_MAX_ROUNDS):
            self.fitted_on_all: list[Ints] = []  # sets in which every kept column is a source
            relations: dict[int, Relation] = {}
            for group in groups:
                relations |= self._eliminate(group, preferred)
            for column in self._resting_on_outliers(relations):
                del relations[column]
            saved = self._guard(relations, classes, tolerance)
            for columns in self.fitted_on_all:  # what was put back is a source too
                gone = np.isin(columns, list(relations))
                relations |= full_relations(self.numbers.moments, columns[~gone], columns[gone])
            if attempt and len(relations) <= len(best):
                break
            best, all_saved = relations, all_saved + saved
            if len(saved) < _MIN_SAVED_FOR_NEW_ROUND:
                break
            self.forced[saved] = True
            preferred[:] = True  # the groups' survivors were chosen without the saved columns
        return best, all_saved

    def _guard(self, relations: dict[int, Relation], classes: Ints, tolerance: float) -> list[int]:
        """Take the columns that the classes need out of `relations`, and return them."""
        numbers = self.numbers
        dropped = np.array(sorted(relations), dtype=np.intp)
        kept = np.setdiff1d(np.arange(len(self.forced)), dropped)
        if numbers.has_gaps:  # all that is left of an exact relation is the error of the filling
            dropped = np.compress([relations[column].left > EXACT for column in dropped], dropped)
        spare_rows = numbers.rows - len(numbers.moments.class_sizes) - len(kept)
        if spare_rows >= min(len(kept), 50):
            guard = Guard(numbers.read, classes, tolerance, _GUARD_LEVEL, numbers.moments)
            chosen = guard.select(kept, list(dropped[:, None]), np.ones(len(dropped), dtype=bool))
            saved = dropped[chosen].tolist()
            kept, dropped = np.append(kept, dropped[chosen]), np.delete(dropped, chosen)
            saved += saved_by_ranks(numbers, kept, dropped, classes, tolerance)
        else:  # too few rows for distances over all kept columns, so each remainder stands alone
            saved = []
            for column in (column for column in relations if relations[column].left > EXACT):
                rows, remainder = self._remainder(column, relations[column])
                if tells_classes_apart(remainder, classes[rows], tolerance, len(relations)):
                    saved.append(column)
        for column in saved:
            del relations[column]
        return saved

    def _cover(self, columns: Ints, preferred: Flags) -> Flags:
        # What all the others together cannot rebuild must stay, and needs no greedy step.
        start = self.forced[columns] | (self.numbers.least_left(columns) > self.allowance(1))
        return cover(self.numbers.among(columns), self.allowance, start, preferred[columns])

    def _eliminate(self, columns: Ints, preferred: Flags) -> dict[int, Relation]:
        numbers, forced = self.numbers, self.forced[columns]
        correlation = numbers.among(columns)
        kept = self._cover(columns, preferred)
        if not kept.all():
            exchange = Exchange(correlation, self.allowance, forced)
            kept = exchange.improve(kept, self.search_steps, self.rng)
            # Factoring afresh, this restores any column that rounding in the updates let go.
            kept = cover(correlation, self.allowance, kept, preferred[columns])
        if numbers.has_gaps:
            start = forced if kept.all() else kept
            return short_relations(numbers, self.floor, columns, start, forced)
        if self.allowance(int(kept.sum())) < (1 - self.floor.min_r2) / 2:
            short = short_relations(numbers, self.floor, columns, forced, forced)
            if len(short) > np.count_nonzero(~kept):
                return short
        self.fitted_on_all.append(columns)
        return full_relations(numbers.moments, columns[kept], columns[~kept])

    def _resting_on_outliers(self, relations: dict[int, Relation]) -> list[int]:
        """Columns whose R² is owed to a few extreme rows, such as a shared 99999 for "unknown"."""
        numbers, inexact = self.numbers, [c for c in relations if relations[c].left > EXACT]
        if not inexact:
            return []
        sample = numbers.read(sample_rows(numbers.rows, 400))[:, inexact]
        low, high = np.sort(sample, axis=0)[[len(sample) // 20, -1 - len(sample) // 20]]
        found = []
        for column in np.compress(high - low < numbers.moments.scale[inexact], inexact).tolist():
            rows, remainder = self._remainder(column, relations[column])
            values = numbers.read_column(column)[rows]
            usual = np.abs(values - np.median(values)).argsort()[: -1 - len(rows) // 50]
            spread = values[usual].var()
            if EXACT * values.var() < spread < 2 * remainder[usual].var():
                found.append(column)
        return found

    def _remainder(self, column: int, relation: Relation) -> tuple[Ints, Floats]:
        """The rows that have all of a relation's columns, and what it leaves of each."""
        numbers = self.numbers
        rows = numbers.shared_rows(np.append(relation.sources, column))
        terms = zip(relation.sources, relation.coefficients, strict=True)
        fitted = sum(coefficient * numbers.read_column(source) for source, coefficient in terms)
        return rows, (numbers.read_column(column) - fitted)[rows]
