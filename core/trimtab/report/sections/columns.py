"""What each reducer kept, and why the rest went."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from trimtab.config.experiment import NONE
from trimtab.plan.summary import DataSummary
from trimtab.report.document import Block, Notes, TextTable
from trimtab.stats.analysis import Analysis
from trimtab.store.manifest import SHOWN_DATASETS
from trimtab.wording import listing

REBUILT = {"r2": "mean R²", "worst": "worst R²", "bias": "bias", "sd": "sd"}


def columns(analysis: Analysis) -> Iterator[Block]:
    manifest = analysis.manifest
    first: dict[str, int] = {}
    for at, (reducer, _, _) in enumerate(manifest.pipelines):
        if reducer != NONE and reducer not in manifest.cuts:
            first.setdefault(reducer, at)
    rows: list[list[str]] = []
    explanations: list[Block] = []
    for dataset, summary in enumerate(manifest.datasets):
        for reducer, at in first.items():
            if not (folds := analysis.record.details.get((dataset, at))):
                continue
            rebuilt = [fold["rebuilt"] for fold in folds if "rebuilt" in fold]
            figures = [
                f"{fmean(r[key] for r in rebuilt):.3f}" if rebuilt else "" for key in REBUILT
            ]
            kept = f"{round(analysis.columns(dataset, at), 1):g} of {len(summary.columns)}"
            rows.append([summary.name, reducer, kept, *figures])
            if len(manifest.datasets) <= SHOWN_DATASETS and analysis.selects(dataset, at):
                explanations += _dropped(summary, reducer, folds, len(manifest.datasets) == 1)
    if rows:
        caption = (
            "Columns or components kept, and how well they rebuild the numeric columns of held-out "
            "rows. Bias and sd are those of the errors, in each column's standard deviations."
        )
        yield TextTable(
            caption,
            ["data set", "reducer", "kept", *REBUILT.values()],
            rows,
            labels=2,
            name="columns-kept",
        )
    yield from sorted(explanations, key=lambda block: isinstance(block, TextTable))


def _dropped(
    summary: DataSummary, reducer: str, folds: list[dict[str, Any]], brief: bool
) -> Iterator[Block]:
    kept = Counter(name for fold in folds for name in fold["kept"])
    reasons = {each["column"]: each for fold in folds for each in fold.get("dropped", ())}
    gone = sorted((n for n in summary.columns if kept[n] < len(folds)), key=kept.__getitem__)
    usually = [name for name in gone if kept[name] < len(folds) / 2]
    notes = []
    if len(usually) > len(summary.columns) / 2:
        stay = (name for name, times in kept.most_common() if times >= len(folds) / 2)
        notes.append(f"keeps {listing(stay, 16) or 'no column'} in most folds")
    elif usually:
        notes.append(f"drops {listing(usually, 16)} in most folds")
    if saved := [name for fold in folds for name in fold.get("saved", ())]:
        notes.append(f"kept {listing(saved, 8)} in the first fold, for the class's sake")
    if notes:
        yield Notes([f"On {summary.name}, {reducer} {note}." for note in notes], 2 if brief else 0)
    rows = []
    for name in gone:
        why = reasons.get(name, {})
        r2 = "" if why.get("r2") is None else f"{why['r2']:.4f}"
        times = f"{len(folds) - kept[name]} of {len(folds)}"
        rows.append([name, times, why.get("reason", ""), r2])
    if rows:
        caption = (
            f"The columns of {summary.name} that {reducer} dropped, with the first fold's reasons."
        )
        header = ["column", "folds", "reason", "R²"]
        yield TextTable(
            caption,
            header,
            rows,
            prose=True,
            terminal_rows=0,
            name=f"dropped-{summary.name}-{reducer}",
        )
