"""The options on a user's table. Each field is a keyword, a key in a config, and a flag."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from trimtab.errors import DataError, suggest

Name = str | int  # of a column, or its position from 1
Function = TypeVar("Function", bound=Callable[..., Any])
Options = TypeVar("Options")

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<null>", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def option(shown: str, text: str, default: Any = None, role: str | None = None) -> Any:
    """A field with its flag's placeholder and help, and the role of the columns that it names."""
    return field(default=default, metadata={"shown": shown, "help": text, "role": role})


@dataclass
class RoleOptions:
    """The task, and what columns are for. Of two roles for one column, the earlier field wins."""

    target: Name | None = option("COL", "The labels; ARFF and KEEL declare them.", role="target")
    positive: str | bool | int | float | None = option(
        "VALUE", "The class to find; by default the rarer of two."
    )
    multiclass: bool = option("", "Treat even two classes alike.", False)
    group: Name | None = option("COL", "Keep rows that share its value in one fold.", role="group")
    time: Name | None = option("COL", "Test only on rows that are later by it.", role="time")
    weight: Name | None = option("COL", "How much each row counts.", role="weight")
    ordered: bool = option("", "The rows are in time order.", False)
    drop: Sequence[Name] = option("COL", "Leave this column out.", (), "dropped")
    categorical: Sequence[Name] = option("COL", "Take this column as categories.", (), "category")
    numeric: Sequence[Name] = option("COL", "Take this column as numbers.", (), "numeric")
    skip_check: Sequence[str] = option("NAME", "Skip copies, runs, subjects, blends or order.", ())
    sample: int | str | None = option("ROWS", "How many rows of a large table to use, or all.")


@dataclass
class ValueOptions:
    """How cells are written, in a file or a frame. None leaves the matter to be guessed."""

    decimal: Literal[".", ","] | None = option("CHAR", "The decimal mark.")
    thousands: Literal[".", ",", " ", "'"] | None = option("CHAR", "The thousands separator.")
    date_format: str | dict[str, str] | None = option("FORMAT", "Such as %d/%m/%Y.")
    missing: Sequence[str] = option("TEXT", "One more cell that means no value.", ())
    not_missing: Sequence[str] = option("TEXT", "A cell that is a value after all.", ())

    def __post_init__(self) -> None:
        self._check("decimal", self.decimal in (None, ".", ","), "'.' or ','")
        marks = (None, ".", ",", " ", "'")
        usable = self.thousands in marks and (not self.decimal or self.thousands != self.decimal)
        self._check("thousands", usable, "'.', ',', ' ' or \"'\", and not the decimal mark")
        self.missing = [str(cell).strip() for cell in several(self.missing)]
        self.not_missing = [str(cell).strip() for cell in several(self.not_missing)]

    @property
    def markers(self) -> frozenset[str]:
        """The cells that stand for a missing value."""
        return MISSING.union(self.missing).difference(self.not_missing) | {""}

    def given(self) -> dict[str, Any]:
        """The options that were set."""
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def _check(self, name: str, usable: bool, allowed: str) -> None:
        if not usable:
            raise DataError(
                f"--{name.replace('_', '-')} must be {allowed}; got {vars(self)[name]!r}."
            )


@dataclass
class FileOptions(ValueOptions):
    """Where the cells of a file are, besides how they are written."""

    encoding: str | None = option("NAME", "Such as utf-8 or cp1252.")
    separator: str | None = option("CHAR", "One character, tab, or space for any run of blanks.")
    quote: Literal['"', "'", "none"] | None = option("CHAR", "The quotation mark, or none.")
    sheet: Name | None = option("NAME", "The sheet of a workbook, or its position from 1.")
    skip_rows: int | None = option("N", "Lines above the table.")
    header: bool | None = option("", "Whether the table starts with names.")
    units_row: bool | None = option("", "Whether a row of units follows the names.")
    skip_footer: int | None = option("N", "Rows of totals or notes at the end.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.separator is not None:
            self.separator = mark = SEPARATOR_NAMES.get(self.separator, self.separator)
            usable = len(mark) == 1 and mark.isascii() and mark not in "\"'\r\n\0"
            self._check("separator", usable, "one character, 'tab' or 'space'")
        self._check("quote", self.quote in (None, '"', "'", "none"), "\", ' or 'none'")
        for name in ("skip_rows", "skip_footer"):
            self._check(name, (vars(self)[name] or 0) >= 0, "0 or more")


def several(value: Any) -> list[Any]:
    """An option's values, of which there may be none or one."""
    if value is None:
        return []
    return list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else [value]


def split_options(options: Mapping[str, Any], group: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that belong to a group, and the others.

    >>> split_options({"drop": ["id"], "decimal": ","}, RoleOptions)
    ({'drop': ['id']}, {'decimal': ','})
    """
    own = {each.name: options[each.name] for each in fields(group) if each.name in options}
    return own, {name: value for name, value in options.items() if name not in own}


def make_options(group: type[Options], given: Mapping[str, Any]) -> Options:
    """A group with these options set. An unknown name is refused.

    >>> make_options(FileOptions, {"separator": "tab"}).separator
    '\\t'
    """
    allowed = [each.name for each in fields(group)]  # type: ignore[arg-type]
    for name, value in given.items():
        if name not in allowed and value is not None:
            raise DataError(f"There is no option {name!r} for this table. {suggest(name, allowed)}")
    return group(**{name: value for name, value in given.items() if value is not None})


def takes_options(*groups: Any) -> Callable[[Function], Function]:
    """Show the groups' fields in place of a function's `**options`, in its signature and its docs.

    >>> "drop" in inspect.signature(takes_options(RoleOptions)(lambda **options: 0)).parameters
    True
    """

    def decorate(function: Any) -> Any:
        *shown, _ = (own := inspect.signature(function).parameters).values()
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOther Parameters\n----------------"
        for each in (each for group in groups for each in fields(group) if each.name not in own):
            keyword = inspect.Parameter.KEYWORD_ONLY
            shown.append(inspect.Parameter(each.name, keyword, default=each.default))
            function.__annotations__[each.name] = each.type
            function.__doc__ += f"\n{each.name}\n    {each.metadata['help']}"
        function.__signature__ = inspect.Signature(shown)
        return function

    return decorate
