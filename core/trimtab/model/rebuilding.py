"""Scores a reducer's formulas on rows that they were not fitted on."""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from trimtab.data.table import Floats
from trimtab.ingest.matching import read_under
from trimtab.ingest.roles import Columns
from trimtab.ingest.scan import scan
from trimtab.ingest.values import Reader
from trimtab.plugin import protocols

HELD_OUT_SHARE = 0.25
MOST_CHECKED_ROWS = 100_000
QUANTILES = (np.arange(2000) + 0.5) / 2000


class Tally:
    """Sums up how well guesses match a column: R², or for levels the share of errors saved.

    A gap in the column does not count. A gap in a guess counts as the mean, or as a wrong level.
    """

    def __init__(self, sample: pd.Series, on_ranks: bool) -> None:
        self.levels: Counter[Any] | None = None if sample.dtype.kind in "biuf" else Counter()
        values = sample.to_numpy(float) if self.levels is None else np.zeros(1)
        values = values[~np.isnan(values)]
        self.grid = np.quantile(values, QUANTILES) if on_ranks and self.levels is None else None
        self.centre = 0 if on_ranks else values.mean()  # or the squares would lose their digits
        self.sums = np.zeros(4)  # rows, values, their squares, and errors

    def see(self, truth: pd.Series, guess: pd.Series) -> None:
        known = pd.notna(truth.array)
        if self.levels is not None:
            self.levels.update(truth.value_counts().to_dict())
            missed = truth.to_numpy(object)[known] != guess.to_numpy(object, na_value=None)[known]
            self.sums += [known.sum(), 0, 0, missed.sum()]
            return
        values, guessed = (self._scaled(each.to_numpy(float)[known]) for each in (truth, guess))
        errors = values - np.where(np.isnan(guessed), 0, guessed)
        self.sums += np.array([len(values), values.sum(), values @ values, errors @ errors])

    @property
    def r2(self) -> float:
        rows, total, squares, errors = self.sums
        if self.levels is None:
            spread = squares - total**2 / rows
        else:
            spread = rows - max(self.levels.values(), default=0)
        return float(1 - errors / spread) if spread > 0 else float(errors == 0)

    def _scaled(self, values: Floats) -> Floats:
        if self.grid is None:
            return values - self.centre
        return np.interp(values, self.grid, ndtri(QUANTILES))


def check_held_out(X: pd.DataFrame, fitted: Any) -> dict[str, float]:
    """Fit the formulas again on some rows, from the same kept columns, and score them on others."""
    rows = np.random.default_rng(0).permutation(len(X))[:MOST_CHECKED_ROWS]
    held = int(HELD_OUT_SHARE * len(rows))
    if held < 2 or np.all(fitted.get_support()):
        return {}
    test, train = X.take(np.sort(rows[:held])), X.take(np.sort(rows[held:]))
    with warnings.catch_warnings(action="ignore"):
        reducer = protocols.refitted(fitted, train)
        if reducer is None or (rebuilt := protocols.rebuilt(reducer, test)) is None:
            return {}
    rebuilt, scores = pd.DataFrame(rebuilt, columns=X.columns), {}
    for name, truth in test.loc[:, ~reducer.get_support()].items():
        if truth.nunique() > 1:
            tally = Tally(truth, on_ranks=False)
            tally.see(truth, rebuilt[name])
            scores[name] = tally.r2
    return scores


def check_all_rows(
    columns: Columns, X: pd.DataFrame, reducer: Any, names: Iterable[str], on_ranks: bool
) -> dict[str, float]:
    """For each of these columns that has a formula or one value, its R² on the whole source."""
    names, reader = list(names), Reader()
    flat = [name for name in columns.named("constant", "empty") if name in names]
    with warnings.catch_warnings(action="ignore"):
        rebuilds = protocols.rebuilt(reducer, X.head()) is not None
    tallies = {n: Tally(X[n], on_ranks) for n in names if rebuilds and n in X and X[n].count()}
    schema = {name: columns.schema[name] for name in X.columns} if tallies else {}
    kinds = {name: each.kind for name, each in schema.items()} | dict.fromkeys(flat, "verbatim")
    filling = {name: X[name].median() for name in X if X[name].dtype.kind == "f"}
    filling = {name: value for name, value in filling.items() if not X[name].hasnans}
    values: dict[str, set[Any]] = {name: set() for name in flat}
    for _, cells in scan(columns.source, kinds, "Checking") if kinds else ():
        for name in (name for name in flat if len(values[name]) < 2):
            found = {str(each).strip() for each in cells.array(name).unique()[:100].to_pylist()}
            values[name] |= {"" if v in {"None", *cells.options.markers} else v for v in found}
        if tallies and len(cells.lines):
            frame = read_under(reader, cells, schema).replace([np.inf, -np.inf], np.nan)
            gaps = {name: value for name, value in filling.items() if frame[name].hasnans}
            with warnings.catch_warnings(action="ignore"):
                rebuilt = reducer.inverse_transform(reducer.transform(frame.fillna(gaps)))
            rebuilt = pd.DataFrame(rebuilt, columns=X.columns)
            for name, tally in tallies.items():
                tally.see(frame[name], rebuilt[name])
    found_r2 = {name: tally.r2 for name, tally in tallies.items()}
    return found_r2 | {name: 0.0 for name in flat if len(values[name]) > 1}
