"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from trimtab import ColumnKind, DataError, FileOptions, Meaning, find_column
from trimtab_plugins.loaders.table.records import parse, quoted
from trimtab_plugins.loaders.table.source import Source
from trimtab_plugins.loaders.table.text import TextFile

QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
ATTRIBUTE = re.compile(
    rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*((?:{QUOTED}|[^%])*+).*", re.IGNORECASE
)
TAB_CELL_OR_COMMENT = re.compile(
    rf"(?<=[^\s,])( *+\t[ \t]*+)(?=[^\s,%])|(?<![^\s,])[ \t]*+({QUOTED})|%.*"
)
WEIGHT = re.compile(r"[,\t] *\{ *([\d.eE+-]+) *\}[ \t]*(?:%.*)?$", re.MULTILINE)
LEVEL = re.compile(rf"{QUOTED}|[^,}}\s][^,}}\t]*")
SPARSE_ROW = re.compile(rf"^[ \t]*\{{((?:{QUOTED}|[^}}\n])*+)\}}", re.MULTILINE)
SPARSE_CELL = re.compile(rf"\s*(\d{{1,9}})\s+({QUOTED}|[^,]*)\s*(?:,|$)")
KINDS: dict[str, ColumnKind] = {
    "numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "category",
    "{": "category", "date": "date",
}  # fmt: skip
JAVA_DATE_FIELDS = {  # a run of letters that is not listed means what its letter does
    "y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j", "E": "%a",
    "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f", "Z": "%z",
    "X": "%z", "z": "%Z",
}  # fmt: skip


def is_arff(head: str) -> bool:
    """Whether the first line that is no comment declares a relation or an attribute."""
    lines = (line.strip().lower() for line in head.split("\n"))
    first = next((line for line in lines if line and line[0] != "%"), None)
    return head.lstrip()[:1] == "%" if first is None else first.startswith(("@relation", "@attrib"))


class Arff(Source):
    """The header declares each column's kind, and the target is the output or the last one."""

    description = "an ARFF or KEEL file"
    accepts: ClassVar = {"encoding"}

    def __init__(self, path: Path, options: FileOptions, text: TextFile) -> None:
        super().__init__(path, options)
        self.text = text
        self.notices += text.notices
        self.settings |= {"encoding": text.encoding}
        self.zeros: list[str] = []  # what a sparse row leaves out
        attributes: list[tuple[str, ColumnKind, str]] = []
        listed: dict[str, list[str]] = {}  # KEEL's inputs and outputs
        lines = (line for block in text.blocks(size=2**14) for line in block.split("\n")[:-1])
        for number, line in enumerate(map(str.strip, lines), 1):
            keyword = line.split(maxsplit=1)[0].lower() if line else ""
            if keyword == "@data" and attributes:
                break
            if keyword == "@attribute":
                attributes.append(self._attribute(line, number))
            elif keyword in ("@input", "@inputs", "@output", "@outputs"):
                listed[keyword.rstrip("s")] = _levels(line[len(keyword) :])
        else:
            raise DataError(
                f"{path.name} has no @data line and rows after its attributes, so it looks "
                "truncated. Copy it again."
            )
        self.first_line = number + 1
        self.weighted = any(WEIGHT.search(each) for each in text.blocks(number + 1) if "{" in each)
        self.name_columns(
            [name for name, _, _ in attributes] + (["weight"] if self.weighted else [])
        )
        output = listed.get("@output") or [self.columns[len(attributes) - 1]]
        self.target = find_column(output[0], self.columns, "@outputs")
        used = {name.casefold() for name in [*listed.get("@input", self.columns), self.target]}
        for name, (_, kind, detail) in zip(self.columns, attributes, strict=False):
            form = _date_format(_unquoted(detail)) if kind == "date" and detail else None
            levels = dict.fromkeys(_levels(detail) if kind == "category" else (), 0)
            role: Any = None if name.casefold() in used else "dropped"
            self.declared[name] = Meaning(role, kind, decimal=".", date_format=form, levels=levels)
        if unused := [repr(name) for name, each in self.declared.items() if each.role]:
            self.say(f"Left out as @inputs does not name them: {', '.join(unused)}.")
        if self.weighted:
            self.declared[self.columns[-1]] = Meaning("weight", "numeric", decimal=".")
        self.rows, self.bytes_needed = text.extent(text.head(number + 1), len(self.columns))

    def chunks(self, names: Sequence[str], with_empty: bool = False) -> Iterator[pa.Table]:
        return parse(self, map(self._standard, self.text.blocks(self.first_line)), ",")

    def _attribute(self, line: str, number: int) -> tuple[str, ColumnKind, str]:
        found = ATTRIBUTE.fullmatch(line)
        word = found and re.match(r"\{|[a-z]+", found[2].lower())
        if not found or not word or word[0] not in KINDS:
            raise DataError(
                f"{self.place(number)}: cannot read {line[:60]!r}. An attribute has a name and "
                "then numeric, real, integer, string, date or a list of levels in braces."
            )
        kind, rest = KINDS[word[0]], found[2][word.end() :].strip()
        first_level = LEVEL.search(rest) if word[0] == "{" else None
        self.zeros.append(first_level[0] if first_level else "0" if kind == "numeric" else "?")
        return _unquoted(found[1]), kind, rest if first_level or kind == "date" else ""

    def _standard(self, block: str) -> str:
        if "{" in block:
            block = SPARSE_ROW.sub(self._dense, block)
        if any(mark in block for mark in "'\"%\t"):
            block = TAB_CELL_OR_COMMENT.sub(_as_csv, block)
        return "\n".join(map(_with_weight, block.split("\n"))) if self.weighted else block

    def _dense(self, row: re.Match[str]) -> str:
        cells = self.zeros.copy()
        given = SPARSE_CELL.findall(row[1])
        if SPARSE_CELL.sub("", row[1]).strip() or any(int(at) >= len(cells) for at, _ in given):
            raise DataError(
                f"{self.path.name}: the sparse row {row[0][:60]!r} must list pairs of a position "
                f"from 0 to {len(cells) - 1} and a value. Correct it."
            )
        for at, value in given:
            cells[int(at)] = value
        return ",".join(cells)


def _as_csv(found: re.Match[str]) -> str:
    tab, cell = found.groups()
    return quoted(_unquoted(cell)) if cell else "," if tab else ""


def _with_weight(line: str) -> str:
    weighted, count = WEIGHT.subn(r",\1", line)
    return weighted if count or not line.strip() else f"{line},1"


def _levels(listing: str) -> list[str]:
    return [_unquoted(level.strip()) for level in LEVEL.findall(listing)]


def _date_format(java: str) -> str:
    def translated(part: re.Match[str]) -> str:
        if not part[2]:  # literal text
            return part[1] or "'"
        return JAVA_DATE_FIELDS.get(part[0]) or JAVA_DATE_FIELDS.get(part[2], part[0])

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", translated, java)


def _unquoted(text: str) -> str:
    if not re.fullmatch(QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[1], text[1:-1])
