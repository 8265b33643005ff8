"""What the checks on rows share: a level of proof, samples, and columns as plain numbers."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from trimtab.data.positions import sample_rows
from trimtab.data.table import Codes, Floats

FALSE_ALARM = 1e-4  # the chance that one check fires on independent rows


def clearly_fewer(count: float, usual: float, tests: int = 1) -> bool:
    """Whether chance cannot explain that one of two like counts is so much lower: a sign test.

    >>> clearly_fewer(0, 20), clearly_fewer(8, 20)
    (True, False)
    """
    fewer, total = int(count), int(count + usual)
    return fewer < total and bool(bdtr(fewer, total, 0.5) < FALSE_ALARM / tests)


def labels_cluster(y: Codes, changes: int, tests: int = 1, *, counted: int = 1) -> bool:
    """Whether fewer rows differ in label from a partner than in a shuffled table.

    This is the runs test of Wald and Wolfowitz. A pair of partners is `counted` at most so often.
    """
    shares = np.bincount(y) / max(len(y), 1)
    agree = np.sum(shares**2)
    spread = np.sqrt(counted * len(y) * max(agree + agree**2 - 2 * np.sum(shares**3), 0))
    missing = (len(y) - 1) * (1 - agree) - changes
    # Rows of a very rare class seldom meet by chance, and the normal law alone is too bold there.
    return bool(missing > -ndtri(FALSE_ALARM / tests) * spread + 5 * counted)


def sample_classes(y: Codes, most: int) -> Codes:
    """The positions of at most so many rows of each class, in their order."""
    classes = [np.flatnonzero(y == label) for label in np.flatnonzero(np.bincount(y))]
    return np.sort(np.concatenate([sample_rows(rows, most) for rows in classes]))


def is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def date_columns(X: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in X.dtypes.items() if dtype.kind == "M"]


def as_floats(column: pd.Series, rows: Codes | slice = slice(None)) -> Floats:
    """Numbers as they are, dates as ticks and levels as their codes. A gap is NaN."""
    cells = column.array
    if isinstance(cells, pd.Categorical):
        return np.where(cells.codes[rows] < 0, np.nan, cells.codes[rows].astype(float))
    if column.dtype.kind == "M":
        dates = pd.DatetimeIndex(cells[rows])
        return np.where(dates.isna(), np.nan, dates.to_numpy(np.int64))
    return np.asarray(column.to_numpy()[rows], float)


def as_matrix(X: pd.DataFrame, rows: Codes) -> Floats:
    """`as_floats` of each column."""
    matrix = np.empty((len(rows), X.shape[1]), order="F")
    for at, (_, column) in enumerate(X.items()):
        matrix[:, at] = as_floats(column, rows)
    return matrix


def as_ranks(matrix: Floats) -> Floats:
    """Each cell's place in its column, from 0 to 1. Ties share a place, and gaps come last."""
    ranks = np.empty_like(matrix)
    for at, column in enumerate(matrix.T):
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        ranks[:, at] = (counts.cumsum() - counts / 2)[codes] / len(column)
    return ranks
