"""Whether the order of the rows matters, so that shuffled folds flatter a model."""

import re

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from trimtab.data.positions import sample_rows
from trimtab.data.ranking import area_under_roc
from trimtab.data.table import Codes, Floats
from trimtab.ingest.guards.evidence import (
    FALSE_ALARM,
    as_floats,
    as_matrix,
    as_ranks,
    date_columns,
    is_category,
    sample_classes,
)

MIN_RARE_ROWS = 30  # with fewer, a score on later rows is mostly noise
MIN_LOSS = 0.025  # of AUC, from shuffled folds to contiguous ones
MIN_LOSS_Z = 2.5  # in standard deviations between shuffles
MIN_AUC = 0.55  # on shuffled folds; below it there is nothing to lose
MIN_TREND = 0.6  # the AUC of the place in time alone
MAX_GAPS = 0.1  # share of the rows, in a column that is to order them
SHUFFLES = 20
SORT_SAMPLE = 1000
BINS = 5
MAX_LEVELS = 32  # more share their bins
SAMPLE_PER_CLASS = 3000
SAMPLE_COLUMNS = 100

TIME_NAME = re.compile(
    "time|date|stamp|second|minute|hour|day|week|month|quarter|season|year|period|step|wave|^ts?$",
    re.IGNORECASE,
)
BIRTH_NAME = re.compile("birth|born|dob", re.IGNORECASE)  # such a date is an age


def timelines(X: pd.DataFrame) -> dict[str | None, Floats]:
    """The times that rows may have: by each column of dates, then, as None, by their position."""
    found: dict[str | None, Floats] = {}
    in_date_order = False
    for name in [name for name in date_columns(X) if not BIRTH_NAME.search(name)][:3]:
        times = as_floats(X[name])
        if np.isnan(times).mean() <= MAX_GAPS:
            found[name] = np.nan_to_num(times, nan=np.nanmin(times))  # so never in a test fold
            in_date_order |= _is_monotonic(times) and len(pd.unique(times)) > len(times) / 2
    if not in_date_order:
        found[None] = np.arange(len(X), dtype=float)
    return found


def is_sorted_by_column(X: pd.DataFrame) -> bool:
    """Whether the rows are sorted by something like age or region, so that position is no time."""
    rows = sample_rows(np.arange(len(X)), SORT_SAMPLE)
    columns = [
        as_floats(column, rows)
        for name, column in X.items()
        if column.dtype.kind != "M" and not TIME_NAME.search(str(name))
    ]
    changes = [np.flatnonzero(np.diff(values)) + 1 for values in columns]
    # One change may have come with time, unless the rows on each side of it are sorted too.
    halves = next((at for at in changes if len(at) == 1), None)
    for values, at in zip(columns, changes, strict=True):
        if 2 <= len(at) < len(rows) / 10 and len(at) + 1 == len(pd.unique(values)):
            return True
        if np.isnan(values).mean() <= MAX_GAPS and (
            _is_monotonic(values)
            or (halves is not None and all(map(_is_monotonic, np.split(values, halves))))
        ):
            return True
    return False


def find_drift(
    X: pd.DataFrame, y: Codes, rows: Codes, times: Floats, *, judge_rate: bool
) -> str | None:
    """What changes with `times` among these independent rows, in words, if anything does."""
    counts = np.bincount(y[rows])
    if np.sum(counts >= MIN_RARE_ROWS) < 2:
        return None
    hit = (y == np.where(counts >= MIN_RARE_ROWS, counts, len(y)).argmin()).astype(np.intp)
    rows = rows[sample_classes(hit[rows], SAMPLE_PER_CLASS)]
    # Rows of one moment must not keep the order of the file, which may follow the label.
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(times[rows], kind="stable")]
    X, hit = X.iloc[:, sample_rows(np.arange(X.shape[1]), SAMPLE_COLUMNS)], hit[rows] == 1
    cells = as_matrix(X, rows)
    levels = np.array([is_category(column) for _, column in X.items()])
    bins = np.where(levels, np.nan_to_num(cells + 1) % MAX_LEVELS, as_ranks(cells) * BINS)
    bins = np.where(np.isnan(cells) & ~levels, BINS, bins).astype(np.intp)
    if (_shifts(bins[hit]) or _shifts(bins[~hit])) and (scores := _loss_in_order(bins, hit)):
        shuffled, contiguous = scores
        return f"a simple model's AUC is {shuffled:.2f} shuffled and {contiguous:.2f} in order"
    # A table whose last rows hold no rare ones is partly sorted, and has no later score to give.
    if judge_rate and hit[-len(hit) // 5 :].any():
        trend = area_under_roc(times[rows][hit], times[rows][~hit]) - 0.5
        error = np.sqrt((1 / hit.sum() + 1 / (~hit).sum()) / 12)
        if abs(trend) > max(MIN_TREND - 0.5, -ndtri(FALSE_ALARM / 2) * error):
            return f"the rare class grows {'more' if trend > 0 else 'less'} common"
    return None


def _is_monotonic(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(np.count_nonzero(steps) > 1 and (np.all(steps >= 0) or np.all(steps <= 0)))


def _shifts(bins: Codes) -> bool:
    """Whether in some column a row's bin depends on its place: a Kruskal-Wallis test of each."""
    place = np.linspace(-1, 1, len(bins))
    for column in bins.T:
        rows = np.bincount(column)
        for shape in (place, np.abs(place)):  # a trend, and a change that comes and goes
            sums = np.bincount(column, (shape - shape.mean()) / shape.std())[rows > 0]
            chance = chdtrc(max(len(sums) - 1, 1), np.sum(sums**2 / rows[rows > 0]))
            if chance < FALSE_ALARM / (4 * bins.shape[1]):  # two shapes in two classes
                return True
    return False


def _loss_in_order(bins: Codes, hit: np.ndarray) -> tuple[float, float] | None:
    """The AUC on shuffled and on contiguous thirds, if the second is clearly lower.

    If order means nothing, the contiguous thirds are just one more shuffle. So the spread between
    shuffles is the yardstick, and it widens by itself when positives are few.
    """
    random = np.random.default_rng(0)
    cells = bins + MAX_LEVELS * np.arange(bins.shape[1])
    classes = cells[hit], cells[~hit]
    # Both classes are cut at the same moments, or any column of the calendar would part them.
    rare_cuts = hit.sum() * np.array([1, 2]) // 3
    cuts = rare_cuts, np.flatnonzero(hit)[rare_cuts] - rare_cuts
    if np.diff([0, *cuts[1], len(classes[1])]).min() < MIN_RARE_ROWS // 3:
        return None
    in_order = _scores_between_thirds(*map(np.split, classes, cuts))
    shuffled = np.array(
        [
            _scores_between_thirds(*map(np.split, map(random.permutation, classes), cuts))
            for _ in range(SHUFFLES)
        ]
    )
    loss = shuffled.mean() - in_order
    clear = loss > np.maximum(MIN_LOSS, MIN_LOSS_Z * shuffled.std(axis=0, ddof=1))
    if shuffled.mean() < MIN_AUC or not clear.any():
        return None
    return float(shuffled.mean()), float(in_order[clear].min())


def _scores_between_thirds(rare: list[Codes], common: list[Codes]) -> Floats:
    """The AUC of a sum of one term for each cell, from one third of the rows to another.

    The first figure is between the outer thirds, and the second between neighbouring ones.
    """
    size = MAX_LEVELS * rare[0].shape[1]
    thirds = list(zip(rare, common, strict=True))
    aucs = np.zeros((3, 3))
    for train, trained in enumerate(thirds):
        counts = (np.bincount(cells.ravel(), minlength=size) for cells in trained)
        terms = _terms(*(count.reshape(-1, MAX_LEVELS) for count in counts)).ravel()
        for test in {0, 1, 2} - {train}:
            aucs[train, test] = area_under_roc(*(terms[cells].sum(1) for cells in thirds[test]))
    both_ways = (aucs + aucs.T) / 2
    return np.array([both_ways[0, 2], (both_ways[0, 1] + both_ways[1, 2]) / 2])


def _terms(rare: Codes, common: Codes) -> Floats:
    """Each bin's excess of rare rows, shrunk in the columns that show little more than noise."""
    rows = rare + common
    share = rare.sum() / max(rows.sum(), 1)
    excess = (rare - share * rows) / (rows + 1 / max(share, 1e-9))
    signal = np.sum(excess**2 * rows, axis=1, keepdims=True) + 1e-12
    noise = share * (1 - share) * (np.count_nonzero(rows, axis=1, keepdims=True) - 1)
    return np.asarray(excess * signal / (signal + 3 * noise))
