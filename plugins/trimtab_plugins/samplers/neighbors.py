"""Exact nearest neighbours among rows of numbers and categories.

The squared distance is Euclidean over the numeric columns, plus a penalty for each category that
differs. A fast screen proposes pairs, and only those are measured exactly.
"""

import math
from functools import lru_cache

import numpy as np

from trimtab_plugins.classifiers.checks import Floats, Positions
from trimtab_plugins.samplers.screening import RELATIVE_TIE, Pairs, ProductScreen, TreeScreen
from trimtab_plugins.samplers.table import Table


class Neighbors:
    """A search for the `k` nearest rows within one table.

    Of identical rows only the first `k + 1` are searched, as more would add nothing but ties.

    Attributes
    ----------
    rows
        The table positions of the searched rows. Queries and answers index this array.
    stand_in
        For each table row, the searched row that is it, or is identical to it.
    """

    def __init__(
        self,
        table: Table,
        k: int,
        n_queries: int,
        classes: Positions | None = None,
        workers: int = 1,
    ) -> None:
        self._k, self._penalty = k, category_penalty(table)
        self.rows, self.stand_in = _thin_copies(table, k + 1, classes)
        table = table if len(self.rows) == len(table) else table[self.rows]
        # Rows are gathered again and again, which is slow from a frame's column-wise layout.
        self._table = Table(np.ascontiguousarray(table.numbers), table.codes)
        self._screen: TreeScreen | ProductScreen
        if _tree_is_faster(self._table, min(n_queries, len(self.rows))):
            self._screen = TreeScreen(self._table, workers, k)
        else:
            self._screen = ProductScreen(self._table, self._penalty, k)

    def nearest(self) -> Positions:
        """The table positions of each table row's `k` nearest others, the closest first."""
        found = np.empty((len(self.rows), self._k), np.intp)
        for query, row in self._screen.candidates(np.arange(len(self.rows))):
            queries, rows, _ = _ranked(self._table, self._penalty, query, row, self._k)
            found[queries] = rows
        return self.rows.take(found).take(self.stand_in, axis=0)

    def closest(self, queries: Positions) -> Pairs:
        """Every pair (query, row) such that no other row is strictly closer to the query."""
        pairs = [np.empty((2, 0), np.intp)]
        for query, row in self._screen.candidates(queries):
            starts, run = _runs(query)
            if len(starts) < len(query):
                contested = (np.bincount(run) > 1)[run]
                rivals = query[contested], row[contested]
                squares, blur = np.zeros((2, len(query)))
                squares[contested] = _squares(self._table, self._penalty, *rivals)
                blur[contested] = self._blur(*rivals)
                blur += squares * (RELATIVE_TIE / 2)
                tied = squares - blur <= np.minimum.reduceat(squares + blur, starts)[run]
                query, row = query[tied], row[tied]
            pairs.append(np.array([query, row]))
        query, row = np.concatenate(pairs, axis=1)
        return query, row

    def _blur(self, first: Positions, second: Positions) -> Floats:
        """How far rounding of the input can have moved each squared distance."""
        ends = self._table.numbers.take(np.array([first, second]), axis=0)
        rounded = abs(ends) * (ends != np.rint(ends))  # whole numbers are taken as exact
        spread = np.einsum("ij,eij->i", abs(ends[0] - ends[1]), rounded, dtype=np.float64)
        return 2 * float(np.finfo(ends.dtype).eps) * spread


def category_penalty(table: Table) -> float:
    """SMOTE-NC's squared median standard deviation, over the numeric columns that vary."""
    if not table.codes.shape[1]:
        return 0.0
    spreads = np.subtract(table.numbers, table.numbers[0], dtype=np.float64).std(axis=0)
    return float(np.median(spreads[spreads > 0]) ** 2) if spreads.any() else 1.0


def _tree_is_faster(table: Table, n_queries: int) -> bool:
    """A query costs a tree about 100 × 2.4^dimension times what one row costs a product."""
    n_rows, width = table.numbers.shape
    if table.codes.shape[1] or n_queries < 200:  # too few to repay building the tree
        return False
    break_even = math.log(n_rows / 100, 2.4)
    if width < break_even:
        return True
    worth_probing = n_queries * n_rows > 2e7 and width <= 32
    return worth_probing and _local_dimension(table) + width / 16 < break_even


def _local_dimension(table: Table) -> float:
    """Levina and Bickel's estimate, which is low if columns are related or a few dominate."""
    k, probes = 12, np.arange(0, len(table), len(table) // 16)
    squares = np.concatenate(
        [
            _ranked(table, 0.0, query, row, k)[2]
            for query, row in ProductScreen(table, 0.0, k).candidates(probes)
        ]
    )
    nearer, farthest = squares[:, :-1], squares[:, -1:]
    ratios = (farthest / np.where(nearer > 0, nearer, np.inf))[nearer > 0]
    growth = np.log(ratios).sum() / 2
    return len(ratios) / growth if growth else math.inf


def _ranked(
    table: Table, penalty: float, query: Positions, row: Positions, k: int
) -> tuple[Positions, Positions, Floats]:
    """The distinct queries of some pairs, the `k` nearest rows of each, and their squares."""
    starts, run = _runs(query)
    # One padded line for each query sorts much faster than one long list of pairs.
    place = np.arange(len(query)) - starts[run]
    squares = _squares(table, penalty, query, row)
    lines = np.full((len(starts), place.max() + 1), np.inf)
    lines[run, place] = squares
    best = starts[:, None] + lines.argsort(axis=1, kind="stable")[:, :k]
    return query[starts], row[best], squares[best]


def _squares(table: Table, penalty: float, first: Positions, second: Positions) -> Floats:
    steps = table.numbers.take(first, axis=0).astype(np.float64, copy=False)
    steps -= table.numbers.take(second, axis=0)
    squares = np.einsum("ij,ij->i", steps, steps)
    if penalty:
        squares += penalty * (table.codes[first] != table.codes[second]).sum(axis=1)
    return squares


def _runs(values: Positions) -> tuple[Positions, Positions]:
    """Where each run of equal values starts, and the run that each value is in."""
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start.nonzero()[0], is_start.cumsum() - 1


@lru_cache(maxsize=64)
def _multipliers(width: int) -> Floats:
    return np.random.default_rng(width).uniform(1, 2, width)


def _thin_copies(table: Table, copies: int, classes: Positions | None) -> Pairs:
    """The rows to search and each row's stand-in. Rows of different classes are not copies."""
    everyone = np.arange(len(table))
    parts = [table.numbers, table.codes] + ([] if classes is None else [classes[:, None]])
    parts = [part for part in parts if part.size]
    # Equal rows get equal keys. Unequal rows rarely do, and then only less is thinned.
    keys = np.sum([part @ _multipliers(part.shape[1]) for part in parts], axis=0)
    ordered = np.sort(keys)
    if np.count_nonzero(ordered[copies:] == ordered[:-copies]) <= len(table) // 16:
        return everyone, everyone
    order = keys.argsort(kind="stable")
    starts, run = _runs(ordered)
    late = (everyone - starts[run] >= copies).nonzero()[0]
    spare, first = order[late], order[starts[run[late]]]
    # A row is spare only if all rows from the start of its run up to it are really equal.
    same = np.ones(len(late), bool)
    for part in parts:
        rows = part.take(order, axis=0)
        changes = np.append(0, (rows[1:] != rows[:-1]).any(axis=1).cumsum())
        same &= changes[late] == changes[starts[run[late]]]
    searched = np.ones(len(table), bool)
    searched[spare[same]] = False
    stand_in = searched.cumsum() - 1
    stand_in[spare[same]] = stand_in[first[same]]
    return searched.nonzero()[0], stand_in
