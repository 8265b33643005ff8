"""Each metric beside scikit-learn's."""

from functools import partial

import numpy as np
from sklearn import metrics

from benchmarks.harness import Case
from trimtab_plugins.metrics import labels, probabilities, ranking

OF_SCORES = {
    ranking.auc: metrics.roc_auc_score,
    ranking.average_precision: metrics.average_precision_score,
    probabilities.brier: metrics.brier_score_loss,
    probabilities.log_loss: metrics.log_loss,
}
# The other label metrics are arithmetic on the same counts.
OF_LABELS = {
    labels.accuracy: metrics.accuracy_score,
    labels.f1: metrics.f1_score,
    labels.mcc: metrics.matthews_corrcoef,
}


def compare(pairs, name, y, values):
    for ours, peer in pairs.items():
        sides = partial(ours, y, values), partial(peer, y, values)
        yield Case(ours.__name__.replace("_", "-"), name, *sides, "scikit-learn", np.isclose)


def cases():
    for n_rows in (100, 30_000, 300_000):
        rng = np.random.default_rng(n_rows)
        y = (rng.random(n_rows) < 0.1).astype(np.intp)
        risk = 0.8 * rng.random(n_rows) + 0.2 * y
        name = f"{n_rows:,} rows"
        yield from compare(OF_SCORES, name, y, risk)
        yield from compare({ranking.auc: metrics.roc_auc_score}, f"{name}, tied", y, risk.round(1))
        yield from compare(OF_LABELS, name, y, (risk > 0.5).astype(np.intp))
