"""A smooth surface as a sum of bumps, each a Matérn 3/2 function of the distance to its centre."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from trimtab_plugins.common.arrays import Floats

# The mean squared distance between two training rows, in units over which a bump decays by e.
TYPICAL_SQUARE = 2.0
JITTER = 1e-3  # centres that all but coincide must not get huge heights of opposite signs
TINY = 1e-12


@dataclass(frozen=True)
class Bumps:
    """Bumps over centred points. Each method computes in the precision of its points.

    Attributes
    ----------
    centres
        Bumps by terms.
    metric
        What each term's squared difference counts in a squared distance.
    variances
        Of each term over the training rows.
    """

    centres: Floats
    metric: Floats
    variances: Floats

    @classmethod
    def spanning(cls, centres: Floats, relevance: Floats, variances: Floats) -> Self:
        """With a metric in proportion to `relevance`, and wide enough to overlap."""
        metric = TYPICAL_SQUARE * relevance / max(2 * float(relevance @ variances), TINY)
        return cls(centres, metric, variances)

    def values(self, points: Floats) -> Floats:
        """Rows by bumps."""
        return _bump(self._distances(points))

    def whitening(self) -> Floats:
        """W such that a ridge on `values @ W` is the kernel's own penalty (Nyström's method)."""
        overlaps = self.values(self.centres.astype(np.float64))
        overlaps[np.diag_indices_from(overlaps)] += JITTER
        return linalg.lapack.dtrtri(linalg.cholesky(overlaps, check_finite=False))[0]

    def parts(self, points: Floats, heights: Floats) -> Floats:
        """The surface split among the terms and last a base, as rows by outputs by parts.

        A squared distance is a sum over the terms. A bump's change from its value at the mean of
        that sum is shared among the terms as they share the sum's change.
        """
        usual = np.sqrt((self.centres.astype(np.float64) ** 2 + self.variances) @ self.metric)
        distances = self._distances(points)
        change = distances**2 - usual**2
        secants = np.broadcast_to(-np.exp(-usual) / 2, change.shape).copy()  # the limit at 0
        np.divide(_bump(distances) - _bump(usual), change, out=secants, where=abs(change) > 1e-8)
        parts = np.empty((len(points), heights.shape[1], points.shape[1] + 1))
        for at, output in enumerate(heights.T):
            own = (secants @ output)[:, None] * (points**2 - self.variances)
            own -= 2 * points * (secants @ (output[:, None] * self.centres))
            parts[:, at, :-1] = own * self.metric
        parts[:, :, -1] = _bump(usual) @ heights
        return parts

    def _distances(self, points: Floats) -> Floats:
        metric, centres = self.metric.astype(points.dtype), self.centres.astype(points.dtype)
        squares = points @ (-2 * metric * centres).T
        squares += (points**2 @ metric)[:, None]
        squares += centres**2 @ metric
        return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can pass below 0


def _bump(distances: Floats) -> Floats:
    values = np.exp(-distances)
    values += values * distances
    return values
