"""A table's numeric columns, made ready for elimination."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

from trimtab import Table, require_memory
from trimtab_plugins.common.arrays import Flags, Floats, Ints, blocks, sample_rows
from trimtab_plugins.common.design import Summary
from trimtab_plugins.common.moments import pooled_moments
from trimtab_plugins.copulas.conditional import Normal, em_step
from trimtab_plugins.dependence.ranks import rank_scores

_FEW_ROWS_PER_COLUMN = 3
_MOST_FIRST_STEPS = 12
# EM stops once a step changes the share that earlier columns leave of each column by less than
# this factor. After a move to more rows, the change is mostly the smaller sample's noise.
_SETTLED, _SETTLED_AGAIN = 1.5, 3.0
_NEARLY_EXACT = 1e-6  # smaller shares count as equal


class Numbers:
    """Some numeric columns, in an order that depends on their values alone.

    Every later tie goes to the earlier column, so names, units and positions decide nothing.

    Attributes
    ----------
    slots, positions
        Each column's place among the table's numeric columns, and among all its columns.
    shift, unit
        `read` gives `(value - shift) / unit`, of raw values or of normal scores.
    moments
        Of what `read` gives, in which gaps hold their conditional means.
    correlation
        Estimated by EM if there are gaps.
    missing, overlaps
        If there are gaps: where they are, and how many rows each pair of columns shares.
    """

    def __init__(
        self, table: Table, summary: Summary, slots: Ints, classes: Ints, copula: bool
    ) -> None:
        self.table, self.rows = table, len(table)
        self.slots = slots[_canonical_order(table, summary, slots)]
        self.positions = summary.positions[self.slots]
        self.shift, self.unit = summary.mean[self.slots], summary.width[self.slots]
        self.has_gaps = bool((summary.count[slots] < self.rows).any())
        self._values: Floats | None = None  # a working copy, if the table's own will not do
        if copula or self.has_gaps:
            self._values = self._load(copula)
        estimate = self._fill() if self.has_gaps else None
        self.moments = pooled_moments(self.read, classes)
        self.correlation = self.moments.correlation if estimate is None else estimate

    def read(self, rows: slice | Ints) -> Floats:
        """Some rows, near zero and without gaps."""
        if self._values is not None:
            return self._values[rows]
        values = np.asarray(self.table.rows(rows).numbers[:, self.slots], np.float64)
        values -= self.shift
        values /= self.unit
        return values

    def read_column(self, column: int) -> Floats:
        """One column of what `read` gives."""
        if self._values is not None:
            return self._values[:, column]
        return (self.table.column(self.positions[column]) - self.shift[column]) / self.unit[column]

    def among(self, columns: Ints) -> Floats:
        """The correlations of some columns, which are in order. All of them need no copy."""
        if len(columns) == len(self.correlation):
            return self.correlation
        return self.correlation[np.ix_(columns, columns)]

    def least_left(self, columns: Ints) -> Floats:
        """About the least that any choice among `columns` leaves of each of them."""
        if len(columns) >= 2 * self.rows and not self.has_gaps:
            return np.zeros(len(columns))  # so many span all that the rows can show
        ridge = 1e-10
        lower, failed = lapack.dpotrf(self.among(columns) + ridge * np.eye(len(columns)), lower=1)
        if failed:
            return np.zeros(len(columns))
        inverse = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        return 1 / np.vecdot(inverse.T, inverse.T) - 100 * ridge * len(columns)

    def shared_rows(self, columns: Ints) -> Ints:
        """The rows that have all of some columns."""
        if self.has_gaps:
            return np.flatnonzero(~self.missing.T[columns].any(axis=0))
        return np.arange(self.rows)

    def _load(self, copula: bool) -> Floats:
        columns = len(self.slots)
        require_memory(12 * self.rows * columns, "A working copy of the table", "Use fewer rows.")
        if copula:  # centring could round different values to one rank
            self.shift[:], self.unit[:] = 0, 1
        values = np.empty((self.rows, columns), order="F")
        for rows in blocks(self.rows, columns, least=1024):
            values[rows] = self.read(rows)
        for block in blocks(columns, self.rows) if copula else ():
            values[:, block] = rank_scores(values[:, block], ndtri)
        return values

    def _fill(self) -> Floats:
        """Standardise the working copy and fill its gaps, and give the correlations."""
        values = self.read(slice(None))
        self.missing = np.isnan(values)
        values[self.missing] = 0
        self.overlaps = np.zeros((values.shape[1],) * 2)
        for rows in blocks(self.rows, len(self.slots), 2**19, least=1024):
            observed = (~self.missing[rows]).astype(np.float32)
            self.overlaps += observed.T @ observed
        deviation = np.sqrt(np.vecdot(values.T, values.T) / self.overlaps.diagonal())
        values /= deviation
        self.unit *= deviation
        lower = _fit_normal(values, self.missing).lower
        lower /= np.linalg.norm(lower, axis=1, keepdims=True)
        return lower @ lower.T


def _fit_normal(values: Floats, missing: Flags, most_steps: int = 2) -> Normal:
    """A rough fit by EM. It only proposes relations, which observed rows then confirm.

    A long table starts from the fit to a quarter of it, so that most steps are taken on few rows.
    """
    rows, columns = values.shape
    normal, prior_rows = Normal(np.zeros(columns), np.eye(columns)), 1e-9 * rows
    if rows // 4 > max(_FEW_ROWS_PER_COLUMN * columns, 250):
        some = sample_rows(rows, rows // 4)
        normal, settled = _fit_normal(values[some], missing[some], most_steps + 2), _SETTLED_AGAIN
    else:
        most_steps, settled = _MOST_FIRST_STEPS, _SETTLED
    if rows <= _FEW_ROWS_PER_COLUMN * columns:
        # With so few rows a gap's filling predicts itself, and only a heavy prior lets it move.
        for _ in range(3):
            normal = em_step(values, missing, normal, 0.3 * rows)
        prior_rows = 0.02 * rows
    for _ in range(most_steps):
        old, normal = normal, em_step(values, missing, normal, prior_rows)
        before, after = (each.lower.diagonal() ** 2 + _NEARLY_EXACT for each in (old, normal))
        if np.maximum(before / after, after / before).max() < settled:
            break
    return normal


def _canonical_order(table: Table, summary: Summary, slots: Ints) -> Ints:
    """Fewest gaps first, then lightest tails. Only exact copies are left to their positions."""
    values = table.rows(sample_rows(len(table), 2000)).numbers[:, slots] - summary.mean[slots]
    values /= summary.width[slots]
    values[np.isnan(values)] = 0
    length = np.maximum(np.sqrt(np.vecdot(values.T, values.T)), 1e-150)
    signature = np.abs(np.random.default_rng(0).random(len(values)) @ values)
    evenness = np.abs(values, out=values).sum(axis=0) / length
    return np.lexsort((signature.round(6), -evenness.round(6), -summary.count[slots]))
