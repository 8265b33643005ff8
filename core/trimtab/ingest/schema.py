"""What the cells of a column mean. A table's schema maps each column's name to its `Meaning`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from trimtab.data.dataset import Role
from trimtab.data.levels import MISSING_LEVEL, named_levels

ColumnKind = Literal["numeric", "category", "date", "verbatim"]
PERCENT, DAYS, CLOCK = "%", "days", "time of day"  # in shares, days, and seconds since midnight


@dataclass(frozen=True)
class Meaning:
    """What a format declares of a column, or what reading it showed. None is unknown.

    >>> Meaning(kind="date", date_format="%d/%m/%Y").kind
    'date'
    """

    role: Role | None = None
    kind: ColumnKind | None = None
    unit: str | None = None  # "" for bare numbers
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()  # cells that mean no value, besides the usual ones
    not_missing: tuple[str, ...] = ()
    levels: Mapping[str, int] = field(default_factory=dict)  # with the rows of each
    gaps: int = 0  # a category's rows without a level
    largest: float = 0.0  # of the numbers, in size

    def with_values(self, column: pd.Series) -> "Meaning":
        """The meaning of a column of `Dataset.X`, completed from its values."""
        if column.dtype.kind == "M":
            return replace(self, kind="date")
        if column.dtype.kind == "m":
            return replace(self, unit=DAYS).with_values(column / pd.Timedelta(days=1))
        if column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan)
            largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
            return replace(self, kind="numeric", unit=self.unit or "", largest=float(largest))
        counts = named_levels(column).value_counts().to_dict()
        return replace(self, kind="category", gaps=counts.pop(MISSING_LEVEL, 0), levels=counts)
