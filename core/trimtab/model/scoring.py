"""Scores a table a batch at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.levels import level_names
from trimtab.data.table import Codes, Floats, Table
from trimtab.fold.prediction import Prediction
from trimtab.ingest.names import distinct_names
from trimtab.model.budget import flag_top, within_budget
from trimtab.model.card import Card
from trimtab.model.drift import Watch
from trimtab.model.estimator import Model
from trimtab.model.explanations.reasons import reason_columns, strongest
from trimtab.model.new_rows import to_table
from trimtab.model.new_table import Batch

Scored = tuple[pd.DataFrame, Floats | None, dict[str, Any]]  # carried, probability and reasons


def score_batches(
    model: Model,
    batches: Iterable[Batch],
    watch: Watch,
    reasons: int = 0,
    scores: list[Floats] | None = None,
) -> Iterator[pd.DataFrame]:
    """For each batch: the carried columns, `probability`, `prediction` and the reasons.

    If the batches are only a part of a table, a budget flags none and adds to `scores` instead.
    """
    card = model.card

    def predicted() -> Iterator[tuple[Scored, Prediction]]:
        for carried, frame in batches:
            table = to_table(frame, card)
            watch.see(table, frame)
            prediction = model.predict_table(table)
            why = _reasons(model, table, frame, reasons) if reasons else {}
            yield (carried, prediction.probability, why), prediction

    if card.decision.budget is None:
        for scored, prediction in predicted():
            yield _output(card, scored, model.decide(prediction))
        return
    if scores is not None:
        for scored, prediction in predicted():
            assert prediction.score is not None
            scores.append(prediction.score)
            yield _output(card, scored, np.zeros(len(prediction.score), np.intp))
        return
    ranked: Iterator[Any] = ((scored, each.score) for scored, each in predicted())
    for scored, flags in flag_top(ranked, partial(within_budget, card)):
        yield _output(card, scored, flags)


def _reasons(model: Model, table: Table, frame: pd.DataFrame, count: int) -> dict[str, Any]:
    blocks = (strongest(parts[:, :-1], count) for parts in model.contribution_blocks(table))
    chosen = np.concatenate([np.empty((0, count), np.intp), *blocks])
    return reason_columns(chosen, model.card.columns, table, frame)


def _output(card: Card, scored: Scored, codes: Codes) -> pd.DataFrame:
    carried, probability, reasons = scored
    made: dict[str, Any] = {"prediction": pd.Index(card.labels).array.take(codes)}
    if probability is not None and card.binary:
        made = {"probability": probability, **made}
    elif probability is not None:
        made = {"probability": probability[np.arange(len(codes)), codes], **made}
        for name, column in zip(level_names(card.labels), probability.T, strict=True):
            made[f"probability_{name}"] = column
    made |= reasons
    # A carried column that is itself called "prediction" gives way.
    names = distinct_names([*made, *carried.columns])[len(made) :]
    kept = {name: cells.array for name, (_, cells) in zip(names, carried.items(), strict=True)}
    return pd.DataFrame(kept | made, carried.index, copy=False)
