"""Checks a model on new rows whose outcomes are known."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trimtab.api.predict import as_model, files_of
from trimtab.files import StrPath
from trimtab.fold.prediction import Prediction
from trimtab.model.check import Check, check_scores
from trimtab.model.drift import Watch
from trimtab.model.estimator import Model
from trimtab.model.file import Trust
from trimtab.model.new_rows import to_table
from trimtab.model.new_table import NewTable
from trimtab.model.outcomes import Outcomes
from trimtab.report.document import Report
from trimtab.report.evaluation import evaluation
from trimtab.report.page import Page, check_page
from trimtab.wording import listing


class Evaluation(Page):
    """What `evaluate` found. It prints as a report."""

    def __init__(self, check: Check, inputs: Sequence[StrPath]) -> None:
        self._check, self.inputs, self.notices = check, inputs, check.notices

    @property
    def holds(self) -> bool:
        """False if a score that decides is worse than promised by more than chance explains."""
        return self._check.holds

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By metric: `promised` and `observed` with intervals, and whether it `holds`."""
        rows = [asdict(each) | {"holds": each.holds} for each in self._check.scores]
        return pd.DataFrame(rows).set_index("metric")

    @cached_property
    def drift(self) -> pd.DataFrame:
        """By column: `psi`, its test's `p`, whether it has `drifted`, and the largest `change`."""
        drift = self._check.drift
        return pd.DataFrame(drift.values(), pd.Index(drift, name="column"))

    def describe(self, details: bool = False) -> Report:
        return evaluation(self._check, details)


def evaluate(
    model: Model | StrPath,
    table: Any,
    *,
    target: str | None = None,
    weight: str | None = None,
    group: str | None = None,
    out: StrPath | None = None,
    trust: Trust = (),
    **reading: Any,
) -> Evaluation:
    """Set a model's promised scores against those on new rows, and measure each column's drift.

    Parameters
    ----------
    model
        A `Model`, or its file.
    table
        A file or frame as for `predict`, with the outcomes too. Rows without one are not scored.
    target, weight, group
        The columns of outcomes, weights and groups, by default those of training.
    out
        A file for the report: `.html`, `.md` or `.txt`.
    trust, **reading
        As in `predict`.

    Examples
    --------
    >>> import trimtab
    >>> model = trimtab.fit(trimtab.run({"data": "builtin:wine"}))
    >>> wine = trimtab.load("builtin:wine")
    >>> evaluate(model, wine.X.assign(kind=wine.y.to_numpy()[::-1]), target="kind").holds
    False
    """
    inputs = files_of(model, table)
    if out is not None:
        check_page(out, inputs)
    model = as_model(model, trust)
    card = model.card
    outcomes = Outcomes(card, target, weight, group)
    new = NewTable(table, card, outcomes.keep, reading, outcomes.meanings)
    outcomes.locate(new.rows)
    watch, parts = Watch(card), []
    for carried, values in new.batches():
        encoded = to_table(values.iloc[:, : len(card.columns)], card)
        watch.see(encoded, values)
        outcomes.see(carried, values)
        parts.append(model.predict_table(encoded))
    rows, positions = outcomes.labelled()
    prediction = Prediction.join(parts)
    flags, prediction = model.decide(prediction)[positions], prediction.rows(positions)
    scores = check_scores(card, rows, prediction)
    notices = [*outcomes.notices, *new.notices]
    if lost := sorted(card.evidence.scores.keys() - {each.metric for each in scores}):
        notices.append(f"Not measured, as no installed plugin offers it by name: {listing(lost)}.")
    if not card.evidence.promises:
        notices.append(
            "This file is from Trimtab 0.1 and lacks the intervals of its promised scores, so "
            "their error is judged from the size of its training table. Fit it again to have them."
        )
    groups = (
        None if rows.groups is None else len(np.unique(rows.groups)) * watch.rows // len(positions)
    )
    name = new.rows.table if new.file else "new rows"
    notices += watch.strange_values()
    check = Check(card, name, rows, prediction, flags, scores, watch.drift(groups), notices)
    found = Evaluation(check, inputs)
    if out is not None:
        found.save_report(out)
    return found
