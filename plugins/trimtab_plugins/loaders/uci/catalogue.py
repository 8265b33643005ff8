"""What is known of each data set before it is downloaded, as read from `catalogue.toml`."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from trimtab import Listing


@dataclass(frozen=True)
class Archive:
    """One file to download, with the SHA-256 of those members for which a hash is published."""

    url: str
    mirror_path: str
    credit: str
    sha256: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """How a table is read from its archive, and what must come out.

    Attributes
    ----------
    format
        The reader, a key of `readers.READERS`.
    members
        The members that hold the rows, in order; for `activity`, those with the subjects' ids.
    folder
        The folder that holds the members, which is itself zipped inside the archive.
    fields
        The names of a row's fields, if the file has no header.
    csv
        Options for `pandas.read_csv`.
    label_ends_at
        Text that ends the label within its field.
    drop, categories
        Fields to leave out, and fields of numbers that are codes.
    rows, columns, classes, missing
        The shape of `X`, the rows of the classes named, and the cells without a value. If no
        class count is known, another number of rows gets a notice instead of an error.
    """

    archive: Archive
    rows: int
    columns: int
    classes: dict[str, int] = field(default_factory=dict)
    missing: int = 0
    format: Literal["delimited", "arff", "activity"] = "delimited"
    members: list[str] = field(default_factory=list)
    folder: str = ""
    fields: list[str] | None = None
    csv: dict[str, Any] = field(default_factory=dict)
    target: str = "class"
    label_ends_at: str | None = None
    group: str | None = None
    drop: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """A table and the task set on it."""

    summary: str
    recipe: Recipe
    positive: str | int | None = None
    notices: list[str] = field(default_factory=list)


@cache
def entries() -> dict[str, Entry]:
    """The catalogue, by name."""
    document = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    archives = {name: _archive(**values) for name, values in document["archives"].items()}
    recipes = {
        name: Recipe(**values | {"archive": archives[values["archive"]]})
        for name, values in document["recipes"].items()
    }
    return {
        name: Entry(**values | {"recipe": recipes[values.get("recipe", name)]})
        for name, values in document["sets"].items()
    }


def _archive(credit: str, uci: str = "", doi: str = "", **values: Any) -> Archive:
    if not uci:
        return Archive(credit=credit, **values)
    return Archive(
        url=f"https://archive.ics.uci.edu/static/public/{uci}",
        mirror_path=f"uci/{uci}",
        credit=f"{credit}. UCI Machine Learning Repository, doi:{doi}.",
        **values,
    )


def list_uci() -> list[Listing]:
    """The data sets on offer.

    >>> {listing.name: listing.positives for listing in list_uci()}["glass"]
    17
    """
    return [
        Listing(
            name,
            entry.recipe.rows,
            entry.recipe.columns,
            positive=None if entry.positive is None else str(entry.positive),
            positives=entry.recipe.classes.get(str(entry.positive)),
            summary=entry.summary,
        )
        for name, entry in entries().items()
    ]
