"""Loads a saved model, and scores new rows."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from trimtab.errors import DataError, TrimtabError
from trimtab.files import StrPath, check_output, is_path
from trimtab.ingest.cells import in_kind_of
from trimtab.model.budget import is_too_small
from trimtab.model.decision import describe_small_table, given_rule, with_rule
from trimtab.model.drift import Watch
from trimtab.model.estimator import Model
from trimtab.model.file import Trust, read_model
from trimtab.model.new_table import NewTable
from trimtab.model.scoring import score_batches
from trimtab.model.scoring_parts import Job, Runner, in_process, is_folder, score_parts
from trimtab.plugin import protocols
from trimtab.report import console
from trimtab.wording import listing

MOST_NOTICES = 20
MOST_REASONS = 100


def load_model(path: StrPath, trust: Trust = ()) -> Model:
    """A saved model, as a scikit-learn classifier that takes a DataFrame.

    A type that neither skops nor an installed component trusts is refused by name, unless
    `trust` holds it or its full name. Even so, open only models from people you trust.

    >>> import tempfile, trimtab
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = trimtab.fit(trimtab.run({"data": "builtin:wine"}), out=f"{folder}/wine.skops")
    ...     load_model(f"{folder}/wine.skops")
    Model('lda' on 'wine')
    """
    return Model(*read_model(path, trust))


def as_model(model: Model | StrPath, trust: Trust) -> Model:
    if is_path(model):
        return load_model(model, trust)
    if not isinstance(model, Model):
        raise TrimtabError(
            f"Got a {type(model).__name__} as the model; expected a path, or what trimtab.fit or "
            "trimtab.load_model returned."
        )
    return model


def files_of(model: Model | StrPath, table: Any = None) -> list[StrPath]:
    """The files that no output may replace."""
    return [*filter(is_path, (model, table)), *(model.inputs if isinstance(model, Model) else ())]


@console.with_progress
def predict(
    model: Model | StrPath,
    table: Any,
    *,
    out: StrPath | None = None,
    keep: Sequence[str] = (),
    reasons: int = 0,
    cost: float | None = None,
    budget: float | None = None,
    threshold: float | None = None,
    trust: Trust = (),
    scheduler: Any = None,
    verbose: bool = False,
    **reading: Any,
) -> Any:
    """Score rows: for each, in order, its ids, its `probability` and its `prediction`.

    Parameters
    ----------
    model
        A `Model`, or its file.
    table
        A file, a folder or a pattern of files; or a pandas, polars or Arrow table, which is also
        the kind that comes back. It needs just the columns that the model uses, in any order.
    out
        Stream a file's scores into this one, and return only the number of rows. For a table in
        several files it may be a folder, and the parts that were finished are not scored again.
    keep
        Columns to carry through besides the ids.
    reasons
        Add `reason_1` and so on: the values that raise each row's risk most, such as `age = 19`.
    cost, budget, threshold
        A decision rule to use in place of the model's. A budget is a count of rows, or a share
        below 1, of the whole table.
    trust
        As in `load_model`.
    scheduler
        The address of a Dask scheduler, or a `distributed.Client`, whose workers score the parts.
        They must see the table and `out` at the same paths.
    verbose
        Print unseen levels and drift on stderr, rather than issue them as warnings.
    **reading
        How to read the file: its `loader`, by default the training file's, and that one's options.

    Examples
    --------
    >>> import trimtab
    >>> model = trimtab.fit(trimtab.run({"data": "builtin:wine"}))
    >>> scored = predict(model, trimtab.load("builtin:wine").X, budget=0.1)
    >>> scored["prediction"].value_counts().to_dict()
    {'not class_2': 160, 'class_2': 18}
    """
    decision = given_rule(cost, budget, threshold)
    if not isinstance(reasons, Integral) or not 0 <= reasons <= MOST_REASONS:
        raise TrimtabError(
            f"Got --reasons {reasons}; expected a whole number from 0 to {MOST_REASONS}."
        )
    if scheduler is not None and out is None:
        raise TrimtabError("A scheduler's workers write to a file or folder. Name it with -o.")
    if out is not None and not Path(out).is_dir():
        check_output(out, files_of(model, table))
    model = as_model(model, trust)
    model = Model(with_rule(model.card, decision), model.fitted)
    card, keep = model.card, [keep] if isinstance(keep, str) else keep
    if out is not None and not is_path(table):
        raise DataError("The option 'out' is for a file, not for a frame.")
    new, watch, said = NewTable(table, card, keep, reading), Watch(card), []
    if not (file := new.file) or out is None:
        scored: Any = pd.concat(score_batches(model, new.batches(as_text=False), watch, reasons))
        scored = scored if file else in_kind_of(table, scored)
    else:
        out = Path(out).absolute()
        as_text = not is_folder(out, file) and out.suffix.lower() not in (".parquet", ".xlsx")
        if scheduler is None and protocols.parts(file) is None:
            scored = file.write(out, score_batches(model, new.batches(as_text), watch, reasons))
        else:
            with _runner(scheduler) as runner:
                job = Job(model, new.rows, reasons, as_text)
                said = score_parts(job, new.path, file, out, watch, runner)
            scored = watch.rows
    notices = list(dict.fromkeys([*new.notices, *said]))
    labelled = table.index.names if isinstance(table, pd.DataFrame) else []
    if absent := [repr(name) for name in new.rows.absent_ids if name not in labelled]:
        notices.append(
            f"The output lacks the id {listing(absent)}, which is absent from the table. To carry "
            "another column through, use --keep."
        )
    if card.decision.budget and watch.rows and is_too_small(watch.rows, card.decision):
        notices.append(describe_small_table(card, model.fitted, watch.rows))
    if reasons and not model.explainer.exact:
        notices.append(f"The reasons are approximate: {card.pipeline!r} has no exact ones.")
    changes = watch.notices()
    if (more := len(changes) - MOST_NOTICES) > 1:
        changes[MOST_NOTICES:] = [f"There are {more:,} more notices of drift or unseen levels."]
    notify([*notices, *changes], verbose)
    return scored


@contextmanager
def _runner(scheduler: Any) -> Iterator[Runner]:
    if scheduler is None:
        yield in_process
        return
    from trimtab.execute.cluster import ClusterExecutor

    with closing(ClusterExecutor(scheduler)) as cluster:
        yield cluster.map


def notify(notices: Sequence[str], verbose: bool) -> None:
    """Print each notice, or warn the code that called the API."""
    for notice in notices:
        if verbose:
            console.say(notice, "yellow")
        else:
            warnings.warn(notice, stacklevel=4)  # past the command and `with_progress`
