"""Scoring and the final fit, beside pandas and the equivalent scikit-learn pipeline."""

import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xgboost
from imblearn.pipeline import make_pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import trimtab
from benchmarks.harness import TRIMTAB, Case, process
from trimtab_plugins.classifiers.trees import column_types

NAMES = [f"x{at}" for at in range(30)]
CATEGORIES = NAMES[-6:]
PEER = "pandas, scikit-learn"
PEER_SCRIPT = """
import sys, joblib, pandas as pd
model, table, out, budget = sys.argv[1:]
parquet = table.endswith(".parquet")
frame = pd.read_parquet(table) if parquet else pd.read_csv(table)
risk = joblib.load(model).predict_proba(frame.drop(columns="id"))[:, 1]
cutoff = pd.Series(risk).quantile(1 - float(budget)) if budget else 0.2
scored = pd.DataFrame({"id": frame["id"], "probability": risk, "prediction": 1 * (risk >= cutoff)})
scored.to_parquet(out) if parquet else scored.to_csv(out, index=False)
"""


def table(rows, mixed=False, seed=0):
    """With `mixed`, six columns are categories and one cell in fifty is empty."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, len(NAMES)))
    y = (X @ np.linspace(-0.4, 0.4, len(NAMES)) - 2.7 > rng.logistic(size=rows)).astype(int)
    frame = pd.DataFrame(X, columns=NAMES)
    if mixed:
        frame = frame.mask(rng.random(X.shape) < 0.02)
        for name in CATEGORIES:
            frame[name] = pd.cut(frame[name], range(-2, 3), labels=[*"abcd"]).astype("str")
    return frame.assign(id=np.arange(rows) + seed * rows, y=y)


def both(classifier, mixed=False, rows=20_000):
    """A run of ours, and a function that fits the peer on the same rows."""
    train = table(rows, mixed)
    config = {"classifiers": classifier, "decision": {"threshold": 0.2}}
    dataset = trimtab.build_dataset(train, "y")
    result = trimtab.run({"data": dataset, "validation": {"repeats": 1}, **config}, jobs=1)
    steps = [StandardScaler(), SimpleImputer(strategy="median", add_indicator=True)]
    if mixed:
        encoder = OneHotEncoder(drop="first", handle_unknown="ignore", sparse_output=False)
        steps = [make_column_transformer((encoder, CATEGORIES), remainder=make_pipeline(*steps))]
    last = LinearDiscriminantAnalysis(solver="lsqr")
    if classifier == "boosting":
        last = HistGradientBoostingClassifier(min_samples_leaf=5, l2_regularization=1.0)
    peer = CalibratedClassifierCV(make_pipeline(*steps, last), cv=4, ensemble=False)
    return result, lambda: peer.fit(train[NAMES], train["y"])


def close(ours, peer, within=0.003):
    """The two calibrate on different folds, so their risks differ a little."""
    return len(ours) == len(peer) and np.abs(np.asarray(ours) - peer).mean() < within


def in_python(model, peer, frame, name, within=0.003):
    X = frame[NAMES]
    yield Case(
        "predict_proba",
        name,
        lambda: model.predict_proba(X)[:, 1],
        lambda: peer.predict_proba(X)[:, 1],
        "scikit-learn",
        lambda *answers: close(*answers, within),
        at_least=2,
    )

    def by_hand():
        risk = peer.predict_proba(frame[NAMES])[:, 1]
        return pd.DataFrame({"id": frame["id"], "probability": risk, "prediction": risk >= 0.2})

    yield Case(
        "predict, with drift",
        name,
        lambda: trimtab.predict(model, frame),
        by_hand,
        PEER,
        lambda ours, peer: close(ours["probability"], peer["probability"], within),
        interface="python",
        at_least=2,
    )


def by_command(folder, file, name, budget=""):
    outputs = [folder / f"{side}{file.suffix}" for side in ("ours", "peer")]
    flags = ["--budget", budget] if budget else []

    def agree(*_):
        ours, peer = map(pd.read_csv if file.suffix == ".csv" else pd.read_parquet, outputs)
        alike = (ours["prediction"] == peer["prediction"]).mean() > 0.99
        return alike and ours["id"].equals(peer["id"]) and close(ours.probability, peer.probability)

    return Case(
        "predict --budget" if budget else "predict",
        name,
        lambda: process(TRIMTAB, "predict", folder / "model.skops", file, "-o", outputs[0], *flags),
        lambda: process(
            sys.executable, "-c", PEER_SCRIPT, folder / "peer", file, outputs[1], budget
        ),
        PEER,
        agree,
        lambda ours, _: "" if ours.peak < 1e9 else "**over 1 GB**",
        interface="command line",
        at_least=2,
    )


def fitting(result, fit_peer, name):
    new = table(1000, "mixed" in name, seed=1)[NAMES]
    return Case(
        "fit and calibrate",
        name,
        lambda: trimtab.fit(result),
        fit_peer,
        "scikit-learn",
        lambda *models: close(*(each.predict_proba(new)[:, 1] for each in models), 0.02),
        interface="python",
        at_least=2,
    )


def reasons(classifier, mixed, rows=100_000):
    """Beside the tree engine's own call, on a matrix that is made beforehand."""
    config = {"classifiers": classifier, "validation": {"repeats": 1}}
    model = trimtab.fit(
        trimtab.run({"data": trimtab.build_dataset(table(5000, mixed), "y"), **config})
    )
    new, fitted = table(rows, mixed, seed=1), model.fitted
    trees = (fitted.members or [fitted])[0]
    X = fitted.prepare(model._encoded(new))
    values = trees.classifier._read(trees.encoding.for_classifier(X, True))
    matrix = xgboost.DMatrix(values, **column_types(trees.classifier.levels_))

    def agree(ours, peer):
        """A blend has another member, so its first reason is only mostly that of the trees."""
        parts = fitted.calibrator.curves[0][0] * peer[:, :-1] - model.explainer.centres
        alike = ours["reason_1"].str.partition(" = ")[0] == np.take(NAMES, parts.argmax(axis=1))
        return alike.mean() > (0.999 if classifier == "gbm" else 0.5)

    return Case(
        "predict, with 3 reasons",
        f"{classifier}, {rows:,} × 30{' mixed' * mixed}",
        lambda: trimtab.predict(model, new, reasons=3),
        lambda: trees.classifier.booster_.predict(matrix, pred_contribs=True),
        "XGBoost's contributions",
        agree,
        interface="python",
        at_least=round(1 / 1.5, 3),
    )


def write_parquet(path, parts, rows):
    schema = pa.Schema.from_pandas(table(1).drop(columns="y"))
    with pq.ParquetWriter(path, schema) as writer:
        for part in range(1, parts + 1):
            writer.write_table(pa.Table.from_pandas(table(rows, seed=part), schema))
    return path


def cases():
    yield from (reasons(*each) for each in [("gbm", False), ("blend", True)])
    yield fitting(*both("lda", rows=1000), "LDA, 1,000 × 30")
    for classifier, mixed in [("boosting", False), ("lda", True), ("lda", False)]:
        result, fit_peer = both(classifier, mixed)
        label, kind = classifier.replace("lda", "LDA"), " mixed" * mixed
        if classifier == "lda":
            yield fitting(result, fit_peer, f"LDA, 20,000 × 30{kind}")
        model, peer = trimtab.fit(result), fit_peer()
        for rows in (100, 200_000):
            name, within = f"{label}, {rows:,} × 30{kind}", 0.003 if classifier == "lda" else 0.04
            yield from in_python(model, peer, table(rows, mixed, seed=1), name, within)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model.skops")
        joblib.dump(peer, folder / "peer")
        for rows in (1000, 200_000):
            table(rows, seed=1).drop(columns="y").round(4).to_csv(folder / "new.csv", index=False)
            yield by_command(folder, folder / "new.csv", f"LDA, {rows:,} × 30 CSV")
        large = write_parquet(folder / "new.parquet", 5, 1_000_000)
        yield by_command(folder, large, "LDA, 5,000,000 × 30 Parquet")
        yield by_command(folder, large, "LDA, 5,000,000 × 30 Parquet", budget="0.1")
