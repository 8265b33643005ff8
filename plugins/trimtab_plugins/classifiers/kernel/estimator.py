"""Kernel discriminant analysis on the columns' copula scales."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from trimtab import require_memory
from trimtab_plugins.classifiers.additive.basis import Basis, interpolate
from trimtab_plugins.classifiers.additive.discriminant import Discriminant
from trimtab_plugins.classifiers.additive.logistic import fit_logistic
from trimtab_plugins.classifiers.base import TableClassifier, as_outputs, squeeze_outputs
from trimtab_plugins.classifiers.kernel.bumps import TINY, Bumps
from trimtab_plugins.common.arrays import Floats, blocks
from trimtab_plugins.common.parameters import Count
from trimtab_plugins.common.seeds import Seed, generator
from trimtab_plugins.common.threads import one_thread_if
from trimtab_plugins.common.training import TrainingSet

CENTRES_PER_TERM = 8  # few terms leave little room for more to tell apart
ROWS_PER_CENTRE = 500  # that are mixed to draw one
COLUMNS_FITTED_TOGETHER = 128  # for their relevance; a fit takes the cube of its terms
LEAST_RELEVANCE = 0.05  # of the mean, since a column with no effect alone may have one with others


class KernelClassifier(TableClassifier):
    """Log-odds as one smooth surface over all columns, so that they can act together.

    Rows that are close on the columns' copula scales get close scores. How much each column counts
    in that distance, and how smooth the surface is, are learnt from the data.

    Parameters
    ----------
    max_centers : int, default=256
        The most bumps that make up the surface. More can follow finer detail, and take longer.
    random_state : int, RandomState, Generator or None, default=None
        Draws the bumps' centres.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    levels_ : list
        For each column: None, or a category's common levels, of which None is its gap.
    knots_, terms_ : list of ndarray
        For each column, its terms at each knot and last at a gap, as `additive` has its effects.
    centers_ : ndarray of shape (n_centers, n_terms)
        The bumps' centres. They are random blends of many rows, and none is a training row.
    metric_, variances_ : ndarray of shape (n_terms,)
        What each term counts in a squared distance, and its variance in training.
    heights_ : ndarray of shape (n_centers, n_outputs)
        The log-odds that a bump adds at its centre: one output for two classes, or one for each.
    intercept_ : ndarray of shape (n_outputs,)
        The log-odds far from every centre.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> model = KernelClassifier(random_state=0).fit(X, X[:, 0] * X[:, 1] > 0.3)
    >>> model.predict([[1, 1, 0], [1, -1, 0], [-1, -1, np.nan]]).tolist()
    [True, False, True]
    """

    _record_keys: ClassVar = {
        "classes_": "classes", "levels_": "levels", "knots_": "knots", "terms_": "terms",
        "centers_": "centers", "metric_": "metric", "variances_": "variances",
        "heights_": "heights", "intercept_": "intercept",
    }  # fmt: skip

    def __init__(self, *, max_centers: Count = 256, random_state: Seed = None) -> None:
        self.max_centers = max_centers
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or DataFrame. Only the ratios of the weights matter."""
        training = self._read_training(X, y, sample_weight)
        with one_thread_if(True):  # another order of sums would end the search elsewhere
            basis = Basis(training, waves=2)
            relevance = _effect_sizes(basis, training)
            basis.drop_bends()  # the surface bends by itself, and a bend would join the two tails
            bumps = _place_bumps(basis, relevance, self.max_centers, generator(self.random_state))
            whitening = bumps.whitening()
            design, mean = _centred_design(bumps, whitening, basis.design, training.weights)
            discriminant = Discriminant.from_design(design, training).tuned()
            slopes, intercepts = fit_logistic(design, training, discriminant)
        self.knots_, self.terms_ = basis.knots, basis.heights
        self.centers_, self.metric_, self.variances_ = bumps.centres, bumps.metric, bumps.variances
        self.heights_ = as_outputs(whitening @ slopes)
        self.intercept_ = as_outputs(intercepts - mean @ slopes + training.offsets)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or with more classes a score for each."""
        sums = [self._bumps.values(each) @ self.heights_ for each in self._points(self._read(X))]
        return squeeze_outputs(np.concatenate(sums) + self.intercept_)

    def contributions(self, X: Any) -> Floats:
        """What each column adds to `decision_function`, and last the base.

        The shape is (rows, columns + 1), or (rows, classes, columns + 1) with over two classes.
        """
        values = self._read(X)
        widths = [*(terms.shape[1] for terms in self.terms_), 1]
        summing = sparse.eye_array(len(widths), format="csr")[np.repeat(range(len(widths)), widths)]
        by_term = (self._bumps.parts(each, self.heights_) for each in self._points(values))
        parts = np.concatenate([each.reshape(-1, sum(widths)) @ summing for each in by_term])
        parts = parts.reshape(len(values), -1, len(widths))
        parts[..., -1] += self.intercept_
        return squeeze_outputs(parts)

    @property
    def _bumps(self) -> Bumps:
        return Bumps(self.centers_, self.metric_, self.variances_)

    def _points(self, values: Floats) -> Iterator[Floats]:
        for rows in blocks(len(values), len(self.centers_), cells=2**20):
            yield np.hstack(list(map(interpolate, self.knots_, self.terms_, values[rows].T)))


def _effect_sizes(basis: Basis, training: TrainingSet) -> Floats:
    """For each column, the standard deviation of its curve in an additive discriminant."""
    sizes = np.zeros(len(training.levels))
    for columns in blocks(len(sizes), 1, cells=COLUMNS_FITTED_TOGETHER):
        terms = slice(*basis.owners.searchsorted([columns.start, columns.stop]))
        design, owners = basis.design[:, terms], basis.owners[terms]
        slopes = Discriminant.from_design(design, training, owners).tuned().posterior().mean
        for column, start, width in zip(
            *np.unique(owners, return_index=True, return_counts=True), strict=True
        ):
            own = slice(start, start + width)
            sizes[column] = np.linalg.norm(design[:, own] @ slopes[own]) / np.sqrt(len(design))
    return sizes


def _place_bumps(basis: Basis, effects: Floats, most: int, random: np.random.Generator) -> Bumps:
    """Bumps in whose distance a column counts by the slope of its effect."""
    points, owners = basis.design, basis.owners
    count = min(most, len(points), max(CENTRES_PER_TERM * len(owners), 1))
    size = 4 * len(points) * count + 48 * count**2
    require_memory(size, "The kernel model", "Use fewer rows, or lower max_centers.")
    variances = np.einsum("ij,ij->j", points, points, dtype=np.float64) / len(points)
    slopes = effects / np.sqrt(np.maximum(np.bincount(owners, variances, len(effects)), TINY))
    relevance = slopes / max(slopes.mean(), TINY) + LEAST_RELEVANCE
    # Normal draws with the rows' covariance. Rows would do, but the model file keeps the centres.
    rows = points[random.permutation(len(points))[:ROWS_PER_CENTRE]]
    centres = random.standard_normal((count, len(rows)), np.float32) @ (rows / len(rows) ** 0.5)
    return Bumps.spanning(centres, relevance[owners], variances)


def _centred_design(
    bumps: Bumps, whitening: Floats, points: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Rows by whitened bumps in single precision, and the mean that was taken from them."""
    design = np.empty((len(points), len(whitening)), np.float32)
    whitening = whitening.astype(np.float32)
    for rows in blocks(*design.shape):
        np.matmul(bumps.values(points[rows]), whitening, out=design[rows])
    mean = (weights / weights.sum()).astype(np.float32) @ design
    design -= mean
    return design, mean
