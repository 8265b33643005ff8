"""Decides what the cells of a column are: numbers, dates or levels."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trimtab.data.levels import level_names
from trimtab.errors import DataError, suggest
from trimtab.ingest import dates, numbers
from trimtab.ingest.cells import Cells, as_cells
from trimtab.ingest.names import find_column, names_postcode
from trimtab.ingest.numbers import Ambiguous
from trimtab.ingest.options import MISSING
from trimtab.ingest.schema import CLOCK, DAYS, ColumnKind, Meaning
from trimtab.ingest.spelling import from_names, level_name
from trimtab.wording import flags

Value = TypeVar("Value")

NO_VALUE = {"", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "null", "none"}
CODE = re.compile(r"[A-Z]{1,3}-?\d[\w.-]*|\d+-?[A-Z]{1,2}\d*")
TEXT = (pa.string(), pa.large_string(), pa.string_view())
ROWS_FOR_THREADS, MOST_THREADS = 10_000, 8
FEW_LEVELS = 20
MOSTLY = 0.8
SAMPLE = 1000


def parse_cells(table: Any, kinds: Mapping[str, ColumnKind] | None = None) -> pd.DataFrame:
    """`Cells`, or those of a frame, as numbers, dates and categories. Other `kinds` are guessed.

    >>> parse_cells(pd.DataFrame({"price": ["$1,234.50", "?"]}))["price"].tolist()
    [1234.5, nan]
    """
    cells = as_cells(table)
    expected = {name: Meaning(kind=(kinds or {}).get(name)) for name in cells.columns}
    return Reader().read(cells, expected)[0]


def is_whole(column: pd.Series | np.ndarray) -> bool:
    """Whether a column that has been read holds only whole numbers, missing values aside."""
    if column.dtype.kind != "f":
        return column.dtype.kind in "iu"
    values = np.asarray(column)
    return not any((part > np.floor(part)).any() for part in (values[:100], values))


class Reader:
    """Reads one table. The decimal mark or date format that a batch shows binds the later ones."""

    def __init__(self) -> None:
        self.marks: dict[str, str] = {}
        self.formats: dict[str, str] = {}
        self.notices: dict[str, None] = {}

    def read(
        self, cells: Cells, expected: Mapping[str, Meaning]
    ) -> tuple[pd.DataFrame, dict[str, Meaning]]:
        """The values of the expected columns, and the meanings that they turned out to have."""
        if isinstance(given := cells.options.date_format, Mapping):
            names = list(cells.columns)
            self.formats |= {find_column(n, names, "date_format"): given[n] for n in given}
        columns = {name: _Column(self, cells, name, meaning) for name, meaning in expected.items()}
        # Arrow works without the interpreter's lock, but small columns are not worth a thread.
        with ThreadPoolExecutor(min(pa.cpu_count(), MOST_THREADS)) as pool:
            each = pool.map if len(cells.lines) >= ROWS_FOR_THREADS else map
            values = dict(zip(columns, each(_Column.read, columns.values()), strict=True))
        for name, column in columns.items():
            if values[name] is None:  # an ambiguous column waits for what the others show
                values[name] = column.read(last_try=True)
            self.notices |= dict.fromkeys(column.notices)
        frame = pd.DataFrame(values, pd.RangeIndex(len(cells.lines)), copy=False)
        return frame, {name: column.meaning for name, column in columns.items()}


def _cached(method: Callable[[Any], Value]) -> cached_property[Value]:
    """In Python 3.11 all instances share one lock, so columns would wait for one another."""
    cached: Any = cached_property(method)
    cached.lock = nullcontext()
    return cached


class _Column:
    def __init__(self, reader: Reader, cells: Cells, name: str, expected: Meaning) -> None:
        self.reader, self.cells, self.name = reader, cells, name
        self.notices: list[str] = []
        self.declared, options = cells.declared.get(name, Meaning()), cells.options
        self.meaning = replace(
            expected,
            kind=expected.kind or self.declared.kind,
            unit="",
            missing=tuple(sorted({*expected.missing, *options.missing} - {*options.not_missing})),
            not_missing=tuple(sorted({*expected.not_missing, *options.not_missing})),
        )
        levels = {*expected.levels, *self.declared.levels.keys() - {"?"}}
        self.markers = (MISSING - levels - {*self.meaning.not_missing}).union(self.meaning.missing)
        given = options.decimal or numbers.OTHER_MARK.get(options.thousands or "")
        self.mark = given or self.declared.decimal or reader.marks.get(name)
        self.form = reader.formats.get(name, self.declared.date_format)
        self.general_form = options.date_format if isinstance(options.date_format, str) else None

    def read(self, last_try: bool = False) -> Any:
        """The values, or None if they read two ways and there will be another try."""
        self.last_try = last_try
        try:
            values = self._values(self.meaning.kind)
        except Ambiguous as doubt:
            if not last_try:
                return None
            value, cause = doubt.args
            holding = (cell for cell in self.distinct if value.lstrip("-") in cell)
            raise self._error(next(holding, self.distinct[0]), cause) from None
        if self.mark:
            self.reader.marks[self.name] = self.mark
        if self.form:
            self.reader.formats[self.name] = self.form
        self.meaning = replace(self.meaning, decimal=self.mark, date_format=self.form)
        return values

    def _values(self, kind: ColumnKind | None) -> Any:
        source = self.cells.columns[self.name]
        plain = isinstance(source, pd.Series) and isinstance(source.dtype, np.dtype)
        if kind == "category":
            return self._levels()
        if plain and source.dtype.kind in "biuf" and kind != "date":
            return self._checked(source, kind)  # so that it shares the memory of its frame
        stored = self.raw.type
        if kind is None and pa.types.is_dictionary(stored):
            return self._levels()
        if (pa.types.is_timestamp(stored) or pa.types.is_date(stored)) and kind != "numeric":
            return self.raw.cast(pa.timestamp("us"), safe=False).to_numpy().copy()
        if kind == "date":
            return self._dates()
        if pa.types.is_duration(stored):
            self.meaning = replace(self.meaning, unit=DAYS)
        if (values := numbers.stored(self.raw)) is not None:
            return self._checked(values, kind)
        # Cells that repeat are judged once each. Among measurements, none would be found.
        repeats = len(self.text) > SAMPLE and len(pc.unique(self.text[:SAMPLE])) < MOSTLY * SAMPLE
        text = self.encoded.dictionary if repeats else self.text
        if bare := numbers.cast(text, self.markers, self.mark):
            values, self.mark = bare
            return self._checked(numbers.narrowed(values), kind, repeats)
        return self._checked(self._numbers(), kind, True) if kind else self._guess()

    def _checked(self, values: Any, kind: ColumnKind | None, distinct: bool = False) -> Any:
        """Each row's number, unless they are dates or codes. `values` may be per distinct cell."""
        codes = [float(m) for m in self.meaning.missing if re.fullmatch(r"-?\d+(\.\d+)?", m)]
        if codes and (absent := np.any([values == code for code in codes], axis=0)).any():
            values = np.where(absent, np.nan, values)
        if not (kind or self.meaning.unit or values.dtype.kind == "b"):
            if self.form:
                return self._dates()
            if dates.hide_in(np.asarray(values), self.name, self.general_form):
                self.notices.append(
                    f"The numbers in {self.name!r} are read as dates. If not, use --numeric."
                )
                return self._dates()
            if self._are_codes(np.asarray(values), distinct):
                return self._levels()
        return values.take(self.codes) if distinct else values

    @_cached
    def raw(self) -> pa.ChunkedArray:
        return self.cells.array(self.name)

    @_cached
    def text(self) -> pa.ChunkedArray:
        """The cells, with stored values written as levels are named."""
        raw = self.raw
        if pa.types.is_dictionary(raw.type):
            raw = pa.chunked_array([c.dictionary_decode() for c in raw.chunks], raw.type.value_type)
        if raw.type in TEXT or raw.type == pa.null():
            return raw.cast(pa.string())
        if pa.types.is_nested(raw.type) or isinstance(raw.type, pa.BaseExtensionType):
            cells = raw.to_pylist() if pa.types.is_nested(raw.type) else raw.to_pandas()  # periods
            return pc.if_else(raw.is_valid(), pa.array(list(map(str, cells)), pa.string()), None)
        values = pc.unique(raw).drop_null()
        stored = values.to_numpy() if pa.types.is_floating(raw.type) else values.to_pylist()
        names = level_names(
            v.decode(errors="backslashreplace") if isinstance(v, bytes) else v for v in stored
        )
        return pc.take(pa.array(names, pa.string()), pc.index_in(raw, values))

    @_cached
    def encoded(self) -> pa.DictionaryArray:
        return self.text.dictionary_encode("encode").combine_chunks()

    @property
    def codes(self) -> np.ndarray:
        return self.encoded.indices.to_numpy()

    @_cached
    def distinct(self) -> list[str]:
        """The distinct cells without padding, and "" for those that mark a missing value."""
        cells = ((cell or "").strip() for cell in self.encoded.dictionary.to_pylist())
        return ["" if cell in self.markers else cell for cell in cells]

    @_cached
    def filled(self) -> list[str]:
        """Those of them that do not mean "no value" among numbers or dates."""
        return list(compress(self.distinct, self.is_filled))

    @_cached
    def is_filled(self) -> list[bool]:
        kept = self.meaning.not_missing
        return [cell.lower() not in NO_VALUE or cell in kept for cell in self.distinct]

    @_cached
    def undressed(self) -> tuple[pa.Array, str]:
        return numbers.undress(self.filled)

    def _guess(self) -> Any:
        values, sample = self.filled, self.filled[:SAMPLE]
        if sample and all(value.lower() in ("true", "false") for value in sample):
            truths = self._numbers().take(self.codes)
            return truths if truths.dtype.kind == "f" else truths.astype(bool)
        if not any(map(str.isdigit, "".join(sample))):
            return self._levels()
        if self.form or dates.are_dates(pd.Index(sample), self.general_form):
            return self._dates()
        bare = numbers.undress(sample)[0] if len(values) > SAMPLE else self.undressed[0]
        if bare.null_count > len(sample) / 2:
            return self._levels()
        words = list(compress(values, self.undressed[0].is_null().to_pylist()))
        count = len(values) - len(words)
        few = count <= min(FEW_LEVELS, max(len(self.raw) / 2, 3))
        if few and "None" in self.distinct:
            words.append("None")  # as in None, 1, 2, 3+
        codes = sum(1 for word in words if CODE.fullmatch(word))
        if words and (few or 2 * codes >= len(words) or count < MOSTLY * len(values)):
            self.notices.append(
                f"{self.name!r} holds text such as {words[0][:30]!r} beside numbers, so all of it "
                "is read as text. If that stands for no value, use --missing."
            )
            return self._levels()
        remedy = f", and if the column holds codes, {flags('categorical', [self.name])}"
        return self._checked(self._numbers(remedy), None, True)

    def _numbers(self, remedy: str = "") -> np.ndarray:
        bare, unit = self.undressed
        if not self.mark:
            shown = set(self.reader.marks.values())
            hint = shown.pop() if len(shown) == 1 else self.meaning.decimal
            self.mark = numbers.find_mark(bare, self.last_try, hint, self.cells.separator)
        values = numbers.parse(bare, unit, self.mark or ".")
        like = {CLOCK: "08:30", numbers.MICROSECONDS: "0 days 01:30:00"}.get(unit)
        like = like or f"1{self.mark or '.'}5 {unit}".strip()
        if unit := DAYS if unit == numbers.MICROSECONDS else unit:
            self.meaning = replace(self.meaning, unit=unit)
            how = numbers.READINGS.get(unit, f"without their unit {unit!r}")
            self.notices.append(f"The values of {self.name!r} are read {how}.")
        return numbers.narrowed(self._by_distinct(values, f"a number like {like}", remedy))

    def _dates(self) -> np.ndarray:
        values = pd.Index(self.filled, dtype=object)
        if not self.form and len(values):
            hints = (
                [*self.reader.formats.values(), self.meaning.date_format] if self.last_try else []
            )
            self.form = dates.find_format(
                values, self.general_form, self.meaning.date_format, hints
            )
        moments = dates.parse(values, self.form or dates.ISO).to_numpy()
        wanted = f"a date in the format {self.form}"
        return self._by_distinct(moments, wanted, ", or give --date-format").take(self.codes)

    def _by_distinct(self, values: np.ndarray, wanted: str, remedy: str) -> np.ndarray:
        """A value for each distinct cell, from those of the filled ones. None may have failed."""
        for cell in compress(self.filled, np.isnan(values)):
            cause = f"which is not {wanted}. Correct the cell. If it stands for no value, use"
            raise self._error(cell, f"{cause} {flags('missing', [cell[:60]])}{remedy}.")
        places = np.where(self.is_filled, np.cumsum(self.is_filled, dtype=int) - 1, -1)
        return pd.api.extensions.take(values, places, allow_fill=True)

    def _levels(self) -> pd.Categorical:
        known = self.meaning.levels
        names = [cell if cell in known else level_name(cell) for cell in self.distinct]
        names = ["" if name in self.markers else name for name in names]
        if declared := self.declared.levels:
            allowed = {"", *map(level_name, declared)}
            for cell, name in zip(self.distinct, names, strict=True):
                if name not in allowed:
                    hint = suggest(name, declared)
                    raise self._error(cell, f"which the header does not declare. {hint}")
        return from_names(self.codes, names)

    def _are_codes(self, values: np.ndarray, distinct: bool) -> bool:
        if not is_whole(values):
            return False
        if names_postcode(self.name) or pa.types.is_floating(self.raw.type):
            return names_postcode(self.name)
        if pa.types.is_integer(self.raw.type):
            return bool(np.fmax.reduce(values, initial=0) >= 1e15)
        return numbers.are_codes(self.encoded.dictionary if distinct else self.text, values)

    def _error(self, cell: str, cause: str) -> DataError:
        """An error about the first row that holds one of the distinct cells."""
        row = int((self.codes == self.distinct.index(cell)).argmax())
        return self.cells.error(self.name, row, repr(cell[:60]), cause)
