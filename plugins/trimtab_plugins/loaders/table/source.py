"""What each file format provides: names, and raw cells with their line numbers."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from trimtab import (
    Cells,
    ColumnKind,
    DataError,
    FileOptions,
    Meaning,
    ValueOptions,
    find_column,
    header_names,
    require_memory,
    split_options,
    track,
    typed_copies,
)
from trimtab_plugins.loaders.table.writers import (
    TYPED_SUFFIXES,
    arrow_table,
    output_format,
    write_tables,
)

LINE = ""  # names a chunk's last column: the line or row of the file on which each row starts


def numbered(table: pa.Table, first: int) -> pa.Table:
    return table.append_column(LINE, pa.array(np.arange(first, first + len(table))))


class Source(ABC):
    """The built-in `trimtab.TableFile`. Cells are text, unless the format has types of its own."""

    description: ClassVar[str]
    accepts: ClassVar[set[str]] = set()  # options, besides those about values
    unit = "line"
    typed = False
    rows: int  # or an estimate of it
    bytes_needed: float  # about, to read the whole table

    def __init__(self, path: Path, options: FileOptions) -> None:
        self.path = path
        self.options = options
        self.columns: list[str] = []
        self.settings: dict[str, Any] = options.given()
        self.notices: list[str] = []
        self.declared: dict[str, Meaning] = {}
        self.target: str | None = None
        self.separator = ""
        self.first_line = 1  # of the data
        self.header: list[str] = []
        self.repeated: set[str] = set()
        self.codes: list[str] = []  # the columns that were asked for as categories
        for option in sorted(split_options(self.settings, ValueOptions)[1].keys() - self.accepts):
            raise DataError(
                f"--{option.replace('_', '-')} does not apply to {path.name}, which is "
                f"{self.description}. Leave the option out."
            )

    @abstractmethod
    def chunks(self, names: Sequence[str], with_empty: bool = False) -> Iterator[pa.Table]:
        """All rows of at least these columns, in parts. On request, empty rows amid them too."""

    def check_output(self, path: str | os.PathLike[str]) -> None:  # noqa: B027
        """Refuse an output that would become a part of this table."""

    def read(self, kinds: Mapping[str, ColumnKind] | None = None) -> Cells:
        remedy = "Use some of its rows, with --sample."
        require_memory(self.bytes_needed, f"Reading {self.path.name}", remedy)
        self.codes = [name for name, kind in (kinds or {}).items() if kind == "category"]
        if not (chunks := list(self._all_chunks())):
            raise DataError(
                f"{self.path.name} has column names but no rows of data. Export it again, or "
                "check --skip-rows and --header."
            )
        return self._cells(self.columns, pa.concat_tables(chunks))

    def batches(self, kinds: Mapping[str, ColumnKind]) -> Iterator[Cells]:
        self.codes += [n for n in kinds if kinds[n] == "category" and n not in self.codes]
        return (self._cells(kinds, chunk) for chunk in self._one_or_more(list(kinds), True))

    def write(self, path: str | os.PathLike[str], batches: Iterable[pd.DataFrame]) -> int:
        self.check_output(path)
        return write_tables(Path(path), map(arrow_table, batches), self.path)

    def copy_columns(self, path: str | os.PathLike[str], columns: Sequence[str]) -> int:
        self.check_output(path)
        if output_format(Path(path)) in TYPED_SUFFIXES and not self.typed:
            cells = partial(self._cells, columns)
            tables = typed_copies(lambda: map(cells, self._copied(columns)), columns, self.codes)
        else:
            tables = (chunk.select(columns) for chunk in self._copied(columns))
        return write_tables(Path(path), tables, self.path, ";" if self.separator == ";" else ",")

    def _copied(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        with track("Copying", self.rows) as advance:
            for chunk in self._one_or_more(columns, with_empty=False):
                yield chunk
                advance(len(chunk))

    def place(self, line: int) -> str:
        return f"{self.path.name}, {self.unit} {line}"

    def say(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def name_columns(self, cells: Sequence[str]) -> None:
        self.columns = header_names(cells)
        counts = Counter(header_names([cell])[0] for cell in cells if cell.strip())
        self.repeated = {name for name, count in counts.items() if count > 1}

    def _all_chunks(self) -> Iterator[pa.Table]:
        return self.chunks(self.columns)

    def _one_or_more(self, names: Sequence[str], with_empty: bool) -> Iterator[pa.Table]:
        """The chunks. A file without rows gives an empty one, so that an output gets its header."""
        chunks = self.chunks(names, with_empty)
        nothing = numbered(pa.table(dict.fromkeys(names, pa.array([], pa.string()))), 1)
        return chain([next(chunks, nothing)], chunks)

    def _cells(self, names: Iterable[str], chunk: pa.Table) -> Cells:
        columns = {name: chunk[name] for name in names}
        options = self.options
        if isinstance(given := options.date_format, dict):  # a batch may lack some of its columns
            found = {find_column(name, self.columns, "date_format"): given[name] for name in given}
            options = replace(options, date_format={n: found[n] for n in found if n in columns})
        known = options, self.declared, self.repeated, self.typed, self.separator
        return Cells(columns, chunk[LINE].to_numpy(), f"{self.path.name}, {self.unit}", *known)
