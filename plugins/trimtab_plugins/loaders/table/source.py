"""What each file format provides: names, and raw cells with their line numbers."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from trimtab import ColumnKind, DataError, distinct_names
from trimtab_plugins.loaders.table.options import Options, flag

FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
VALUE_OPTIONS = {"decimal", "thousands", "date_format", "missing", "not_missing"}


@dataclass
class Chunk:
    """Some rows, and the line or row of the file on which each starts."""

    table: pa.Table
    lines: np.ndarray

    @staticmethod
    def join(chunks: Sequence["Chunk"]) -> "Chunk":
        tables = pa.concat_tables([chunk.table for chunk in chunks])
        return Chunk(tables, np.concatenate([chunk.lines for chunk in chunks]))

    def without(self, rows: np.ndarray) -> "Chunk":
        if not len(rows):
            return self
        kept = np.ones(len(self.lines), bool)
        kept[rows] = False
        return Chunk(self.table.filter(kept), self.lines[kept])


class Source(ABC):
    """An open file. Cells are text, unless the format has types of its own."""

    description: ClassVar[str]
    accepts: ClassVar[set[str]] = set()  # options, besides those about values
    unit: ClassVar[str] = "line"
    typed: ClassVar[bool] = False

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.names: list[str] = []
        self.settings: dict[str, Any] = {}
        self.notices: list[str] = []
        self.declared: dict[str, ColumnKind] = {}
        self.levels: dict[str, list[str]] = {}
        self.date_formats: dict[str, str] = {}
        self.target: str | None = None
        for option in sorted(set(options.given()) - self.accepts - VALUE_OPTIONS):
            raise DataError(
                f"{flag(option)} does not apply to {path.name}, which is {self.description}. "
                "Leave the option out."
            )

    @abstractmethod
    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        """All rows of these columns, a part at a time."""

    @abstractmethod
    def bytes_needed(self) -> float:
        """An estimate of the memory that reading the whole table takes."""

    def columns(self) -> Iterator[Chunk]:
        """All rows, a column at a time. A column that has been yielded is not kept."""
        chunks = list(self.chunks(self.names))
        if not chunks:
            raise self.no_rows()
        whole = Chunk.join(chunks)
        lines, columns = whole.lines, dict(zip(self.names, whole.table.columns, strict=True))
        del chunks, whole
        for name in self.names:
            yield Chunk(pa.table({name: columns.pop(name)}), lines)

    def place(self, line: int) -> str:
        return f"{self.path.name}, {self.unit} {line}"

    def say(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def no_rows(self) -> DataError:
        return DataError(
            f"{self.path.name} has column names but no rows of data. Export it again, or check "
            "--skip-rows and --header."
        )


def plain_text(cell: str) -> str:
    """A cell without padding, or the apostrophe that keeps a spreadsheet from running it."""
    return FORMULA_GUARD.sub("", unicodedata.normalize("NFC", cell.strip("\0\ufeff").strip()))


def column_names(cells: Iterable[str]) -> list[str]:
    """The names that a row of header cells gives."""
    return distinct_names(" ".join(plain_text(cell).split()) for cell in cells)
