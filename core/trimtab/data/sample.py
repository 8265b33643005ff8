"""A data set as folds use it: an encoded table, with class codes, groups and times."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.dataset import Dataset
from trimtab.data.levels import as_names, level_names, named_levels
from trimtab.data.population import Population
from trimtab.data.table import Codes, Floats, Levels, Table
from trimtab.errors import DataError
from trimtab.memory import require_memory

UNKNOWN = Population(0)


def encode(
    frame: pd.DataFrame, levels: Sequence[Levels] | None = None, infinite_is_gap: bool = False
) -> Table:
    """A frame as finite numbers and named levels: those given, if it must match another table."""
    names = [str(name) for name in frame.columns]
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)
    if plain and not any(levels or ()):
        table = Table.from_numbers(frame.to_numpy(np.float64), names)
    else:
        columns = []
        for at, (_, column) in enumerate(frame.items()):
            known = levels[at] if levels else None
            numeric = known is None if levels else column.dtype.kind in "biufmM"
            columns.append(_numbers(column) if numeric else named_levels(column, known))
        table = Table.from_columns(names, columns)
    if (infinite := np.isinf(table.numbers)).any():
        if infinite_is_gap:
            return table.with_values(np.where(infinite, np.nan, table.numbers))
        slot = int(infinite.any(axis=0).argmax())
        raise DataError(
            f"The column {names[table.numeric[slot]]!r} is infinite in {infinite[:, slot].sum()} "
            "rows. Make those cells empty, or drop the column."
        )
    return table


def rare_class(counts: Sequence[float], binary: bool) -> int:
    """The class that reports set against the rest: the positive one, or else the smallest."""
    return 1 if binary else int(np.argmin(counts))


def group_codes(values: pd.Series) -> Codes:
    """Group numbers from 0. A row with no value is a group of its own."""
    codes, distinct = pd.factorize(values)
    alone = codes < 0
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return codes


@dataclass(eq=False)
class Sample:
    """Labelled rows. With a positive class, `y` is 1 for it and 0 for the rest."""

    table: Table
    y: Codes
    classes: list[str]
    binary: bool
    groups: Codes | None = None
    time: Codes | None = None
    weights: Floats | None = None
    order: Codes | None = None  # as `time`, for the folds that score later rows
    population: Population = UNKNOWN
    source: Codes | None = None  # each row's place in the user's table

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "Sample":
        rows, columns = dataset.X.shape
        if not columns:
            raise DataError(f"{dataset.name} has no column to learn from.")
        names = dataset.X.columns.astype(str)
        if names.has_duplicates:
            twice = names[names.duplicated()][0]
            raise DataError(f"{dataset.name} has two columns named {twice!r}. Rename one.")
        require_memory(16 * rows * columns, dataset.name, "Use fewer rows or columns.")
        table = encode(dataset.X)
        table = table.with_values(*map(np.ascontiguousarray, (table.numbers, table.codes)))
        if dataset.positive is None:
            labels = named_levels(dataset.y)
            codes, classes = labels.codes.astype(np.intp), labels.categories.tolist()
        else:
            codes = (dataset.y == dataset.positive).to_numpy(np.intp)
            others = level_names(dataset.y[codes == 0].unique())
            [positive] = level_names([dataset.positive])
            classes = [others[0] if len(others) == 1 else f"not {positive}", positive]
        groups = None if dataset.groups is None else group_codes(pd.Series(dataset.groups))
        time, order = (
            None if moments is None else pd.factorize(pd.Series(moments), sort=True)[0]
            for moments in (dataset.time, dataset.order if dataset.time is None else None)
        )
        binary, weights = dataset.positive is not None, dataset.weights
        sample = cls(table, codes, classes, binary, groups, time, weights, order)
        index = dataset.X.index
        numbered = index.dtype.kind in "iu" and index.is_unique
        sample.source = index.to_numpy(np.intp) if numbered else np.arange(rows)
        sample.population = Population(float(rows))
        if dataset.sampling:
            in_table = np.bincount(codes, dataset.sampling.stands_for)
            sample.population = Population(
                float(in_table.sum()), (in_table / sample.counts).tolist()
            )
        # A row that counts for nothing must not make a class look present in a fold.
        return sample if weights is None or weights.all() else sample.rows(weights.nonzero()[0])

    @property
    def drawn(self) -> bool:
        """Whether weights make up for rows that a sample left out."""
        return bool(self.population.stands_for)

    @cached_property
    def counts(self) -> Codes:
        return np.bincount(self.y, minlength=len(self.classes))

    @cached_property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.table.numbers).any())

    @cached_property
    def totals(self) -> list[float]:
        """The weight of each class, which is its number of rows unless they carry weights."""
        return np.bincount(self.y, self.weights, len(self.classes)).tolist()

    def rows(self, positions: Codes, table: Table | None = None) -> "Sample":
        """Some rows. A `table` that is given stands in for their values."""
        parts = (self.groups, self.time, self.weights, self.order)
        taken: list[Any] = [None if part is None else part[positions] for part in parts]
        table = self.table.rows(positions) if table is None else table
        rows = Sample(table, self.y[positions], self.classes, self.binary, *taken)
        rows.population = self.population
        rows.source = None if self.source is None else self.source[positions]
        return rows

    def in_time_order(self) -> "Sample":
        return self if self.order is None else replace(self, time=self.order, order=None)

    def digest(self) -> str:
        """A hash of everything that a result depends on. Stored runs know their data by it."""
        table, levels = self.table, list(map(as_names, self.table.levels))
        digest = hashlib.sha256(repr((table.names, levels, self.classes, self.binary)).encode())
        cells = table.numbers
        if table.categorical:
            cells = np.stack([table.column(at) for at in range(len(levels))], axis=1, dtype=float)
        for part in (cells, self.y, self.groups, self.time):
            digest.update(b"none" if part is None else np.ascontiguousarray(part).data)
        if self.weights is not None:
            digest.update(np.ascontiguousarray(self.weights).data)
        return digest.hexdigest()


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise DataError(f"The column {column.name!r} must hold numbers: {error}.") from None
