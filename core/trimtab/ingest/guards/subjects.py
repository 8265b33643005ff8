"""Columns that say whose row it is: a patient, a specimen or a machine, under any name."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trimtab.data.positions import sample_rows
from trimtab.data.sample import group_codes
from trimtab.data.table import Codes, Floats
from trimtab.ingest.guards.evidence import (
    as_floats,
    as_matrix,
    clearly_fewer,
    is_category,
    labels_cluster,
    sample_classes,
)
from trimtab.ingest.guards.groups import can_fill_folds
from trimtab.ingest.values import is_whole

MIN_SUBJECTS = 10
MIN_SUBJECTS_OF_CLASS = 3  # with fewer, the column is more likely a finer label
MAX_ROWS_EACH = 50  # beyond it, a column that fixes the label may be a category that leaks
FIXED_LABEL = 1 / 8  # label changes within a value, over those between values
MIN_LIKENESS = 0.4  # as when the subject explains three quarters of a column's variance
SAMPLE_PER_CLASS = 5000
SAMPLE_PAIRS = 300
SAMPLE_COLUMNS = 50


@dataclass(frozen=True)
class Pairs:
    """Rows, each with another of the same value, and with one of a value next to it."""

    rows: Codes
    same: Codes
    near: Codes
    value: Floats
    distinct: int


def id_groups(column: pd.Series) -> Codes | None:
    """The groups of an id that repeats. A value on very many rows stands for "unknown"."""
    codes = group_codes(column)
    if codes.max() + 1 == len(codes):
        return None
    counts = np.bincount(codes)
    if len(counts) >= 2 * MIN_SUBJECTS:
        second, most = np.partition(counts, -2)[-2:]
        if most > max(len(codes) / 10, 5 * second):
            return id_groups(column.mask(codes == counts.argmax()))
    return codes


def find_subject(X: pd.DataFrame, y: Codes, rows: Codes) -> str | None:
    """The column that best acts as the id of a subject among these rows, if any does.

    Rows of one subject have one label, or they tend to and are alike in most other columns. A
    category with a real effect does neither. A measurement does as much for neighbouring values.
    """
    sample = rows[sample_classes(y[rows], SAMPLE_PER_CLASS)]
    columns = sample_rows(np.arange(X.shape[1]), SAMPLE_COLUMNS)
    cells = as_matrix(X.iloc[:, columns], sample)
    levels = np.array([is_category(X.iloc[:, at]) for at in columns])
    found = {}
    for at, (name, column) in enumerate(X.items()):
        pairs = None if column.dtype.kind == "M" else _pairs(as_floats(column, sample))
        if pairs is None or not _labels_agree(pairs, y[sample], X.shape[1]):
            continue
        alike = _are_alike(pairs, cells[:, columns != at], levels[columns != at])
        if not alike and not _fixes_label(pairs, y[sample], X.shape[1]):
            continue
        # The sample has more than its share of rare rows, so the last word is the table's.
        pairs = _pairs(as_floats(column, rows))
        is_name = is_category(column) or is_whole(column)
        # A fraction stands for a subject only if nearly all of its values repeat.
        if pairs is None or len(pairs.rows) < (0.5 if is_name else 0.9) * len(rows):
            continue
        small = pairs.distinct >= max(2 * MIN_SUBJECTS, len(rows) / MAX_ROWS_EACH)
        if alike or (small and _fixes_label(pairs, y[rows], X.shape[1])):
            groups = id_groups(column)
            if groups is not None and can_fill_folds(groups, y, MIN_SUBJECTS_OF_CLASS):
                changes = round(float(np.mean(y[rows][pairs.rows] != y[rows][pairs.same])), 2)
                found[str(name)] = (changes, not is_category(column), not is_name)
    return min(found, key=found.__getitem__, default=None)


def _pairs(values: Floats) -> Pairs | None:
    filled = np.flatnonzero(~np.isnan(values))
    sizes = np.unique(values[filled], return_counts=True)[1]
    if np.sum(sizes > 1) < MIN_SUBJECTS:
        return None
    filled = np.random.default_rng(0).permutation(filled)
    order = filled[np.argsort(values[filled])]
    start, size = np.repeat(sizes.cumsum() - sizes, sizes), np.repeat(sizes, sizes)
    # A value on very many rows stands for "unknown".
    at = np.flatnonzero((size > 1) & (size <= max(len(values) / 10, 5 * np.median(sizes))))
    same = start[at] + (at - start[at] + 1) % size[at]
    near = (at + size[at]) % len(order)
    return Pairs(order[at], order[same], order[near], values[order[at]], len(sizes))


def _labels_agree(pairs: Pairs, y: Codes, tests: int) -> bool:
    """Whether rows of one value share a label more often than any two rows do."""
    labels = y[pairs.rows]
    return labels_cluster(labels, int(np.sum(labels != y[pairs.same])), tests, counted=2)


def _fixes_label(pairs: Pairs, y: Codes, tests: int) -> bool:
    within, between = (y[pairs.rows] != y[other] for other in (pairs.same, pairs.near))
    # Along a measurement that decides the label, it changes at just a few values.
    if len(np.unique(pairs.value[between])) < MIN_SUBJECTS:
        return False
    # Each row is in two pairs, so only half of the pairs are evidence.
    rarely = bool(within.sum() <= FIXED_LABEL * between.sum())
    return rarely and clearly_fewer(within.sum() / 2, between.sum() / 2, tests)


def _are_alike(pairs: Pairs, cells: Floats, levels: np.ndarray) -> bool:
    """Whether rows of one value are alike in most columns, and rows of neighbouring ones not."""
    if cells.shape[1] < 2:
        return False
    chosen = sample_rows(np.arange(len(pairs.rows)), SAMPLE_PAIRS)
    rows = pairs.rows[chosen]
    partners = pairs.same[chosen], pairs.near[chosen], np.random.default_rng(0).permutation(rows)
    gaps = (np.abs(cells[rows] - cells[others]) for others in partners)
    same, near, anywhere = (np.where(levels, np.sign(gap), gap) for gap in gaps)
    return _likeness(same, near) >= MIN_LIKENESS > _likeness(near, anywhere)


def _likeness(gaps: Floats, usual: Floats) -> float:
    """In the median column, how much more often the first gap is the smaller one, up to 1."""
    closer, farther = np.sum(gaps < usual, axis=0), np.sum(gaps > usual, axis=0)
    # Columns that seldom differ say little, and are drawn towards 0.
    return float(np.median((closer - farther) / (closer + farther + 10)))
