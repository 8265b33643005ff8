"""Reads an array or DataFrame as numbers, a block of rows at a time, and category codes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from trimtab import DataError
from trimtab_plugins.common.arrays import Flags, Floats, Ints, blocks
from trimtab_plugins.common.estimators import find_classes


class Table:
    """A selector's input. A frame's columns that hold no numbers or flags are categories.

    Attributes
    ----------
    numeric
        The positions of the numeric columns.
    codes, levels
        By the position of each category column: its codes, -1 if missing, and what they mean.
    count, mean, width
        Of each numeric column: the observed rows, their mean, and their range (0 if constant).
    """

    def __init__(self, estimator: BaseEstimator, X: Any) -> None:
        self.is_frame = isinstance(X, pd.DataFrame) and X.size > 0
        self.codes: dict[int, Ints] = {}
        self.levels: dict[int, list[Any]] = {}
        if self.is_frame:
            validate_data(estimator, X, skip_check_array=True)
            self.labels = X.columns.tolist()
            for position, dtype in enumerate(X.dtypes):
                if dtype.kind == "c":
                    raise DataError(f"Complex data not supported: {self.labels[position]!r}.")
                if dtype.kind not in "biuf":
                    codes, levels = pd.factorize(X.iloc[:, position])
                    self.codes[position], self.levels[position] = codes, levels.tolist()
        else:
            X = validate_data(estimator, X, ensure_all_finite=False)
            self.labels = [f"x{position}" for position in range(X.shape[1])]
        self._source = X
        self.rows = len(X)
        self.numeric = np.setdiff1d(np.arange(X.shape[1]), list(self.codes)).astype(np.intp)
        self._summarise()

    def numbers(self, rows: slice | Ints = slice(None)) -> Floats:
        """Some rows of the numeric columns. It may be a view of the input."""
        if not self.is_frame:
            return np.asarray(self._source[rows], dtype=np.float64)
        part = self._source.iloc[rows]
        if self.codes:
            part = part.iloc[:, self.numeric]
        return part.to_numpy(dtype=np.float64, na_value=np.nan)

    def column(self, position: int) -> Floats:
        """All rows of one numeric column."""
        if self.is_frame:
            return self._source.iloc[:, position].to_numpy(dtype=np.float64, na_value=np.nan)
        return self._source[:, position].astype(np.float64)

    def constants(self) -> dict[int, Any]:
        """The one value of each column that has no other, by position; NaN for an empty one."""
        flat = self.width == 0
        numbers = dict(zip(self.numeric[flat].tolist(), self.mean[flat].tolist(), strict=True))
        # A category with one level and gaps is a flag, like a box that is ticked or left blank.
        return numbers | {
            position: levels[0] if levels else np.nan
            for position, levels in self.levels.items()
            if np.ptp(self.codes[position]) == 0
        }

    def gaps(self) -> Iterator[tuple[int, Flags]]:
        """The position and the missing rows of each column that has some."""
        for position in self.numeric[self.count < self.rows].tolist():
            yield position, np.isnan(self.column(position))
        for position, codes in self.codes.items():
            if codes.min() < 0:
                yield position, codes < 0

    def row_blocks(self, width: int | None = None) -> Iterator[slice]:
        """Slices of rows that are small beside the table, yet enough for a fast product."""
        return blocks(self.rows, width or len(self.numeric), 2**19, least=1024)

    def sample(self, most: int) -> slice | Ints:
        """All rows, or a fixed random choice of `most` of them."""
        if self.rows <= most:
            return slice(None)
        return np.sort(np.random.default_rng(0).choice(self.rows, most, replace=False))

    def _summarise(self) -> None:
        self.count = np.full(len(self.numeric), self.rows)
        total = np.zeros(len(self.numeric))
        low, high = np.full((2, len(self.numeric)), np.nan)
        for rows in self.row_blocks():
            values = self.numbers(rows)
            low = np.fmin(low, np.fmin.reduce(values))
            high = np.fmax(high, np.fmax.reduce(values))
            if (infinite := np.isinf(low) | np.isinf(high)).any():
                label = self.labels[self.numeric[infinite.argmax()]]
                raise DataError(f"Column {label!r} contains infinity. Replace it with NaN.")
            sums = values.sum(axis=0)
            if np.isnan(sums).any():
                missing = np.isnan(values)
                self.count -= np.count_nonzero(missing, axis=0)
                sums = np.where(missing, 0, values).sum(axis=0)
            total += sums
        # A range of a few rounding errors, as between 0.3 and 0.1 + 0.2, is none.
        varies = high - low > 4 * np.spacing(np.abs(high))
        self.width = np.where(varies, high - low, 0)
        self.mean = np.where(varies, total / np.maximum(self.count, 1), low)


def class_codes(y: Any, rows: int) -> Ints:
    """Each row's class as a number from 0."""
    codes = np.empty(rows, dtype=np.intp)
    for code, members in enumerate(find_classes(y, rows).members):
        codes[members] = code
    return codes
