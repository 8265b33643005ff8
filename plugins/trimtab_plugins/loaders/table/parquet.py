"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from trimtab import DataError
from trimtab_plugins.loaders.table.options import Options
from trimtab_plugins.loaders.table.source import Chunk, Source, column_names

BATCH_CELLS = 2**21
COLUMNS_AT_ONCE = 8


class Parquet(Source):
    """Only the columns that are asked for are decoded."""

    description = "a Parquet file"
    unit = "row"
    typed = True

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        with self._open() as file:
            stored = file.schema_arrow.names
            self.metadata = file.metadata
        if len(set(stored)) < len(stored):
            twice = next(name for name in stored if stored.count(name) > 1)
            raise DataError(f"{path.name} has two columns named {twice!r}. Rename one.")
        if not self.metadata.num_rows or not stored:
            raise self.no_rows()
        self.names = column_names(stored)
        self.stored = dict(zip(self.names, stored, strict=True))

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        first = 1
        with self._open() as file:
            rows = max(BATCH_CELLS // len(names), 1024)
            for batch in file.iter_batches(rows, columns=[self.stored[name] for name in names]):
                table = self._named(pa.Table.from_batches([batch]), names)
                yield Chunk(table, np.arange(first, first + batch.num_rows))
                first += batch.num_rows

    def columns(self) -> Iterator[Chunk]:
        lines = np.arange(1, self.metadata.num_rows + 1)
        step = max(COLUMNS_AT_ONCE, BATCH_CELLS // len(lines))
        with self._open() as file:
            for at in range(0, len(self.names), step):
                names = self.names[at : at + step]
                table = self._named(file.read([self.stored[name] for name in names]), names)
                if table.num_rows != len(lines):
                    raise pa.ArrowInvalid("a column is shorter than the table")
                yield Chunk(table, lines)

    def bytes_needed(self) -> float:
        groups = (self.metadata.row_group(at) for at in range(self.metadata.num_row_groups))
        decoded = 8 * self.metadata.num_rows * len(self.names)
        return 1.2 * max(decoded, sum(group.total_byte_size for group in groups))

    def _named(self, table: pa.Table, names: Sequence[str]) -> pa.Table:
        table.validate(full=True)  # damaged text or levels would crash a later step
        named = table.select([self.stored[name] for name in names]).rename_columns(list(names))
        return named.replace_schema_metadata(table.schema.metadata)

    @contextmanager
    def _open(self) -> Iterator["pa.parquet.ParquetFile"]:
        from pyarrow.parquet import ParquetFile

        try:
            # Without a buffer size, Arrow loads a row group whole, however large it is.
            with ParquetFile(self.path, buffer_size=2**20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
            raise DataError(
                f"{self.path.name} is a truncated or damaged Parquet file ({error}). Copy it again."
            ) from None
