"""Parquet files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from trimtab import Cells, ColumnKind, DataError, FileOptions
from trimtab_plugins.loaders.table.source import Source, numbered

BATCH_CELLS = 2**21


class Parquet(Source):
    """Only the columns that are asked for are decoded."""

    description = "a Parquet file"
    unit = "row"
    typed = True

    def __init__(self, path: Path, options: FileOptions) -> None:
        super().__init__(path, options)
        pa.array(pd.array([], "period[D]"))  # which teaches Arrow pandas' periods and intervals
        with self._open() as file:
            stored, types = file.schema_arrow.names, file.schema_arrow.types
            metadata = file.metadata
        if len(set(stored)) < len(stored):
            twice = next(name for name in stored if stored.count(name) > 1)
            raise DataError(f"{path.name} has two columns named {twice!r}. Rename one.")
        types = dict(zip(stored, types, strict=True))
        self.index = [name for name in stored if re.fullmatch(r"__index_level_\d+__", name)]
        self.name_columns(stored := [name for name in stored if name not in self.index])
        self.stored = dict(zip(self.columns + self.index, stored + self.index, strict=True))
        self.types = {name: types[self.stored[name]] for name in self.columns}
        self.separator = ","  # its text is judged as a frame's is
        self.rows = metadata.num_rows
        size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        # The cells are held until their values have been read.
        self.bytes_needed = 2.2 * max(size, 8 * self.rows * len(self.columns))

    def copy_columns(self, path: str | os.PathLike[str], columns: Sequence[str]) -> int:
        index = self.index if Path(path).suffix.lower() == ".parquet" else []  # pandas' row labels
        return super().copy_columns(path, [*columns, *index])

    def read(self, kinds: Mapping[str, ColumnKind] | None = None) -> Cells:
        cells = super().read(kinds)
        return replace(cells, columns={n: _adopted(each) for n, each in cells.columns.items()})

    def chunks(self, names: Sequence[str], with_empty: bool = False) -> Iterator[pa.Table]:
        return self._batches(names, max(BATCH_CELLS // max(len(names), 1), 1024))

    def _all_chunks(self) -> Iterator[pa.Table]:
        return self._batches(self.columns, max(self.rows, 1))

    def _batches(self, names: Sequence[str], rows: int) -> Iterator[pa.Table]:
        first = 1
        with self._open() as file:
            for batch in file.iter_batches(rows, columns=[self.stored[name] for name in names]):
                batch.validate(full=True)  # damaged text or levels would crash a later step
                table = pa.Table.from_batches([batch]).rename_columns(list(names))
                yield numbered(table.replace_schema_metadata(batch.schema.metadata), first)
                first += len(batch)

    @contextmanager
    def _open(self) -> Iterator["pa.parquet.ParquetFile"]:
        from pyarrow.parquet import ParquetFile

        try:
            # Without a buffer size, Arrow loads a row group whole, however large it is.
            # In nanoseconds, the old INT96 type's 9999-12-31 would overflow.
            with ParquetFile(
                self.path, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us"
            ) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
            raise DataError(
                f"{self.path.name} is a truncated or damaged Parquet file ({error}). Copy it again."
            ) from None


def _adopted(column: pa.ChunkedArray) -> pa.ChunkedArray | pd.Series:
    """Measurements in Arrow's own memory. It shares that only read-only, which forces a copy."""
    if column.type != pa.float64() or column.null_count or column.num_chunks > 1:
        return column
    return pd.Series(np.frombuffer(column.chunk(0).buffers()[1], count=len(column)), copy=False)
