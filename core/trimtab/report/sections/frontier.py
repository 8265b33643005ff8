"""The evidence on the cuts of a ranking: each size, and each column."""

from collections import Counter
from collections.abc import Iterator

from trimtab.report.document import Block, TextTable
from trimtab.report.wording import amount, interval, number
from trimtab.stats.analysis import Analysis
from trimtab.store.manifest import SHOWN_DATASETS


def kept_columns(analysis: Analysis, dataset: int, pipeline: int) -> list[str]:
    """Those that the model will have, if that is settled, or else those of most folds."""
    record, folds = analysis.record, analysis.record.details[dataset, pipeline]
    times = _times_kept(analysis, dataset, pipeline)
    usual = [name for name, count in times.items() if 2 * count >= len(folds)]
    kept = record.selections.get((dataset, pipeline), {}).get("kept", usual)
    return sorted(kept, key=lambda name: -times[name])


def sizes(analysis: Analysis) -> Iterator[Block]:
    names, metric = analysis.record.names, analysis.metric.label
    for summary, paths in zip(
        analysis.manifest.datasets[:SHOWN_DATASETS], analysis.frontiers, strict=False
    ):
        for first, *cuts in (path.points for path in paths):
            header = ["pipeline", "columns", metric, "loss", "95% interval", "price"]
            rows = [
                [
                    names[point.pipeline],
                    f"{point.columns:g}",
                    number(point.score),
                    number(point.loss.estimate, "+"),
                    interval(point.loss),
                    amount(point.price or 0),
                ]
                for point in cuts
            ]
            width = len(header) if first.price is not None else -1
            whole = f"{names[first.pipeline]}, which gets {number(first.score)}"
            caption = f"Each cut of {summary.name} against {whole}."
            yield TextTable(
                caption, header[:width], [row[:width] for row in rows], name=f"cuts-{summary.name}"
            )


def selections(analysis: Analysis) -> Iterator[Block]:
    for place, selection in analysis.record.selections.items():
        times, folds = _times_kept(analysis, *place), len(analysis.record.details[place])
        rows = [[name, f"{times[name]} of {folds}"] for name in kept_columns(analysis, *place)]
        yield TextTable(
            "The columns that the model keeps.",
            ["column", "folds that kept it"],
            rows,
            terminal_rows=len(rows),
            name="columns-kept",
        )
        rows = [
            [each["column"], f"{each['reason']}: {each['formula']}".removesuffix(": ")]
            for each in sorted(selection["dropped"], key=lambda each: each["r2"] is None)
        ]
        yield TextTable(
            "Why the others can go.",
            ["column", "reason"],
            rows,
            prose=True,
            name="columns-dropped",
            terminal_rows=len(rows),
        )


def _times_kept(analysis: Analysis, dataset: int, pipeline: int) -> Counter[str]:
    every = analysis.manifest.datasets[dataset].columns
    folds = analysis.record.details[dataset, pipeline]
    return Counter(name for fold in folds for name in fold.get("kept", every))
