"""The model that `compare` and `fit` ship, on held-out rows of the benchmark tables.

Set TRIMTAB_BASELINE to the `trimtab` command of another version to time `compare` against it, and
TRIMTAB_SHUFFLES to the number of orders of the training rows to average over.
"""

import itertools
import os
import tempfile
from pathlib import Path

import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.feature_selection import RFECV
from sklearn.metrics import roc_auc_score

import trimtab
from benchmarks.harness import SHARED, TRIMTAB, process

BASELINE = os.environ.get("TRIMTAB_BASELINE")
SHUFFLES = int(os.environ.get("TRIMTAB_SHUFFLES", "1"))


def timed(call):
    """Seconds on the clock, and of CPU in this process and its children."""
    before = os.times()
    call()
    spent = [after - start for after, start in zip(os.times(), before, strict=True)]
    return {"seconds": spent[4], "CPU seconds": sum(spent[:4])}


def ours(train, test, scratch):
    file = scratch / "train.parquet"
    train.to_parquet(file)

    def compare(command, out):
        return timed(lambda: process(command, "compare", file, "--target", "y", "--out", out))

    found = compare(TRIMTAB, scratch / "run")
    if BASELINE:
        other = compare(BASELINE, scratch / "baseline")
        found["times as fast"] = other["seconds"] / found["seconds"]
        found["in CPU"] = other["CPU seconds"] / found["CPU seconds"]
    result = trimtab.read_run(scratch / "run")
    every = train.shape[1] - 1
    model = trimtab.fit(result)
    whole = model if result.frontier.empty else trimtab.fit(result, columns=every)
    auc, uncut = (roc_auc_score(test["y"], m.predict_proba(test)[:, 1]) for m in (model, whole))
    return found | {"AUC": auc, "columns": model.n_features_in_ / every, "lost": uncut - auc}


def catboost(train, test, _):
    texts = list(train.drop(columns="y").select_dtypes(exclude="number"))
    X, new = (part.drop(columns="y") for part in (train, test))
    X, new = (
        part.assign(**{c: part[c].map(str).astype(object).fillna("") for c in texts})
        for part in (X, new)
    )
    model = CatBoostClassifier(cat_features=texts, verbose=0, allow_writing_files=False)
    spent = timed(lambda: model.fit(X, train["y"]))
    auc = roc_auc_score(test["y"], model.predict_proba(new)[:, 1])
    return spent | {"AUC": auc, "columns": 1}


def rfecv(train, test, _):
    both = pd.concat([train, test]).drop(columns="y")
    for name in both.select_dtypes(exclude="number"):
        both[name] = pd.factorize(both[name], sort=True)[0]
    X, new = both.to_numpy(float)[: len(train)], both.to_numpy(float)[len(train) :]
    trees = LGBMClassifier(verbose=-1, importance_type="gain", n_jobs=1)
    model = RFECV(trees, step=0.1, cv=4, scoring="roc_auc")
    spent = timed(lambda: model.fit(X, train["y"]))
    auc = roc_auc_score(test["y"], model.predict_proba(new)[:, 1])
    return spent | {"AUC": auc, "columns": model.support_.mean()}


METHODS = {"Trimtab": ours, "CatBoost": catboost, "RFECV": rfecv}
FORMATS = {"AUC": ".4f", "columns": ".0%", "lost": ".4f"}
FORMATS |= dict.fromkeys(["seconds", "CPU seconds", "times as fast", "in CPU"], ".1f")


def line(table, method, found):
    cells = (format(found[k], f) if pd.notna(found.get(k)) else "" for k, f in FORMATS.items())
    return f"| {table} | {method} | {' | '.join(cells)} |"


def lines(wanted):
    """A Markdown table, for the tables or the methods whose name has that text."""
    yield f"| Table | Method | {' | '.join(FORMATS)} |\n{'|---' * (len(FORMATS) + 2)}|"
    rows = []
    paths = sorted((SHARED / "data" / "benchmark").glob("*.parquet"))
    for path, shuffle in itertools.product(paths, range(SHUFFLES)):
        frame = pd.read_parquet(path)
        held_out = frame.pop("held_out").astype(bool)
        train = frame[~held_out].sample(frac=1, random_state=shuffle).reset_index(drop=True)
        for name, method in METHODS.items():
            if wanted in f"{path.stem} {name}":
                with tempfile.TemporaryDirectory() as scratch:
                    found = method(train, frame[held_out], Path(scratch))
                rows.append({"method": name, **found})
                yield line(path.stem, name, found)
    for name, found in pd.DataFrame(rows).groupby("method", sort=False) if rows else ():
        yield line("**mean**", name, found.mean(numeric_only=True))
