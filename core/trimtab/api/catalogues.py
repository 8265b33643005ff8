"""Listings of the installed components and of the data sets on offer."""

from typing import TYPE_CHECKING

from trimtab.errors import describe
from trimtab.plugin.hookspecs import HOOKS
from trimtab.plugin.registry import Registry, load_factory
from trimtab.report.document import Block, Notes, Report, Section, Table

if TYPE_CHECKING:
    from trimtab.data.dataset import Listing
    from trimtab.plugin.discovery import Offer


def plugins_report(registry: Registry) -> Report:
    """It loads no factory, and so imports nothing heavy."""
    sections = []
    for kind in HOOKS:
        rows = [
            [
                each.component.name,
                each.component.summary + f" [{each.provider}]" * (each.provider != "trimtab"),
            ]
            for each in registry.offers
            if each.kind == kind
        ]
        sections.append(Section("", [Table("", [kind, ""], rows, 1, True, len(rows))]))
    broken = [f"{each.provider} ({each.plugin}): {each.reason}" for each in registry.broken]
    return Report(
        "", [], [*sections, Section("Plugins that are broken", [Notes(broken, len(broken))])]
    )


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
                    (each.positive or "") + f" ({each.positives})" * bool(each.positives),
                    each.summary,
                ]
                for each in _listings(offer)
            ]
        except Exception as error:
            blocks.append(f"The {offer} cannot list its data sets: {describe(error)}")
            continue
        table = Table("", ["name", "rows × columns", "positive", ""], rows, 1, True, len(rows))
        blocks.append(table if rows else f"The {offer} has no catalogue.")
    return Report("", [], [Section("", blocks)])


def spelt_out(names: list[str]) -> list[str]:
    """The names, with that of a bare loader replaced by all in its catalogue."""
    registry, found = Registry(), []
    for name in names:
        offers = registry.matching("loader", name)
        found += [f"{name}:{each.name}" for offer in offers for each in _listings(offer)] or [name]
    return found


def _listings(offer: "Offer") -> list["Listing"]:
    catalogue = offer.component.catalogue
    return list(load_factory(catalogue)()) if catalogue else []
