"""Lists and loads data sets by name."""

from pathlib import Path
from typing import Any

from trimtab.config.experiment import Entry
from trimtab.data.dataset import Dataset, Listing
from trimtab.errors import DataError, describe
from trimtab.plan.data_requests import requests_of
from trimtab.plugin.discovery import Offer
from trimtab.plugin.registry import Registry, load_factory
from trimtab.report.document import Block, Report, Section, TextTable


def load(name: str, /, **parameters: Any) -> Dataset:
    """One data set, named as in a config's `data`, with the loader's parameters.

    >>> load("builtin:wine").X.shape
    (178, 13)
    """
    datasets = load_all(name, **parameters)
    if len(datasets) != 1:
        raise DataError(f"{name} has {len(datasets)} data sets. Use trimtab.load_all for a list.")
    return datasets[0]


def load_all(name: str, /, **parameters: Any) -> list[Dataset]:
    """Every data set of a suite, or of a glob of files.

    >>> [dataset.name for dataset in load_all("builtin:wine")]
    ['wine']
    """
    requests = requests_of(Entry(use=name, **parameters), Registry(), Path.cwd())
    return [dataset for request in requests for dataset in request.load()]


def data_report(loader: str | None = None) -> Report:
    registry = Registry()
    offers = [registry.find("loader", loader)] if loader else registry.offers
    blocks: list[Block] = []
    for offer in (each for each in offers if each.component.catalogue or loader):
        try:
            rows = [
                [
                    f"{offer.component.name}:{each.name}",
                    " × ".join(f"{size:,}" for size in (each.rows, each.columns) if size),
                    f"{each.positive or ''} ({each.positives})"
                    if each.positives
                    else each.positive or "",
                    each.summary,
                ]
                for each in _listings(offer)
            ]
        except Exception as error:
            blocks.append(f"The {offer} cannot list its data sets: {describe(error)}")
            continue
        table = TextTable("", ["name", "rows × columns", "positive", ""], rows, 1, True, len(rows))
        blocks.append(table if rows else f"The {offer} has no catalogue.")
    return Report("", [], [Section("", blocks)])


def spelt_out(names: list[str]) -> list[str]:
    """The names, with that of a bare loader replaced by all in its catalogue."""
    registry, found = Registry(), []
    for name in names:
        offers = registry.matching("loader", name)
        found += [f"{name}:{each.name}" for offer in offers for each in _listings(offer)] or [name]
    return found


def _listings(offer: Offer) -> list[Listing]:
    catalogue = offer.component.catalogue
    return list(load_factory(catalogue)()) if catalogue else []
