"""Reads the table of `compare`, and writes the experiment that it starts with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trimtab.api.data import load
from trimtab.api.run import Stages
from trimtab.config.experiment import Entry, Experiment
from trimtab.config.preset import PRESET
from trimtab.config.reader import validate
from trimtab.data.dataset import Dataset
from trimtab.data.sample import Sample
from trimtab.errors import DataError
from trimtab.files import StrPath, is_path
from trimtab.ingest.build_dataset import build_dataset
from trimtab.ingest.names import find_column
from trimtab.ingest.roles import LEFT_OUT
from trimtab.ingest.sampling import AUTO
from trimtab.memory import require_memory
from trimtab.plan.plan import sample_of
from trimtab.plan.user_table import file_loader, read_columns, whole_table
from trimtab.report import console
from trimtab.report.document import Notes, Report, Section
from trimtab.report.wording import percent
from trimtab.stats.questions import repeats_for, with_cuts, with_samplers
from trimtab.wording import count, listing

COPIES = 8  # of the table that a worker holds at its peak, over-sampled and encoded


def design(
    table: Any, options: dict[str, Any], verbose: bool, workers: int
) -> tuple[Experiment, Stages]:
    decision = {rule: options.pop(rule) for rule in PRESET["decision"] if rule in options}
    keep, prices = options.pop("keep", None) or (), _read_prices(options.pop("prices", None))
    document = {
        "seed": options.pop("seed", 0),
        "classifiers": PRESET["compare"]["classifiers"],
        "decision": decision,
        "validation": {"drop_small_classes": True},
        "frontier": {"max_columns": options.pop("max_columns", None), "prices": prices},
    }
    experiment = validate(Experiment, {**document, "data": "unread"})  # before any slow reading
    entry, dataset = _read(table, options, experiment.seed)
    try:
        sample, _ = sample_of(dataset, experiment)
    except DataError as error:
        raise DataError(f"{dataset.name}: {error}") from None
    names, repeats = sample.table.names, repeats_for(sample)
    workers = min(workers, experiment.validation.folds * repeats)
    require_memory(
        workers * COPIES * 8 * sample.table.size,
        f"Comparing on {dataset.name} with {count(workers, 'worker')}",
        "Use fewer with --jobs, or fewer rows with --sample.",
    )
    if verbose:
        console.show(_understood(dataset, sample), stderr=True)
        console.say("")
    known = list(dataset.roles) or names  # a price list may hold columns that no model uses
    document["validation"]["repeats"] = repeats
    document["frontier"] |= {
        "keep": [
            find_column(name, names, "--keep")
            for name in ([keep] if isinstance(keep, str) else keep)
        ],
        "prices": {
            name: price
            for given, price in prices.items()
            if (name := find_column(given, known, "--prices", by_position=False)) in names
        },
    }
    experiment = validate(Experiment, {**document, "name": dataset.name[:200], "data": entry})
    return experiment, [with_samplers, with_cuts]


def _read_prices(prices: Mapping[str, float] | StrPath | None) -> dict[str, float]:
    if prices is None or isinstance(prices, Mapping):
        return dict(prices or {})
    frame = read_columns(prices, None, None, {"categorical": [1], "numeric": [2]})[0].frame
    names = frame.iloc[:, 0]
    for name in names[names.duplicated()]:
        raise DataError(f"{Path(prices).name} has two prices for {name!r}. Keep one.")
    return dict(zip(names, frame.iloc[:, 1].astype(float), strict=True))


def _read(table: Any, options: dict[str, Any], seed: int) -> tuple[Entry, Dataset]:
    if isinstance(table, Dataset):
        if options:
            raise DataError(f"A Dataset has its roles already; leave out {listing(options)}.")
        return Entry(use=table), table
    drawn: dict[str, Any] = {"sample": AUTO, "seed": seed}
    if not is_path(table):
        dataset = build_dataset(table, options.pop("target", None), **drawn | options)
        return Entry(use=dataset), dataset
    loader, path = file_loader(options.pop("loader", None)), Path(table).expanduser().absolute()
    use = f"{loader.full_name}:{path}"
    options |= whole_table(loader, path)
    dataset = load(use, **(drawn if loader.component.large_tables else {}) | options)
    return Entry(use=use, **options).standing_for(dataset), dataset


def _understood(dataset: Dataset, sample: Sample) -> Report:
    by_role: dict[str, list[str]] = {}
    for name, role in dataset.roles.items():
        by_role.setdefault(role, []).append(name)
    if sample.binary:
        share = percent(sample.totals[1] / sum(sample.totals))
        task = f"the positive class is {sample.classes[1]!r}: {sample.counts[1]:,} rows, {share}"
    else:
        task = f"{len(sample.classes)} classes (to find just one, give --positive)"
    roles = [
        f"{role} ({len(names):,}): {listing(names, 12)}"
        for role, names in by_role.items()
        if role not in ("target", *LEFT_OUT)  # those have a notice
    ]
    # The cautions open the answer.
    notes = [*roles, *(text for text in dataset.notices if text not in dataset.cautions)]
    whole = f" of {dataset.sampling.rows:,}" if dataset.sampling else ""
    title = f"{dataset.name}: {len(sample.y):,}{whole} rows; {task}"
    return Report("", [], [Section(title, [Notes(notes, len(notes))] if notes else [""])])
