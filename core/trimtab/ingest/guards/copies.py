"""Copies of a row: exact ones, and those that differ only by a date or a counter."""

import numpy as np
import pandas as pd

from trimtab.data.positions import sample_rows
from trimtab.data.sample import group_codes
from trimtab.data.table import Codes
from trimtab.ingest.guards.evidence import as_floats, as_matrix, clearly_fewer, date_columns

MIN_COPIED_SHARE = 0.002  # of a class; fewer copies cannot move a score
MIN_STAMPED_SHARE = 0.05  # of a class; a column is ignored only if that finds so many more copies
MIN_PATTERNS = 30  # with fewer distinct rows, equal ones are no surprise
SAMPLE_CELLS = 400_000


def find_copies(X: pd.DataFrame, y: Codes) -> tuple[Codes | None, list[str]]:
    """Groups of copies, if there are any, and the columns in which the copies differ."""
    if stamps := _stamps(X, y):
        groups = _copy_groups(X, y, stamps)
        if groups is not None:
            return groups, stamps
    return _copy_groups(X, y, []), []


def _stamps(X: pd.DataFrame, y: Codes) -> list[str]:
    """The dates, and at most one other column, without which many more rare rows are equal."""
    counts = np.bincount(y)
    rare = np.flatnonzero(counts[y] < 0.6 * len(y))  # both classes, if they were balanced
    rows = sample_rows(rare, max(1000, SAMPLE_CELLS // X.shape[1]))
    dates = date_columns(X)
    others = X.drop(columns=dates)
    if others.shape[1] < 2 or not len(rows):
        return []
    cells = _cell_hashes(as_matrix(others, rows), np.arange(others.shape[1]))
    undated = cells.sum(axis=1)
    whole = undated + _cell_hashes(as_matrix(X[dates], rows), -1 - np.arange(len(dates))).sum(1)
    without_each = np.sort(undated[:, None] - cells, axis=0)
    distinct = 1 + np.count_nonzero(np.diff(without_each, axis=0), axis=0)
    # A sample holds both rows of a pair less often than the table does.
    enough = max(5, MIN_STAMPED_SHARE * len(rows) ** 2 / len(rare))
    stamps = dates if len(pd.unique(whole)) - len(pd.unique(undated)) >= enough else []
    if len(pd.unique(undated)) - distinct.min() >= enough:
        return [*dates, str(others.columns[distinct.argmin()])]
    return stamps


def _copy_groups(X: pd.DataFrame, y: Codes, stamps: list[str]) -> Codes | None:
    """Groups of equal rows, if rows of a rare class repeat more than chance explains."""
    # Without some column, rows of a coarse table agree by chance, so that takes more proof.
    min_distinct = 0.3 if set(stamps) <= set(date_columns(X)) else 0.9
    X = X.drop(columns=stamps)
    patterns = _patterns(X)
    if patterns.max() + 1 == len(y):
        return None
    classes = [patterns[y == label] for label in range(y.max() + 1)]
    # Copying adds rows and no patterns, so this finds the common class even after balancing.
    common = max(classes, key=lambda rows: (len(pd.unique(rows)), -len(rows)))
    held = np.bincount(common, minlength=patterns.max() + 1)
    # A pattern that many ordinary rows share, such as all zeros, is a fact of the population.
    natural = held > max(10, len(common) / 100)
    rare = [rows[~natural[rows]] for rows in classes if rows is not common]
    rare = [rows for rows in rare if len(pd.unique(rows)) < (1 - MIN_COPIED_SHARE) * len(rows)]
    if not rare:
        return None
    distinct_share = np.count_nonzero(held) / len(common)
    copied = (
        (not stamps and distinct_share >= 0.9)
        or (distinct_share >= min_distinct and any(_repeats_more(rows, common) for rows in rare))
        or _has_fine_measurements(X, patterns.max() + 1, share=1 / 2 if stamps else 1 / 3)
    )
    return group_codes(pd.Series(patterns).mask(natural[patterns])) if copied else None


def _cell_hashes(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Hashes that differ by column, so that their sum over any columns identifies a row."""
    plain = np.where(np.isnan(cells), np.nan, cells + 0.0)  # one kind of NaN, and of zero
    salted = plain.view(np.uint64) ^ pd.util.hash_array(columns)
    return pd.util.hash_array(salted.ravel()).reshape(cells.shape)


def _patterns(X: pd.DataFrame) -> Codes:
    """A number for each distinct row. A row drops out of the work once it is unlike all others."""
    rows = np.arange(len(X))
    hashes = np.zeros(len(X), np.uint64)
    for done, (_, column) in enumerate(X.items(), 1):
        hashes += _cell_hashes(as_floats(column, rows), np.array([done]))
        if done.bit_count() == 1:  # after 1, 2, 4, … columns, since looking costs more than hashing
            shared = pd.Series(hashes).duplicated(keep=False).to_numpy()
            rows, hashes = rows[shared], hashes[shared]
            if not len(rows):
                return np.arange(len(X))
    patterns = np.arange(len(X))
    patterns[rows] = len(X) + pd.factorize(hashes)[0]
    return pd.factorize(patterns)[0]


def _repeats_more(rare: Codes, common: Codes) -> bool:
    """Whether rare rows repeat evenly, and far more often than as many common ones."""
    size = min(len(rare), len(common))
    few, usual = (len(pd.unique(sample_rows(rows, size))) for rows in (rare, common))
    counts = np.unique(rare, return_counts=True)[1]
    # Copying repeats rows about equally often, whereas a population has favourites.
    even = len(counts) >= 5 and counts.std() <= np.sqrt(2 * counts.mean())
    return bool(even and few < 0.7 * usual and clearly_fewer(size - usual, size - few))


def _has_fine_measurements(X: pd.DataFrame, patterns: int, share: float) -> bool:
    """Whether two columns each tell that share of the patterns apart, so few agree by chance."""
    if patterns < MIN_PATTERNS:
        return False
    rows = sample_rows(np.arange(len(X)), 20_000)
    distinct = [len(pd.unique(as_floats(column, rows))) for _, column in X.items()]
    return sum(values >= min(share * patterns, 1000) for values in distinct) >= 2
