"""The data, what went wrong, and what it takes to repeat the run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from trimtab.plan.data_requests import LeftOut
from trimtab.plan.summary import DataSummary
from trimtab.report.document import Block, Code, Notes, TextTable
from trimtab.report.wording import percent
from trimtab.store.record import UNFINISHED, Record
from trimtab.wording import count, listing


def problems(record: Record) -> Iterator[Notes]:
    causes = (
        (error, dataset, pipeline)
        for (dataset, pipeline, _), error in record.errors.items()
        if error != UNFINISHED
    )
    if notes := left_out(record.manifest.left_out) + _gathered(record, causes):
        yield Notes(notes)


def left_out(datasets: Sequence[LeftOut]) -> list[str]:
    return [f"Left out {each}" for each in sorted(datasets, key=lambda each: not each.failure)]


def data(datasets: Sequence[DataSummary], shown: int = 12) -> Iterator[Block]:
    rows = []
    for each in datasets:
        weights = each.totals or each.counts
        rows.append(
            [
                each.name,
                each.classes[1] if each.binary else f"({len(each.classes)} classes)",
                f"{each.rows:,}",
                f"{len(each.columns):,}",
                f"{each.counts[each.rare]:,}",
                percent(weights[each.rare] / sum(weights)),
                f"{each.folds} × {each.repeats} {each.split}".removesuffix(" stratified"),
            ]
        )
    header = ["data set", "positive", "rows", "columns", "rare", "share", "folds"]
    caption = "Rare rows are the positives, or the smallest class. Folds are given × repeats."
    yield TextTable(caption, header, rows, labels=2, terminal_rows=shown)
    many = len(datasets) > 1
    if notes := [
        f"{each.name}: {text}" if many else text for each in datasets for text in each.notices
    ]:
        yield Notes(notes)


def notices(record: Record) -> Iterator[Block]:
    raised = (
        (_with_labels(text, record.manifest.datasets[place[0]].classes), *place)
        for place, folds in record.details.items()
        for fold in folds
        for text in fold.get("notices", ())
    )
    if notes := _gathered(record, raised, counted=False):
        yield Notes(notes, terminal_rows=6)


def repeating(record: Record) -> Iterator[Block]:
    manifest = record.manifest
    yield Code(re.sub(r'(pickle = ")[\w+/=]+', r"\1(in config.toml)", manifest.config))
    versions = [", ".join(f"{name} {version}" for name, version in manifest.versions.items())]
    yield Notes(versions, terminal_rows=0)
    rows = [[each.name, each.hash[:16], each.credit] for each in manifest.datasets]
    caption = "Each hash is of the values, labels, groups and times as they were loaded."
    yield TextTable(
        caption,
        ["data set", "SHA-256", "credit"],
        rows,
        prose=True,
        terminal_rows=0,
        name="sources",
    )


def _with_labels(notice: str, classes: list[str]) -> str:
    """Components know classes by their codes only."""
    labels = {str(code): repr(label) for code, label in enumerate(classes)}
    return re.sub(r"(?<=[Cc]lass )\d+\b", lambda code: labels.get(code[0], code[0]), notice)


def _gathered(
    record: Record, events: Iterable[tuple[str, int, int]], counted: bool = True
) -> list[str]:
    """Each distinct message once, with where it arose."""
    places = defaultdict(list)
    for text, dataset, pipeline in events:
        places[text].append((record.manifest.datasets[dataset].name, record.names[pipeline]))
    notes = []
    for text, found in sorted(places.items(), key=lambda item: -len(item[1])):
        datasets, pipelines = (listing(names, most=3) for names in zip(*found, strict=True))
        where = f"{count(len(found), 'cell')} of {pipelines} on {datasets}" if counted else datasets
        notes.append(f"{text} ({where})")
    return notes
