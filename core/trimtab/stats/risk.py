"""Out-of-fold predictions as curves, and how well their probabilities match what happened."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from trimtab.data.table import Codes, Floats
from trimtab.fold.calibration import Calibrator, certainty_of, fit_sigmoid, logit
from trimtab.store.record import Record

CURVE_POINTS = 80
RELIABILITY_BINS = 10
MISS_RATIO = 1.2  # between mean predicted risk and the observed rate, either way
MISS_Z = 2.0


class Pooled(NamedTuple):
    """Rows that are 1 in the rare class, with their scores or risks for it."""

    y: Codes
    values: Floats
    weights: Floats

    @classmethod
    def of(cls, rare: int, y: Codes, values: Floats, weights: Floats | None) -> Self:
        """`values` may have a column for each class."""
        values = values if values.ndim == 1 else values[:, rare]
        return cls(
            (y == rare).astype(np.intp), values, np.ones(len(y)) if weights is None else weights
        )


@dataclass(frozen=True)
class Risk:
    predicted: float
    observed: float
    slope: float  # of the outcome on the predicted log-odds: below 1, predictions are too extreme
    error: float  # of the difference between the first two

    @classmethod
    def of(cls, y: Codes, probability: Floats, weights: Floats) -> Self:
        slope, _ = fit_sigmoid(logit(probability), y, weights)
        shares = weights / weights.sum()
        error = np.linalg.norm(shares * (probability - y))
        return cls(float(shares @ probability), float(shares @ y), slope, float(error))

    @property
    def mark(self) -> str:
        """ "inflated" or "too low", if it is far off and that is no chance."""
        low, high = sorted([self.predicted, self.observed])
        if high <= MISS_RATIO * low or high - low <= MISS_Z * self.error:
            return ""
        return "inflated" if self.predicted > self.observed else "too low"


def pooled(record: Record, dataset: int, pipeline: int, part: str) -> Pooled | None:
    """The scores or probabilities of `out_of_fold`, if no fold is missing."""
    folds = record.out_of_fold.get((dataset, pipeline), [])
    summary = record.manifest.datasets[dataset]
    whole = len(folds) == (summary.later_folds or summary.folds)
    if not whole or getattr(folds[0].prediction, part) is None:
        return None
    rows = [Pooled.of(summary.rare, y, getattr(made, part), weights) for y, weights, made in folds]
    return Pooled(*map(np.concatenate, zip(*rows, strict=True)))


def calibrated(record: Record, dataset: int, pipeline: int) -> Pooled | None:
    """Held-out risks on the scale of a fitted model, which is calibrated by a sigmoid."""
    if (scored := pooled(record, dataset, pipeline, "score")) is None:
        return None
    y, score, weights = scored
    margin = logit(score, certainty_of(score)) if score.min() >= 0 and score.max() <= 1 else score
    if record.manifest.datasets[dataset].looks_ahead:
        # Rows compete within their period. Telling periods apart would flatter every ranking.
        sizes = [len(fold.y) for fold in record.out_of_fold[dataset, pipeline]]
        period = np.repeat(np.arange(len(sizes)), sizes)
        margin = (
            margin - (np.bincount(period, weights * margin) / np.bincount(period, weights))[period]
        )
    return Pooled(y, Calibrator.fit(margin, y, weights, isotonic=False)(margin), weights)


def ranking_curves(y: Codes, score: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """False-positive rate, recall and precision, at thresholds spread evenly along the ROC."""
    order = np.argsort(-score)
    ends = np.append(np.flatnonzero(np.diff(score[order])), len(y) - 1)
    hits, flagged = (np.cumsum(each[order])[ends] for each in (weights * y, weights))
    recall, alarms = hits / hits[-1], (flagged - hits) / (flagged[-1] - hits[-1])
    steps = np.linspace(0, 2, CURVE_POINTS)
    shown = np.unique(np.searchsorted(recall + alarms, steps).clip(max=len(ends) - 1))
    return alarms[shown], recall[shown], (hits / flagged)[shown]


def reliability(y: Codes, probability: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean prediction and the observed rate, in bins of both rows and expected cases."""
    # Bins of equally many rows would put nearly all of a rare class in the last one.
    mass = weights * (probability + np.average(probability, weights=weights)) + 1e-12
    steps = np.linspace(0, 1, RELIABILITY_BINS + 1)[1:-1]
    edges = np.quantile(probability, steps, weights=mass, method="inverted_cdf")
    bins = np.searchsorted(edges, probability)
    sizes = np.bincount(bins, weights)
    predicted, observed = (
        np.bincount(bins, weights * values)[sizes > 0] for values in (probability, y)
    )
    return predicted / sizes[sizes > 0], observed / sizes[sizes > 0]
