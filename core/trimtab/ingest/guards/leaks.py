"""Columns to ask about: those that predict too well, and codes that were read as numbers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trimtab.data.ranking import area_under_roc
from trimtab.data.table import Codes, Floats
from trimtab.ingest.guards.evidence import is_category
from trimtab.ingest.names import names_code
from trimtab.ingest.values import is_whole
from trimtab.wording import flags, listing

SAMPLE_CELLS = 400_000
SAMPLE_PER_CLASS = (500, 10_000)  # at least and at most, whatever the number of columns
MAX_CLASSES = 10
MIN_CLASS_ROWS = 20  # smaller classes add only noise
BINS = 10
MIN_Z = 4.0  # standard errors above chance; strict, because every column is a test

NEAR_PERFECT_AUC = 0.95
STRONG_AUC = 0.75
MIN_LEAD = 1.5  # a strong column's AUC above 0.5, over that of the next column
MAX_NAMED = 3


@dataclass(frozen=True)
class Strength:
    """The AUC of one column alone, and whether chance is ruled out."""

    name: str
    auc: float
    certain: bool


def column_notices(
    X: pd.DataFrame, y: Codes, rows: Codes, settled: Collection[str]
) -> tuple[list[str], list[str]]:
    """On leaks and on codes, by a sample of `rows`. The user gave the type of `settled` columns."""
    rows = _sample(rows, y, X.shape[1])
    X, y = X.take(rows), y[rows]
    ranked = sorted((_strength(column, y) for _, column in X.items()), key=lambda one: -one.auc)
    best = [strength for strength in ranked[:MAX_NAMED] if strength.certain]
    notices = []
    if leaks := [strength for strength in best if strength.auc >= NEAR_PERFECT_AUC]:
        notices.append(
            f"Nearly perfect alone, and so a possible leak: {_shown(leaks)}. Leave out what is not "
            f"known when the prediction is made: {flags('drop', [leak.name for leak in leaks])}."
        )
    elif strong := _far_ahead(best, ranked):
        subject = "Is it" if len(strong) == 1 else "Are they"
        notices.append(
            f"Strongest alone by far: {_shown(strong)}. {subject} known when the prediction is "
            "made? Leave out what is not, with --drop."
        )
    codes = [str(name) for name, column in X.items() if name not in settled and _is_code(column, y)]
    if not codes:
        return notices, []
    return notices, [
        f"Read as numbers, but they look like codes: {listing(map(repr, codes))}. If their "
        f"order means nothing, use {flags('categorical', codes)}."
    ]


def _sample(rows: Codes, y: Codes, columns: int) -> Codes:
    """Up to as many rows of each large class, shuffled. An AUC does not depend on the shares."""
    counts = np.bincount(y[rows])
    classes = np.argsort(-counts, kind="stable")[:MAX_CLASSES]
    classes = classes[: max(2, np.sum(counts[classes] >= MIN_CLASS_ROWS))]
    most = int(np.clip(SAMPLE_CELLS // (max(columns, 1) * len(classes)), *SAMPLE_PER_CLASS))
    random = np.random.default_rng(0)
    return np.concatenate([random.permutation(rows[y[rows] == label])[:most] for label in classes])


def _strength(column: pd.Series, y: Codes) -> Strength:
    codes, values = pd.factorize(column, sort=True)
    ordered = not is_category(column)
    cells = codes + 1  # missing values come first, in a cell of their own
    if ordered and len(values) > BINS:
        below = np.cumsum(np.bincount(cells))[cells] - 1
        cells = np.where(codes < 0, 0, 1 + below * BINS // len(y))
    counts = np.bincount(y)
    classes = np.flatnonzero(counts)
    if len(classes) < 2:
        return Strength(str(column.name), 0.5, False)
    aucs = []
    for label in classes[1:] if len(classes) == 2 else classes:
        hit = y == label
        by_order = 0.5 + abs(_auc(codes + 1, hit) - 0.5) if ordered else 0.5
        aucs.append(max(by_order, _held_out_auc(cells, hit)))
    auc = float(np.mean(aucs))
    error = np.sqrt(np.mean(1 / counts[classes] + 1 / (len(y) - counts[classes])) / 12 / len(aucs))
    return Strength(str(column.name), auc, bool(auc - 0.5 > MIN_Z * error))


def _held_out_auc(cells: Codes, hit: np.ndarray) -> float:
    """Score each half of the rows by the other half's rate in the same cell."""
    aucs = []
    for half in (0, 1):
        train, test = slice(half, None, 2), slice(1 - half, None, 2)
        rows, hits = _tally(cells[train], hit[train], cells.max() + 1)
        rates = (hits + hit.mean()) / (rows + 1)
        aucs.append(_auc(rates[cells[test]], hit[test]))
    return float(np.mean(aucs))


def _auc(ranks: np.ndarray, hit: np.ndarray) -> float:
    return area_under_roc(ranks[hit], ranks[~hit]) if 0 < hit.sum() < len(hit) else 0.5


def _tally(cells: Codes, hit: np.ndarray, size: int = 0) -> tuple[Codes, Floats]:
    return np.bincount(cells, minlength=size), np.bincount(cells, hit, minlength=size).astype(float)


def _far_ahead(best: list[Strength], ranked: list[Strength]) -> list[Strength]:
    """The first of the best columns, if they are strong and well ahead of all the others."""
    for count, (last, following) in enumerate(zip(best, ranked[1:], strict=False), 1):
        if last.auc >= STRONG_AUC and last.auc - 0.5 >= MIN_LEAD * (following.auc - 0.5):
            return best[:count]
    return []


def _shown(strengths: list[Strength]) -> str:
    return listing([f"{strength.name!r} (AUC {strength.auc:.2f})" for strength in strengths])


def _is_code(column: pd.Series, y: Codes) -> bool:
    """By its name, or because the class shares jump about from each value to the next."""
    if not is_whole(column):
        return False
    codes, values = pd.factorize(column, sort=True)
    if names_code(str(column.name)):
        return len(values) > 2
    rows, hits = _tally(codes[codes >= 0], y[codes >= 0] == y[0])
    rates, rows = (hits / rows)[rows >= MIN_CLASS_ROWS], rows[rows >= MIN_CLASS_ROWS]
    # A code has several well-filled values, which cover the table, and none that dominates.
    if len(rates) < 5 or rows.sum() < 0.8 * len(y) or rows.max() > rows.sum() / 2:
        return False
    mean = np.average(rates, weights=rows)
    spread = np.average((rates - mean) ** 2, weights=rows)
    noise = mean * (1 - mean) * len(rates) / rows.sum()
    jumps = np.average(np.diff(rates) ** 2, weights=np.minimum(rows[1:], rows[:-1]))
    # Von Neumann's ratio: near 2 for values in no order, and near 0 for a smooth trend.
    return bool(spread > max(5 * noise, 0.05 * mean * (1 - mean)) and jumps > 1.5 * spread)
