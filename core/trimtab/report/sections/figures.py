"""The figures of a report, as marks for a renderer to draw."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from trimtab.config.experiment import NONE
from trimtab.data.table import Floats
from trimtab.report.document import PALETTE, Block, Chart, Figure, HeatMap, Series
from trimtab.report.sections.scores import reach_of
from trimtab.report.wording import short_names
from trimtab.stats import risk
from trimtab.stats.analysis import Analysis, Comparison
from trimtab.stats.choice import choose
from trimtab.store.manifest import SHOWN_DATASETS

MOST_CURVES = 6
MOST_POINTS = 600  # in one panel of the scatter
VERDICTS = {"better": 2, "worse": 1, "equivalent": 0, "undecided": 6}
UNIT = (0.0, 1.0)
DIAGONAL = Series("line", UNIT, UNIT)
MOST_TICKS = 8


def forest(analysis: Analysis) -> Iterator[Block]:
    families = [("All data sets", analysis.overall)]
    if 1 < len(analysis.scores) <= SHOWN_DATASETS:  # for one, the table has the same bars
        names = (each.name for each in analysis.manifest.datasets)
        families += zip(names, analysis.comparisons, strict=True)
    if panels := [_forest(analysis, title, family) for title, family in families if family]:
        caption = "Difference from the baseline with its 95% interval. Grey lines mark the margin."
        yield Figure(caption, panels, name=f"differences-{analysis.metric.label}")


def _forest(analysis: Analysis, title: str, family: Sequence[Comparison]) -> Chart:
    reach = 1.08 * max(reach_of(family), analysis.margin)
    height = (-0.6, len(family) - 0.4)
    series = [Series("line", (0, 0), height, width=1.2)]
    series += [
        Series("line", (x, x), height, width=0.5) for x in (-analysis.margin, analysis.margin)
    ]
    for row, each in enumerate(family):
        if math.isfinite((found := each.difference).estimate):
            colour = VERDICTS[each.verdict]
            ends = max(found.low, -reach), min(found.high, reach)
            series.append(Series("segments", ends, (row, row), colour))
            series.append(Series("points", [found.estimate], [row], colour, each.verdict, 3.5))
    names = short_names(analysis.manifest)
    label = f"difference in {analysis.metric.label}"
    rows = [f"{names[each.pipeline]} vs {names[each.baseline]}" for each in family]
    return Chart(title, label, "", (-reach, reach), height, series, rows)


def curves(analysis: Analysis) -> Iterator[Block]:
    names = short_names(analysis.manifest)
    panels = []
    for dataset, summary in enumerate(analysis.manifest.datasets[:SHOWN_DATASETS]):
        roc, precise, reliable = [], [], []
        for colour, at in enumerate(_curves_shown(analysis, dataset)):
            if scored := risk.pooled(analysis.record, dataset, at, "score"):
                alarms, recall, precision = (each.tolist() for each in risk.ranking_curves(*scored))
                roc.append(Series("line", [0, *alarms], [0, *recall], colour, names[at]))
                precise.append(Series("line", recall, precision, colour, names[at]))
            if scored := risk.pooled(analysis.record, dataset, at, "probability"):
                predicted, observed = (each.tolist() for each in risk.reliability(*scored))
                reliable.append(Series("line", predicted, observed, colour, names[at]))
        charts = [
            ("ROC", "false-positive rate", "recall", roc, [DIAGONAL]),
            ("precision and recall", "recall", "precision", precise, []),
            ("reliability", "predicted risk", "observed rate", reliable, [DIAGONAL]),
        ]
        panels += [
            Chart(f"{summary.name}: {title}", x, y, UNIT, UNIT, guide + lines)
            for title, x, y, lines, guide in charts
            if lines
        ]
    if panels:
        some = (
            f" of the first {SHOWN_DATASETS} data sets"
            if len(analysis.scores) > SHOWN_DATASETS
            else ""
        )
        yield Figure(
            f"Held-out predictions{some} for the rare class, pooled over one round of folds.",
            panels,
            name="curves",
        )


def _curves_shown(analysis: Analysis, dataset: int) -> list[int]:
    """The recommended pipeline, and those that differ from it, uncut, by a sampler."""
    labels, choice = analysis.manifest.pipelines, choose(analysis, dataset)
    first = labels[choice.uncut if choice else analysis.baselines[0]]
    order = sorted(range(len(labels)), key=lambda at: labels[at][::2] != first[::2])
    chosen = [choice.pipeline] if choice else []
    return sorted(list(dict.fromkeys(chosen + order))[:MOST_CURVES])


def against_columns(analysis: Analysis) -> Iterator[Block]:
    labels = analysis.manifest.pipelines
    reducers = list(dict.fromkeys(reducer for reducer, _, _ in labels))
    shown = analysis.manifest.cuts if len(analysis.scores) == 1 else ()  # in the answer
    panels = []
    for dataset, summary in enumerate(analysis.manifest.datasets[:SHOWN_DATASETS]):
        means = analysis.means[dataset]
        done = np.flatnonzero(np.isfinite(means)).tolist()
        series = [
            Series("points", [analysis.columns(dataset, at)], [means[at]], colour, reducer, 3.5)
            for colour, reducer in enumerate(reducers)
            for at in done
            if labels[at][0] == reducer
        ]
        if series and not set(reducers) <= {NONE, *shown}:
            width = (0.0, 1.05 * max(len(summary.columns), *(each.x[0] for each in series)))
            axes = "columns kept", analysis.metric.label, width, around(means[done])
            panels.append(Chart(summary.name, *axes, series))
    if panels:
        yield Figure(
            "Each pipeline's score against the columns that it keeps, by reducer.",
            panels,
            name="score-by-columns",
        )


def heat_maps(analysis: Analysis) -> Iterator[Block]:
    mapped = [each for each in analysis.manifest.datasets if each.dependence]
    if mapped:
        panels = [
            clustered(
                each.name, each.dependence["columns"], np.array(each.dependence["hundredths"]) / 100
            )
            for each in mapped
        ]
        caption = (
            f"Dependence between numeric columns ({mapped[0].dependence['measure']}), from -1 in "
            "blue to 1 in red, on a sample of rows. A wide table shows its most dependent columns."
        )
        yield Figure(caption, panels, name="dependence")


def clustered(title: str, names: Sequence[str], matrix: Floats) -> HeatMap:
    """A heat map with dependent columns side by side."""
    from scipy.cluster import hierarchy

    matrix = np.nan_to_num(matrix)
    distances = 1 - np.abs(matrix[np.triu_indices(len(matrix), 1)]).clip(max=1)
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average"))
    return HeatMap(title, [names[at] for at in order], matrix[np.ix_(order, order)].tolist())


def scatter(analysis: Analysis) -> Iterator[Block]:
    """Each fold's score with a sampler, against that of the same pipeline without."""
    position = {labels: at for at, labels in enumerate(analysis.manifest.pipelines)}
    pairs: dict[str, list[Floats]] = {}
    for (reducer, sampler, classifier), at in position.items():
        plain = position.get((reducer, analysis.thinning[at] or NONE, classifier))
        if analysis.resamples(at) and plain is not None:
            pairs.setdefault(sampler, []).extend(each[[plain, at]] for each in analysis.scores)
    points = {sampler: np.hstack(found) for sampler, found in list(pairs.items())[: len(PALETTE)]}
    points = {sampler: xy[:, np.isfinite(xy).all(axis=0)] for sampler, xy in points.items()}
    if not (points := {sampler: xy for sampler, xy in points.items() if xy.size}):
        return
    limits, metric = around(np.hstack(list(points.values()))), analysis.metric.label
    panels = []
    for colour, (sampler, xy) in enumerate(points.items()):
        x, y = xy[:, np.random.default_rng(0).permutation(xy.shape[1])[:MOST_POINTS]].tolist()
        series = [Series("line", limits, limits), Series("points", x, y, colour, width=2)]
        axes = f"original {metric}", f"rebalanced {metric}", limits, limits
        panels.append(Chart(sampler, *axes, series))
    most = max(xy.shape[1] for xy in points.values())
    some = f" (a sample of {MOST_POINTS})" if most > MOST_POINTS else ""
    yield Figure(
        f"Each fold's {metric}{some}, rebalanced against original.", panels, name="scatter"
    )


def around(values: Floats) -> tuple[float, float]:
    room = 0.06 * float(np.ptp(values)) or 0.01
    return float(values.min()) - room, float(values.max()) + room


def spaced_ticks(x_of: dict[float, float]) -> dict[float, str]:
    """Labels for values, by where they lie. Of two that would touch, the first listed stays."""
    room = (max(x_of.values()) - min(x_of.values())) / MOST_TICKS
    ticks: dict[float, str] = {}
    for value, at in x_of.items():
        if all(abs(at - other) >= room for other in ticks):
            ticks[at] = f"{value:g}"
    return ticks
