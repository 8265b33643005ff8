"""The class guard: adds columns until the classes are about as far apart as in the full table."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas
from scipy.special import fdtrc, ndtr

from trimtab_plugins.common.arrays import Flags, Floats, Ints, blocks
from trimtab_plugins.common.cholesky import EXACT, factor, first_best, regress, solve_lower
from trimtab_plugins.common.moments import PooledMoments, Reader, pooled_moments

# The chance that one round of tests admits a column that says nothing about the classes.
FALSE_ALARM = 0.01
# A remainder's spread counts if it is this many times as large in one class as in another.
_MIN_SPREAD_RATIO = 2.0
_SAMPLE_ROWS = 10_000  # remainders are measured on about this many rows of each class


class Guard:
    """Forward selection on the Mahalanobis distance of each pair of classes.

    Parameters
    ----------
    read, classes
        The columns' values, and each row's class.
    tolerance
        How much of a pair's implied error, Φ(−D/2), may be given up.
    level
        The chance of a false alarm in a round, which is shared among candidates and pairs.
    moments
        Of the columns, if they are known already.
    """

    def __init__(
        self,
        read: Reader,
        classes: Ints,
        tolerance: float,
        level: float = FALSE_ALARM,
        moments: PooledMoments | None = None,
    ) -> None:
        self.read, self.classes, self.tolerance = read, classes, tolerance
        self.moments = moments = moments or pooled_moments(read, classes)
        sizes = moments.class_sizes
        self.first, self.second = np.triu_indices(len(sizes), 1)
        self.level = level / max(len(self.first), 1)
        self.noise = 1 / sizes[self.first] + 1 / sizes[self.second]
        self.freedom = len(classes) - len(sizes)
        weighted = moments.class_means * np.sqrt(sizes / len(classes))[:, None]
        self.within = moments.correlation - weighted.T @ weighted
        self.within *= len(classes) / max(self.freedom, 1)
        # A direction with no spread within classes separates them; it must not be discarded.
        self.within[np.diag_indices_from(self.within)] += EXACT

    def select(self, start: Ints, candidates: Sequence[Ints], measured: Flags) -> list[int]:
        """The candidates to add to the columns `start`, in the order of their choice.

        A candidate is one column or several. `measured` marks the candidates that are quantities,
        whose spread can tell classes apart where their means do not.
        """
        if not (len(self.first) and len(candidates) and self.freedom):
            return []
        self.left, self.means = self.within.copy(), self.moments.class_means.copy()
        self.distance, self.credit = np.zeros((2, len(self.first)))
        self.included, self.rank = np.empty(0, dtype=np.intp), 0
        self.full_distance, self.full_rank = self._whiten(np.concatenate([start, *candidates]))[2:]
        self._include(start)
        waiting, chosen = list(range(len(candidates))), []
        while waiting:
            best = self._best_by_means([candidates[each] for each in waiting])
            if best is None:
                among = np.flatnonzero(measured[waiting])
                columns = np.array([candidates[waiting[each]][0] for each in among], dtype=np.intp)
                if (found := self._best_by_spread(columns)) is None:
                    break
                best = int(among[found])
            chosen.append(waiting.pop(best))
            self._include(candidates[chosen[-1]])
        return chosen

    def _whiten(self, columns: Ints) -> tuple[Ints, Floats, Floats, int]:
        """A basis, its factor, each pair's gain in D², and the directions that count."""
        basis, lower = factor(self.left, columns)
        white = solve_lower(lower, self.means[:, basis].T)
        squares = (white[:, self.first] - white[:, self.second]) ** 2
        real = (lower.diagonal() ** 2 > 1e3 * EXACT) | (squares.max(axis=1) > 1e-4)
        return basis, lower, squares[real].sum(axis=0), int(real.sum())

    def _include(self, columns: Ints) -> None:
        basis, lower, gain, rank = self._whiten(columns)
        self.distance, self.rank = self.distance + gain, self.rank + rank
        if len(basis):
            white = solve_lower(lower, self.left[basis])
            self.means -= solve_lower(lower, self.means[:, basis].T).T @ white
            # In place: the matrix is symmetric, so its transpose is the order that BLAS wants.
            self.left = blas.dgemm(-1, white.T, white, 1, self.left.T, overwrite_c=True).T
            self.included = np.concatenate([self.included, basis])

    def _error(
        self,
        distance: Floats,
        rank: int | Floats,
        credit: Floats | float = 0,
        pairs: Flags | slice = slice(None),
    ) -> Floats:
        """The error implied by the unbiased estimate of D²."""
        shrink = np.maximum(self.freedom - rank - 1, 0) / max(self.freedom, 1)
        unbiased = np.maximum(distance * shrink - rank * self.noise[pairs], 0)
        return ndtr(-np.sqrt(unbiased + credit) / 2)

    def _chance(self, gain: Floats, added: int | Floats, pair: slice | Ints) -> Floats:
        """The p-value of Rao's F test that `added` directions raise D²; NaN if rows are too few."""
        added = np.maximum(added, 1)
        spare = self.freedom - self.rank - added + 1
        scale = self.freedom * self.noise[pair] + self.distance[pair]
        return fdtrc(added, spare, spare / added * gain / scale)

    def _best_by_means(self, candidates: Sequence[Ints]) -> int | None:
        """The candidate that lowers the errors most, among those that pass Rao's test."""
        now = self._error(self.distance, self.rank)
        behind = now - self._error(self.full_distance, self.full_rank) > self.tolerance
        # A gap can be real though it is spread so thinly that no one column passes by itself.
        gap = np.maximum(self.full_distance - self.distance, 0)
        proven = self._chance(gap, self.full_rank - self.rank, slice(None)) < self.level
        scores, worth = np.zeros(len(candidates)), now > self.tolerance
        for block in blocks(len(candidates), len(now), 2**20):
            leading = np.array([columns[0] for columns in candidates[block]])
            means = self.means[:, leading].T
            gains = (means[:, self.first] - means[:, self.second]) ** 2
            gains /= np.maximum(self.left[leading, leading], EXACT)[:, None]
            ranks = np.ones((len(leading), 1))
            for place, columns in enumerate(candidates[block]):
                if len(columns) > 1:
                    gains[place], ranks[place] = self._whiten(columns)[2:]
            benefit = np.zeros_like(gains)
            after = self._error(
                self.distance[worth] + gains[:, worth], self.rank + ranks, pairs=worth
            )
            benefit[:, worth] = now[worth] - after
            # With many columns the full table's distance is noisy, so a large step counts anyway.
            which, pair = np.nonzero((benefit > 0) & (behind | (benefit > self.tolerance)))
            chance = self._chance(gains[which, pair], ranks[which, 0], pair)
            real = (chance < self.level / len(candidates)) | (behind & proven)[pair]
            scores[block] = np.bincount(which, benefit[which, pair] * real, len(leading))
        return first_best(scores) if scores.max() > 0 else None

    def _best_by_spread(self, columns: Ints) -> int | None:
        """The column whose remainder is so much wider in one class that it lowers an error."""
        now = self._error(self.distance, self.rank, self.credit)
        if not len(columns) or now.max() <= self.tolerance or self.freedom - self.rank < 3:
            return None
        sizes, mean, variance = self._absolute_remainders(columns, now > self.tolerance)
        pooled = sizes @ variance / sizes.sum()
        # A small class's own variance is not trusted where it is below the pooled one.
        squared_error = np.maximum(variance, pooled) / sizes[:, None]
        mean = np.maximum(mean, np.sqrt(EXACT))
        one, other = mean[self.first], mean[self.second]
        ratio = np.maximum(one / other, other / one)
        with np.errstate(divide="ignore", invalid="ignore"):
            z = np.abs(one - other) / np.sqrt(
                squared_error[self.first] + squared_error[self.second]
            )
        real = (2 * ndtr(-z) < self.level / len(columns)) & (ratio >= _MIN_SPREAD_RATIO)
        real &= (np.minimum(sizes[self.first], sizes[self.second]) >= 5)[:, None]
        # Eight times the Bhattacharyya distance of two normals is on the scale of D².
        credit = (4 * np.log((ratio + 1 / ratio) / 2) * real).T
        benefit = now - self._error(self.distance, self.rank, self.credit + credit)
        if benefit.max() <= self.tolerance:
            return None
        best = first_best(benefit.max(axis=1))
        self.credit = self.credit + credit[best]
        return best

    def _absolute_remainders(self, columns: Ints, pairs: Flags) -> tuple[Ints, Floats, Floats]:
        """For the classes in `pairs`: the rows used, and their absolute remainders' moments."""
        basis, coefficients, _ = regress(self.within, self.included, columns)
        scale = self.moments.scale
        means = self.moments.class_means + self.moments.mean / scale
        centres = means[:, columns] - means[:, basis] @ coefficients
        weights = coefficients / scale[basis, None]
        drawn = sample_classes(self.classes)
        counts, sums = np.ones(len(centres), np.intp), np.zeros((2, *centres.shape))
        for code in np.union1d(self.first[pairs], self.second[pairs]):
            rows = np.flatnonzero(drawn & (self.classes == code))
            counts[code] = len(rows)
            for block in blocks(len(rows), len(scale), 2**18):
                values = self.read(rows[block])
                remainders = values[:, columns] / scale[columns] - values[:, basis] @ weights
                sizes = np.abs(remainders - centres[code])
                sums[:, code] += sizes.sum(axis=0), (sizes**2).sum(axis=0)
        mean, square = sums / counts[:, None]
        return counts, mean, np.maximum(square - mean**2, 0)


def sample_classes(classes: Ints) -> Flags:
    """A fixed random choice of rows, in which small classes are whole."""
    share = _SAMPLE_ROWS / np.bincount(classes)[classes]
    return np.random.default_rng(0).random(len(classes)) < share


def tells_classes_apart(values: Floats, classes: Ints, tolerance: float, tests: int) -> bool:
    """Whether one column is worth keeping; `tests` columns are asked."""
    present = np.bincount(classes) > 0
    if len(values) < 3 or present.sum() < 2 or np.ptp(values) == 0:
        return False
    column, classes = values[:, None] - values.mean(), (present.cumsum() - 1)[classes]
    guard = Guard(column.__getitem__, classes, tolerance, FALSE_ALARM / tests)
    only = np.zeros(1, dtype=np.intp)
    # A flag's spread only repeats its mean, and the test of spreads would overrate it.
    measured = ((column > column.min()) & (column < column.max())).any(axis=0)
    return bool(guard.select(only[:0], [only], measured))


def flag_tells_classes_apart(flags: Flags, classes: Ints, tolerance: float, tests: int) -> bool:
    """The same for a flag. Most are ruled out cheaply, by a χ² that no test would accept."""
    share = np.count_nonzero(flags) / len(flags)
    expected = share * np.bincount(classes)
    excess = np.bincount(classes.compress(flags), minlength=len(expected)) - expected
    if np.sum(excess**2 / expected) <= 4 * (1 - share):
        return False
    return tells_classes_apart(flags.astype(np.float64), classes, tolerance, tests)
