"""Raw cells as a column of numbers, levels or dates."""

import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trimtab import ColumnKind, DataError, level_names, suggest
from trimtab_plugins.loaders.table.dates import Calendar
from trimtab_plugins.loaders.table.numbers import Ambiguous, Notation
from trimtab_plugins.loaders.table.source import Chunk, Source, plain_text

NO_VALUE = ["", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "null", "none"]
CODE = re.compile(r"[A-Z]{1,3}-?\d[\w.-]*|\d+-?[A-Z]{1,2}\d*")
DIGITS = re.compile(r"[-+]?[0-9.,]+([eE][-+]?[0-9]+)?")
BOOLEANS = {"true": "True", "false": "False"}
WHOLE_WITH_POINT = re.compile(r"-?(0|[1-9]\d*)\.0")
EXACT_INTEGERS = 2**53
FEW_LEVELS = 20
MOSTLY = 0.8
SAMPLE = 1000
PROBE = 32


class Converter:
    """Gives cells their types, and remembers how this file writes its numbers and dates."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.notation = Notation(source)
        self.calendar = Calendar(source)
        self.markers = pa.array(sorted(source.options.markers))
        codes = (re.fullmatch(r"-?\d+(\.\d+)?", marker) for marker in source.options.missing)
        self.missing_numbers = [float(code[0]) for code in codes if code]

    def convert(self, chunks: Iterable[Chunk], kinds: Mapping[str, ColumnKind]) -> dict[str, Any]:
        """An array per column. An ambiguous column waits for what the others show."""
        arrays, waiting = {}, []
        for chunk in chunks:
            for name, cells in zip(chunk.table.column_names, chunk.table.columns, strict=True):
                column = _Column(self, name, cells, chunk.lines)
                try:
                    arrays[name] = column.convert(kinds.get(name))
                except Ambiguous:
                    waiting.append(column)
        for column in waiting:
            column.last_try = True
            try:
                arrays[column.name] = column.convert(kinds.get(column.name))
            except Ambiguous as doubt:
                value, cause = doubt.args
                at = pc.index(pc.match_substring(column.distinct, value.lstrip("-")), True).as_py()
                raise column.error(max(at, 0), cause) from None
        return arrays


class _Column:
    def __init__(self, file: Converter, name: str, raw: pa.ChunkedArray, lines: np.ndarray) -> None:
        self.file, self.name, self.raw, self.lines = file, name, raw, lines
        self.last_try = False

    def convert(self, kind: ColumnKind | None) -> Any:
        stored = self.raw.type
        if kind == "verbatim":
            return pd.arrays.ArrowExtensionArray(self.raw)
        if kind == "category" or (kind is None and pa.types.is_dictionary(stored)):
            return self._levels()
        if (pa.types.is_timestamp(stored) or pa.types.is_date(stored)) and kind != "numeric":
            return self.raw.cast(pa.timestamp("us"), safe=False).to_numpy()
        if kind == "date":
            return self._dates()
        if (numbers := self._stored_numbers()) is None:
            numbers = self._numbers() if kind else self._guess()
        if not isinstance(numbers, np.ndarray) or numbers.dtype.kind not in "iuf":
            return numbers
        if self.file.missing_numbers:
            numbers = np.where(np.isin(numbers, self.file.missing_numbers), np.nan, numbers)
        if kind is None and self.file.calendar.hides_dates(self.name, numbers):
            return self._dates()
        if kind is None and self._are_codes(numbers):
            return self._levels()
        return numbers if self.file.source.typed and not _is_text(stored) else _narrowed(numbers)

    @cached_property
    def text(self) -> pa.ChunkedArray:
        raw = self.raw
        if pa.types.is_dictionary(raw.type):
            raw = raw.cast(raw.type.value_type)
        return raw if raw.type == pa.string() else _as_text(raw)

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        raw = self.text.dictionary_encode().combine_chunks()
        return self._cleaned(raw.dictionary).dictionary_encode().take(raw.indices)

    @property
    def distinct(self) -> pa.Array:
        return self.encoded.dictionary

    @cached_property
    def blank(self) -> np.ndarray:
        """Which distinct values mean "no value" among numbers or dates."""
        found = pc.is_in(pc.utf8_lower(self.distinct), pa.array(NO_VALUE))
        kept = pc.is_in(self.distinct, pa.array(self.file.source.options.not_missing, pa.string()))
        return pc.and_not(found, kept).to_numpy(zero_copy_only=False)

    def error(self, at: int, cause: str) -> DataError:
        """An error about the first cell that holds the distinct value `at`."""
        place = self.file.source.place(self.lines[pc.index(self.encoded.indices, at).as_py()])
        value = self.distinct[at].as_py()[:60]
        return DataError(f"{place}: the column {self.name!r} holds {value!r}, {cause}")

    def _cleaned(self, text: pa.ChunkedArray) -> pa.ChunkedArray:
        """Text without padding, and null where it marks a missing value."""
        text = pc.utf8_trim_whitespace(text)
        return pc.if_else(pc.is_in(text, self.file.markers), pa.scalar(None, pa.string()), text)

    @cached_property
    def bare_numbers(self) -> np.ndarray | None:
        """The numbers, if Arrow can take them as they are. A cast that fails is slow."""
        markers, notation = self.file.source.options.markers, self.file.notation
        first = self.text[:PROBE].to_pylist()
        probe = [cell.strip() for cell in first if cell and cell.strip() not in markers]
        if not all(map(DIGITS.fullmatch, probe)):
            return None
        if probe == first and (numbers := notation.cast(self.name, self.text, probe)) is not None:
            return numbers
        return notation.cast(self.name, self._cleaned(self.text), probe)

    def _stored_numbers(self) -> np.ndarray | None:
        raw = self.raw
        if pa.types.is_duration(raw.type):
            return raw.to_numpy() / np.timedelta64(1, "D")
        if pa.types.is_decimal(raw.type) or (raw.type == pa.bool_() and raw.null_count):
            raw = raw.cast(pa.float64())
        numeric = pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type)
        return raw.to_numpy() if numeric or raw.type == pa.bool_() else None

    def _guess(self) -> Any:
        if self.bare_numbers is not None:
            return self.bare_numbers
        values = self.distinct.filter(~self.blank)
        sample = values[:SAMPLE].to_pylist()
        if sample and all(value.lower() in BOOLEANS for value in sample):
            numbers = self._numbers()
            return numbers if np.isnan(numbers).any() else numbers.astype(bool)
        if not any(character.isdigit() for value in sample for character in value):
            return self._levels()
        if self.file.calendar.holds_dates(self.name, pd.Index(sample)):
            return self._dates()
        if self.file.notation.undress(values[:SAMPLE])[0].null_count > len(sample) / 2:
            return self._levels()
        words = values.filter(self.file.notation.undress(values)[0].is_null()).to_pylist()
        count = len(values) - len(words)
        few = count <= min(FEW_LEVELS, max(len(self.raw) / 2, 3))
        if few and "None" in self.distinct.to_pylist():
            words.append("None")  # as in None, 1, 2, 3+
        codes = sum(1 for word in words if CODE.fullmatch(word))
        if words and (few or 2 * codes >= len(words) or count < MOSTLY * len(values)):
            self.file.source.say(
                f"{self.name!r} holds text such as {words[0][:30]!r} beside numbers, so all of it "
                "is read as text. If that stands for no value, use --missing."
            )
            return self._levels()
        return self._numbers(f", and if the column holds codes, {_flag('categorical', self.name)}")

    def _numbers(self, remedy: str = "") -> np.ndarray:
        if self.bare_numbers is not None:
            return self.bare_numbers
        notation = self.file.notation
        numbers = np.full(len(self.distinct), np.nan)
        bare, unit = notation.undress(self.distinct.filter(~self.blank))
        numbers[~self.blank] = notation.parse(self.name, bare, unit, self.last_try)
        mark = notation.given or notation.marks.get(self.name, ".")
        like = "08:30" if unit == ":" else f"1{mark}5 {unit}".strip()
        return self._expanded(numbers, f"a number like {like}", remedy)

    def _dates(self) -> np.ndarray:
        dates = np.full(len(self.distinct), np.datetime64("NaT", "us"))
        values = pd.Index(self.distinct.filter(~self.blank).to_pylist(), dtype=object)
        dates[~self.blank] = self.file.calendar.parse(self.name, values, self.last_try)
        form = self.file.calendar.formats.get(self.name)
        return self._expanded(dates, f"a date in the format {form}", ", or give --date-format")

    def _expanded(self, values: np.ndarray, wanted: str, remedy: str) -> np.ndarray:
        """A value per row from one per distinct cell, all of which must have been understood."""
        for at in np.flatnonzero(np.isnan(values) & ~self.blank)[:1].tolist():
            missing = _flag("missing", self.distinct[at].as_py()[:60])
            raise self.error(
                at,
                f"which is not {wanted}. Correct the cell. If it stands for no value, use "
                f"{missing}{remedy}.",
            )
        return pd.api.extensions.take(values, self._codes(), allow_fill=True)

    def _levels(self) -> pd.Categorical:
        names = [_level(value) for value in self.distinct.to_pylist()]
        if declared := self.file.source.levels.get(self.name):
            allowed = {None, *map(_level, declared)}
            for at in (at for at, name in enumerate(names) if name not in allowed):
                hint = suggest(names[at], declared)
                raise self.error(at, f"which the header does not declare. {hint}")
        codes, levels = pd.factorize(np.array([*names, None], object), sort=True)
        return pd.Categorical.from_codes(codes[self._codes()], pd.Index(levels, dtype=str))

    def _codes(self) -> np.ndarray:
        return self.encoded.indices.fill_null(-1).to_numpy()

    def _are_codes(self, numbers: np.ndarray) -> bool:
        """Whether reading as numbers would lose something: leading zeros, or the last digits."""
        if _is_text(self.raw.type):
            if (numbers[:SAMPLE] > np.floor(numbers[:SAMPLE])).any():
                return False
            codes = pc.match_substring_regex(self.distinct, r"^(0[0-9]+|[0-9]{16,})$")
            return bool(pc.any(codes).as_py())
        gaps = pa.types.is_integer(self.raw.type) and self.raw.null_count
        return bool(gaps and (np.abs(numbers) >= EXACT_INTEGERS).any())


def _is_text(stored: pa.DataType) -> bool:
    return stored in (pa.string(), pa.large_string(), pa.string_view())


def _as_text(raw: pa.ChunkedArray) -> pa.ChunkedArray:
    """Stored values, written as the runner names levels."""
    if _is_text(raw.type):
        return raw.cast(pa.string())
    if pa.types.is_nested(raw.type) or isinstance(raw.type, pa.BaseExtensionType):
        return pa.chunked_array([[v if v is None else str(v) for v in raw.to_pylist()]], "string")
    values = pc.unique(raw).drop_null()
    floats = pa.types.is_floating(raw.type)
    stored = values.to_numpy() if floats else values.to_pylist()
    names = level_names(v.decode(errors="replace") if isinstance(v, bytes) else v for v in stored)
    return pc.take(pa.array(names, pa.string()), pc.index_in(raw, values))


def _level(value: str) -> str | None:
    text = plain_text(value)
    return (
        text[:-2] if WHOLE_WITH_POINT.fullmatch(text) else BOOLEANS.get(text.lower(), text) or None
    )


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    whole = all((part == np.floor(part)).all() for part in (numbers[:SAMPLE], numbers))
    return numbers.astype(np.int64) if whole and np.abs(numbers).max() < EXACT_INTEGERS else numbers


def _flag(option: str, value: str) -> str:
    return f"--{option} {shlex.quote(value)}"
