"""CSV, TSV and their kin."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from trimtab import DataError, FileOptions
from trimtab_plugins.loaders.table.layout import HEAD_ROWS, LAYOUT_OPTIONS, find_layout
from trimtab_plugins.loaders.table.records import parse, quoted, records
from trimtab_plugins.loaders.table.rows import data_rows
from trimtab_plugins.loaders.table.source import LINE, Source
from trimtab_plugins.loaders.table.text import TextFile

SEPARATORS = [",", ";", "\t", "|"]
SAMPLE_LINES = 30
SAMPLE_LINE_LENGTH = 2000
LONGEST_NOTES = 2000
FEW_LEVELS = 20


class Delimited(Source):
    """Each dialect is rewritten as standard CSV, line for line, and then parsed as such."""

    description = "delimited text"
    accepts: ClassVar = {"encoding", "separator", "quote", *LAYOUT_OPTIONS}

    def __init__(self, path: Path, options: FileOptions, text: TextFile) -> None:
        super().__init__(path, options)
        self.text = text
        self.notices += text.notices
        first_line = (options.skip_rows or 0) + 1
        head = text.head(first_line)
        if not head.strip():
            raise DataError(f"{path.name} is empty from line {first_line} on. Export it again.")
        self._refuse_markup(head)
        sample = [line for line in head.split("\n") if line.strip() and line[0] != "#"]
        sample = sample[:SAMPLE_LINES]
        declared = re.match(r'"?sep=([,;|\t])"?\n', head)
        self.separator = options.separator or (declared[1] if declared else _separator(sample))
        self.quote = options.quote or _quote(head, self.separator)
        self.spaced = self.separator != " " and all(
            line.count(f"{self.separator} ") == line.count(self.separator) for line in sample[-3:]
        )
        rows = records(self, self._standard(head), self.separator, first_line)
        find_layout(self, list(islice(rows, HEAD_ROWS)))
        self.rows, self.bytes_needed = text.extent(head, len(self.columns))
        self.settings |= {"encoding": text.encoding, "separator": self.separator}
        self.settings["quote"] = self.quote

    def chunks(self, names: Sequence[str], with_empty: bool = False) -> Iterator[pa.Table]:
        for chunk in data_rows(self, self._parsed(), with_empty):
            trimmed = {name: pc.ascii_ltrim(chunk[name], " ") for name in names if self.spaced}
            yield pa.table(trimmed | {LINE: chunk[LINE]}) if self.spaced else chunk

    def _parsed(self) -> Iterator[pa.Table]:
        blocks = map(self._padded, map(self._standard, self.text.blocks(self.first_line)))
        chunk = None
        for chunk in parse(self, blocks, self.separator):
            yield chunk
        if chunk and self.ends_in_line:
            self._refuse_cut_cell(chunk)

    def _standard(self, block: str) -> str:
        self.ends_in_line = not block.endswith("\n")
        separator = re.escape(self.separator)
        if self.separator == " ":
            cell = rf"{self.quote}.*?{self.quote}(?!\S)|\S+" if self.quote != "none" else r"\S+"
            block = "\n".join(" ".join(re.findall(cell, line)) for line in block.split("\n"))
        start, end = rf"(?<![^{separator}\n])", rf"(?![^{separator}\n])"
        pad = "" if self.separator == " " else " *"
        if self.quote == "none":
            return re.sub(rf'{start}"[^{separator}\n]*', lambda cell: quoted(cell[0]), block)
        if self.quote == "'":
            cell = rf"{start}{pad}(?:(\"(?:[^\"]|\"\")*+\")|'((?:[^'\n]|'')*+)'){pad}{end}"
            return re.sub(cell, lambda m: m[1] or quoted(m[2].replace("''", "'")), block)
        if pad and '"' in block and ' "' in block:
            return re.sub(rf'{start} *+("(?:[^"]|"")*+")', r"\1", block)
        return block

    def _padded(self, block: str) -> str:
        """Give footnotes below an empty line the table's width, for `data_rows` to judge."""
        body, gap, notes = block[-LONGEST_NOTES:].rstrip("\n").rpartition("\n\n")
        lines = notes.split("\n")
        prose = all(" " in line.strip() and self.separator not in line for line in lines)
        if not (gap and prose and len(self.columns) > 2):
            return block
        padded = "".join(f"{line}{self.separator * (len(self.columns) - 1)}\n" for line in lines)
        return block[:-LONGEST_NOTES] + body + gap + padded

    def _refuse_markup(self, head: str) -> None:
        if re.match(r'\s*(<[?!]\w|<html|<table|\[?\s*\{\s*")', head, re.IGNORECASE):
            raise DataError(
                f"{self.path.name} starts with {head.strip()[:20]!r}, so it is HTML, XML or JSON. "
                "Save the table as CSV, xlsx or Parquet."
            )

    def _refuse_cut_cell(self, chunk: pa.Table) -> None:
        """A file that stops inside its last cell would gain a class, such as "ye"."""
        column = chunk[self.columns[-1]]
        last = column[-1].as_py().strip()
        others = pc.unique(pc.utf8_trim_whitespace(column[:-1])).to_pylist()
        if len(others) > FEW_LEVELS or len(column) < FEW_LEVELS or last in ("", *others):
            return
        for level in others:
            if level.startswith(last) and not level[-1].isdigit():
                raise DataError(
                    f"{self.place(chunk[LINE][-1])}: the file ends in {last!r}, the start of "
                    f"{level!r}, so it looks truncated. If it is whole, end that line."
                )


def _separator(sample: list[str]) -> str:
    # A separator is on most lines; a lone candidate needs no further look.
    common = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in sample) > len(sample)]
    if len(common) > 1:
        import clevercsv

        text = "\n".join(line[:SAMPLE_LINE_LENGTH] for line in sample).replace("\0", "")
        dialect = clevercsv.Detector().detect(text, delimiters=common)
        return (dialect and dialect.delimiter) or common[-1]
    if common:
        return common[0]
    widths = {len(re.findall(r'".*?"|\S+', line)) for line in sample[len(sample) // 2 :]}
    last = [mark for mark in SEPARATORS if sum(mark in line for line in sample[-2:]) == 2]
    return last[0] if last else " " if len(widths) == 1 and widths != {1} else ","


def _quote(head: str, separator: str) -> str:
    """The single quote, if every cell that starts with one also ends with one."""
    if "'" not in head or '"' in head:
        return '"'
    separator = re.escape(separator)
    opened = re.findall(
        rf"(?<![^{separator}\n]) *+'(?![=@])([^'\n]*' *(?![^{separator}\n]))?", head
    )
    return "'" if opened and all(opened) else '"'
