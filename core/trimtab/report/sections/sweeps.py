"""Score against a swept parameter: learning curves and ablations."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trimtab.config.experiment import NONE
from trimtab.data.table import Floats
from trimtab.plan.step import CHAIN, pipeline_name
from trimtab.report.document import PALETTE, Block, Chart, Figure, Series
from trimtab.report.sections.figures import around, spaced_ticks
from trimtab.report.wording import short_names
from trimtab.stats.analysis import Analysis
from trimtab.stats.paired import corrected_error
from trimtab.store.manifest import SHOWN_DATASETS

LOG_FROM = 20  # the largest value over the smallest


class Point(NamedTuple):
    value: Any
    pipeline: int
    metric: int


Lines = dict[str, list[Point]]


def of_steps(analysis: Analysis) -> Iterator[Block]:
    """For each swept parameter, a line through the pipelines that differ in nothing else."""
    manifest = analysis.manifest
    varies = [len(set(labels)) > 1 for labels in zip(*manifest.pipelines, strict=True)]
    found: dict[tuple[str, str], Lines] = {}
    for at, labels in enumerate(manifest.pipelines):
        for step, kind in enumerate(CHAIN):
            for swept in manifest.sweeps.get(kind, {}).get(labels[step], ()):
                rest = [label if varies[i] else NONE for i, label in enumerate(labels)]
                rest[step] = swept.rest
                lines = found.setdefault((kind, swept.parameter), {})
                lines.setdefault(pipeline_name(tuple(rest)), []).append(Point(swept.value, at, 0))
    return _figures(analysis, found)


def of_metrics(analysis: Analysis) -> Iterator[Block]:
    """For each swept parameter of a metric, a line for each pipeline."""
    manifest = analysis.manifest
    found: dict[tuple[str, str], Lines] = {}
    for index, metric in enumerate(manifest.metrics):
        for swept in manifest.sweeps.get("metric", {}).get(metric.label, ()):
            lines = found.setdefault(("metric", swept.parameter), {})
            for at, name in enumerate(short_names(manifest)):
                point = Point(swept.value, at, index)
                lines.setdefault(f"{swept.rest} of {name}", []).append(point)
    return _figures(analysis, found)


def _figures(analysis: Analysis, found: dict[tuple[str, str], Lines]) -> Iterator[Block]:
    for (kind, parameter), lines in found.items():
        shown = dict(list(lines.items())[: len(PALETTE)])
        points = [point for line in shown.values() for point in line]
        metric = analysis.metric.label if kind != "metric" else "score"
        names = [each.name for each in analysis.manifest.datasets]
        # A mean is over the same data sets at every point, or failures would bend the curve.
        whole = [
            dataset
            for dataset, values in enumerate(analysis.record.values)
            if all(np.isfinite(values[each.pipeline, :, each.metric]).all() for each in points)
        ]
        name = f"sweep-{parameter}" if kind == "metric" else f"sweep-{parameter}-{metric}"
        notes = ""
        if any(_without(analysis, kind, line) is not None for line in shown.values()):
            notes += f" A level line is the same pipeline with no {kind}."
        if len(lines) > len(shown):
            notes += f" The first {len(shown)} of {len(lines)} curves are drawn."
        chart = partial(_chart, analysis, shown, kind, (parameter, metric))
        lead = f"Mean {metric} against the {kind}'s {parameter}"
        if len(whole) > 1 and (mean := chart(f"Mean of {len(whole)} data sets", whole)):
            yield Figure(f"{lead}, over {len(whole)} data sets.{notes}", [mean], name=name)
            name += "-by-data-set"
        charts = (chart(title, [at]) for at, title in enumerate(names[:SHOWN_DATASETS]))
        some = f", on the first {SHOWN_DATASETS} data sets" if names[SHOWN_DATASETS:] else ""
        if panels := list(filter(None, charts)):
            bars = "Bars reach one corrected standard error each way."
            yield Figure(f"{lead}{some}. {bars}{notes}", panels, name=name)


def _without(analysis: Analysis, kind: str, line: list[Point]) -> int | None:
    """The pipeline that lacks the swept step, and is otherwise the line's."""
    pipelines = analysis.manifest.pipelines
    labels = zip(CHAIN, pipelines[line[0].pipeline], strict=True)
    plain = tuple(NONE if each == kind else label for each, label in labels)
    return pipelines.index(plain) if kind != "metric" and plain in pipelines else None


def _chart(
    analysis: Analysis,
    lines: Lines,
    kind: str,
    axes: tuple[str, str],
    title: str,
    datasets: list[int],
) -> Chart | None:
    def folds(pipeline: int, metric: int) -> list[Floats]:
        return [analysis.record.values[at][pipeline, :, metric] for at in datasets]

    def mean(pipeline: int, metric: int) -> float:
        return float(np.mean([each.mean() for each in folds(pipeline, metric)]))

    x_of, ticks = _axis([point.value for line in lines.values() for point in line])
    x_range = around(np.array([*x_of.values()]))
    ratio = analysis.manifest.datasets[datasets[0]].test_ratio
    series, levels = [], {}
    for colour, (name, line) in enumerate(lines.items()):
        done = [each for each in line if math.isfinite(mean(*each[1:]))]
        if not (done := sorted(done, key=lambda each: x_of[each.value])):
            continue
        x, y = [x_of[each.value] for each in done], [mean(*each[1:]) for each in done]
        if len(datasets) == 1:
            errors = [corrected_error(folds(*each[1:])[0], ratio) for each in done]
            ends = np.add(np.c_[y], np.outer(errors, [-1, 1])).ravel().tolist()
            series.append(Series("segments", np.repeat(x, 2).tolist(), ends, colour, width=0.6))
        series += [Series("line", x, y, colour, name), Series("points", x, y, colour, width=2.5)]
        if (plain := _without(analysis, kind, line)) is not None and math.isfinite(mean(plain, 0)):
            shared = plain in levels  # grey, as it belongs to no one curve
            level = [mean(plain, 0)] * 2
            levels[plain] = Series("line", x_range, level, None if shared else colour, width=0.7)
    if not (series := [*levels.values(), *series]):
        return None
    y_range = around(np.concatenate([each.y for each in series]))
    return Chart(title, *axes, x_range, y_range, series, x_ticks=ticks)


def _axis(values: list[Any]) -> tuple[dict[Any, float], dict[float, str]]:
    """Where each value lies, and the ticks: on a linear scale, a logarithmic one, or in turn."""
    values = list(dict.fromkeys(values))
    if not all(type(each) in (int, float) and math.isfinite(each) for each in values):
        x_of = {value: float(at) for at, value in enumerate(values)}
        return x_of, {at: str(value) for value, at in x_of.items()}
    scale = math.log if 0 < LOG_FROM * min(values) <= max(values) else float
    x_of = {value: scale(value) for value in sorted(values)}
    return x_of, spaced_ticks(x_of)
