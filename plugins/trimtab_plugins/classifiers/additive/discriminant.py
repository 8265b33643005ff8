"""Penalised discriminant analysis, with a ridge for each column by marginal likelihood."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from trimtab_plugins.common.arrays import Flags, Floats, Ints, require_square_matrices
from trimtab_plugins.common.labels import find_classes
from trimtab_plugins.common.moments import class_moments
from trimtab_plugins.common.training import TrainingSet

# Each update shrinks useless columns further. Run to the end, they would overfit small tables.
UPDATES = 3
FIRST_VARIANCE = 0.1  # of the sum of all terms, under the prior that the updates start from
# Keeps the ridge from vanishing where the classes can be separated.
MIN_UNEXPLAINED = 0.1
# From here on, eigenvectors for the rows are cheaper than a Cholesky factor for the terms.
MIN_TERMS_PER_ROW = 2.5
TWIN_BEST_TERM, TWIN_WORST_TERM = 0.999, 0.8  # correlations; rounding shifts a twin's waves
TINY = 1e-12


class Posterior(NamedTuple):
    """The coefficients' mean, a root R of their covariance RR', and each one's degrees of freedom.

    With far fewer rows than terms, R covers only the directions that the rows can move. There
    the rows have `precisions` in units of the prior's, and elsewhere the prior holds.
    """

    mean: Floats
    root: Floats
    freedom: Floats
    precisions: Floats | None


@dataclass(frozen=True)
class Discriminant:
    """Ridge regression of class scores on terms, from their moments alone.

    Attributes
    ----------
    spread
        The terms' scatter S or, with far fewer rows than terms, a matrix R with R'R = S.
    contrasts
        Scores of the classes, one row fewer than classes, uncorrelated and of unit variance.
    cross
        The sums of products of the terms and those scores.
    owners, variances
        For each term: its column, and its coefficient's prior variance, the inverse of its ridge.
    """

    spread: Floats
    contrasts: Floats
    cross: Floats
    weight: float
    owners: Ints
    variances: Floats

    @classmethod
    def from_design(cls, design: Floats, training: TrainingSet, owners: Ints | None = None) -> Self:
        """From rows by centred terms. Without `owners`, all terms share one ridge."""
        owners = np.zeros(design.shape[1], np.intp) if owners is None else owners
        members = find_classes(training.classes, len(training.classes)).members
        moments = class_moments(design, members, training.weights)
        weight = moments.weights.sum()
        between = moments.means * np.sqrt(moments.weights)[:, None]  # the design is centred
        if moments.factored:
            spread = _cheaper_form(np.vstack([*moments.spreads, between]))
        else:
            spread = sum(moments.spreads, between.T @ between)
        roots = np.sqrt(moments.weights / weight)
        contrasts = linalg.null_space(roots[None]).T / roots
        cross = (moments.means.T * moments.weights) @ contrasts.T
        total = np.sum(spread**2) if len(spread) < spread.shape[1] else spread.trace()
        variances = np.full(len(cross), FIRST_VARIANCE * weight / max(total, TINY))
        return cls(spread, contrasts, cross, weight, owners, variances)

    def terms(self, kept: Flags) -> Self:
        """The same problem on some of the terms, without another pass over the rows."""
        spread = self.spread[:, kept]
        spread = _cheaper_form(spread) if self._factored else spread[kept]
        parts = {name: getattr(self, name)[kept] for name in ("cross", "owners", "variances")}
        return replace(self, spread=spread, **parts)

    def posterior(self) -> Posterior:
        scale = np.sqrt(self.variances)
        scaled, values = self.spread * scale, None
        if self._factored:
            values, vectors = linalg.eigh(scaled @ scaled.T, driver="evd", check_finite=False)
            real = values > TINY * max(values[-1], 1)
            values, vectors = values[real], vectors[:, real]
            root = scaled.T @ (vectors / np.sqrt(values * (1 + values)))
            freedom = root**2 @ values
        else:
            scaled *= scale[:, None]
            scaled[np.diag_indices_from(scaled)] += 1
            root = linalg.cholesky(scaled.T, overwrite_a=True, check_finite=False)
            if root.size:
                root = linalg.lapack.dtrtri(root, overwrite_c=1)[0]
            freedom = 1 - np.einsum("ij,ij->i", root, root)
        root *= scale[:, None]
        return Posterior(root @ (root.T @ self.cross), root, freedom, values)

    def tuned(self, updates: int = UPDATES) -> Self:
        """With the variances after some of MacKay's fixed-point updates."""
        current = self
        for _ in range(updates):
            current = current.updated(current.posterior())
        return current

    def updated(self, posterior: Posterior) -> Self:
        """One update: a column's variance is its squared coefficients per degree of freedom."""
        mean, freedom = posterior.mean, posterior.freedom
        squares = np.mean(mean**2, axis=1)
        explained = np.vdot(mean, self.cross) / len(self.contrasts) + squares @ (1 / self.variances)
        unexplained = (self.weight - explained) / max(self.weight - freedom.sum(), 1)
        squares /= max(unexplained, MIN_UNEXPLAINED)
        # One degree of freedom at the variance of all columns steadies each column's own.
        shared = max(squares.sum() / max(freedom.sum(), TINY), TINY)
        own = (np.bincount(self.owners, squares) + shared) / (np.bincount(self.owners, freedom) + 1)
        return replace(self, variances=own[self.owners])

    def losses(self, posterior: Posterior, columns: int) -> Floats:
        """For each column, how much the penalised squared error rises in a fit without it.

        That is Wald's statistic, and needs no such fit.
        """
        sums = np.zeros(columns)
        found, starts, widths = np.unique(self.owners, return_index=True, return_counts=True)
        for column, own in zip(found, map(slice, starts, starts + widths), strict=True):
            mean, root = posterior.mean[own], posterior.root[own]
            if posterior.precisions is None:
                covariance = root @ root.T
            else:
                covariance = np.diag(self.variances[own]) - (root * posterior.precisions) @ root.T
            sums[column] = np.vdot(mean, np.linalg.solve(covariance, mean))
        return sums

    def twins(self) -> Flags:
        """Which pairs of the columns that have terms have all but the same ones."""
        scatter = self.spread.T @ self.spread if self._factored else self.spread
        lengths = np.sqrt(np.maximum(scatter.diagonal(), TINY))
        starts = np.unique(self.owners, return_index=True)[1]
        nearest = np.maximum.reduceat(np.abs(scatter) / np.outer(lengths, lengths), starts, axis=1)
        covered = np.minimum.reduceat(nearest, starts) >= TWIN_WORST_TERM
        covered &= np.maximum.reduceat(nearest, starts) >= TWIN_BEST_TERM
        return covered & covered.T

    @property
    def _factored(self) -> bool:
        return len(self.spread) < self.spread.shape[1]


def _cheaper_form(factor: Floats) -> Floats:
    """The factor R of a scatter matrix, or that matrix R'R."""
    rows, terms = factor.shape
    if terms > MIN_TERMS_PER_ROW * rows:
        return factor
    require_square_matrices(4, terms, "An additive model's basis")
    return factor.T @ factor
