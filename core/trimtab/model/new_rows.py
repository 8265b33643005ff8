"""New rows, from a frame or a file, in the form that the model was trained on."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from trimtab.data.sample import encode
from trimtab.data.table import Table
from trimtab.errors import DataError
from trimtab.ingest.cells import Cells
from trimtab.ingest.matching import read_under
from trimtab.ingest.names import distinct_names, find_column
from trimtab.ingest.schema import ColumnKind, Meaning
from trimtab.ingest.spelling import fold
from trimtab.ingest.table_file import TableFile
from trimtab.ingest.values import Reader
from trimtab.model.card import Card
from trimtab.plan.user_table import file_loader
from trimtab.plugin.registry import Registry, load_opener
from trimtab.wording import listing


class NewRows:
    """Finds a model's columns among a table's, and reads batches of them under its schema."""

    def __init__(
        self,
        card: Card,
        names: Sequence[str],
        keep: Sequence[str] = (),
        file: str = "",
        also: Mapping[str, Meaning] | None = None,
    ):
        table = file or "The table"
        self.card, self.table, self.reader = card, table, Reader()
        self.also = also or {}  # columns to read after the model's, if they are there
        self.found = found = self._find(list(names), bool(file))
        if absent := [name for name in card.names if name not in found]:
            near = get_close_matches(absent[0], sorted(set(names) - set(found.values())), n=1)
            hint = f" Is {near[0]!r} meant to be {absent[0]!r}?" if near else ""
            raise DataError(
                f"{table} lacks {listing(map(repr, absent))}, which the model needs. It has "
                f"{listing(map(repr, names))}.{hint} Add or rename columns."
            )
        self.expected = {found[column.name]: column.meaning for column in card.columns}
        for name in filter(found.__contains__, self.also):
            self.expected.setdefault(found[name], self.also[name])
        # The second of two columns with one name is "name_2", which training may have had too.
        self.single = {
            found[n] for n in (*card.names, *self.also) if n in found and f"{n}_2" not in card.roles
        }
        ids = [found[name] for name in card.ids if name in found]
        self.absent_ids = [name for name in card.ids if name not in found]
        self.kept = [find_column(name, names, "--keep") for name in keep]
        self.carried = list(dict.fromkeys([*ids, *self.kept]))

    @property
    def kinds(self) -> dict[str, ColumnKind]:
        """What to ask a `TableFile` for."""
        needed = {name: meaning.kind or "verbatim" for name, meaning in self.expected.items()}
        return needed | {name: "verbatim" for name in self.carried if name not in needed}

    def values(self, cells: Cells) -> pd.DataFrame:
        """The model's columns, in its order."""
        for name in self.single.intersection(cells.repeated):
            raise DataError(f"{self.table} has two columns named {name!r}. Rename or remove one.")
        return read_under(self.reader, cells, self.expected)

    def _find(self, names: list[str], in_file: bool) -> dict[str, str]:
        """For each column of training that is there, its name here."""
        trained, table = list(self.card.roles), self.table
        # Numbered names that a frame shares with training are names like any others.
        by_position = not set(names) & set(trained) or (in_file and "column1" in names)
        if by_position and trained and _is_nameless(names) and _is_nameless(trained):
            if len(names) == len(trained) - 1:
                trained.remove(self.card.target)
                self.reader.notices[f"{table} is taken to have all columns but the target."] = None
            if len(names) != len(trained):
                raise DataError(
                    f"{table} has no header and {len(names)} columns, so they cannot be matched "
                    f"with the {len(trained)} of training. Give all of them, or all but the target."
                )
            return dict(zip(trained, names, strict=True))
        wanted, exact = [*self.card.names, *self.card.ids, *self.also], set(names)
        found = {name: name for name in wanted if name in exact}
        alike = defaultdict(list)
        for name in sorted(exact.difference(trained, wanted)):  # "Age" is not "age" as well
            alike[_spelling(name, exact)].append(name)
        for name in wanted:
            if name not in found and (rivals := alike.pop(_spelling(name, ()), None)):
                if len(rivals) > 1:
                    both = listing(map(repr, rivals))
                    raise DataError(f"{table} has {both} for the column {name!r}. Rename one.")
                found[name] = rivals[0]
        return found


def open_new(
    path: Path,
    card: Card,
    keep: Sequence[str],
    options: Mapping[str, Any],
    also: Mapping[str, Meaning] | None = None,
) -> tuple[TableFile, NewRows]:
    """Read the file on its own terms, or if that fails, just as the training file was read."""
    # A model names an installed loader and never an import path, which would run code.
    trained = Registry().matching("loader", card.loader)
    options = dict(options)
    offer = file_loader(options.pop("loader", None) or (card.loader if trained else None))
    like = card.reading if offer in trained else {}

    def opened(layout: dict[str, Any]) -> tuple[TableFile, NewRows]:
        file = load_opener(offer)(path, like=like, **layout | options)
        return file, NewRows(card, file.columns, keep, path.name, also)

    try:
        return opened({})
    except DataError:
        with suppress(DataError):
            return opened({name: like[name] for name in offer.component.layout if name in like})
        raise


def to_table(values: pd.DataFrame, card: Card) -> Table:
    """Encode the `values` of new rows. An infinity counts as a gap."""
    table = encode(values, [column.dtype for column in card.columns], infinite_is_gap=True)
    return replace(table, names=card.names)


def _spelling(name: str, beside: Collection[str]) -> str:
    """A name without case and word breaks, and without what pandas does to a blank or a repeat."""
    if blank := re.fullmatch(r"Unnamed: (\d+)", name):
        name = f"column{int(blank[1]) + 1}"
    elif (repeat := re.fullmatch(r"(.+)\.(\d+)", name)) and repeat[1] in beside:
        name = f"{repeat[1]}_{int(repeat[2]) + 1}"
    return re.sub(r"[\s_]|[-.](?=[^\W\d])", "", fold(name))


def _is_nameless(names: list[str]) -> bool:
    """Whether they are the names that Trimtab or pandas gives to a table without a header."""
    return names in (distinct_names([""] * len(names)), distinct_names(range(len(names))))
