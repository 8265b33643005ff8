"""The peer of `trimtab run`: the script that people write with imbalanced-learn.

    python -m benchmarks.grid_search TABLES.pkl FOLDS REPEATS SCALE

It gets its tables already read, and writes no store and no report.
"""

import json
import sys

import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler, TomekLinks
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def mean_aucs(X, y, folds, repeats, scale, jobs=2):
    neighbours = min(5, int(y.sum() * (folds - 1) / folds) - 2)
    samplers = {
        "none": "passthrough",
        "random-over": RandomOverSampler(random_state=0),
        "random-under": RandomUnderSampler(random_state=0),
        "tomek": TomekLinks(),
        "smote": SMOTE(random_state=0, k_neighbors=neighbours),
    }
    numeric = list(X.select_dtypes("number"))
    steps = [("impute", SimpleImputer(strategy="median"))] * bool(X[numeric].isna().any(axis=None))
    steps += [("scale", StandardScaler())] * scale
    if len(numeric) == X.shape[1]:
        X = X.to_numpy(float)
    else:
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        numbers = [("numbers", Pipeline(steps), numeric)]
        steps = [("prepare", ColumnTransformer(numbers, remainder=encoder))]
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
    tables, settings = pd.read_pickle(sys.argv[1]), [int(word) for word in sys.argv[2:]]
    found = {name: mean_aucs(X, y, *settings) for name, (X, y) in tables.items()}
    print(json.dumps(found))
