"""Reducers, beside feature-engine's pairwise filter and scikit-learn's own."""

import os
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from feature_engine.selection import DropCorrelatedFeatures
from sklearn import decomposition
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import trimtab
from benchmarks.bench_dependence import label
from benchmarks.harness import SHARED, Case
from trimtab_plugins import CopulaLU, StepwiseSelector
from trimtab_plugins.reducers.projections import SVD, SparsePCA

HAR_TRAINING_ROWS = 7352


def redundant(rows, columns, kind=""):
    """Half the columns are noisy copies or sums of the other half."""
    rng = np.random.default_rng(0)
    X, half = rng.normal(size=(columns, rows)), columns // 2
    for column in range(half, columns):
        X[column] = X[column] / 10 + X[rng.choice(half, 1 + column % 3, replace=False)].sum(axis=0)
    y = X[0] + X[1] + rng.normal(size=rows) > 2.5
    if kind == "tied":
        X = (5 * X).round()
    if kind == "10% missing":
        X[rng.random(X.shape) < 0.1] = np.nan
    return pd.DataFrame(X.T, copy=False).add_prefix("x"), y


def fitted_support(selector, X, y=None):
    return np.asarray(selector.fit(X, y).get_support())


def pairwise(X):
    return fitted_support(DropCorrelatedFeatures(threshold=0.95), X)


def worst_r2(X, support):
    X = X.to_numpy()[:50_000]
    design = np.column_stack([np.ones(len(X)), X[:, support]])
    left = X[:, ~support] - design @ np.linalg.lstsq(design, X[:, ~support])[0]
    return (1 - left.var(axis=0) / X[:, ~support].var(axis=0)).min(initial=1)


def kept(ours, theirs):
    return f"keeps {ours.sum()}" + ("" if theirs is None else f" against {theirs.sum()}")


def synthetic(shape, with_peer=True, within=None):
    X, y = redundant(*shape)
    whole, _ = redundant(*shape[:2])
    return Case(
        "CopulaLU",
        label(*shape),
        partial(fitted_support, CopulaLU(), X, y),
        partial(pairwise, X) if with_peer else None,
        "feature-engine" * with_peer,
        lambda ours, _: worst_r2(whole, ours) >= 0.95,
        kept,
        within=within,
    )


def activity():
    har = trimtab.load("uci:har")
    X, y = har.X[:HAR_TRAINING_ROWS], har.y[:HAR_TRAINING_ROWS]

    def describe(support):
        lda = LinearDiscriminantAnalysis().fit(X.loc[:, support], y)
        accuracy = lda.score(har.X.iloc[len(X) :, support], har.y[len(X) :])
        return f"{support.sum()} columns, R² ≥ {worst_r2(X, support):.3f}, accuracy {accuracy:.3f}"

    def extra_memory():
        tracemalloc.start()
        CopulaLU().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return f"; peak {peak / (8 * X.size):.2f}× the input"

    def confirmed(ours, _):
        return worst_r2(X, ours) >= 0.95

    yield Case(
        "CopulaLU",
        "HAR, with labels",
        partial(fitted_support, CopulaLU(), X, y),
        partial(pairwise, X),
        "feature-engine",
        confirmed,
        lambda ours, theirs: f"{describe(ours)} against {describe(theirs)}{extra_memory()}",
        at_least=5,
    )
    for name, reducer in [("no labels", CopulaLU()), ("search", CopulaLU(search=True))]:
        ours = partial(fitted_support, reducer, X)
        yield Case("CopulaLU", f"HAR, {name}", ours, agree=confirmed, note=lambda s, _: describe(s))


def diabetes():
    data = trimtab.load("uci:diabetes-130")
    X, y = data.X, (data.y == data.positive).to_numpy()
    folds = list(GroupKFold(4).split(X, y, data.groups))

    def auc(support, train, test):
        encoder = make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(min_frequency=200, handle_unknown="infrequent_if_exist"),
        )
        model = make_pipeline(encoder, LogisticRegression(max_iter=300))
        model.fit(X.iloc[train, support], y[train])
        return roc_auc_score(y[test], model.decision_function(X.iloc[test, support]))

    def describe(supports, _):
        ours = np.mean([auc(s, *fold) for s, fold in zip(supports, folds, strict=True)])
        full = np.mean([auc(slice(None), *fold) for fold in folds])
        counts = [int(support.sum()) for support in supports]
        return f"keeps {counts} of {X.shape[1]}; AUC {ours:.4f} against {full:.4f} on all"

    def in_folds(selector):
        return [fitted_support(selector, X.iloc[train], y[train]) for train, _ in folds]

    name = "Diabetes-130, 4 folds"
    yield Case("Stepwise", name, partial(in_folds, StepwiseSelector()), note=describe, within=12)
    yield Case("CopulaLU", name, partial(in_folds, CopulaLU()), within=12)


def separate_columns(rows, columns):
    """A frame with an array for each column, as `read_csv` gives."""
    X, y = redundant(rows, columns)
    apart = pd.DataFrame({name: X[name].copy() for name in X}, copy=False)
    sides = [partial(fitted_support, CopulaLU(), each, y) for each in (apart, X)]
    name = label(rows, columns, "separate columns")
    return Case("CopulaLU", name, *sides, "one block", np.array_equal, at_least=0.8)


def reducing(rows, columns):
    X, y = redundant(rows, columns)
    ours = partial(trimtab.reduce, X.assign(y=y), "y")

    def note(reduced, _):
        return f"keeps {len(reduced.kept) - 1}"

    return Case("reduce", label(rows, columns), ours, note=note, interface="python", within=12)


def stepwise(rows, columns):
    X, y = redundant(rows, columns)
    peer = SequentialFeatureSelector(
        LinearDiscriminantAnalysis(), tol=1e-3, scoring="roc_auc", cv=3
    )
    sides = [partial(fitted_support, side, X, y) for side in (StepwiseSelector(), peer)]
    return Case("Stepwise", label(rows, columns), *sides, "SequentialFeatureSelector", note=kept)


def projection(ours, peer, shape):
    X = redundant(*shape)[0].to_numpy()

    def rebuilt(reducer):
        return 1 - np.var(reducer.inverse_transform(reducer.transform(X)) - X) / np.var(X)

    return Case(
        type(ours).__name__,
        label(*shape, "10 components"),
        partial(ours.fit, X),
        partial(peer.fit, X),
        "scikit-learn",
        lambda one, other: rebuilt(one) > rebuilt(other) - 0.05,
        lambda one, other: f"R² {rebuilt(one):.3f} against {rebuilt(other):.3f}",
    )


def cases():
    os.environ.setdefault("TRIMTAB_MIRROR", str(SHARED / "data" / "mirror"))
    yield from activity()
    yield from diabetes()
    for shape in [(200, 10), (2000, 20), (10_000, 100), (100_000, 100), (100, 600)]:
        yield synthetic(shape)
    yield synthetic((10_000, 100, "tied"))
    for shape in [(2000, 20), (10_000, 100), (30_000, 60), (5000, 400), (100_000, 100)]:
        yield synthetic((*shape, "10% missing"))
    yield synthetic((1_000_000, 100), with_peer=False, within=15)
    yield separate_columns(200_000, 40)
    yield reducing(300, 5000)
    yield stepwise(1000, 20)
    yield stepwise(10_000, 20)
    yield projection(SVD(10), decomposition.TruncatedSVD(10), (10_000, 100))
    yield projection(SparsePCA(10), decomposition.SparsePCA(10, max_iter=50), (1000, 50))
