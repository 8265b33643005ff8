"""Score against the number of columns, and the smallest size that is safe."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.optimize import isotonic_regression

from trimtab.config.experiment import NONE
from trimtab.data.table import Floats
from trimtab.stats.paired import Difference, corrected_error, corrected_t
from trimtab.store.record import Record

# Of the margin. The chosen size's loss is measured too low, as it was picked for being low.
USABLE_MARGIN = 0.8
# In margins: what dropping every column would be worth. A small saving excuses only a small risk.
WORTH_OF_ALL_COLUMNS = 3
# In margins, over any larger size. The columns between are then noise, and cost no usual loss.
GAIN_THAT_SHOWS_NOISE = 6


@dataclass(frozen=True)
class Point:
    pipeline: int
    columns: float
    price: float | None  # of the kept columns, on average
    score: float
    loss: Difference  # against the first point; above 0 is worse


@dataclass(frozen=True)
class Frontier:
    """The cuts of one ranking before one sampler and classifier, from all columns down."""

    points: list[Point]
    scores: Floats  # points by folds; greater is better
    test_ratio: float

    def has(self, pipeline: int) -> bool:
        return any(point.pipeline == pipeline for point in self.points)

    def at(self, pipeline: int) -> Point:
        return next(point for point in self.points if point.pipeline == pipeline)

    def smallest_safe(self, margin: float, max_columns: int | None) -> Point:
        """Of the sizes that lose little to all columns, the smallest that is worth its risk."""
        # Squared, since the last few columns are little upkeep and hold most of the signal.
        costs = self.risks(margin) + WORTH_OF_ALL_COLUMNS * margin * self._shares**2
        safe = np.flatnonzero(self._losses <= USABLE_MARGIN * margin)
        chosen = self.points[min(reversed(safe), key=costs.__getitem__)]
        if max_columns is None or chosen.columns <= max_columns:
            return chosen
        allowed = [point for point in self.points if point.columns <= max_columns]
        return min(allowed, key=lambda point: point.loss.estimate, default=self.points[-1])

    def risks(self, margin: float) -> Floats:
        """The loss to expect of each size on new rows.

        Among many noisy sizes, some look free by luck. So each step to the next size counts as
        measured only as far as its folds agree, and otherwise as a margin for each halving.
        """
        steps = self.scores[:-1] - self.scores[1:]
        measured, usual = steps.mean(axis=1), -margin * np.diff(np.log2(self._shares))
        noise = np.array([corrected_error(each, self.test_ratio) for each in steps]) ** 2
        doubt = np.divide(noise, noise + margin**2, out=np.zeros_like(noise), where=noise > 0)
        risks = np.cumsum([0.0, *(measured + doubt * (usual - measured))])
        losses = self._losses
        gains = np.maximum.accumulate(losses) - losses
        risks = np.where(gains > GAIN_THAT_SHOWS_NOISE * margin, losses, risks)
        # After its lowest point the risk only rises, so a dip is luck.
        least = risks.argmin()
        risks[least:] = isotonic_regression(risks[least:]).x
        return risks

    @property
    def _losses(self) -> Floats:
        return np.array([point.loss.estimate for point in self.points])

    @property
    def _shares(self) -> Floats:
        return np.array([point.columns for point in self.points]) / self.points[0].columns


def frontiers(record: Record, dataset: int) -> list[Frontier]:
    """Each starts from its pipeline without a reducer if the run has that, else its largest cut."""
    manifest, scores = record.manifest, record.values[dataset][:, :, 0]
    summary, prices = manifest.datasets[dataset], manifest.frontier.get("prices")
    sign = 1 if manifest.metrics[0].greater_is_better else -1
    finished = {
        labels: at for at, labels in enumerate(manifest.pipelines) if np.isfinite(scores[at]).all()
    }
    paths = defaultdict(list)
    for (reducer, *rest), at in finished.items():
        if reducer in manifest.cuts:
            paths[manifest.cuts[reducer], *rest].append(at)

    def kept(at: int) -> list[list[str]]:
        return [fold.get("kept", summary.columns) for fold in record.details[dataset, at]]

    def point(at: int, first: int) -> Point:
        losses = sign * (scores[first] - scores[at])
        return Point(
            at,
            fmean(map(len, kept(at))),
            fmean(sum(map(prices.get, names)) for names in kept(at)) if prices else None,
            float(scores[at].mean()),
            corrected_t(losses, summary.test_ratio),
        )

    found = []
    for (_, *rest), cuts in paths.items():
        whole = [finished[NONE, *rest]] if (NONE, *rest) in finished else []
        by_size = {len(kept(at)[0]): at for at in reversed([*whole, *cuts])}
        ordered = [by_size[size] for size in sorted(by_size, reverse=True)]
        points = [point(at, ordered[0]) for at in ordered]
        found.append(Frontier(points, sign * scores[ordered], summary.test_ratio))
    return found
