"""How often a report says that a sampler is better: when none is, and when one is.

python -m benchmarks.verdicts [TABLES]
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import trimtab

SAMPLERS = ["none", "random-over", "random-under", "tomek", "smote"]
COLUMNS = 6
# Rows, the minority's share, its shift from the majority, and the two classes' spreads.
SCENARIOS = {
    "No effect: labels are noise": (400, 0.1, 0.0, 1.0, 1.0),
    "No effect: equal covariances": (400, 0.1, 0.5, 1.0, 1.0),
    "Planted: unequal covariances, 2,000 rows": (2000, 0.03, 0.7, [4, 1, 1], [0.4, 1, 1]),
    "Planted: unequal covariances, 10,000 rows": (10_000, 0.03, 0.7, [4, 1, 1], [0.4, 1, 1]),
}


def table(seed, rows, share, shift, rare_spread, common_spread):
    random = np.random.default_rng(seed)
    rare = np.arange(rows) < share * rows
    spread = np.where(rare[:, None], *(np.resize(s, COLUMNS) for s in (rare_spread, common_spread)))
    X = random.normal(size=(rows, COLUMNS)) * spread + shift * rare[:, None]
    return trimtab.Dataset(f"table {seed}", pd.DataFrame(X), rare, positive=True)


def main(tables=400):
    print("| Tables | Reports with a `better` | 95% interval | Mean gain of over-sampling |")
    print("|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        # Each data set's verdicts are a family of their own, as in a report on it alone.
        config = {"data": [table(seed, *scenario) for seed in range(tables)], "metrics": "auc"}
        config |= {"samplers": SAMPLERS, "validation": {"folds": 4, "repeats": 10}}
        verdicts = trimtab.run(config).verdicts
        better = verdicts.query("verdict == 'better'")["dataset"].nunique()
        low, high = stats.binomtest(better, tables).proportion_ci()
        gain = verdicts.query("sampler == 'random-over'")["difference"].mean()
        found = f"{better} of {tables} ({better / tables:.1%})"
        print(f"| {name} | {found} | {low:.1%} to {high:.1%} | {gain:+.4f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
