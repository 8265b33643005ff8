"""Blocks of delimited text as Arrow tables of text, with a line number for every row."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trimtab import DataError
from trimtab_plugins.loaders.table.source import LINE, Source

Record = tuple[int, list[str]]
MOST_THREADS = 4


def quoted(cell: str) -> str:
    """A cell in the quotes of standard CSV."""
    return '"' + cell.replace('"', '""') + '"'


def records(source: Source, block: str, separator: str, first_line: int) -> Iterator[Record]:
    """Each record's line and cells. Arrow has no line numbers, and lets a quote stay open."""
    lines = io.StringIO(block).readlines()
    csv.field_size_limit(max(csv.field_size_limit(), len(block)))
    reader = csv.reader(lines, delimiter=separator, strict=True)
    while (at := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error as error:
            # Text after a closing quote is harmless, unless that quote opened on an earlier line.
            if reader.line_num > at + 1 or "expected after" not in str(error):
                raise DataError(
                    f"{source.place(first_line + at)}: a quote opens and is not properly closed "
                    f"({error}). The file may be truncated. If quotes are part of the text, use "
                    "--quote none."
                ) from None
            cells = next(csv.reader([lines[at]], delimiter=separator))
        yield first_line + at, cells


def parse(source: Source, blocks: Iterable[str], separator: str) -> Iterator[pa.Table]:
    """The rows of blocks from the source's first line on. A ragged row is an error."""
    line = source.first_line
    for block, table, ends in _parsed_ahead(blocks, separator, source.columns):
        rows = len(table)
        lines = np.arange(line, line + ends + (not block.endswith("\n")))
        if rows != len(lines):
            lines = np.array(list(_lines(source, block, separator, line)), dtype=int)
        if rows != len(lines):
            raise DataError(
                f"{source.place(line + ends)}: a quote on or before this line is not closed. "
                "If quotes are part of the text, use --quote none."
            )
        if rows:
            yield table.append_column(LINE, pa.array(lines))
        line += ends


def _parsed_ahead(
    blocks: Iterable[str], separator: str, names: list[str]
) -> Iterator[tuple[str, pa.Table, int]]:
    """Each block with its cells and its number of line ends, while the next few are parsed."""
    coming: deque[Future[tuple[str, pa.Table, int]]] = deque()
    with ThreadPoolExecutor(threads := min(pa.cpu_count(), MOST_THREADS)) as pool:
        for block in blocks:
            coming.append(pool.submit(_parsed, block, separator, names))
            if len(coming) > threads:
                yield coming.popleft().result()
        yield from (each.result() for each in coming)


def _parsed(block: str, separator: str, names: list[str]) -> tuple[str, pa.Table, int]:
    # One more row at the end, which goes missing if a quote is still open.
    last_row = f'\n""{separator * (len(names) - 1)}\n'[block.endswith("\n") :]
    content = (block + last_row).encode()
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=len(names) > 1,  # otherwise such a line is an empty cell
            invalid_row_handler=lambda row: "skip",
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    ends = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    return block, table[:-1], int(ends) - last_row.count("\n")


def _lines(source: Source, block: str, separator: str, first_line: int) -> Iterator[int]:
    width = len(source.columns)
    last_line = first_line + block.count("\n")
    for line, cells in records(source, block, separator, first_line):
        if (len(cells) or 1) == width:
            yield line
        elif not is_filler(cells):
            if line == last_line and len(cells) < width:
                cause = "The file ends here in the middle of a row, so it looks truncated."
            elif len(cells) > width:
                cause = f"Put a cell that holds {separator!r} in quotes, or check --separator."
            else:
                cause = "Complete the row or delete it, or check --separator and --skip-rows."
            noun = "cell" if len(cells) == 1 else "cells"
            raise DataError(
                f"{source.place(line)} has {len(cells)} {noun} where the "
                f"table has {width} columns: {separator.join(cells)[:60]!r}. {cause}"
            )


def is_filler(cells: list[str]) -> bool:
    """Whether a record is blank, a comment or a code fence."""
    text = "".join(cells).strip(" \t\x1a\0")
    return not text or (len(cells) == 1 and text.startswith(("# ", "```")))
