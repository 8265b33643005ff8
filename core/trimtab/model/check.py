"""Sets the scores on new labelled rows against those that the run promised."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats

from trimtab.config.experiment import Decision
from trimtab.data.sample import Sample
from trimtab.data.table import Codes, Floats
from trimtab.errors import TrimtabError
from trimtab.fold.prediction import Prediction, measure
from trimtab.model.card import Card, Promise
from trimtab.model.drift import Drift
from trimtab.model.promises import metric_steps
from trimtab.plan.step import Step
from trimtab.stats.paired import ALPHA
from trimtab.stats.risk import Pooled, Risk

# The chances of failing a sound model, by the metric of ranking and by the run's first metric.
RANKING_LEVEL, OTHER_LEVEL = 0.025, 0.01
POWER = 0.8
STRICTER = 1.5  # than a report is, on the level of the risks
FEWEST_RESAMPLES, MOST_RESAMPLES, RESAMPLED_ROWS = 30, 200, 2_000_000


@dataclass(frozen=True)
class Score:
    """One metric, as promised and as observed, each with its 95% interval."""

    metric: str
    greater_is_better: bool
    promised: float
    promised_low: float
    promised_high: float
    observed: float
    low: float
    high: float
    shortfall: float  # how much worse than promised, whichever way the metric runs
    allowed: float  # the largest shortfall that chance explains
    detectable: float  # the true loss that this check would catch four times in five
    decides: bool

    @property
    def holds(self) -> bool:
        return not self.shortfall > self.allowed


@dataclass(frozen=True, eq=False)
class Check:
    """All that is found on a table. The arrays are of its labelled rows."""

    card: Card
    table: str
    rows: Sample
    prediction: Prediction
    flags: Codes  # under the model's own rule
    scores: list[Score]
    drift: dict[str, Drift]
    notices: list[str]

    @property
    def holds(self) -> bool:
        return all(score.holds for score in self.scores if score.decides)

    @property
    def risks(self) -> Pooled | None:
        rows, rare, risk = self.rows, self.card.rare, self.prediction.probability
        if risk is None or not rows.counts[rare]:
            return None
        return Pooled.of(rare, rows.y, risk, rows.weights)

    @cached_property
    def level(self) -> Risk | None:
        """The mean risk against the rate. A false mark in one month of twenty would be too many."""
        if not self.risks:
            return None
        found, rare = Risk.of(*self.risks), self.card.rare
        rows = self.rows.counts[rare]
        own_error = rows / self.card.counts[rare]  # that of the rate in training
        widening = STRICTER * np.sqrt(rows / _units_by_class(self.rows)[rare] + own_error)
        return replace(found, error=found.error * widening)


def check_scores(card: Card, rows: Sample, prediction: Prediction) -> list[Score]:
    """A score for each promised metric that is installed, under the run's own rule."""
    evidence = card.evidence
    metrics = [
        step
        for step in metric_steps(evidence).values()
        if getattr(prediction, step.needs) is not None or step.needs == "label"
    ]
    promised = [step for step in metrics if evidence.scores[step.label] is not None]
    if not promised:
        raise TrimtabError(
            f"{card.pipeline!r} promises no score that can be measured here: its run did not "
            "finish, or no installed plugin offers its metrics. Run it again with one that is."
        )
    ranking = next((step for step in promised if step.needs == "score"), None)
    decision = Decision.model_validate(evidence.decision)
    rows = replace(rows, population=card.population)  # so that a count is the share that it was
    observed = [measure(step, rows, prediction, decision) for step in metrics]
    resampled = _resampled(metrics, rows, prediction, decision)
    units = _units_by_class(rows)
    degrees = min(units[units > 0].min(), len(resampled)) - 1
    # On as many rows as training had, the error of these scores would shrink by this factor.
    shrunk = np.sqrt(np.sum(1 / np.array(card.counts)) / np.sum(1 / rows.counts[rows.counts > 0]))
    scores = []
    for step, value, values in zip(metrics, observed, resampled.T, strict=True):
        mean, known = evidence.scores[step.label], evidence.promises.get(step.label, Promise())
        mean = np.nan if mean is None else mean
        error = values.std(ddof=1) if degrees > 0 else np.nan
        # A few folds can agree by luck, so the promise is never taken as surer than its rows allow.
        both = np.hypot(error, max(known.error, shrunk * error))
        level = RANKING_LEVEL if step is ranking else OTHER_LEVEL
        allowed = np.maximum(stats.t.isf(level, degrees) * both, evidence.margin)
        # A score that no resample moves, such as a precision of 1, is not therefore certain.
        reach = stats.t.isf(ALPHA / 2, degrees) * error if len(set(values)) > 1 else np.nan
        interval = np.array([value - reach, value + reach])
        if degrees > 0 and values.min() >= 0:
            interval = interval.clip(0, 1 if values.max() <= 1 else np.inf)
        bounds = known.interval or (np.nan, np.nan)
        scores.append(
            Score(
                step.label,
                step.greater_is_better,
                mean,
                *bounds,
                value,
                interval[0],
                interval[1],
                shortfall=(mean - value) * (1 if step.greater_is_better else -1),
                allowed=float(allowed),
                detectable=float(allowed + stats.norm.ppf(POWER) * both),
                decides=step in (ranking, *promised[:1]),
            )
        )
    return scores


def _units_by_class(rows: Sample) -> Codes:
    """How many independent rows or groups each class has."""
    groups = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    return np.array([len(np.unique(groups[rows.y == each])) for each in range(len(rows.classes))])


def _resampled(
    metrics: list[Step], rows: Sample, prediction: Prediction, decision: Decision
) -> Floats:
    """Each metric on bootstrap samples of the rows, or of whole groups."""
    random, size = np.random.default_rng(0), len(rows.y)
    groups = np.arange(size) if rows.groups is None else rows.groups
    count, found = groups.max() + 1, []
    for _ in range(int(np.clip(RESAMPLED_ROWS // size, FEWEST_RESAMPLES, MOST_RESAMPLES))):
        times = np.bincount(random.integers(count, size=count), minlength=count)
        drawn = np.repeat(np.arange(size), times[groups])
        sample, made = rows.rows(drawn), prediction.rows(drawn)
        if np.count_nonzero(sample.counts) > 1:
            found.append([measure(step, sample, made, decision) for step in metrics])
    return np.array(found).reshape(len(found), len(metrics))
