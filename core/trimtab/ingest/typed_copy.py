"""Text cells for a copy in a format with types, such as Parquet."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trimtab.ingest.cells import Cells
from trimtab.ingest.names import names_id
from trimtab.ingest.scan import join_cells
from trimtab.ingest.schema import CLOCK, Meaning
from trimtab.ingest.spelling import NUMERAL
from trimtab.ingest.values import Reader

BLOCK_CELLS = 2**23


def typed_copy(
    cells: Cells, names: Collection[str], codes: Collection[str] = (), reader: Reader | None = None
) -> pa.Table:
    """These columns, as numbers, dates and times where that loses nothing. `codes` stay text.

    >>> text = pa.chunked_array([["1.50"]])
    >>> typed_copy(Cells({"id": text, "net": text}, [2]), ["id", "net"]).to_pylist()
    [{'id': '1.50', 'net': 1.5}]
    """
    words = [cell for cell in cells.options.missing if not NUMERAL.fullmatch(cell)]  # -999 stays
    cells = replace(cells, options=replace(cells.options, missing=words))
    frame, found = (reader or Reader()).read(
        cells, {name: Meaning() for name in names if name not in codes}
    )
    columns = {name: cells.array(name) for name in names}
    for name, meaning in found.items():
        values = pa.array(frame[name], from_pandas=True)
        if meaning.unit == CLOCK:
            columns[name] = pa.array(pd.to_datetime(frame[name], unit="s").dt.round("us")).cast(
                "time64[us]"
            )
        elif frame[name].dtype.kind in "ifM" and not meaning.unit:
            same = (
                not names_id(name) or pc.all(pc.equal(values.cast("string"), columns[name])).as_py()
            )
            columns[name] = values if same else columns[name]
    return pa.table(columns)


def typed_copies(
    batches: Callable[[], Iterable[Cells]], names: Collection[str], codes: Collection[str] = ()
) -> Iterator[pa.Table]:
    """`typed_copy` of a stream. A long one is read twice, first for types that hold every row.

    >>> batch = Cells({"net": pa.chunked_array([["1.50"]])}, [2])
    >>> [table.to_pylist() for table in typed_copies(lambda: [batch], ["net"])]
    [[{'net': 1.5}]]
    """
    reader, found, count = Reader(), defaultdict(set), 0
    for block in _blocks(batches()):
        table, count = typed_copy(block, names, codes, reader), count + 1
        for name in (name for name in names if table[name].null_count < len(table)):
            found[name].add(table[name].type)
    if count == 1:
        yield table
        return
    types = {name: _holding(found[name]) for name in names}
    text = [name for name in names if types[name] == pa.string()]
    for block in _blocks(batches()):
        table = typed_copy(block, names, text, reader)
        yield pa.table(
            {
                name: pa.nulls(len(table), kind)
                if table[name].null_count == len(table)
                else table[name].cast(kind, safe=False)
                for name, kind in types.items()
            }
        )


def _holding(types: set[pa.DataType]) -> pa.DataType:
    if len(types) == 1:
        return next(iter(types))
    numbers = all(pa.types.is_integer(each) or pa.types.is_floating(each) for each in types)
    return pa.float64() if types and numbers else pa.string()


def _blocks(batches: Iterable[Cells]) -> Iterator[Cells]:
    """Enough rows at a time to show how a column is written."""
    held, cells = [], 0
    for batch in batches:
        held.append(batch)
        if (cells := cells + len(batch.lines) * len(batch.columns.keys())) >= BLOCK_CELLS:
            yield join_cells(held)
            held, cells = [], 0
    if held:
        yield join_cells(held)
