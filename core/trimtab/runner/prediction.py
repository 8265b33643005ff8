"""What a fitted pipeline says about rows, and how that becomes a decision and a score."""

from dataclasses import dataclass

import numpy as np

from trimtab.data.sample import Codes, Floats
from trimtab.errors import ContractError
from trimtab.runner.calibration import shift_prior
from trimtab.runner.step import Rule, Step


@dataclass(eq=False)
class Prediction:
    """One value per row in a two-class task, and a column per class otherwise."""

    score: Floats | None
    probability: Floats | None
    label: Codes | None  # only from a classifier that gives no probability
    shares: Floats  # the class shares that the probabilities assume
    prevalence: Floats  # the class shares before any sampling

    def decide(self, rule: Rule) -> Codes:
        """The predicted class of each row."""
        if rule.budget is not None and self.score is not None:
            return top_share(self.score, rule.budget)
        if self.probability is None:
            assert self.label is not None
            return self.label
        if self.probability.ndim == 2:
            return (self.probability / self.shares).argmax(axis=1)
        threshold = rule.threshold if rule.cost is None else 1 / (1 + rule.cost)
        if threshold is None:
            return (self.probability > self.shares[1]).astype(np.intp)
        risk = shift_prior(self.probability, self.shares, self.prevalence)
        return (risk >= threshold).astype(np.intp)


def top_share(score: Floats, share: float) -> Codes:
    """1 for that share of the rows with the highest scores.

    Ties are broken by a fixed shuffle, as row order often follows the label.
    """
    count = round(share * len(score))
    cutoff = np.partition(score, -count)[-count] if count else np.inf
    flags = (score > cutoff).astype(np.intp)
    tied = np.random.default_rng(0).permutation(np.flatnonzero(score == cutoff))
    flags[tied[: count - flags.sum()]] = 1
    return flags


def measure(metric: Step, y: Codes, prediction: Prediction, rule: Rule, binary: bool) -> float:
    """One metric's value. Without a multi-class form, it is averaged over the classes."""
    function, parameters = metric.load()
    values = (
        prediction.decide(rule) if metric.needs == "label" else getattr(prediction, metric.needs)
    )
    if binary or metric.multiclass:
        pairs = [(y.copy(), values.copy())]
    else:
        pairs = [
            (
                (y == label).astype(np.intp),
                values[:, label].copy() if values.ndim == 2 else (values == label).astype(np.intp),
            )
            for label in range(len(prediction.shares))
        ]
    results = [function(*pair, **parameters) for pair in pairs]
    for result in results:
        if not isinstance(result, int | float | np.number) or not np.isfinite(result):
            raise ContractError(f"The {metric.owner} returned {result!r:.60}, not a finite number.")
    return float(sum(results) / len(results))
