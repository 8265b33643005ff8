"""Whether a pipeline is shown to do better than guessing."""

import numpy as np

from trimtab.store.record import Record

# One-sided levels of about 0.6% and 5%. The first is strict, as the best of a grid is tested.
MIN_Z, MIN_BUDGET_Z = 2.5, 1.645


def beats_chance(record: Record, dataset: int, pipeline: int) -> bool | None:
    """Whether it ranks rows better than chance, and at a budget also flags them better.

    It is None if the run cannot tell: a fold failed, or the store is of format 1.
    """
    summary, folds = record.manifest.datasets[dataset], record.details.get((dataset, pipeline), [])
    aucs = np.array([fold["separation"] for fold in folds if "separation" in fold])
    if len(aucs) < 2 or np.isnan(record.values[dataset][pipeline]).any():
        return None
    counts = np.array(summary.counts) / summary.folds
    # Mann and Whitney's variance of one fold's AUC on noise, for the mean over the classes.
    variance = np.mean(1 / counts + 1 / (counts.sum() - counts)) / 12 / (len(counts) - 1)
    if summary.split != "stratified":  # rows that go together vary more than that
        variance = max(variance, aucs.var(ddof=1))
    overlap = 0 if summary.split == "time-ordered" else summary.test_ratio
    if aucs.mean() - 0.5 <= MIN_Z * np.sqrt(variance * (1 / len(aucs) + overlap)):
        return False
    budget = record.manifest.rule.get("budget")
    return budget is None or _flags_well(record, dataset, pipeline, budget)


def _flags_well(record: Record, dataset: int, pipeline: int, budget: float) -> bool:
    """Whether the flagged rows hold more positives than as many drawn at random would."""
    excess = variance = 0.0
    population = record.manifest.datasets[dataset].population
    for y, weights, prediction in record.out_of_fold[dataset, pipeline]:
        assert prediction.score is not None
        flags = population.flags(budget, prediction.score, y, weights)
        excess += y[flags].sum() - flags.sum() * y.mean()
        variance += len(y) * flags.var() * y.var()
    return bool(excess > MIN_BUDGET_Z * np.sqrt(variance))
