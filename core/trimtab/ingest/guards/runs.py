"""Neighbouring rows that belong together: episodes of one label, and subjects with no column."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from trimtab.data.positions import sample_rows
from trimtab.data.table import Codes, Floats
from trimtab.ingest.guards.evidence import (
    FALSE_ALARM,
    as_matrix,
    as_ranks,
    clearly_fewer,
    labels_cluster,
)
from trimtab.ingest.guards.groups import MIN_GROUPS, can_fill_folds

MAX_CHANGES = 0.6  # label changes from row to row, over those a few runs apart; 0.5 for pairs
MIN_CORRELATION = 0.3  # of some column, from one row to the next
MAX_STEP = 0.25  # squared distance to the next row within a subject, over that to any row
MIN_JUMP = 0.4  # the same ratio, from which on the next row is another subject's
TYPICAL_JUMP = 0.8  # the same ratio, at least; it is 1 between unrelated subjects
MAX_GAP_SHARE = 0.05  # of the rows; a longer gap between episodes is cut more than once
SAMPLE_PAIRS = 2000
SAMPLE_COLUMNS = 50


def is_sorted_by_label(y: Codes) -> bool:
    """Whether each class lies mostly in a few stretches, as also in sorted files joined up."""
    starts, lengths = _runs(y)
    if not labels_cluster(y, len(starts) - 1):
        return False
    labels = y[starts]
    longest = [np.sort(lengths[labels == label])[1 - MIN_GROUPS :] for label in np.unique(labels)]
    return all(
        runs.sum() >= 0.8 * np.sum(y == label)
        for label, runs in zip(np.unique(labels), longest, strict=True)
    )


def find_runs(X: pd.DataFrame, y: Codes, rows: Codes) -> Codes | None:
    """A group for each of `rows`, if in that order neighbours share a label and are alike."""
    y = y[rows]
    if not labels_cluster(y, len(_runs(y)[0]) - 1):
        return None
    X = X.iloc[:, sample_rows(np.arange(X.shape[1]), SAMPLE_COLUMNS)]
    steps, usual = _steps(X, y, rows)
    correlations = 1 - steps.mean(axis=0) / np.maximum(usual.mean(axis=0), 1e-12)
    by_chance = -ndtri(FALSE_ALARM / X.shape[1]) * np.sqrt(2 / max(len(steps), 1))
    if not np.any(correlations[usual.any(axis=0)] > max(MIN_CORRELATION, by_chance)):
        return None
    groups: Codes | None
    if _has_episodes(y):
        groups = _around_episodes(y, _all_steps(X, rows))
    elif _are_close(steps, usual):
        groups = _between_jumps(_all_steps(X, rows) / np.median(usual.sum(axis=1)))
    else:
        return None
    return groups if groups is not None and can_fill_folds(groups, y, MIN_GROUPS) else None


def is_series(X: pd.DataFrame, y: Codes, rows: Codes) -> bool:
    """Whether each row goes on from the last in most columns, with the rare class in bursts."""
    y = y[rows]
    starts, _ = _runs(y)
    if len(starts) < 2 * (y.max() + 1) or not labels_cluster(y, len(starts) - 1):
        return False
    X = X.iloc[:, sample_rows(np.arange(X.shape[1]), SAMPLE_COLUMNS)]
    return _are_close(*_steps(X, y, rows))


def _runs(y: Codes) -> tuple[Codes, Codes]:
    starts = np.flatnonzero(np.diff(y, prepend=-1))
    return starts, np.diff(starts, append=len(y))


def _has_episodes(y: Codes) -> bool:
    """Whether labels agree next door but not a few runs away, as they would if the rate drifted."""
    starts, lengths = _runs(y)
    lengths = lengths[y[starts] != np.bincount(y).argmax()]
    if len(lengths) < MIN_GROUPS or lengths.max() > lengths.sum() / 2:
        return False
    length = int(np.median(lengths))
    ahead = np.arange(len(y)) + np.random.default_rng(0).integers(length, 4 * length + 1, len(y))
    changes, far_changes = len(starts) - 1, np.sum(y != y[ahead % len(y)])
    return bool(changes <= MAX_CHANGES * far_changes) and clearly_fewer(changes, far_changes)


def _steps(X: pd.DataFrame, y: Codes, rows: Codes) -> tuple[Floats, Floats]:
    """By column, squared steps in rank to the next row of a class, and to any row of it."""
    at = sample_rows(np.flatnonzero(y[:-1] == y[1:]), SAMPLE_PAIRS)
    at = np.random.default_rng(0).permutation(at)
    at = at[np.argsort(y[at], kind="stable")]
    here, following = np.split(as_ranks(as_matrix(X, rows[np.r_[at, at + 1]])), 2)
    return (here - following) ** 2, (here - np.roll(following, 1, axis=0)) ** 2


def _are_close(steps: Floats, usual: Floats) -> bool:
    return bool(np.median(steps.sum(axis=1)) < MAX_STEP * np.median(usual.sum(axis=1)))


def _all_steps(X: pd.DataFrame, rows: Codes) -> Floats:
    """The squared distance in ranks of each row from the one before it."""
    steps = np.zeros(len(rows))
    for name in X.columns:  # one at a time, to spare memory
        steps[1:] += np.diff(as_ranks(as_matrix(X[[name]], rows))[:, 0]) ** 2
    return steps


def _around_episodes(y: Codes, steps: Floats) -> Codes:
    """A group for each episode, with the common rows on either side of it.

    If those rows were left to train on, a model would learn that rows like the episode are
    common, and score well below chance.
    """
    starts, lengths = _runs(y)
    is_gap = y[starts] == np.bincount(y).argmax()
    opens = np.zeros(len(y), bool)
    opens[starts[1:][~is_gap[1:] & ~is_gap[:-1]]] = True  # from one rare class to another
    longest = max(MAX_GAP_SHARE * len(y), np.median(lengths[~is_gap]))
    for start, length in zip(starts[is_gap], lengths[is_gap], strict=True):
        for part in np.array_split(start + np.arange(length), max(int(length / longest), 1)):
            # Cut near the middle, unless a far larger step shows where a subject ends.
            weights = 2 - np.abs(np.linspace(-1, 1, len(part)))
            opens[part[np.argmax(steps[part] * weights)]] = True
    return np.cumsum(opens) - int(opens[0])


def _between_jumps(steps: Floats) -> Codes | None:
    """Stretches of rows that are alike, if from one to the next all likeness is lost."""
    jumps = steps > MIN_JUMP
    return np.cumsum(jumps) if jumps.any() and np.median(steps[jumps]) >= TYPICAL_JUMP else None
