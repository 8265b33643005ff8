"""Finds the redundant columns of one table."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from trimtab.api.tables import read_columns
from trimtab.config.preset import PRESET
from trimtab.data.columns import Columns
from trimtab.data.labels import choose_positive, clean_labels
from trimtab.data.names import find_column
from trimtab.errors import DataError
from trimtab.files import StrPath
from trimtab.plugin.binding import resolve
from trimtab.plugin.component import Dropped
from trimtab.report import redundancy
from trimtab.report.document import Report
from trimtab.report.render import terminal

HELD_OUT_SHARE = 0.25
MOST_CHECKED_ROWS = 100_000
SLACK = 0.05  # on the floor, or a column just above it might not go again on fewer rows


@dataclass(frozen=True, repr=False)
class Reduced:
    """What `reduce` found. It prints as a report."""

    kept: list[str]  # in the table's order, with the ids and the target
    dropped: pd.DataFrame  # column, reason, r2, formula, held_out_r2
    groups: list[list[str]]
    saved: list[str]  # redundant, but kept for what they say about the class
    notices: list[str]

    def describe(self) -> Report:
        return redundancy.reduction(self.kept, self.dropped, self.groups, self.saved, self.notices)

    def __repr__(self) -> str:
        return terminal.render(self.describe())


def reduce(
    table: pd.DataFrame | StrPath,
    target: str | int | None = None,
    *,
    positive: Any = None,
    min_r2: float | None = None,
    keep: list[str] | None = None,
    space: str | None = None,
    output: StrPath | None = None,
    **options: Any,
) -> Reduced:
    """Find the columns that the others rebuild, and optionally write the file without them.

    With a `target`, columns that a class's signal rests on stay. `options` are `drop`,
    `categorical` and `numeric`, and for a file, how to read it.

    >>> net, tax = np.random.default_rng(0).normal(size=(2, 200))
    >>> reduced = reduce(pd.DataFrame({"net": net, "tax": tax, "copy": net}), keep=["net"])
    >>> reduced.kept
    ['net', 'tax']
    """
    columns, file = read_columns(table, target, output, options)
    keep = [find_column(name, list(columns.roles), "--keep") for name in keep or ()]
    X, y, notices = _labelled(columns, positive)
    given = {"min_r2": min_r2, "space": space, "keep": [name for name in keep if name in X]}
    parameters = {name: value for name, value in given.items() if value not in (None, [])}
    with warnings.catch_warnings(record=True) as caught:
        reducer = resolve("reducer", PRESET["tables"]["reducer"], **parameters).fit(X, y)
    found = [
        Dropped(name, columns.roles[name])
        for name in columns.named("constant", "empty")
        if name not in keep
    ] + reducer.explain()
    dropped = pd.DataFrame(map(asdict, found), columns=["column", "reason", "r2", "formula"])
    checked = _held_out_r2(X, reducer)
    dropped["held_out_r2"] = dropped["column"].map(checked).astype(float)
    gone = {*dropped["column"], *columns.named("dropped")}
    kept = [name for name in columns.roles if name not in gone]
    if output and file:
        file.copy_columns(output, kept)
    notices = [*(file.notices if file else ()), *notices, *(str(each.message) for each in caught)]
    groups = [list(group) for group in getattr(reducer, "groups_", ())]
    return Reduced(kept, dropped, groups, list(getattr(reducer, "saved_", ())), notices)


def _labelled(columns: Columns, positive: Any) -> tuple[pd.DataFrame, Any, list[str]]:
    X = columns.select("numeric", "category")
    if X.columns.empty:
        raise DataError(" ".join(["No column holds numbers or categories.", *columns.notices]))
    notices = []
    if others := columns.named("id", "text", "date"):
        notices.append(f"Kept without a check, as ids, text or dates: {', '.join(others)}.")
    if not (target := columns.named("target")):
        advice = "Without --target, a column may go although a rare class's signal rests on it."
        return X, None, [*notices, advice]
    y, said = clean_labels(columns.frame[target[0]])
    positive = choose_positive(y, positive, False)
    codes = pd.factorize(y if positive is None else y == positive, sort=True)[0]
    return X if len(y) == len(X) else X.take(y.index), codes, notices + said


def _held_out_r2(X: pd.DataFrame, fitted: Any) -> dict[str, float]:
    """Fit the formulas again on some rows, from the same kept columns, and score them on others.

    For a category it is the share of errors saved against always guessing the commonest level.
    """
    rows = np.random.default_rng(0).permutation(len(X))[:MOST_CHECKED_ROWS]
    kept = list(X.columns[fitted.get_support()])
    held = int(HELD_OUT_SHARE * len(rows))
    if held < 2 or len(kept) == X.shape[1]:
        return {}
    test, train = X.take(np.sort(rows[:held])), X.take(np.sort(rows[held:]))
    reducer = clone(fitted).set_params(keep=kept, min_r2=(1 - SLACK) * fitted.min_r2)
    with warnings.catch_warnings(action="ignore"):
        reducer.fit(train)
        support = reducer.get_support()
        rebuilt = reducer.inverse_transform(test.loc[:, support])
    scores = {}
    for name in X.columns[~support]:
        known = test[name].notna().to_numpy() & rebuilt[name].notna().to_numpy()
        truth, guess = test[name][known], rebuilt[name].to_numpy()[known]
        if truth.nunique() < 2:
            continue
        if isinstance(truth.dtype, pd.CategoricalDtype):
            missed, spread = (
                (truth.to_numpy() != guess).sum(),
                len(truth) - truth.value_counts().max(),
            )
        else:
            values = truth.to_numpy(float)
            missed, spread = np.square(values - guess).sum(), values.var() * len(values)
        scores[name] = float(1 - missed / spread)
    return scores
