"""Ranks with ties and missing values. Arrays here are columns by rows, as sorting is fastest so."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trimtab_plugins.common.arrays import Flags, Floats, Ints, blocks


class Ranking(NamedTuple):
    """Each column's sorting order, missing rows last, and the run of ties at each sorted place."""

    order: Ints
    start: Ints
    stop: Ints
    counts: Ints  # of observed rows

    def by_row(self, sorted_values: np.ndarray, missing: float) -> np.ndarray:
        """Move values from sorted places to their rows."""
        columns, rows = self.order.shape
        if self.counts.min() < rows:
            sorted_values = np.where(np.arange(rows) < self.counts[:, None], sorted_values, missing)
        result = np.empty(self.order.shape, sorted_values.dtype)
        result.ravel()[self.order + rows * np.arange(columns)[:, None]] = sorted_values
        return result


def rank(X: Floats) -> Ranking:
    """Sort each column of a table."""
    values = np.array(X.T, order="C")
    columns, rows = values.shape
    missing = np.isnan(values)
    values[missing] = np.inf  # one NaN would turn off numpy's vectorised sort
    order, offsets = values.argsort(axis=1), rows * np.arange(columns)[:, None]
    values = values.take(order + offsets)
    counts = rows - np.count_nonzero(missing, axis=1) if missing.any() else np.full(columns, rows)
    opens_run = np.ones(values.shape, dtype=bool)
    np.not_equal(values[:, 1:], values[:, :-1], out=opens_run[:, 1:])
    opens_run |= missing.any() and values == np.inf  # gaps are no ties
    if opens_run.all():
        places = np.arange(rows + 1, dtype=np.int32)
        start, stop = (np.broadcast_to(ends, values.shape) for ends in (places[:-1], places[1:]))
    else:
        bounds = np.flatnonzero(np.append(opens_run, True))
        run = opens_run.cumsum(dtype=np.intp).reshape(values.shape) - 1
        start, stop = (ends.take(run) - offsets for ends in (bounds[:-1], bounds[1:]))
    return Ranking(order, start, stop, counts)


def rank_scores(X: Floats, score: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """`score(rank / (n + 1))` for each cell, with mid-ranks for ties and NaN for NaN."""
    rows, columns = X.shape
    result = np.empty((columns, rows))
    # Twice a mid-rank is a whole number, so complete columns can share one table of scores.
    table = score(np.arange(1, 2 * rows + 2) / (2 * rows + 2))
    for block in blocks(columns, rows, 2**16):
        ranking = rank(X[:, block])
        doubled = ranking.start + ranking.stop
        if ranking.counts.min() == rows:
            scores = table.take(doubled)
        else:
            scores = score((doubled + 1) / (2 * ranking.counts[:, None] + 2))
        result[block] = ranking.by_row(scores, np.nan)
    return result.T


def correlate_on_shared_rows(
    matrix: Floats, X: Floats, pairs: Flags, score: Callable[[Floats], Floats] = np.asarray
) -> None:
    """Overwrite the marked pairs with the correlation of scores ranked on their shared rows."""
    pairs = np.triu(pairs & ~np.isnan(matrix), 1)
    involved = np.flatnonzero(pairs.any(axis=0) | pairs.any(axis=1))
    if not involved.size:
        return
    ranking = rank(X[:, involved])
    observed = np.ascontiguousarray(~np.isnan(X.T[involved]))
    start, stop = ranking.by_row(ranking.start, 0), ranking.by_row(ranking.stop, 0)
    rows = len(X)
    for first, column in enumerate(involved):
        partners = np.flatnonzero(pairs[column, involved])
        for block in blocks(len(partners), rows, 2**16):
            others = partners[block]
            shared = observed[others] & observed[first]
            scale = 0.5 / (np.count_nonzero(shared, axis=1)[:, None] + 1)
            below = np.zeros((len(others), rows + 1), dtype=np.int32)
            offsets = (rows + 1) * np.arange(len(others))[:, None]
            # Counting shared rows along a column's order ranks them with no further sort.
            shared.take(ranking.order[first], axis=1).cumsum(axis=1, out=below[:, 1:])
            own = below.take(start[first], axis=1) + below.take(stop[first], axis=1)
            observed[first].take(ranking.order[others]).cumsum(axis=1, out=below[:, 1:])
            theirs = below.take(start[others] + offsets) + below.take(stop[others] + offsets)
            x, y = (_centred(score((twice + 1) * scale), shared) for twice in (own, theirs))
            values = np.vecdot(x, y) / np.sqrt(np.vecdot(x, x) * np.vecdot(y, y))
            matrix[column, involved[others]] = matrix[involved[others], column] = values


def _centred(scores: Floats, shared: Flags) -> Floats:
    weights = shared.astype(np.float64)
    scores -= (np.vecdot(scores, weights) / weights.sum(axis=1))[:, None]
    scores *= weights
    return scores
