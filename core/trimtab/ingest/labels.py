"""The target column: its classes, and which of them is positive."""

from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.levels import level_names
from trimtab.errors import DataError, suggest
from trimtab.ingest.cells import Cells
from trimtab.ingest.spelling import level_key, merge_spellings
from trimtab.ingest.values import is_whole
from trimtab.wording import listing

MOST_CLASSES = 100
FEW_CLASSES = 10
USUAL_POSITIVES = {"1", "true", "yes", "y", "t", "positive", "pos"}


def clean_labels(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """The labels that are there, in one spelling each, and notices of what that took."""
    notices = []
    if isinstance(column.dtype, pd.CategoricalDtype):
        column, merged = merge_spellings(column, always=True)
        if merged:
            notices.append(f"In {column.name!r}, spellings of one label were merged: {merged}.")
    y = column.dropna()
    if y.empty:
        raise DataError(f"The target {column.name!r} is empty in every row. Name another column.")
    if missing := len(column) - len(y):
        notices.append(
            f"Left out {missing:,} of {len(column):,} rows, which have no label in {y.name!r}."
        )
    if isinstance(y.dtype, pd.CategoricalDtype):
        return y.astype(str), notices
    return y.astype(np.int64) if is_whole(y) and y.abs().max() < 2**53 else y, notices


def as_given(y: pd.Series, cells: Cells) -> pd.Series:
    """Clean labels in the type that a frame or a typed file gave them, such as the text "0"."""
    given = cells.array(str(y.name))
    first = y.drop_duplicates()
    if not cells.typed or len(first) > MOST_CLASSES:
        return y
    labels = given.take(first.index.to_numpy()).to_pylist()
    merged = isinstance(labels[0], str) and y.dtype.kind == "O"
    widened = isinstance(labels[0], float) and given.null_count  # to make room for gaps
    plain = isinstance(labels[0], str | int | float)
    return y.map(dict(zip(first, labels, strict=True))) if plain and not (merged or widened) else y


def choose_positive(y: pd.Series, positive: Any, multiclass: bool) -> Any:
    """The label that `positive` means, by default the rarer of two, or None for multi-class.

    >>> [choose_positive(pd.Series([0, 0, 1]), given, False) for given in (None, "0")]
    [1, 0]
    """
    counts = y.value_counts()
    labels = counts.index.tolist()
    if len(labels) == 1:
        raise DataError(
            f"The target {y.name!r} is {labels[0]!r} in every labelled row, and a task needs two "
            "classes. If an empty cell stands for the other class, fill it in."
        )
    _refuse_continuous(y, counts, positive)
    if positive is not None:
        if multiclass:
            raise DataError(f"--positive {positive} and --multiclass conflict. Give one of them.")
        return _matching(positive, labels, str(y.name))
    if multiclass or len(labels) > 2:
        return None
    keys = {label: level_key(str(label)) for label in labels}
    return max(labels, key=lambda x: (-counts.loc[x], keys[x] in USUAL_POSITIVES, keys[x]))


def _refuse_continuous(y: pd.Series, counts: pd.Series, positive: Any) -> None:
    fractional = y.dtype.kind in "fM" and len(counts) > FEW_CLASSES
    scattered = len(counts) > max(FEW_CLASSES, len(y) / 4)
    if len(counts) > MOST_CLASSES and positive is None and not (fractional or scattered):
        raise DataError(
            f"The target {y.name!r} has {len(counts):,} classes, and the limit is {MOST_CLASSES}. "
            "Merge classes, or name one with --positive. If it is continuous, cut it into classes."
        )
    if fractional or (scattered and positive is None):
        raise DataError(
            f"The target {y.name!r} has {len(counts):,} distinct values in {len(y):,} rows, such "
            f"as {listing(level_names(counts.index[:3]))}, so it looks continuous or like an "
            "id. Trimtab predicts classes: name a column of labels, or cut this one into classes."
        )


def _matching(positive: Any, labels: list[Any], target: str) -> Any:
    for label in sorted(labels, key=lambda label: str(label) != str(positive)):
        if level_key(str(label)) == level_key(str(positive)):
            return label
    raise DataError(
        f"No row of {target!r} has the label {positive!r} (--positive). {suggest(positive, labels)}"
    )
