"""What a loader returns."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from trimtab.errors import DataError, suggest

Role = Literal[
    "numeric", "category", "date", "id", "text", "constant", "empty", "target", "group", "time",
    "weight", "dropped",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Sampling:
    """How a data set was drawn from a larger table."""

    size: int  # the rows that were asked for
    seed: int
    rows: int  # of the whole table
    stands_for: Any  # how many of those each row of the sample stands for


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table and its labels.

    Parameters
    ----------
    name
        What reports call it.
    X
        The columns that a model may use. Numbers and booleans are numeric, datetimes count as
        time elapsed, and every other type is a category.
    y
        One label per row, none missing.
    positive
        The label that is set against the rest. Without it the task is multi-class.
    groups
        Rows with the same value always share a fold.
    time
        If given, models are tested only on rows later than those they were trained on.
    weights
        How much each row counts, in fitting and in scoring.
    order
        Each row's place in time, if that matters although `time` is not given. Pipelines are
        then compared on shuffled folds, and also scored on later rows.
    credit
        Whom to cite.
    roles
        How each column of the source was understood, those left out of `X` included.
    notices
        What the user should know about the data, a sentence each.
    cautions
        Those of the notices that bear on whether scores can be trusted. A report opens with them.
    skipped_checks
        The checks on rows that `build_dataset` was told to skip.
    reading
        The options that the loader guessed or was given to read a file.
    schema
        What the cells of each column were taken to mean, if `build_dataset` made the data set.
    sampling, redraw
        If the rows are a sample: how it was drawn, and a function from another size to a data set.

    Examples
    --------
    >>> Dataset("toy", pd.DataFrame({"x": [1, 2, 3]}), pd.Series(["a", "a", "b"]), positive="b")
    Dataset('toy', 3 rows × 1 columns, positive='b')
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    positive: Any = None
    groups: Any = None
    time: Any = None
    _: KW_ONLY
    weights: Any = None
    order: Any = None
    credit: str = ""
    roles: Mapping[str, Role] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    skipped_checks: tuple[str, ...] = ()
    reading: Mapping[str, Any] = field(default_factory=dict)
    schema: Mapping[str, Any] = field(default_factory=dict)
    sampling: Sampling | None = None
    redraw: Callable[[int | str], "Dataset"] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.X, pd.DataFrame):
            object.__setattr__(self, "X", pd.DataFrame(self.X).add_prefix("x"))
        if not isinstance(self.y, pd.Series):
            object.__setattr__(self, "y", pd.Series(np.asarray(self.y), name="class"))
        for part in ("y", "groups", "time", "weights", "order"):
            values = getattr(self, part)
            if values is not None and len(values) != len(self.X):
                raise DataError(
                    f"{self.name}: X has {len(self.X)} rows, but {part} has {len(values)}."
                )
        for part in ("y", "time", "weights", "order"):
            values = getattr(self, part)
            if values is not None and (missing := np.sum(pd.isna(values))):
                raise DataError(
                    f"{self.name}: {part} is missing in {missing} rows. Leave those rows out."
                )
        if self.weights is not None:
            weights = np.asarray(pd.to_numeric(pd.Series(self.weights), errors="coerce"), float)
            for row in np.flatnonzero(~((weights >= 0) & (weights < np.inf))):
                raise DataError(
                    f"{self.name}: row {row + 1} has the weight {list(self.weights)[row]}. "
                    "A weight must be a finite number from 0 up."
                )
            object.__setattr__(self, "weights", weights)
        if self.positive is not None and not (self.y == self.positive).any():
            raise DataError(
                f"{self.name}: no row has the positive label {self.positive!r}. "
                f"{suggest(self.positive, self.y.unique())}"
            )

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return (
            f"Dataset({self.name!r}, {rows} rows × {columns} columns, positive={self.positive!r})"
        )


@dataclass(frozen=True)
class Listing:
    """One line of a loader's catalogue. `name` is what follows the colon in `loader:name`.

    >>> Listing("toy", rows=3, columns=1, positive="b", positives=1).name
    'toy'
    """

    name: str
    rows: int | None = None
    columns: int | None = None
    positive: str | None = None
    positives: int | None = None
    summary: str = ""
