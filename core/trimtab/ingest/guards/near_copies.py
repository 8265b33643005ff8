"""Tight clusters of rows: copies with added noise, or subjects that nothing else marks."""

import numpy as np
import pandas as pd

from trimtab.data.positions import sample_rows
from trimtab.data.table import Codes
from trimtab.ingest.guards.groups import MIN_GROUPS, can_fill_folds, linked
from trimtab.ingest.guards.segments import Points, fine_columns, nearest

MIN_COLUMNS = 5  # with fewer, gaps in distance are common by chance
# The distance to the first row outside a cluster, over that to the last inside. Chance leaves
# wider gaps among the first few neighbours than among later ones.
MIN_GAPS = (2.0, 1.5, 1.3, 1.25)
MIN_MOVED = 0.8  # share of the columns in which a near-copy differs; on a lattice it is few
MIN_CLUSTERED = 0.7  # share of a class
MAX_CLUSTER = 30
CLASS_ROWS = (30, 20_000)  # at least and at most, since all pairs are compared
PROBES = 60
BATCH_ROWS = 200


def find_near_copies(X: pd.DataFrame, y: Codes) -> Codes | None:
    """A group for each cluster, if most rows of some class lie in one."""
    links = []
    for label in np.flatnonzero(np.bincount(y) >= CLASS_ROWS[0]):
        rows = np.flatnonzero(y == label)
        if len(rows) > CLASS_ROWS[1] or (columns := fine_columns(X, rows)).shape[1] < MIN_COLUMNS:
            continue
        points, everyone = Points.from_rows(columns, rows), np.arange(len(rows))
        probes = sample_rows(everyone, PROBES)
        if len(np.unique(_links(points, probes)[0])) >= MIN_CLUSTERED * len(probes):
            batches = np.array_split(everyone, 1 + len(rows) // BATCH_ROWS)
            links += [rows[_links(points, batch)] for batch in batches]
    if not links:
        return None
    first, second = np.concatenate(links, axis=1)
    groups = linked(first, second, len(y))
    return groups if can_fill_folds(groups, y, MIN_GROUPS) else None


def _links(points: Points, rows: Codes) -> Codes:
    """Pairs, as two rows of positions: each of `rows`, with its neighbours before a clear gap."""
    count = min(MAX_CLUSTER + 1, len(points.cells) // MIN_GROUPS)
    neighbours = nearest(points.cells[rows], points.cells, count)[:, 1:]
    legs = points.cells[neighbours] - points.cells[rows, None]
    distances = np.linalg.norm(legs, axis=2)
    gaps = distances[:, 1:] / np.where(distances > 0, distances, np.inf)[:, :-1]
    gaps /= np.take(MIN_GAPS, np.arange(count - 2), mode="clip")
    moved = np.mean(legs[:, 0] != 0, axis=1) >= MIN_MOVED
    inside = np.where(moved & (gaps.max(axis=1) >= 1), gaps.argmax(axis=1) + 1, 0)
    row, rank = np.nonzero(np.arange(count - 1) < inside[:, None])
    return np.stack([rows[row], neighbours[row, rank]])
