"""The user's word on how to read a file. None leaves the matter to be guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from trimtab import DataError

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<null>", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass
class Options:
    """See `open_table`."""

    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    sheet: str | int | None = None
    skip_rows: int | None = None
    header: bool | None = None
    units_row: bool | None = None
    skip_footer: int | None = None
    decimal: str | None = None
    thousands: str | None = None
    date_format: str | Mapping[str, str] | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    like: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = SEPARATOR_NAMES.get(self.separator, self.separator)
            usable = len(self.separator) == 1 and self.separator.isascii()
            usable = usable and self.separator not in "\"'\r\n\0"
            self._check("separator", usable, "one character, 'tab' or 'space'")
        self._check("quote", self.quote in (None, '"', "'", "none"), "\", ' or 'none'")
        self._check("decimal", self.decimal in (None, ".", ","), "'.' or ','")
        marks = (None, ".", ",", " ", "'")
        usable = self.thousands in marks and (not self.decimal or self.thousands != self.decimal)
        self._check("thousands", usable, "'.', ',', ' ' or \"'\", and not the decimal mark")
        for option in ("skip_rows", "skip_footer"):
            self._check(option, (getattr(self, option) or 0) >= 0, "0 or more")
        for option in ("missing", "not_missing"):
            values = getattr(self, option) or self.like.get(option, ())
            setattr(self, option, [values] if isinstance(values, str) else list(values))

    @cached_property
    def markers(self) -> frozenset[str]:
        """The cells that stand for a missing value."""
        return MISSING.union(map(str.strip, self.missing)).difference(self.not_missing) | {""}

    def given(self) -> dict[str, Any]:
        """The options that were set."""
        values = {name: getattr(self, name) for name in self.__dataclass_fields__ if name != "like"}
        return {name: value for name, value in values.items() if value not in (None, [])}

    def _check(self, option: str, usable: bool, allowed: str) -> None:
        if not usable:
            raise DataError(f"{flag(option)} must be {allowed}; got {getattr(self, option)!r}.")


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return f"--{option.replace('_', '-')}"
