"""The peer of `trimtab run`: the script that people write with imbalanced-learn.

    python -m benchmarks.grid_search TABLES.npz FOLDS REPEATS SCALE

It gets its tables as ready arrays, and writes no store and no report.
"""

import json
import sys

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler, TomekLinks
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler


def mean_aucs(X, y, folds, repeats, scale, jobs=2):
    neighbours = min(5, int(y.sum() * (folds - 1) / folds) - 2)
    samplers = {
        "none": "passthrough",
        "random-over": RandomOverSampler(random_state=0),
        "random-under": RandomUnderSampler(random_state=0),
        "tomek": TomekLinks(),
        "smote": SMOTE(random_state=0, k_neighbors=neighbours),
    }
    steps = [("scale", StandardScaler())] * scale
    steps += [("sample", "passthrough"), ("classify", LinearDiscriminantAnalysis())]
    search = GridSearchCV(
        Pipeline(steps),
        {"sample": list(samplers.values())},
        scoring="roc_auc",
        cv=RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=0),
        refit=False,
        n_jobs=jobs,
    )
    return dict(zip(samplers, search.fit(X, y).cv_results_["mean_test_score"], strict=True))


if __name__ == "__main__":
    tables, settings = np.load(sys.argv[1]), [int(word) for word in sys.argv[2:]]
    found = {name: mean_aucs(t[:, :-1], t[:, -1], *settings) for name, t in tables.items()}
    print(json.dumps(found))
