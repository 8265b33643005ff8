"""A pipeline that is linear from end to end, as one weighted sum of the raw columns.

The sum needs no pass for scaling, imputing or encoding, and no import of scikit-learn. It is
found by probing the fitted pipeline, and kept only if it gives the same scores.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from trimtab.data.sample import UNSEEN, Floats, Table
from trimtab.model.card import Column, Stored
from trimtab.runner.calibration import Calibrator
from trimtab.runner.fitted import Fitted
from trimtab.runner.prediction import Prediction

MOST_PROBED_CELLS = 2**24
BLOCK_ROWS = 4096
CHECKED_ROWS = 500
TOLERANCE = 1e-10  # of the scores' size


class Linear(Stored):
    intercept: float
    weights: list[float]  # for each column; 0 for a category
    fills: list[float]  # what a gap in each column adds
    effects: dict[int, list[float]]  # what each level of a category adds; last, an unseen one
    isotonic: bool
    curve: list[float] | list[list[float]]
    prevalence: float

    def scores(self, values: Floats) -> Floats:
        weights, fills, effects = self._arrays
        scores = np.empty(len(values))
        for start in range(0, len(values), BLOCK_ROWS):
            rows, sums = values[start : start + BLOCK_ROWS], scores[start : start + BLOCK_ROWS]
            # Not by BLAS, whose idle threads would spin against those that read the file.
            np.einsum("ij,j->i", rows, weights, out=sums)
            if not np.isfinite(sums).all():
                with np.errstate(invalid="ignore"):
                    terms = rows * weights
                np.copyto(terms, fills, where=~np.isfinite(rows))
                np.einsum("ij->i", terms, out=sums)
        for at, effect in effects.items():
            scores += effect[values[:, at].astype(np.intp)]
        return scores + self.intercept

    def predict(self, table: Table) -> Prediction:
        scores = self.scores(table.values)
        risks = Calibrator(self.isotonic, [np.array(self.curve)])(scores)
        shares = np.array([1 - self.prevalence, self.prevalence])
        return Prediction(scores, risks, None, shares, shares)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, dict[int, Floats]]:
        effects = {at: np.array(effect) for at, effect in self.effects.items()}
        return np.array(self.weights), np.array(self.fills), effects


def as_linear(fitted: Fitted, train: Table, columns: Sequence[Column]) -> Linear | None:
    """The weighted sum that a calibrated two-class pipeline amounts to, if there is one."""
    declared = all(hasattr(fitted.classifier, name) for name in ("coef_", "decision_function"))
    if not (declared and fitted.binary and fitted.calibrator):
        return None
    spans = np.array([column.span or (0.0, 0.0) for column in columns])
    base, steps = spans[:, 0], np.where(np.ptp(spans, axis=1) > 0, np.ptp(spans, axis=1), 1.0)
    tried = [
        [*range(len(column.levels)), UNSEEN] if column.levels else [start + step, np.nan]
        for column, start, step in zip(columns, base, steps, strict=True)
    ]
    sizes = [len(values) for values in tried]
    if sum(sizes) * len(columns) > MOST_PROBED_CELLS:
        return None

    def score(values: Floats) -> Floats:
        scores = fitted.predict(fitted.prepare(train.with_values(values))).score
        assert scores is not None
        return scores

    # The first row is the base, and each of the others differs from it in one cell.
    probes = np.tile(base, (1 + sum(sizes), 1))
    changed = np.repeat(np.arange(len(columns)), sizes)
    probes[np.arange(1, len(probes)), changed] = np.concatenate(tried)
    scores = score(probes)
    changes = np.split(scores[1:] - scores[0], np.cumsum(sizes)[:-1])
    weights, fills = np.zeros((2, len(columns)))
    for at in train.numeric:
        weights[at] = changes[at][0] / steps[at]
        fills[at] = changes[at][1] + weights[at] * base[at]
    linear = Linear(
        intercept=scores[0] - weights @ base,
        weights=weights.tolist(),
        fills=fills.tolist(),
        effects={at: changes[at].tolist() for at in train.categorical},
        isotonic=fitted.calibrator.isotonic,
        curve=fitted.calibrator.curves[0].tolist(),
        prevalence=fitted.counts[1] / sum(fitted.counts),
    )
    rows = _trying_rows(train, steps)
    expected = score(rows)
    error = np.abs(linear.scores(rows) - expected).max()
    return linear if error <= TOLERANCE * np.abs(expected).max() else None


def _trying_rows(train: Table, steps: Floats) -> Floats:
    """Real rows, the same with gaps, and the same far outside the training range."""
    random = np.random.default_rng(0)
    real = train.values[random.integers(len(train.values), size=CHECKED_ROWS)]
    numeric = np.array([levels is None for levels in train.levels])
    with_gaps = np.where(numeric & (random.random(real.shape) < 0.2), np.nan, real)
    far = real + numeric * steps * random.normal(scale=3, size=real.shape)
    return np.concatenate([real, with_gaps, far])
