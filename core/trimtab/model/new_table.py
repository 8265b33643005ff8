"""A file or a frame of new rows, as batches of the columns that a model needs."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from trimtab.files import is_path
from trimtab.ingest.cells import Cells, as_cells
from trimtab.ingest.scan import expected_rows
from trimtab.ingest.schema import Meaning
from trimtab.ingest.table_file import TableFile
from trimtab.model.card import Card
from trimtab.model.new_rows import NewRows, open_new
from trimtab.progress import track

Batch = tuple[pd.DataFrame, pd.DataFrame]  # the columns to carry through, and the model's


class NewTable:
    """`file` is None for a frame. `keep` and `also` are as in `NewRows`."""

    def __init__(
        self,
        table: Any,
        card: Card,
        keep: Sequence[str],
        reading: dict[str, Any],
        also: Mapping[str, Meaning] | None = None,
    ) -> None:
        self.file: TableFile | None = None
        self._index = table.index if isinstance(table, pd.DataFrame) else None
        if is_path(table):
            self.path = Path(table).expanduser().absolute()
            self.file, self.rows = open_new(self.path, card, keep, reading, also)
            self.columns = list(self.file.columns)
        else:
            self._cells = as_cells(table, reading)
            self.columns = list(self._cells.columns)
            self.rows = NewRows(card, self.columns, keep, also=also)

    @property
    def notices(self) -> list[str]:
        return [*(self.file.notices if self.file else ()), *self.rows.reader.notices]

    def batches(self, as_text: bool = True) -> Iterator[Batch]:
        """A frame is one batch, and a pandas frame keeps its index."""
        if self.file:
            return file_batches(self.file, self.rows, as_text)
        cells = self._cells
        index = pd.RangeIndex(len(cells.lines)) if self._index is None else self._index
        return iter([(pd.DataFrame(_carried(cells, self.rows), index), self.rows.values(cells))])


def file_batches(file: TableFile, new: NewRows, as_text: bool) -> Iterator[Batch]:
    """The batches of a file. Each is read while the one before is scored and written.

    Unless the output is text, the model's plain numbers and dates are carried as such.
    """
    plain = {
        name: float if each.kind == "numeric" else "M8[us]"
        for name, each in new.expected.items()
        if name in new.carried and not (as_text or each.levels or each.unit or each.missing)
    }

    def read() -> Iterator[Batch]:
        start = 0
        for cells in map(as_cells, file.batches(new.kinds)):
            rows = pd.RangeIndex(start, start := start + len(cells.lines))
            carried, values = _carried(cells, new), new.values(cells)
            if not cells.typed:
                carried |= {name: values[name].to_numpy(dtype) for name, dtype in plain.items()}
            yield pd.DataFrame(carried, rows), values

    batches = read()
    with ThreadPoolExecutor(1) as reader, track("Scoring", expected_rows(file)) as advance:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch
            advance(len(batch[0]))


def _carried(cells: Cells, new: NewRows) -> dict[str, Any]:
    columns = {name: cells.columns[name] for name in new.carried}
    return {
        name: each.array if isinstance(each, pd.Series) else pd.arrays.ArrowExtensionArray(each)
        for name, each in columns.items()
    }
