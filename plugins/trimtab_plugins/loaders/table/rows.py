"""Leaving out rows that are no data: blank ones, repeats of the header, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trimtab_plugins.loaders.table.layout import VALUE
from trimtab_plugins.loaders.table.source import LINE, Source

TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?|totale:?|totaal:?", re.I)
LONGEST_FOOTER = 10


def data_rows(source: Source, chunks: Iterable[pa.Table], with_empty: bool) -> Iterator[pa.Table]:
    """The chunks without such rows, or `with_empty` ones amid the data. A notice names the rest."""
    held: list[pa.Table] = []
    blank = [""] * len(source.columns)
    for chunk in chunks:
        again, empty = _rows_equal_to(chunk, source.header or blank, blank)
        if source.header and len(again):
            source.say("Left out rows that repeat the header, as joined files have.")
        filled = _without(chunk, np.union1d(again, empty))
        if with_empty and len(empty) and empty[0] < len(filled):
            source.say("A row of empty cells amid the data counts as a row, with no values.")
        if len(filled) > max(LONGEST_FOOTER, source.options.skip_footer or 0):
            yield from filter(len, held)  # so the footer is not in them
            held = []
        held.append(_without(chunk, np.setdiff1d(again, empty)) if with_empty else filled)
    if not held:
        return
    last = pa.concat_tables(held)
    filled = _without(last, *_rows_equal_to(last, blank))
    footer = source.options.skip_footer or 0
    if source.options.skip_footer is None and (footer := _footer(filled)):
        source.say(
            f"Left out the totals or notes from {source.unit} {filled[LINE][-footer]} on. If "
            "they are data, use --skip-footer 0."
        )
    if len(filled) > footer:
        yield last[: pc.index(last[LINE], filled[LINE][-footer - 1]).as_py() + 1]


def _without(chunk: pa.Table, rows: np.ndarray) -> pa.Table:
    return chunk.take(np.delete(np.arange(len(chunk)), rows)) if len(rows) else chunk


def _rows_equal_to(chunk: pa.Table, *patterns: list[str]) -> Iterator[np.ndarray]:
    """For each pattern, the positions of the rows that have just its cells."""
    first = _trimmed(chunk[0])
    for cells in patterns:
        rows = pc.indices_nonzero(pc.equal(first, cells[0])).to_numpy().astype(int)
        for at in range(1, len(cells)):
            if not len(rows):
                break
            rows = rows[pc.equal(_trimmed(chunk[at].take(rows)), cells[at]).to_numpy()]
        yield rows


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def _footer(chunk: pa.Table) -> int:
    """How many rows at the end are totals, or notes that an empty row sets apart."""
    footer, (*columns, lines) = 0, chunk.columns
    for count in range(1, min(len(chunk), LONGEST_FOOTER + 1)):
        cells = [str(column[-count].as_py() or "").strip() for column in columns]
        filled = [at for at, cell in enumerate(cells) if cell]
        if filled and _is_total(columns[filled[0]], cells[filled[0] :]):
            footer = count
        elif len(cells) < 3 or len(filled) != 1 or " " not in cells[filled[0]]:
            break
        elif lines[-count].as_py() > lines[-count - 1].as_py() + 1:
            footer = count
    return footer


def _is_total(column: pa.ChunkedArray, cells: list[str]) -> bool:
    word, *others = cells
    if not TOTAL.fullmatch(word) or pc.sum(pc.equal(_trimmed(column), word)).as_py() > 1:
        return False
    return all(not cell or VALUE.fullmatch(cell) for cell in others)
