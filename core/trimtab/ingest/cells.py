"""Named columns of cells: all that a file or a frame hands over."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trimtab.data.levels import level_names
from trimtab.errors import DataError
from trimtab.ingest.names import distinct_names
from trimtab.ingest.options import ValueOptions, make_options
from trimtab.ingest.schema import Meaning

PANDAS_INDEX = re.compile(r"__index_level_\d+__$")


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of a table as its source holds them, and what the source says about them.

    >>> Cells({"price": pa.chunked_array([["1,5", "?"]])}, [2, 3], "a.csv, line").place
    'a.csv, line'
    """

    columns: Mapping[str, pa.ChunkedArray | pd.Series] | pd.DataFrame
    lines: Sequence[int] | np.ndarray  # where each row stands, for messages
    place: str = "The table, row"
    options: ValueOptions = field(default_factory=ValueOptions)
    declared: Mapping[str, Meaning] = field(default_factory=dict)
    repeated: Collection[str] = ()  # the names that the source gave to several columns
    typed: bool = True  # whether text was meant as text, in a source that also has numbers
    separator: str = ","  # a source with another one may avoid commas as they mark its decimals
    source_rows: int = 0  # of the whole table, if these rows are a sample of it

    def array(self, name: str) -> pa.ChunkedArray:
        """A column in Arrow's types."""
        column = self.columns[name]
        if not isinstance(column, pd.Series):
            return column
        if isinstance(column.dtype, pd.SparseDtype):
            column = column.sparse.to_dense()
        array = None
        with suppress(pa.ArrowException, TypeError, OverflowError):  # values of several types
            array = pa.array(column, from_pandas=True)
        if array is None or array.type == pa.date32():  # one date makes Arrow drop all later times
            cells = column.astype(object).where(column.notna(), None).tolist()
            array = self.from_values(cells, self.options.markers)
        return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])

    def error(self, name: str, row: int, shown: str, cause: str) -> DataError:
        """The refusal of one cell."""
        line = self.lines[row]
        return DataError(f"{self.place} {line}: the column {name!r} holds {shown}, {cause}")

    @staticmethod
    def from_values(cells: Sequence[Any], markers: Collection[str]) -> pa.Array:
        """Python values in their own type if they have just one, and otherwise as text."""
        values = [None if isinstance(cell, str) and cell in markers else cell for cell in cells]
        types = set(map(type, values)) - {type(None)}
        if float in types and types <= {int, float, Decimal}:
            numbers = np.array(values, float)
            whole = not (numbers % 1 > 0).any() and np.nanmax(np.abs(numbers)) < 2**53
            return pa.array(numbers, from_pandas=True).cast(pa.int64() if whole else pa.float64())
        if types == {dt.date, dt.datetime}:
            return pa.array(np.array(values, "datetime64[us]"))
        if types in ({bool}, {dt.date}, {dt.datetime}, {dt.time}, {dt.timedelta}):
            return pa.array(values)
        return pa.array([cell if cell is None else _text(cell) for cell in cells], pa.string())


def as_cells(table: Any, options: Mapping[str, Any] | None = None) -> Cells:
    """The cells of a frame, which is neither changed nor copied. `options` are `ValueOptions`."""
    if isinstance(table, Cells):
        return replace(table, options=replace(table.options, **options)) if options else table
    if isinstance(table, pd.DataFrame):
        names = list(map(str, table.columns.tolist()))
        columns = table.reset_index(drop=True)
        columns.columns = pd.Index(distinct_names(names), object)
    else:
        table = table.collect() if hasattr(table, "collect") else table
        table = table.to_arrow() if hasattr(table, "to_arrow") else table
        if not isinstance(table, pa.Table | pa.RecordBatch):
            raise DataError(
                f"Got a {type(table).__name__} as the table; expected a pandas or polars frame, or "
                "an Arrow table."
            )
        table = pa.table(table).drop_columns(list(filter(PANDAS_INDEX.match, table.column_names)))
        names = table.column_names
        columns = dict(zip(distinct_names(names), table.columns, strict=True))
    repeated = {name for name, count in Counter(names).items() if count > 1}
    given = make_options(ValueOptions, options or {})
    return Cells(columns, range(1, len(table) + 1), options=given, repeated=repeated)


def in_kind_of(table: Any, frame: pd.DataFrame) -> Any:
    """A pandas frame as the kind of frame that `table` is. For a file it stays as it is."""
    library = type(table).__module__.partition(".")[0]
    if library not in ("polars", "pyarrow"):
        return frame
    arrow = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    return type(table)(arrow) if library == "polars" else arrow


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    [text] = level_names([cell])
    # A number cell is never in doubt, so it must not look like 1.234 with a thousands point.
    return f"{text}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
