"""A multivariate normal with missing cells: their conditional means, and its fit by EM."""

from typing import NamedTuple

import numpy as np

from trimtab_plugins.common.arrays import Flags, Floats, blocks
from trimtab_plugins.common.cholesky import solve_lower
from trimtab_plugins.common.threads import MIN_COLUMNS_FOR_THREADS, one_thread_if

# The share of the gaps' drag that a step of EM makes up for. Near 1, sparse columns oscillate.
_BOLDNESS = 0.8


class Normal(NamedTuple):
    mean: Floats
    lower: Floats  # the Cholesky factor of the covariance


def fill_gaps(Z: Floats, missing: Flags, normal: Normal, variances: Floats | None = None) -> Floats:
    """Overwrite each `missing` cell with its mean given the rest of its row.

    Gives the sum of the rows' conditional covariances. `variances`, shaped as `Z`, receives each
    missing cell's own.
    """
    columns, mean = Z.shape[1], normal.mean
    inverse = solve_lower(normal.lower, np.eye(columns))
    precision, spread = inverse.T @ inverse, np.zeros((columns, columns))
    for block in blocks(len(Z), columns, 2**19):
        row, column = np.divmod(np.flatnonzero(missing[block]), columns)
        centred = Z[block] - mean
        centred[row, column] = 0
        pull = (precision @ centred.T)[column, row]
        gaps = np.bincount(row)
        starts = gaps.cumsum() - gaps
        shift, variance = np.empty((2, len(row)))
        # Rows with equally many gaps make one stack of small systems.
        for size in np.unique(gaps[gaps > 0]):
            alike = starts[gaps == size]
            for batch in blocks(len(alike), size**2):
                places = alike[batch, None] + np.arange(size)
                where = column.take(places)
                cells = where[:, :, None] * columns + where[:, None, :]
                covariance = np.linalg.inv(precision.take(cells))
                shift[places] = (covariance @ pull.take(places)[:, :, None])[:, :, 0]
                variance[places] = covariance.diagonal(0, 1, 2)
                np.add.at(spread.reshape(-1), cells.ravel(), covariance.ravel())
        Z[block][row, column] = mean[column] - shift
        if variances is not None:
            variances[block][row, column] = variance
    return (spread + spread.T) / 2


def em_step(Z: Floats, missing: Flags, old: Normal, prior_rows: float) -> Normal:
    """Fill the gaps of standardised columns by the `old` estimate, and give a better one.

    `prior_rows` imaginary rows of independent columns keep the covariance invertible.
    """
    rows, columns = Z.shape
    with one_thread_if(columns < MIN_COLUMNS_FOR_THREADS):
        spread = fill_gaps(Z, missing, old) / (rows + prior_rows)
        mean = Z.mean(axis=0)
        scatter = Z.T @ Z - rows * np.outer(mean, mean) + prior_rows * np.eye(columns)
        scatter = scatter / (rows + prior_rows) + (1 - _BOLDNESS) * spread
        # Plain EM adds all of `spread`, which repeats the old estimate and so slows it down.
        # Stretching the filled rows by as much as filling shrinks them has the same fixed point.
        shrunk = np.linalg.cholesky(old.lower @ old.lower.T - _BOLDNESS * spread)
        return Normal(
            old.mean + old.lower @ solve_lower(shrunk, mean - old.mean),
            old.lower @ solve_lower(shrunk, np.linalg.cholesky(scatter)),
        )
