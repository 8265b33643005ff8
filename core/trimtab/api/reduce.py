"""Finds the redundant columns of one table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from trimtab.config.preset import PRESET
from trimtab.data.sample import encode
from trimtab.errors import ConfigError, DataError
from trimtab.files import StrPath, check_output, is_path
from trimtab.fold.monitor import Monitor
from trimtab.ingest.cells import in_kind_of
from trimtab.ingest.labels import choose_positive, clean_labels
from trimtab.ingest.names import find_column
from trimtab.ingest.roles import Columns
from trimtab.model.rebuilding import check_all_rows, check_held_out
from trimtab.plan.build_step import make_step
from trimtab.plan.step import Step
from trimtab.plan.user_table import read_columns
from trimtab.plugin import protocols
from trimtab.plugin.binding import bind, resolve
from trimtab.plugin.component import Dropped
from trimtab.plugin.registry import Registry
from trimtab.report import console, redundancy
from trimtab.report.document import Report
from trimtab.report.render import terminal
from trimtab.wording import listing

REASON_COLUMNS = ["column", "reason", "r2", "formula"]
SHORT_PARAMETERS = ("min_r2", "space")  # of the reducer, with flags of their own


@dataclass(frozen=True, repr=False)
class Reduced:
    """What `reduce` found. It prints as a report."""

    kept: list[str]  # in the table's order, with the ids and the target
    dropped: Any  # a frame of the table's kind: column, reason, r2, formula, held_out_r2
    groups: list[list[str]]
    saved: list[str]  # redundant, but kept for what they say about the class
    notices: list[str]
    _report: Report

    def describe(self) -> Report:
        return self._report

    def __repr__(self) -> str:
        return terminal.render(self.describe())


@console.with_progress
def reduce(
    table: Any,
    target: str | int | None = None,
    *,
    model: Any = None,
    trust: Any = (),
    reducer: Any = None,
    parameters: Mapping[str, Any] | None = None,
    positive: Any = None,
    keep: list[str] | None = None,
    output: StrPath | None = None,
    verbose: bool = False,
    **options: Any,
) -> Reduced:
    """Find the columns that the others rebuild, and optionally write the file without them.

    With a `target`, columns that a class's signal rests on stay. `reducer` is any selector of
    columns, as a config names it. It gets `parameters`, and `min_r2` and `space` if they are
    given. Other `options` are `drop`, `categorical` and `numeric`, and for a file, its `loader`
    and how to read it. With a `model` or its file (and `trust`, as in `load_model`), what stays is
    what that model needs, with the ids, the target and `keep`. `verbose` shows each stage.

    In a large table, the formulas are found in a `sample`, and then checked on every row.

    >>> net, tax = np.random.default_rng(0).normal(size=(2, 200))
    >>> reduced = reduce(pd.DataFrame({"net": net, "tax": tax, "copy": net}), keep=["net"])
    >>> reduced.kept
    ['net', 'tax']
    """
    short = {name: options.pop(name, None) for name in SHORT_PARAMETERS}
    parameters = {name: value for name, value in short.items() if value is not None} | dict(
        parameters or {}
    )
    if model is not None:
        choosers = {"target": target, "reducer": reducer, "positive": positive, **parameters}
        for name in (name for name, value in choosers.items() if value is not None):
            raise ConfigError(f"The model decides which columns stay, so leave out {name!r}.")
        return _for_model(table, model, trust, keep or [], output, options)
    reducer = PRESET["tables"]["reducer"] if reducer is None else reducer
    binding = bind(Registry(), "reducer", reducer, parameters)
    step = make_step(binding)
    if not protocols.selects(step.build(())):
        raise ConfigError(
            f"The {step.owner} makes new columns, and reduce can only drop some. Name a reducer "
            "that has get_support, or try this one in a config."
        )
    if binding.offer.component.ranks and parameters.get("size") is None:
        raise ConfigError(
            f"The {step.owner} only ranks columns. Say how many stay with --set size=N, or let "
            "`trimtab compare` find that, and give its model to --model."
        )
    with console.stages(verbose) as begin:
        begin("Reading the table")
        columns, file = read_columns(table, target, output, options | {"positive": positive})
        keep = [find_column(name, list(columns.roles), "--keep") for name in keep or ()]
        X, y, notices = _labelled(columns, step, positive)
        if keep and "keep" in binding.signature.parameters:
            parameters["keep"] = [name for name in keep if name in X]
            step = make_step(bind(Registry(), "reducer", reducer, parameters))
        begin(f"Choosing among {X.shape[1]:,} columns")
        monitor, reducer = Monitor(), step.build(())
        with monitor(step):
            reducer.fit(X, y)
            reasons = {each.column: each for each in protocols.dropped(reducer)}
        found = [Dropped(name, columns.roles[name]) for name in columns.named("constant", "empty")]
        unselected = X.columns[~np.asarray(protocols.support(reducer))]
        found += [
            reasons.get(name, Dropped(name, f"not selected by {step.label}")) for name in unselected
        ]
        found = [each for each in found if each.column not in keep]
        if columns.source is not None:
            found, said = _hold_on_all_rows(found, columns, X, reducer)
            notices += said
        dropped = pd.DataFrame(map(asdict, found), columns=REASON_COLUMNS)
        begin("Checking the formulas on held-out rows")
        checked = check_held_out(X, reducer)
        dropped["held_out_r2"] = dropped["column"].map(checked).astype(float)
        gone = {*dropped["column"], *columns.named("dropped")}
        kept = [name for name in columns.roles if name not in gone]
        if output and file:
            begin("Writing the kept columns")
            file.copy_columns(output, kept)
    notices = [*(file.notices if file else ()), *columns.notices, *notices, *monitor.notices]
    groups, saved = protocols.groups(reducer), protocols.saved(reducer)
    report = redundancy.reduction(kept, dropped, groups, saved, notices)
    return Reduced(kept, in_kind_of(table, dropped), groups, saved, notices, report)


def _hold_on_all_rows(
    found: list[Dropped], columns: Columns, X: pd.DataFrame, reducer: Any
) -> tuple[list[Dropped], list[str]]:
    """The drops that every row bears out. Keeping the others takes nothing from their formulas."""
    floor, on_ranks = protocols.floor(reducer)
    r2 = check_all_rows(columns, X, reducer, (each.column for each in found), on_ranks)
    failed = [name for name in r2 if name not in X or r2[name] < floor]
    notices = ["Each R² is that of all rows."] if r2.keys() - failed else []
    if failed:
        notices.append(f"Kept, as redundant only in the sample: {listing(failed, len(failed))}.")
    held = (each for each in found if each.column not in failed)
    return [replace(each, r2=r2.get(each.column, each.r2)) for each in held], notices


def _for_model(
    table: Any,
    model: Any,
    trust: Any,
    keep: list[str],
    output: StrPath | None,
    reading: dict[str, Any],
) -> Reduced:
    from trimtab.api.predict import as_model, files_of
    from trimtab.model.new_table import NewTable

    if output and not is_path(table):
        raise DataError("The option 'output' is for a file, not for a frame.")
    if output:
        check_output(output, files_of(model, table))
    card = as_model(model, trust).card
    new = NewTable(table, card, keep, reading)
    kept = [name for name in new.columns if name in new.rows.kinds or name == card.target]
    found = [
        Dropped(name, "the model does not need it") for name in new.columns if name not in kept
    ]
    dropped = pd.DataFrame(map(asdict, found), columns=REASON_COLUMNS).assign(held_out_r2=np.nan)
    if output and new.file:
        new.file.copy_columns(output, kept)
    report = redundancy.reduction(kept, dropped, [], [], [])
    return Reduced(kept, in_kind_of(table, dropped), [], [], [], report)


def _labelled(columns: Columns, step: Step, positive: Any) -> tuple[pd.DataFrame, Any, list[str]]:
    """The columns and class codes, in the form that the reducer accepts."""
    checked = ["numeric", "category"] if "categories" in step.accepts else ["numeric"]
    X = columns.select(*checked)
    if X.columns.empty:
        raise DataError(" ".join([f"No column is {' or '.join(checked)}.", *columns.left_out]))
    if "missing" not in step.accepts and (numbers := encode(columns.select("numeric"))).names:
        imputer = resolve("imputer", PRESET["experiment"]["imputer"])
        X[numbers.names] = imputer.fit(numbers.numbers).transform(numbers.numbers)
    notices = []
    if others := [
        name for name in columns.named("id", "text", "date", "category") if name not in X
    ]:
        notices.append(f"Kept without a check, for their type: {listing(others, len(others))}.")
    if not (target := columns.named("target")):
        advice = "Without --target, a column may go although a rare class's signal rests on it."
        return X, None, [*notices, advice]
    y, said = clean_labels(columns.frame[target[0]])
    positive = choose_positive(y, positive, False)
    codes = pd.factorize(y if positive is None else y == positive, sort=True)[0]
    return X if len(y) == len(X) else X.take(y.index), codes, notices + said
