"""Says where new rows are unlike those of training, by the population stability index."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, rel_entr

from trimtab.data.levels import MISSING_LEVEL, level_names
from trimtab.data.table import Floats, Table
from trimtab.model.card import Card, Column
from trimtab.model.explanations.units import rounded, written
from trimtab.model.outline import OUTLINED_ROWS, bin_shares
from trimtab.wording import listing

LEAST_PSI = 0.1  # the customary limit of a stable column
FALSE_ALARMS = 0.01  # the chance that any column of an unchanged table is said to drift
SMALL_COUNTS = 1.2  # the most by which bins of a row or two inflate the mean of G
RARE_SHARE = 0.01  # rarer levels share a bin with unseen ones
EXAMPLES = 3


class Drift(NamedTuple):
    psi: float
    p: float  # the chance of so large a change in this column, if nothing has changed
    drifted: bool
    change: str  # the largest one, in words


class Watch:
    """Counts the rows of a stream in the bins of training."""

    def __init__(self, card: Card) -> None:
        self.columns = columns = card.columns
        self.training_rows = sum(card.counts)
        self.rows = 0
        # For each level and then unseen ones, or between the cuts and then for gaps.
        self.counts = [np.zeros(len(c.levels or [*c.cuts, None]) + 1, np.intp) for c in columns]
        self.examples: dict[str, list[str]] = defaultdict(list)  # of unseen levels
        self.far: dict[str, tuple[int, float]] = {}  # how many values, and one of them

    def see(self, table: Table, frame: pd.DataFrame) -> None:
        """Take in a batch, both encoded and as it came."""
        if not len(table):
            return
        self.rows += len(table)
        for at, (column, counts) in enumerate(zip(self.columns, self.counts, strict=True)):
            values = np.ascontiguousarray(table.column(at))
            if column.levels:
                counts += np.roll(np.bincount(values + 1, minlength=len(counts)), -1)
                if len(rows := np.flatnonzero(values < 0)):
                    self._see_unseen(column.name, frame.iloc[rows, at])
            else:  # a few comparisons take less time than a search for each value
                below = [int(np.count_nonzero(values < cut)) for cut in (*column.cuts, np.inf)]
                counts += np.subtract([*below, len(values)], [0, *below])
                self._see_far(column, values)

    def state(self) -> dict[str, Any]:
        """What has been seen, in types that JSON holds."""
        counts = [each.tolist() for each in self.counts]
        return {"rows": self.rows, "counts": counts, "examples": self.examples, "far": self.far}

    def add(self, state: dict[str, Any]) -> None:
        """Take in the `state` of a watch on later rows."""
        self.rows += state["rows"]
        self.counts = [own + more for own, more in zip(self.counts, state["counts"], strict=True)]
        for name, levels in state["examples"].items():
            self.examples[name] = list(dict.fromkeys(self.examples[name] + levels))[:EXAMPLES]
        for name, (more, value) in state["far"].items():
            count, value = self.far.get(name, (0, value))
            self.far[name] = count + more, value

    def drift(self, independent: int | None = None) -> dict[str, Drift]:
        """For each column. If rows come in groups, the number of those is what the test counts."""
        before_rows, found = min(self.training_rows, OUTLINED_ROWS), {}
        for column, counts in zip(self.columns, self.counts, strict=True):
            before, now = _comparable(column, counts / self.rows)
            psi = stability_index(before, now, before_rows, self.rows)
            p = _chance(before * before_rows, now * (independent or self.rows))
            drifted = psi >= LEAST_PSI and p < FALSE_ALARMS / len(self.columns)
            change = _change(column, counts / self.rows) if drifted else ""
            found[column.name] = Drift(psi, p, drifted, change)
        return found

    def notices(self) -> list[str]:
        """A sentence for each column with strange values, and for each that has drifted."""
        if not self.rows:
            return []
        drifted = [(name, each) for name, each in self.drift().items() if each.drifted]
        return self.strange_values() + [
            f"{name!r} has drifted: {each.change} (stability index {each.psi:.2f})."
            for name, each in sorted(drifted, key=lambda pair: -pair[1].psi)
        ]

    def strange_values(self) -> list[str]:
        """A sentence for each column with unseen levels, or with numbers far out of its range."""
        notices = []
        for column, counts in zip(self.columns, self.counts, strict=True):
            name = column.name
            if name in self.examples:
                notices.append(
                    f"{name!r} has levels unseen in training in {counts[-1]:,} of {self.rows:,} "
                    f"rows, such as {listing(map(repr, self.examples[name]))}. They count as rare "
                    "levels."
                )
            count, value = self.far.get(name, (0, 0.0))
            if column.span and count > self.rows / self.training_rows:  # or it is just a long tail
                far, low, high = written(np.array([value, *column.span]), column).to_pylist()
                notices.append(
                    f"{name!r} holds {far}, far outside the {low} to {high} of training."
                )
        return notices

    def _see_unseen(self, name: str, cells: pd.Series) -> None:
        found = cells.drop_duplicates().iloc[:EXAMPLES].astype(object)
        known = self.examples[name] + level_names(found.where(found.notna(), MISSING_LEVEL))
        self.examples[name] = list(dict.fromkeys(known))[:EXAMPLES]

    def _see_far(self, column: Column, values: Floats) -> None:
        low, high = column.span or (np.nan, np.nan)
        if len(far := values[(values < 2 * low - high) | (values > 2 * high - low)]):
            count, value = self.far.get(column.name, (0, float(far[0])))
            self.far[column.name] = count + len(far), value


def stability_index(before: Floats, now: Floats, before_rows: int, rows: int) -> float:
    """Of two sets of shares. An empty bin counts as a fraction of a row, so that it stays finite.

    >>> round(stability_index(np.array([0.78, 0.22]), np.array([0.58, 0.42]), 5000, 5000), 2)
    0.19
    """
    before = np.maximum(before, 0.5 / before_rows)
    now = np.where(now > 0, now, before / (1 + 2 * rows * before))
    return float((now - before) @ np.log(now / before))


def _comparable(column: Column, now: Floats) -> tuple[Floats, Floats]:
    """The shares of training and of now, in the bins that either fills."""
    both = np.array([_training_shares(column), now])
    if column.levels:
        rare = both[0] < RARE_SHARE
        both = np.column_stack([both[:, ~rare], both[:, rare].sum(axis=1)])
    before, now = both[:, both.any(axis=0)]
    return before, now


def _training_shares(column: Column) -> Floats:
    return np.append(column.shares, 0) if column.levels else bin_shares(column)


def _chance(before: Floats, now: Floats) -> float:
    """The p-value of two sets of counts: by the G-test of all bins, or of the clearest split.

    With many rows the first is a test of the index itself. The second sees a change in one bin,
    or a shift, in fewer rows.
    """
    if (bins := len(now)) < 2:
        return 1.0
    counts = np.array([before, now])
    parts = np.hstack([counts, counts.cumsum(axis=1)[:, 1:-2]]).T
    splits = np.stack([parts, (counts.sum(axis=1) - parts).clip(0)], axis=2)
    whole, clearest = chdtrc(bins - 1, _g(counts)), len(parts) * chdtrc(1, _g(splits).max())
    return float(min(2 * whole, 2 * clearest, 1))


def _g(counts: Floats) -> Floats:
    """The likelihood-ratio statistic of the tables on the last two axes."""
    rows, bins = counts.sum(axis=-1, keepdims=True), counts.sum(axis=-2, keepdims=True)
    expected = rows * bins / rows.sum(axis=-2, keepdims=True)
    return 2 * rel_entr(counts, expected).sum(axis=(-2, -1)).clip(0) / SMALL_COUNTS


def _change(column: Column, now: Floats) -> str:
    before = _training_shares(column)
    if column.levels:
        at = int(np.abs(now - before).argmax())
        level = repr(column.levels[at]) if at < len(column.levels) else "an unseen level"
        return f"{level} is in {now[at]:.0%} of rows, against {before[at]:.0%} in training"
    if column.cuts and now[-1] < 1:
        below = now[:-2].cumsum() / (1 - now[-1])
        moved = np.abs(below - column.shares)
        if moved.max() * (1 - now[-1]) > abs(now[-1] - before[-1]):
            at = int(moved.argmax())
            cut = np.array(column.cuts[at : at + 1])
            [shown] = written(
                np.floor(cut) if column.kind == "date" else rounded(cut, 4, 1), column
            )
            above, usual = 1 - below[at], 1 - column.shares[at]
            return f"{above:.0%} of it is above {shown}, against {usual:.0%} in training"
    return f"it is empty in {now[-1]:.0%} of rows, against {before[-1]:.0%} in training"
