"""Empirical margins: from the data's scale to uniforms, and back."""

import numpy as np

from trimtab_plugins.common.arrays import Floats


class Margins:
    """The empirical distribution of each column of a float array, missing values aside."""

    def __init__(self, X: Floats) -> None:
        self.ordered = np.array(X.T, order="C")
        self.ordered.sort(axis=1)
        self.counts = np.count_nonzero(~np.isnan(self.ordered), axis=1)
        repeats = np.count_nonzero(self.ordered[:, 1:] == self.ordered[:, :-1], axis=1)
        fractional = (self.ordered > np.floor(self.ordered)).any(axis=1)
        # Flags, counts and codes must not take values in between, even once standardised.
        self.discrete = ~fractional | (2 * repeats >= self.counts)

    def uniforms(self, X: Floats) -> Floats:
        """Mid-ranks among the fitted values, over n + 1. NaN stays NaN."""
        result = np.empty(X.shape[::-1])
        for column, count in enumerate(self.counts):
            known, values = self.ordered[column, :count], np.ascontiguousarray(X[:, column])
            order = values.argsort()  # a search for sorted values stays in the cache
            values = values[order]
            doubled = known.searchsorted(values, "left") + known.searchsorted(values, "right")
            result[column, order] = (doubled + 1) / (2 * count + 2)
        result[np.isnan(X.T)] = np.nan
        return result.T

    def quantiles(self, U: Floats) -> Floats:
        """The inverse of `uniforms`, for a table without NaN."""
        return np.array([self.quantile(column, u) for column, u in enumerate(U.T)]).T

    def quantile(self, column: int, u: Floats) -> Floats:
        """One column's quantiles: interpolated, unless the column is discrete."""
        count = max(self.counts[column], 1)
        known = self.ordered[column, :count]
        if self.discrete[column]:
            return known.take((u * count).astype(np.intp), mode="clip")
        place = np.maximum(u * (count + 1) - 1, 0)
        below = place.astype(np.intp)
        low = known.take(below, mode="clip")
        return low + (place - below) * (known.take(below + 1, mode="clip") - low)
