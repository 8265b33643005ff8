"""Rows made from two others, as by SMOTE: each lies on the segment between its parents."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from trimtab.data.positions import sample_rows
from trimtab.data.table import Codes, Floats
from trimtab.ingest.guards.evidence import FALSE_ALARM, clearly_fewer
from trimtab.ingest.guards.segments import Points, Search, fine_columns

MIN_CLASS_ROWS = 20
MIN_DEPTH = 0.1  # share of the segment; a row nearer to an end may be a mere near-copy
NATURAL_SHARE = 0.01  # of a class, that may lie on segments without having been made so
PARALLEL = 0.995  # a cosine
PARALLEL_IN_PLANE = 0.99995  # two columns leave room for few directions
PROBES = 150
THINNED_ROWS = 300
BLOCK_ROWS = 3000
MAX_ROUNDS = 30
NEAR_COPY_DIGITS = 5

NEARBY = Search(near=10, far=20, max_chance=0.01)
THOROUGH = Search(near=25, far=150, max_chance=0.01)
# With few columns and digits no single row proves anything, and only the share of rows tells.
COARSE = Search(near=4, far=4, max_chance=1, max_miss=0.7)
COARSE_WIDER = Search(near=5, far=20, max_chance=1, max_miss=0.8)
COARSE_PARENTS = Search(near=10, far=10, max_chance=1)
MAX_DIGIT = 0.25  # of a column's spread; on a coarser lattice real rows line up as well

# The search, the least depth, and the share of rows that a round must find to be repeated. Rows
# near an end go last: once rounded, such a row and its parent are hard to tell apart.
STAGES = [
    (COARSE, MIN_DEPTH, 0.05),
    (COARSE_WIDER, MIN_DEPTH, 0.02),
    (THOROUGH, MIN_DEPTH, 0.02),
    (COARSE_WIDER, 0.0, 0.001),
    (THOROUGH, 0.0, 0.001),
]


def find_blends(X: pd.DataFrame, y: Codes) -> np.ndarray:
    """Marks the blended rows. A few rows of each class are probed, and all only if those tell."""
    blended = np.zeros(len(y), bool)
    counts = np.bincount(y)
    for label in np.flatnonzero(counts >= MIN_CLASS_ROWS):
        other = np.where(np.arange(len(counts)) == label, 0, counts).argmax()
        if counts[label] > 1.5 * counts[other]:  # nobody over-samples that far
            continue
        rows = np.flatnonzero(y == label)
        columns = fine_columns(X, rows)
        if columns.shape[1] < 2:
            continue
        points, others = Points.from_rows(columns, rows), np.flatnonzero(y == other)
        # Samplers add their rows below the table, as the last unbroken block of the class.
        start = int(np.flatnonzero(np.diff(rows, prepend=-2) > 1)[-1])
        # The weaker proof is asked only of a class that is large enough to have been balanced.
        coarse = 3 * len(rows) > len(others) and np.median(points.digit) <= MAX_DIGIT
        searches = [NEARBY, COARSE] if coarse else [NEARBY]
        if first := _first_appended(points, start):
            blended[rows[first:]] = True
        elif any(_has_blends(points, columns, others, search) for search in searches):
            found = _peel(points)
            above, block = np.split(found, [start])
            if min(len(above), len(block)) >= MIN_CLASS_ROWS and block.mean() > 0.5 + above.mean():
                found = np.arange(len(rows)) >= start  # the rest had a parent in another class
            blended[rows] = found
    return blended


def _first_appended(points: Points, start: int) -> int | None:
    """The first blend, if most rows from `start` on lie between two above, and those do not."""
    above, block = np.split(np.arange(len(points.cells)), [start])
    if len(above) < 3 or len(block) < MIN_CLASS_ROWS:
        return None
    block, probes = block[:PROBES], sample_rows(above, PROBES)
    size = min(len(block), len(probes))
    for search in (COARSE_PARENTS, THOROUGH):
        made = points.on_segments(block, above, search)[0] > 0
        if made.mean() < 0.6 or _count_lines(points, block, above, search) < min(len(above), 10):
            continue
        real = points.on_segments(probes, above, search)[0] > 0
        # A thorough search proves each row by itself, and a coarse one only their number.
        proven = search is THOROUGH and real.mean() < 0.1
        if proven or clearly_fewer(size * np.mean(~made), size * np.mean(~real)):
            return start + int(made.argmax())  # the table itself may have ended in this class
    return None


def _has_blends(points: Points, columns: pd.DataFrame, others: Codes, search: Search) -> bool:
    """Whether far more rows lie on segments than once they are shaken, or in another class."""
    size = len(points.cells)

    def share(points: Points) -> float:
        # In a large class look at one region, as a random sample would part rows from parents.
        ends = points.around(len(points.cells) // 2, BLOCK_ROWS)
        probes = sample_rows(ends[: BLOCK_ROWS // 3], PROBES)
        return _count_lines(points, probes, ends, search) / len(probes)

    def exceeds(found: float, usual: float) -> bool:
        probes, natural = min(size, PROBES), min(NATURAL_SHARE + 2 * usual, 1)
        return found > 0 and bool(bdtrc(round(found * probes) - 1, probes, natural) < FALSE_ALARM)

    # Among very many blends the nearest are too close to show a line, so try a thinned class too.
    for most in dict.fromkeys([size, min(size, THINNED_ROWS)]):
        part = Points(sample_rows(points.cells, most), points.digit)
        found = share(part)
        if (
            exceeds(found, 0)
            and exceeds(found, share(part.shaken(round(5 * search.max_miss))))
            and exceeds(found, share(Points.from_rows(columns, sample_rows(others, most))))
        ):
            return True
    return False


def _count_lines(points: Points, rows: Codes, ends: Codes, search: Search) -> int:
    """How many of the rows lie well inside a segment, each in a direction of its own."""
    depth, parent = points.on_segments(rows, ends, search)
    legs = (points.cells[parent] - points.cells[rows])[depth >= MIN_DEPTH]
    legs /= np.linalg.norm(legs, axis=1, keepdims=True)
    # Blends point all ways. Real rows along one line obey a formula, and count once.
    parallel = np.abs(legs @ legs.T) > (PARALLEL if legs.shape[1] > 2 else PARALLEL_IN_PLANE)
    return int(np.sum(~np.tril(parallel, -1).any(axis=1)))


def _peel(points: Points) -> np.ndarray:
    """Take blends off in rounds. Once some are gone, the others have their parents in sight."""
    _, distinct, copy_of = np.unique(points.cells, axis=0, return_index=True, return_inverse=True)
    random = np.random.default_rng(0)
    kept = np.isin(np.arange(len(copy_of)), distinct)
    for search, min_depth, min_gain in STAGES:
        for _ in range(MAX_ROUNDS):
            rows = np.flatnonzero(kept)
            for block in _blocks(points.cells, rows, random):
                depth, parent = points.on_segments(block, block, search)
                inside = depth > min_depth
                # Of two rows that each seem to come from the other, one must stay.
                mutual = (depth < MIN_DEPTH) & np.isin(parent, block[inside]) & (parent > block)
                kept[block] = ~inside | mutual
            if np.mean(~kept[rows]) <= min_gain:
                break
    # A blend within a few digits of its parent points nowhere, and is as good as a copy.
    for block in _blocks(points.cells, np.flatnonzero(kept), random):
        kept[block] = ~points.repeats(block, NEAR_COPY_DIGITS)
    return ~kept[distinct[copy_of]]


def _blocks(cells: Floats, rows: Codes, random: np.random.Generator) -> Iterator[Codes]:
    """Parts of rows that lie close, small enough to compare them all, and cut anew each time."""
    if len(rows) <= BLOCK_ROWS:
        yield rows
        return
    along = cells[rows] @ random.normal(size=cells.shape[1])
    for half in np.array_split(rows[np.argsort(along)], 2):
        yield from _blocks(cells, half, random)
