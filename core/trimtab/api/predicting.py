"""Loads a saved model, and scores new rows."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from trimtab.api import progress
from trimtab.errors import DataError, TrimtabError
from trimtab.files import StrPath, check_output
from trimtab.model.archive import Trust, read_model
from trimtab.model.batches import score_batches
from trimtab.model.decision import given_rule, with_rule
from trimtab.model.drift import Watch
from trimtab.model.inputs import find_present, with_text_names
from trimtab.model.opening import carried_columns, open_new
from trimtab.model.scorer import Scorer

if TYPE_CHECKING:
    from trimtab.model.estimator import Model

MOST_NOTICES = 20


def load_model(path: StrPath, trust: Trust = ()) -> "Model":
    """A saved model, as a scikit-learn classifier that takes a DataFrame.

    No code from the file is run. A type that is not on Trimtab's trusted list is refused by
    name, unless `trust` holds it or its full name.

    >>> import tempfile, trimtab
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = trimtab.fit(trimtab.run({"data": "builtin:wine"}), out=f"{folder}/wine.skops")
    ...     load_model(f"{folder}/wine.skops")
    Model('lda' on 'wine')
    """
    from trimtab.model.estimator import Model

    return Model(read_model(path, trust))


@overload
def predict(
    model: "Model | StrPath", table: pd.DataFrame | StrPath, *, out: None = None, **options: Any
) -> pd.DataFrame: ...
@overload
def predict(model: "Model | StrPath", table: StrPath, *, out: StrPath, **options: Any) -> int: ...
def predict(
    model: "Model | StrPath",
    table: pd.DataFrame | StrPath,
    *,
    out: StrPath | None = None,
    keep: Sequence[str] = (),
    cost: float | None = None,
    budget: float | None = None,
    threshold: float | None = None,
    trust: Trust = (),
    verbose: bool = False,
    **reading: Any,
) -> pd.DataFrame | int:
    """Score rows: for each, in order, its ids, its `probability` and its `prediction`.

    Parameters
    ----------
    model
        A `Model`, or its file.
    table
        A DataFrame or a file. It needs just the columns that the model uses, in any order.
    out
        Stream a file's scores into this one, and return only the number of rows.
    keep
        Columns to carry through besides the ids.
    cost, budget, threshold
        A decision rule to use in place of the model's. A budget is a share of the whole table.
    trust
        As in `load_model`.
    verbose
        Print unseen levels and drift on stderr, rather than issue them as warnings.
    **reading
        How to read the file, as for the table loader.

    Examples
    --------
    >>> import trimtab
    >>> model = trimtab.fit(trimtab.run({"data": "builtin:wine"}))
    >>> scored = predict(model, trimtab.load("builtin:wine").X, budget=0.1)
    >>> scored["prediction"].value_counts().to_dict()
    {'not class_2': 160, 'class_2': 18}
    """
    decision = given_rule(cost, budget, threshold)
    if out is not None:
        check_output(out, [each for each in (model, table) if isinstance(each, str | os.PathLike)])
    scorer = _scorer_of(model, trust)
    scorer = replace(scorer, card=with_rule(scorer.card, decision))
    card, keep = scorer.card, [keep] if isinstance(keep, str) else keep
    watch = Watch(card.columns, sum(card.counts))
    if isinstance(table, pd.DataFrame):
        if unusable := [*reading, *["out"] * (out is not None)]:
            raise DataError(f"The option {unusable[0]!r} is for a file, not for a DataFrame.")
        table = with_text_names(table, card.columns)
        names = list(table.columns)
        carried = carried_columns(list(find_present(card.ids, names).values()), keep, names)
        [scored] = score_batches(scorer, [(table[carried], scorer.select(table))], watch)
        notices = []
    elif isinstance(table, str | os.PathLike):
        new = open_new(Path(table), card, reading)
        parts = score_batches(scorer, new.batches(card, keep), watch)
        scored = pd.concat(parts) if out is None else new.file.write(out, parts)
        notices = [*new.file.notices, *new.notices]
    else:
        raise DataError(f"Got a {type(table).__name__} to score; expected a DataFrame or a path.")
    if (share := card.decision.budget) and not round(share * watch.rows):
        notices.append(f"A budget of {share:g} of {watch.rows:,} rows flags none of them.")
    changes = watch.notices()
    if (more := len(changes) - MOST_NOTICES) > 1:
        changes[MOST_NOTICES:] = [f"There are {more:,} more notices of drift or unseen levels."]
    notify([*notices, *changes], verbose)
    return scored


def notify(notices: Sequence[str], verbose: bool) -> None:
    """Print each notice, or warn the code that called the API."""
    for notice in notices:
        if verbose:
            progress.say(notice, "yellow")
        else:
            warnings.warn(notice, stacklevel=3)


def _scorer_of(model: Any, trust: Trust) -> Scorer:
    if isinstance(model, str | os.PathLike):
        return read_model(model, trust, whole=False)
    if not isinstance(getattr(model, "scorer", None), Scorer):
        raise TrimtabError(
            f"Got a {type(model).__name__} as the model; expected a path, or what trimtab.fit or "
            "trimtab.load_model returned."
        )
    return model.scorer
