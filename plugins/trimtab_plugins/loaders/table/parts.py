"""A folder, or the files that match a pattern, as one table."""

import copy
import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from trimtab import Cells, DataError, FileOptions, Meaning
from trimtab_plugins.loaders.table.parquet import Parquet
from trimtab_plugins.loaders.table.source import LINE, Source, numbered
from trimtab_plugins.loaders.table.workbook import Workbook

# A folder's parts are its files of the first of these kinds that it has. Hive gives no suffix.
PART_NAMES = (r".*\.(parquet|parq|pq)", r".*\.(csv|tsv|txt|arff|dat)(\.gz)?", r".*\.xlsx", r"[^.]*")
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Parts(Source):
    """The files' rows in the natural order of their paths. A folder `key=value` adds a column."""

    description = "a table in several files"
    unit = "row"

    def __init__(self, path: Path, options: FileOptions, open_file: Callable[[Path], Source]):
        super().__init__(path, FileOptions())
        self.options, self.root = options, next(p for p in (path, *path.parents) if p.is_dir())
        self.files = {name: self._open(name, open_file) for name in self._find()}
        self.keys = {name: _keys(name) for name in self.files}
        first_name, first = next(iter(self.files.items()))
        own = self._own_columns()
        self.columns = list(dict.fromkeys([*own[first_name], *self.keys[first_name]]))
        self.spellings = {name: self._matched(columns) for name, columns in own.items()}
        self.typed, self.separator, self.target = first.typed, first.separator, first.target
        self.settings, self.repeated = first.settings, first.repeated
        self.declared: dict[str, Meaning] = dict(first.declared)
        self.types = {name: self._key_type(name) for name in self.keys[first_name]}
        self.types |= first.types if isinstance(first, Parquet) else {}
        for name, file in self.files.items():
            self._admit(name, file, first_name)
        if isinstance(first, Workbook):
            self._join_sheets()
        self.rows = sum(file.rows for file in self.files.values())
        self.bytes_needed = sum(file.bytes_needed for file in self.files.values())

    @property
    def parts(self) -> dict[Path, "Parts"]:
        """Each file as a table of its own, with the columns and types of the whole."""
        parts = {}
        for name, file in self.files.items():
            parts[name] = part = copy.copy(self)
            part.path, part.unit, part.notices = file.path, file.unit, []
            part.files, part.keys = {name: file}, {name: self.keys[name]}
            part.rows, part.bytes_needed = file.rows, file.bytes_needed
        return parts

    def chunks(self, names: Sequence[str], with_empty: bool = False) -> Iterator[pa.Table]:
        first = 1
        for name, file in self.files.items():
            spelt = self.spellings[name]
            stored = [spelt[each] for each in names if each in spelt] or file.columns[:1]
            try:
                for chunk in file.chunks(stored, with_empty):
                    table = self._conformed(chunk, names, name)
                    alone = self.path == file.path
                    yield (
                        table.append_column(LINE, chunk[LINE]) if alone else numbered(table, first)
                    )
                    first += len(chunk)
            except (DataError, pa.ArrowException) as error:
                raise self._named(name, error) from None
            for notice in file.notices:
                self.say(notice)

    def check_output(self, path: str | os.PathLike[str]) -> None:
        path, root = Path(path).resolve(), self.root.resolve()
        if path.is_relative_to(root) and (
            self.path == self.root or path.match(str(self.path.relative_to(self.root)))
        ):
            raise DataError(
                f"The output {path} is within {self.path}, and would be read as a part of that "
                "table. Choose a place outside it."
            )

    def _find(self) -> list[Path]:
        pattern = "**/*" if self.path == self.root else str(self.path.relative_to(self.root))
        found = set()
        for match in glob.glob(pattern, root_dir=self.root, recursive=True):  # noqa: PTH207
            folder = self.path != self.root and (self.root / match).is_dir()
            within = glob.glob("**/*", root_dir=self.root / match, recursive=True) if folder else []  # noqa: PTH207
            found |= {Path(match), *(Path(match, each) for each in within)}
        # Spark and pyarrow keep their own files, such as _SUCCESS, under such names.
        found = {name for name in found if not any(part[0] == "_" for part in name.parts)}
        found = {name for name in found if not (self.root / name).is_dir()}
        if self.path == self.root:
            kinds = ({n for n in found if re.fullmatch(k, n.name, re.I)} for k in PART_NAMES)
            everything, found = found, next(filter(None, kinds), set())
            if others := sorted(map(str, everything - found)):
                more = f" and {len(others) - 1:,} more" if others[1:] else ""
                self.say(f"Left out the file {others[0]}{more}, as unlike the other parts.")
        if not found:
            raise DataError(f"No table is in or matches {self.path}. Give the path of a table.")
        return sorted(found, key=_natural_order)

    def _open(self, name: Path, open_file: Callable[[Path], Source]) -> Source:
        try:
            return open_file(self.root / name)
        except DataError as error:
            raise self._named(name, error) from None

    def _named(self, name: Path, error: Exception) -> DataError:
        return DataError(f"In {self.root}, the part {name} cannot be read: {error}")

    def _own_columns(self) -> dict[Path, list[str]]:
        """Each part's, without the nameless one that a separator after each line adds to some."""
        own = {name: file.columns for name, file in self.files.items()}
        spare = [name for name, file in self.files.items() if file.header[-1:] == [""]]
        if 0 < len(spare) < len(own):
            self.say(
                f"Left out a last column without a name, which only parts like {spare[0]} have."
            )
            own |= {name: own[name][:-1] for name in spare}
        return own

    def _matched(self, own: list[str]) -> dict[str, str]:
        """A part's names, under the table's name for each, which may be in another letter case."""
        lacking = {name.casefold(): name for name in set(self.columns).difference(own)}
        return {n if n in self.columns else lacking.pop(n.casefold(), n): n for n in own}

    def _key_type(self, key: str) -> pa.DataType:
        values = {keys.get(key) for keys in self.keys.values()} - {None}
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(value)) for value in values)
        return pa.int64() if self.typed and whole else pa.string()

    def _admit(self, name: Path, file: Source, first: Path) -> None:
        """Refuse a part that is unlike the first, and widen the types to hold it."""
        opening = f"In {self.root}, the part {name}"
        remedy = "Mend it, or give a pattern that leaves it out."
        if type(file) is not type(self.files[first]):
            kind = self.files[first].description
            raise DataError(f"{opening} is {file.description}, and {first} is {kind}. {remedy}")
        own = {*self.spellings[name], *self.keys[name]}
        odd = [f"lacks the column {each!r}" for each in self.columns if each not in own]
        odd += [f"has a column {each!r}" for each in sorted(own.difference(self.columns))]
        if odd:
            raise DataError(f"{opening} {' and '.join(odd[:3])}, unlike {first}. {remedy}")
        if file.declared != self.declared:
            raise DataError(f"{opening} declares other types or levels than {first}. {remedy}")
        if not isinstance(file, Parquet):
            return
        for column, spelt in self.spellings[name].items():
            kind = file.types[spelt]
            try:
                self.types[column] = _common_type(self.types[column], kind)
            except pa.ArrowException:
                raise DataError(
                    f"{opening} holds {column!r} as {kind}, and earlier parts as "
                    f"{self.types[column]}. {remedy}"
                ) from None

    def _join_sheets(self) -> None:
        """Workbooks declare no types, so a column gets the one that it would have in one sheet."""
        books: dict[Path, Any] = self.files
        for name in self.spellings[next(iter(books))]:
            parts = [book.whole[self.spellings[part][name]] for part, book in books.items()]
            if len({cells.type for cells in parts}) == 1:
                continue
            parts = [cells.cast("double") if cells.type == pa.int64() else cells for cells in parts]
            values = [cell for cells in parts for cell in cells.to_pylist()]
            joined = Cells.from_values(values, self.options.markers)
            for part, book in books.items():
                at = book.columns.index(spelt := self.spellings[part][name])
                book.whole = book.whole.set_column(at, spelt, joined[: book.rows])
                joined = joined[book.rows :]

    def _conformed(self, table: pa.Table, names: Sequence[str], part: Path) -> pa.Table:
        columns = []
        for name in names:
            if spelt := self.spellings[part].get(name):
                column = table[spelt]
            else:
                column = pa.repeat(pa.scalar(self.keys[part][name], pa.string()), table.num_rows)
            kind = self.types.get(name, column.type)
            columns.append(column if column.type == kind else column.cast(kind))
        return pa.table(columns, names=list(names))


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second:
        return first
    if pa.types.is_dictionary(first) != pa.types.is_dictionary(second):
        first, second = (t.value_type if pa.types.is_dictionary(t) else t for t in (first, second))
    schemas = [pa.schema([("column", each)]) for each in (first, second)]
    return pa.unify_schemas(schemas, promote_options="permissive").types[0]


def _keys(name: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in name.parts[:-1] if "=" in folder[1:])
    return {unquote(key): None if value == NO_VALUE else unquote(value) for key, value in pairs}


def _natural_order(name: Path) -> tuple[list[int | str], Path]:
    """Part 2 comes before part 10, and month=2 before month=10."""
    pieces = re.split("([0-9]+)", name.as_posix())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], name
