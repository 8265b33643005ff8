"""Each column as a few smooth terms of its copula scale, or as indicators of its levels."""

import numpy as np
from scipy.special import ndtri

from trimtab import require_memory
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.common.training import TrainingSet
from trimtab_plugins.copulas.margins import Margins

# Knots lie at this many quantiles of a column's rows, and as many of its distinct values.
QUANTILES = 33
MIN_WAVES, MAX_WAVES = 4, 12
# The fit takes the cube of the terms, so a wide table gets fewer waves.
MAX_TERMS = 800
# The size of a term is its prior standard deviation. A wave of k half periods has the size 1/k.
SCORE_SIZE = 0.75
FLAG_SIZE = np.sqrt(2)  # one indicator for two states is then as free as one for each


def interpolate(knots: Floats, heights: Floats, x: Floats) -> Floats:
    """Curves that are straight between the knots and flat beyond them, as rows by curves.

    `heights` has a row for each knot, and a last one for a gap.

    >>> interpolate(np.array([0, 2]), np.array([[10], [20], [7]]), np.array([1, 5, np.nan])).T
    array([[15., 20.,  7.]])
    """
    places = np.interp(x, knots, np.arange(len(knots)))
    places[np.isnan(x)] = len(knots)
    below = places.astype(np.intp)
    slopes = np.zeros_like(heights)
    slopes[:-1] = heights[1:] - heights[:-1]
    result = slopes.take(below, axis=0) * (places - below)[:, None]
    result += heights.take(below, axis=0)
    return result


class Basis:
    """The terms of all columns, and their values on the training rows.

    Ranks squeeze a long tail and bend a straight effect. So a number's first wave, which is much
    like its normal score, gives way to the number itself, unless terms must be `ranks_only`.

    Attributes
    ----------
    knots, heights
        For each column, its terms as `interpolate` takes them, centred on the training rows.
    owners
        The column of each term.
    design
        Rows by terms, in single precision.
    """

    def __init__(
        self, training: TrainingSet, *, waves: int | None = None, ranks_only: bool = False
    ) -> None:
        values = np.asfortranarray(training.values)
        periods = np.arange(1.0, waves + 1) if waves else _wave_numbers(training)
        self.knots, self.heights = [], []
        for x, levels in zip(values.T, training.levels, strict=True):
            knots, heights = (
                _number_terms(x, periods, ranks_only) if levels is None else _level_terms(x)
            )
            self.knots.append(knots)
            self.heights.append(heights)
        widths = [heights.shape[1] for heights in self.heights]
        self.owners = np.repeat(np.arange(len(widths)), widths)
        size = 4 * len(values) * len(self.owners)
        require_memory(size, "The additive model", "Use fewer rows or columns.")
        self.design = np.empty((len(values), len(self.owners)), np.float32)
        shares = training.weights / training.weights.sum()
        blocks = np.split(self.design, np.cumsum(widths)[:-1], axis=1)
        for x, knots, heights, block in zip(
            values.T, self.knots, self.heights, blocks, strict=True
        ):
            terms = interpolate(knots, heights, x)
            mean = shares @ terms
            np.subtract(terms, mean, out=block)
            heights -= mean
        self._periods, self._levels = periods, training.levels

    def drop_bends(self) -> None:
        """Keep only indicators, and the terms that rise or fall all the way."""
        curved = np.array([len(knots) > 2 for knots in self.knots])
        curved &= [levels is None for levels in self._levels]
        places = np.arange(len(self.owners)) - self.owners.searchsorted(self.owners)
        kept = ~(curved[self.owners] & np.isin(places, 1 + np.flatnonzero(self._periods > 1)))
        by_column = np.split(kept, self.owners.searchsorted(range(1, len(self.heights))))
        self.heights = [each[:, own] for each, own in zip(self.heights, by_column, strict=True)]
        self.owners, self._periods = self.owners[kept], self._periods[self._periods <= 1]
        self.design = self.design.compress(kept, axis=1)


def _wave_numbers(training: TrainingSet) -> Floats:
    """The half periods of each wave: more waves for more rare rows, and for fewer columns."""
    wanted = int(np.clip(np.sqrt(training.rare_rows) / 2, MIN_WAVES, MAX_WAVES))
    count = min(wanted, max(MAX_TERMS // len(training.levels) - 1, 1))
    # The first wave is much like the normal score, so it is the first to go.
    return np.arange(1.0, count + 1) + (count < MIN_WAVES)


def _level_terms(codes: Floats) -> tuple[Floats, Floats]:
    """An indicator for each level in use. One knot more, with none, serves any other level."""
    count = int(codes.max()) + 1
    return np.arange(count + 1.0), np.eye(count + 2, count if count > 1 else 0)


def _number_terms(x: Floats, waves: Floats, ranks_only: bool) -> tuple[Floats, Floats]:
    """The normal score and cosine waves, or a flag for two values; and a flag for any gaps."""
    observed = x[~np.isnan(x)]
    if not len(observed):
        return np.zeros(1), np.zeros((2, 0))
    margins = Margins(observed[:, None])
    ordered = margins.ordered[0]
    distinct = np.unique(ordered)
    knots = np.union1d(_quantiles(ordered), _quantiles(distinct)).astype(np.float64)
    if len(knots) > 2:
        uniforms = margins.uniforms(knots[:, None])
        # A value that most rows share would leave the other values no room to bend in.
        scale = uniforms + distinct.searchsorted(knots)[:, None] / len(distinct)
        scale = (scale - scale[0]) / (scale[-1] - scale[0])
        heights = np.hstack([SCORE_SIZE * ndtri(uniforms), np.cos(np.pi * scale * waves) / waves])
        if waves[0] == 1 and not ranks_only:
            unit = np.abs(knots).max()  # so that no square overflows or vanishes
            scaled = ordered / unit
            heights[:, 1] = SCORE_SIZE * (knots / unit - scaled.mean()) / scaled.std()
    else:
        heights = FLAG_SIZE * np.eye(len(knots))[:, 1:]
    # A gap has the mean of each term, and so no effect unless its flag has learnt one.
    heights = np.vstack([heights, np.zeros(heights.shape[1])])
    typical = _quantiles(ordered)[1:-1]  # an extreme value would count as 3% of the rows
    heights[-1] = interpolate(knots, heights, typical).mean(axis=0)
    if len(observed) < len(x):
        heights = np.column_stack([heights, FLAG_SIZE * (np.arange(len(heights)) == len(knots))])
    return knots, heights


def _quantiles(ordered: Floats) -> Floats:
    return ordered[np.arange(QUANTILES) * (len(ordered) - 1) // (QUANTILES - 1)]
