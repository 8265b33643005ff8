"""What sampling does: to the rows, to predicted risk, and to a linear classifier's direction."""

import itertools
import math
from collections.abc import Iterator
from statistics import fmean, median
from typing import Any

import numpy as np

from trimtab.config.experiment import NONE
from trimtab.data.table import Floats
from trimtab.plan.step import pipeline_name
from trimtab.report.document import WIDEST_IN_TERMINAL, Block, TextTable
from trimtab.report.wording import percent, short_names
from trimtab.stats.analysis import Analysis
from trimtab.store.record import Record

ALL_PAIRS_UP_TO = 5  # samplers; beyond that, each is set against the first only


def rows(record: Record) -> Iterator[Block]:
    manifest = record.manifest
    first: dict[str, int] = {}
    for at, (_, sampler, _) in enumerate(manifest.pipelines):
        first.setdefault(sampler, at)
    first.pop(NONE, None)
    if not first:
        return
    table = []
    for dataset, summary in enumerate(manifest.datasets):
        folds = [record.details.get((dataset, at), []) for at in first.values()]
        sizes = [[fold["before"] for fold in max(folds, key=len)]]
        sizes += [[fold["after"] for fold in each] for each in folds]
        table.append([summary.name, *(_size(each, summary.binary) for each in sizes)])
    caption = "Training rows (or their weight) before and after sampling, with the rare share."
    shown = 12 if len(first) <= WIDEST_IN_TERMINAL else 0
    yield TextTable(
        caption, ["data set", "before", *first], table, terminal_rows=shown, name="training-rows"
    )


def calibration(analysis: Analysis) -> Iterator[Block]:
    manifest, names = analysis.manifest, short_names(analysis.manifest)
    if not (risks := dict(sorted(analysis.risks.items()))):
        return
    alone = len(manifest.datasets) == 1
    first = 1 if alone else 0  # one data set needs no column for its name
    table = []
    for at, risk in risks.items():
        figures = [percent(risk.predicted), percent(risk.observed), f"{risk.slope:.2f}"]
        table.append([manifest.datasets[at[0]].name, names[at[1]], *figures, risk.mark][first:])
    header = ["data set", "pipeline", "predicted", "observed", "slope", "risk"][first:]
    slope = "A slope below 1 means that predictions are too extreme."
    caption = f"Mean predicted risk of the rare class, against its observed rate. {slope}"
    yield TextTable(caption, header, table, labels=2 - first, terminal_rows=12 if alone else 0)
    if alone:
        return
    table = []
    for pipeline, name in enumerate(names):
        if found := {at: risk for at, risk in risks.items() if at[1] == pipeline}:
            ratio = median(risk.predicted / risk.observed for risk in found.values())
            slopes = median(risk.slope for risk in found.values())
            marks = [risk.mark for risk in found.values()]
            off = [f"{marks.count(mark)} of {len(found)}" for mark in ("inflated", "too low")]
            table.append([name, f"{ratio:.2f}", f"{slopes:.2f}", *off])
    header = ["pipeline", "predicted / observed", "slope", "inflated on", "too low on"]
    yield TextTable(
        f"Calibration, as medians over the data sets. {slope}",
        header,
        table,
        terminal_rows=12,
        name="calibration-medians",
    )


def directions(record: Record) -> Iterator[Block]:
    manifest = record.manifest
    samplers = list(dict.fromkeys(sampler for _, sampler, _ in manifest.pipelines))
    pairs = list(itertools.combinations(range(len(samplers)), 2))
    pairs = pairs if len(samplers) <= ALL_PAIRS_UP_TO else pairs[: len(samplers) - 1]
    arms = list(dict.fromkeys((reducer, model) for reducer, _, model in manifest.pipelines))
    position = {labels: at for at, labels in enumerate(manifest.pipelines)}
    table = []
    for (dataset, summary), (reducer, model) in itertools.product(
        enumerate(manifest.datasets), arms
    ):
        folds = [
            record.details.get((dataset, position.get((reducer, sampler, model), -1)), [])
            for sampler in samplers
        ]
        found = list(map(_unit_directions, folds))
        cosines = [_mean_cosine(found[a], found[b]) for a, b in pairs]
        if any(cosines):
            gaps = [f["covariance_gap"] for each in folds for f in each if "covariance_gap" in f]
            name = [summary.name] if len(manifest.datasets) > 1 or len(arms) == 1 else []
            name += [pipeline_name((reducer, model))] if len(arms) > 1 else []
            table.append([", ".join(name), f"{fmean(gaps):.2f}" if gaps else "", *cosines])
    if table:
        key = ", ".join(f"{at} {sampler}" for at, sampler in enumerate(samplers, 1))
        scale = "standardised columns" if manifest.scale else "the columns' own scale"
        caption = (
            f"Mean cosine between the linear directions after two samplers ({key}), on {scale}. "
            "The gap is how far the class covariances differ. The nearer to 0, the less "
            "rebalancing can turn a discriminant; a cosine below 1 is a turn."
        )
        header = ["", "gap", *(f"{a + 1}:{b + 1}" for a, b in pairs)]
        yield TextTable(
            caption,
            header,
            table,
            terminal_rows=12 if len(pairs) <= WIDEST_IN_TERMINAL else 0,
            name="cosines",
        )


def _size(counts: list[list[float]], binary: bool) -> str:
    if not counts:
        return "–"
    mean = np.mean(counts, axis=0)
    return f"{mean.sum():,.0f} ({(mean[1] if binary else mean.min()) / mean.sum():.0%})"


def _mean_cosine(one: dict[int, Floats], other: dict[int, Floats]) -> str:
    # Tuned reducers may keep different columns.
    pairs = [(one[at], other[at]) for at in one if len(one[at]) == len(other.get(at, ()))]
    cosines = [a @ b for a, b in pairs]
    return f"{fmean(cosines):.3f}" if cosines else ""


def _unit_directions(folds: list[dict[str, Any]]) -> dict[int, Floats]:
    found = {fold["fold"]: fold.get("direction", ()) for fold in folds}
    return {at: np.divide(each, math.hypot(*each)) for at, each in found.items() if any(each)}
