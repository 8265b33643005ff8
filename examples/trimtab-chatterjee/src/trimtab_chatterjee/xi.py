"""Chatterjee's rank correlation, symmetrised.

With the rows sorted by x, let r[i] count the values of y up to y[i], and l[i] those from y[i] up:

    ξ(x, y) = 1 - n Σ |r[i+1] - r[i]| / (2 Σ l[i] (n - l[i]))

It tends to 0 if x and y are independent, and to 1 if y is a function of x.
"""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def chatterjee(X: ArrayLike, min_overlap: int = 3, seed: int = 0) -> Floats:
    """The larger of ξ(x, y) and ξ(y, x) for each pair of columns, and at least 0.

    Parameters
    ----------
    X
        Rows by columns, with NaN for missing values. A pair uses the rows that have both.
    min_overlap
        A pair with fewer shared rows is NaN, as is one with a column that is constant on them.
    seed
        Ties in x are broken at random, as the definition asks.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 500)
    >>> float(chatterjee(np.column_stack([x, x**2]))[0, 1].round(2))
    0.99
    """
    values = np.asarray(X, dtype=np.float64)
    if values.ndim != 2:
        raise ValueError(f"X must have rows and columns; got the shape {values.shape}.")
    if min_overlap < 2:
        raise ValueError(f"min_overlap must be at least 2; got {min_overlap!r}.")
    # In the table's own order, tied rows that are sorted by y would look like dependence.
    values = np.random.default_rng(seed).permutation(values)
    present = ~np.isnan(values)
    complete = np.asarray(present.all(axis=0))
    matrix = np.full((values.shape[1], values.shape[1]), np.nan)
    if len(values) >= min_overlap:
        matrix[np.ix_(complete, complete)] = _symmetric(values[:, complete])
    for a, b in combinations(range(len(matrix)), 2):
        if not (complete[a] and complete[b]):
            shared = values[:, [a, b]][present[:, a] & present[:, b]]
            if len(shared) >= min_overlap:
                matrix[a, b] = matrix[b, a] = _symmetric(shared)[0, 1]
    np.fill_diagonal(matrix, 1)
    return matrix


def _symmetric(values: Floats) -> Floats:
    """For columns without gaps. Each is sorted once, and serves all of its pairs."""
    rows, columns = values.shape
    orders = np.argsort(values, axis=0, kind="stable")
    up_to, spread = np.empty((rows, columns)), np.empty(columns)
    for at, column in enumerate(values.T):
        ordered = column[orders[:, at]]
        up_to[:, at] = np.searchsorted(ordered, column, side="right")
        below = np.searchsorted(ordered, column, side="left").astype(np.float64)
        spread[at] = 2 * below @ (rows - below)
    spread[spread == 0] = np.nan  # a constant column
    xi = np.empty((columns, columns))
    for at in range(columns):
        xi[at] = 1 - rows * np.abs(np.diff(up_to[orders[:, at]], axis=0)).sum(axis=0) / spread
    larger: Floats = np.maximum(xi, xi.T)
    return larger.clip(min=0)
