"""Checks of parameters and arrays, light enough for a measure that needs no scikit-learn."""

from collections.abc import Collection, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trimtab import DataError, TrimtabError, require_memory

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# Three points are the fewest that can fail to lie on a line.
MIN_OVERLAP = 3


def check_count(name: str, value: Any, least: int) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise TrimtabError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def check_share(name: str, value: Any, *, zero: bool = True) -> None:
    """Refuse anything but a number from 0 to 1."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value <= 1 and (zero or value > 0)):
        allowed = "from 0 to 1" if zero else "above 0 and at most 1"
        raise TrimtabError(f"{name} must be a number {allowed}; got {value!r}.")


def check_choice(name: str, value: Any, allowed: Collection[object]) -> None:
    """Refuse anything but one of `allowed`."""
    if not np.isscalar(value) or value not in allowed:
        raise TrimtabError(f"{name} must be {' or '.join(map(repr, allowed))}; got {value!r}.")


def as_floats(X: ArrayLike) -> Floats:
    """A table as a float array, rows by columns, in which only NaN is not finite."""
    if np.iscomplexobj(X):
        raise DataError("X must hold real numbers; got complex ones.")
    try:
        values = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"X must be a table of numbers: {error}.") from error
    if values.ndim != 2 or not values.size:
        raise DataError(f"X must have rows and columns; got the shape {values.shape}.")
    if np.isinf(values).any():
        column = np.isinf(values).any(axis=0).argmax()
        raise DataError(f"Column {column} of X has an infinite value. Replace it with NaN.")
    return values


def check_input(X: ArrayLike, min_overlap: int) -> Floats:
    """What every measure does first."""
    check_count("min_overlap", min_overlap, 2)
    values = as_floats(X)
    require_square_matrices(6, values.shape[1], "A dependence matrix")
    return values


def require_square_matrices(count: int, columns: int, job: str) -> None:
    """Refuse a job whose `count` matrices of columns by columns do not fit in memory."""
    require_memory(8.0 * count * columns**2, f"{job} of {columns:,} columns", "Use fewer columns.")


def finish(matrix: Floats) -> Floats:
    """Remove rounding errors from the range and the diagonal."""
    np.clip(matrix, -1, 1, out=matrix)
    np.fill_diagonal(matrix, 1)
    return matrix


def blocks(length: int, width: int, cells: int = 2**17, least: int = 1) -> Iterator[slice]:
    """Slices of `range(length)` that each hold about `cells` cells, at `width` cells an item."""
    step = max(least, cells // max(width, 1))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))
