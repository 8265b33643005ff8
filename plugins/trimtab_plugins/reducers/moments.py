"""Correlations and class means, from one pass over blocks of rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from trimtab_plugins.common.arrays import Floats, Ints

# From positions of rows to their values, centred roughly and without NaN.
Reader = Callable[[slice | Ints], Floats]


@dataclass(frozen=True)
class Moments:
    """The class means are of the standardised columns. A constant has a correlation of 0."""

    mean: Floats
    scale: Floats
    correlation: Floats
    class_means: Floats
    class_sizes: Ints


def measure(read: Reader, row_blocks: Iterable[slice], classes: Ints) -> Moments:
    """The moments of all rows. `classes` has a code from 0 for each."""
    sizes = np.bincount(classes)
    width = read(slice(0, 1)).shape[1]
    products, sums = np.zeros((width, width)), np.zeros((len(sizes), width))
    for rows in row_blocks:
        values = read(rows)
        products += values.T @ values
        sums += class_sums(values, classes[rows], len(sizes))
    mean = sums.sum(axis=0) / len(classes)
    products /= len(classes)
    products -= np.outer(mean, mean)
    scale = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
    products /= np.outer(scale, scale)
    return Moments(mean, scale, products, (sums / sizes[:, None] - mean) / scale, sizes)


def class_sums(values: Floats, classes: Ints, count: int) -> Floats:
    """The sum of each class's rows."""
    if count <= 16:
        return (classes == np.arange(count)[:, None]).astype(np.float64) @ values
    rows = np.arange(len(classes))
    return sparse.csr_array((np.ones(len(rows)), (classes, rows)), (count, len(rows))) @ values
