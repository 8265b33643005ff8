"""Whether a row lies on the segment between two others, as far as its digits can tell."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from trimtab.data.positions import sample_rows
from trimtab.data.table import Codes, Floats
from trimtab.ingest.guards.evidence import as_matrix

MIN_VALUES = 10  # a column with fewer may hold codes, which have no distance
MAX_COLUMNS = 40
MIN_SHAKE = 0.01  # of a column's spread
BATCH_CELLS = 2_000_000
TINY = 1e-300


@dataclass(frozen=True)
class Search:
    """Where the ends of a segment are sought, and how well a row must fit it."""

    near: int  # one end is among so many nearest rows
    far: int  # and the other among so many
    max_chance: float  # that a point between the ends comes as close to the segment by accident
    max_miss: float = 1.25  # in units of the last digit: the row and both ends may be rounded


@dataclass(frozen=True)
class Points:
    """Rows as standardised numbers, and the size of each column's last digit on that scale."""

    cells: Floats
    digit: Floats

    @classmethod
    def from_rows(cls, columns: pd.DataFrame, rows: Codes) -> Self:
        cells = as_matrix(columns, rows)
        digit = np.ones(cells.shape[1])
        for at, column in enumerate(cells.T):
            values = np.unique(sample_rows(column, 3000))
            values = values[~np.isnan(values)]
            if len(values) < 2:
                column[:] = 0
                continue
            middle = values[len(values) // 2]
            spread = np.mean(np.abs(values - middle))
            digit[at] = _last_digit(values) / spread
            column[:] = np.nan_to_num((column - middle) / spread)
        return cls(cells, digit)

    def shaken(self, digits: int) -> "Points":
        """The rows moved by at least a few digits, which breaks lines and keeps the density."""
        steps = np.random.default_rng(0).integers(-digits, digits + 1, self.cells.shape)
        return Points(self.cells + steps * np.ceil(MIN_SHAKE / self.digit) * self.digit, self.digit)

    def around(self, row: int, count: int) -> Codes:
        """The rows closest to one, the very closest first."""
        return np.asarray(nearest(self.cells[[row]], self.cells, min(count, len(self.cells)))[0])

    def on_segments(self, rows: Codes, ends: Codes, search: Search) -> tuple[Floats, Codes]:
        """How far in each row lies between two of `ends` (0 to 0.5), and the nearer of the two."""
        pool = self.cells[ends]
        size = max(len(ends), search.far * max(pool.shape[1], search.near))
        batches = np.array_split(rows, min(len(rows), 1 + len(rows) * size // BATCH_CELLS))
        found = [self._search(self.cells[batch], pool, search) for batch in batches]
        depth, near_end = map(np.concatenate, zip(*found, strict=True))
        return depth, ends[near_end]

    def repeats(self, rows: Codes, digits: int) -> np.ndarray:
        """Marks the rows within so many digits of an earlier one, and far from most others."""
        cells = self.cells[rows]
        neighbours = nearest(cells, cells, min(10, len(rows)))
        legs = cells[neighbours] - cells[:, None]
        lengths = np.sqrt(_dot(legs, legs))
        close = np.all(np.abs(legs) <= digits * self.digit, axis=2) & (
            lengths < lengths[:, -1:] / 2
        )
        return np.asarray(np.any(close & (neighbours < np.arange(len(rows))[:, None]), axis=1))

    def _search(self, cells: Floats, pool: Floats, search: Search) -> tuple[Floats, Codes]:
        neighbours = nearest(cells, pool, min(search.far + 1, len(pool)))
        legs = pool[neighbours] - cells[:, None]
        directions = legs / np.maximum(np.sqrt(_dot(legs, legs)), TINY)[..., None]
        # For each near end, the far end is the neighbour in the most opposite direction.
        far = (directions[:, : search.near + 1] @ directions.transpose(0, 2, 1)).argmin(axis=2)
        at = np.arange(len(cells))
        offset = -legs[:, : search.near + 1] / self.digit
        span = legs[at[:, None], far] / self.digit + offset
        share = _dot(offset, span) / np.maximum(_dot(span, span), TINY)
        fits = np.abs(offset - share[..., None] * span).max(axis=2) <= search.max_miss
        chances = 2 * search.max_miss / np.maximum(np.abs(span), 2 * search.max_miss)
        # The widest column only says where on the segment the row would be. The others test it.
        fits &= chances.prod(axis=2) <= search.max_chance * chances.min(axis=2)
        depth = np.where(fits, np.minimum(share, 1 - share).clip(0), 0)
        best = depth.argmax(axis=1)
        return depth[at, best], neighbours[at, np.where(share[at, best] < 0.5, best, far[at, best])]


def fine_columns(X: pd.DataFrame, rows: Codes) -> pd.DataFrame:
    """The numeric columns that take the most values in these rows."""
    numbers = X.loc[:, [dtype.kind in "iuf" for dtype in X.dtypes]]
    cells = np.sort(as_matrix(numbers, sample_rows(rows, 300)), axis=0)
    values = 1 + np.sum(np.diff(cells, axis=0) > 0, axis=0)
    finest = np.argsort(-values, kind="stable")[:MAX_COLUMNS]
    return numbers.iloc[:, finest[values[finest] >= MIN_VALUES]]


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...j,...j->...", first, second))


def nearest(cells: Floats, pool: Floats, count: int) -> Codes:
    """For each row, the positions of the closest in `pool`, the very closest first."""
    distances = _dot(pool, pool) / 2 - cells @ pool.T
    closest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    ranks = np.take_along_axis(distances, closest, axis=1).argsort(axis=1)
    return np.take_along_axis(closest, ranks, axis=1)


def _last_digit(values: Floats) -> float:
    """The step to which sorted, distinct values were rounded, or else single precision."""
    # Where significant digits were kept, the largest values are the coarsest.
    largest = np.sort(np.abs(values))[-30:]
    steps = 10.0 ** (np.floor(np.log10(largest[-1])) - np.arange(6))
    multiples = largest / steps[:, None]
    whole = np.all(np.abs(multiples - multiples.round()) <= 2e-7 * multiples, axis=1)
    return float(max(steps[whole].max(initial=steps[-1]), np.diff(values).min()))
