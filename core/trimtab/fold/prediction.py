"""What a fitted pipeline says about rows, and how that becomes a decision and a score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trimtab.config.experiment import Decision
from trimtab.data.population import Population
from trimtab.data.sample import Sample
from trimtab.data.table import Codes, Floats
from trimtab.errors import ContractError
from trimtab.fold.calibration import shift_prior
from trimtab.fold.exchange import row_arguments
from trimtab.plan.step import Step


@dataclass(eq=False)
class Prediction:
    """One value per row in a two-class task, and a column per class otherwise."""

    score: Floats | None
    probability: Floats | None
    label: Codes | None  # if there is no probability, or the classifier's own was asked for
    shares: Floats  # the class shares that the probabilities assume
    prevalence: Floats  # the class shares before any sampling

    @staticmethod
    def join(parts: Sequence["Prediction"]) -> "Prediction":
        """One prediction of the rows of all, with the class shares of the first."""
        joined = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("score", "probability", "label")
            if getattr(parts[0], name) is not None
        }
        return replace(parts[0], **joined)

    def rows(self, positions: Codes | slice) -> "Prediction":
        arrays = {name: getattr(self, name) for name in ("score", "probability", "label")}
        return replace(
            self, **{n: each[positions] for n, each in arrays.items() if each is not None}
        )

    def decide_on(
        self, decision: Decision, y: Codes, weights: Floats | None, population: Population
    ) -> Codes:
        """`decide` for held-out rows, which get their part of a budget."""
        if decision.budget is None or self.score is None:
            return self.decide(decision)
        return population.flags(decision.budget, self.score, y, weights).astype(np.intp)

    def decide(self, decision: Decision) -> Codes:
        """The predicted class of each row, under any rule but a budget."""
        if self.probability is None or decision.own:
            assert self.label is not None
            return self.label
        if self.probability.ndim == 2:
            return (self.probability / self.shares).argmax(axis=1)
        if decision.cut_off is None:
            return (self.probability > self.shares[1]).astype(np.intp)
        risk = shift_prior(self.probability, self.shares, self.prevalence)
        return (risk >= decision.cut_off).astype(np.intp)


def measure(metric: Step, test: Sample, prediction: Prediction, decision: Decision) -> float:
    """One metric's value. Without a multi-class form, it is averaged over the classes."""
    (function, parameters), y = metric.load(), test.y
    if metric.needs == "label":
        values = prediction.decide_on(decision, y, test.weights, test.population)
    else:
        values = getattr(prediction, metric.needs)
    if test.binary or metric.multiclass:
        pairs = [(y.copy(), values.copy())]
    else:
        pairs = [
            (
                (y == label).astype(np.intp),
                values[:, label].copy() if values.ndim == 2 else (values == label).astype(np.intp),
            )
            for label in np.flatnonzero(test.counts)
        ]
    results = [function(*pair, **parameters, **row_arguments(metric, test)) for pair in pairs]
    for result in results:
        if not isinstance(result, int | float | np.number) or not np.isfinite(result):
            raise ContractError(f"The {metric.owner} returned {result!r:.60}, not a finite number.")
    return float(sum(results) / len(results))
