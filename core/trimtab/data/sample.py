"""A data set as the runner holds it: one float array, with categories as level codes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trimtab.data.dataset import Dataset
from trimtab.errors import DataError
from trimtab.files import require_memory

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Levels = list[str] | None

MISSING_LEVEL = "(missing)"
UNSEEN = -1


def level_names(values: Any) -> list[str]:
    """Category values as text, the same whether a file held 1, 1.0 or " 1".

    >>> level_names(pd.Series([1.0, 2.5, " a"]))
    ['1', '2.5', 'a']
    """
    return [
        str(int(value))
        if isinstance(value, float | np.floating) and float(value).is_integer()
        else str(value).strip()
        for value in values
    ]


def is_numeric(column: pd.Series) -> bool:
    """Whether the runner takes a column as a number rather than as a category."""
    return column.dtype.kind in "biufmM"


@dataclass(eq=False)
class Table:
    """Columns by name. `levels` is None for a numeric column, and names the codes otherwise."""

    values: Floats
    names: list[str]
    levels: list[Levels]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, levels: Sequence[Levels] | None = None) -> Self:
        """Encode a frame, with the given levels if it must match an earlier table."""
        names = [str(name) for name in frame.columns]
        kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in frame.dtypes}
        if kinds <= set("biuf") and not any(levels or ()):
            table = cls(frame.to_numpy(np.float64), names, [None] * len(names))
        else:
            table = cls(np.empty(frame.shape, order="F"), names, [None] * len(names))
            for at, (_, column) in enumerate(frame.items()):
                if is_numeric(column) if levels is None else levels[at] is None:
                    table.values[:, at] = _numbers(column)
                else:
                    known = None if levels is None else levels[at]
                    table.values[:, at], table.levels[at] = _codes(column, known)
        infinite = np.isinf(table.values)
        if infinite.any():
            at = int(infinite.any(axis=0).argmax())
            raise DataError(
                f"The column {names[at]!r} is infinite in {infinite[:, at].sum()} rows. "
                "Make those cells empty, or drop the column."
            )
        return table

    @cached_property
    def numeric(self) -> list[int]:
        return [at for at, levels in enumerate(self.levels) if levels is None]

    @cached_property
    def categorical(self) -> list[int]:
        return [at for at, levels in enumerate(self.levels) if levels is not None]

    def with_values(self, values: Floats) -> "Table":
        return Table(values, self.names, self.levels)

    def columns(self, positions: Sequence[int]) -> "Table":
        return Table(
            self.values.take(np.asarray(positions, dtype=np.intp), axis=1),
            [self.names[at] for at in positions],
            [self.levels[at] for at in positions],
        )

    def beside(self, other: "Table") -> "Table":
        values = np.hstack([self.values, other.values])
        return Table(values, self.names + other.names, self.levels + other.levels)

    def to_frame(self) -> pd.DataFrame:
        """A copy, so that no component can change what another one sees."""
        if not self.categorical:
            return pd.DataFrame(self.values, columns=self.names, copy=True)
        return pd.DataFrame(
            {
                name: column.copy()
                if levels is None
                else pd.Categorical.from_codes(
                    column.astype(np.int32), dtype=_dtype(tuple(levels)), validate=False
                )
                for name, levels, column in zip(self.names, self.levels, self.values.T, strict=True)
            },
            copy=False,
        )


@dataclass(eq=False)
class Sample:
    """Labelled rows. With a positive class, `y` is 1 for it and 0 for the rest."""

    table: Table
    y: Codes
    classes: list[str]
    binary: bool
    groups: Codes | None = None
    time: Codes | None = None

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        rows, columns = dataset.X.shape
        if not columns:
            raise DataError(f"{dataset.name} has no column to learn from.")
        names = dataset.X.columns.astype(str)
        if names.has_duplicates:
            twice = names[names.duplicated()][0]
            raise DataError(f"{dataset.name} has two columns named {twice!r}. Rename one.")
        require_memory(16 * rows * columns, dataset.name, "Use fewer rows or columns.")
        table = Table.from_frame(dataset.X)
        table.values = np.ascontiguousarray(table.values)
        if dataset.positive is None:
            codes, classes = _codes(dataset.y, None)
        else:
            codes = (dataset.y == dataset.positive).to_numpy(np.intp)
            others = level_names(dataset.y[codes == 0].unique())
            [positive] = level_names([dataset.positive])
            classes = [others[0] if len(others) == 1 else f"not {positive}", positive]
        groups = time = None
        if dataset.groups is not None:
            groups = pd.factorize(pd.Series(dataset.groups))[0]
            alone = groups < 0  # rows with no group have nothing in common
            groups[alone] = groups.max() + 1 + np.arange(alone.sum())
        if dataset.time is not None:
            time = pd.factorize(pd.Series(dataset.time), sort=True)[0]
        return cls(table, codes, classes, dataset.positive is not None, groups, time)

    @cached_property
    def counts(self) -> Codes:
        return np.bincount(self.y, minlength=len(self.classes))

    @cached_property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.table.values).any())

    def rows(self, positions: Codes) -> "Sample":
        groups, time = (None if by is None else by[positions] for by in (self.groups, self.time))
        table = self.table.with_values(self.table.values.take(positions, axis=0))
        return Sample(table, self.y[positions], self.classes, self.binary, groups, time)

    def digest(self) -> str:
        """A hash of everything that a result depends on."""
        table = self.table
        digest = hashlib.sha256(
            repr((table.names, table.levels, self.classes, self.binary)).encode()
        )
        for part in (table.values, self.y, self.groups, self.time):
            digest.update(b"none" if part is None else np.ascontiguousarray(part).data)
        return digest.hexdigest()


def _numbers(column: pd.Series) -> Floats:
    if column.dtype == np.float64:
        return column.to_numpy()
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise DataError(f"The column {column.name!r} must hold numbers: {error}.") from None


def _codes(column: pd.Series, known: Levels) -> tuple[Codes, list[str]]:
    """Level codes. A missing value is a level of its own, since it often carries signal."""
    if known and column.dtype is _dtype(tuple(known)) and column.array.codes.min(initial=0) >= 0:
        return column.array.codes, known  # a column of `to_frame`, back from a component
    codes, distinct = pd.factorize(column)
    names = level_names(distinct) + [MISSING_LEVEL] * bool((codes < 0).any())
    levels = sorted(set(names)) if known is None else known
    return _dtype(tuple(levels)).categories.get_indexer(names)[codes], levels


@lru_cache(maxsize=4096)
def _dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    """Making one takes longer than resampling a small table."""
    return pd.CategoricalDtype(pd.Index(levels, dtype=str))
