"""LDA beside scikit-learn's solvers, and beside the one matrix product that it cannot avoid."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.harness import Case
from trimtab_plugins import LDA


def table(n_rows, width, kind="", n_classes=2):
    rng = np.random.default_rng(n_rows + width)
    y = rng.integers(1, n_classes, size=n_rows) * (rng.random(n_rows) < 1 - 0.9 / (n_classes - 1))
    X = rng.normal(size=(n_rows, width))
    X += rng.normal(size=(n_classes, width))[y] * (3 / width**0.5)
    if kind == "tied":
        X = np.rint(2 * X + 8)
    if kind == "mixed frame":
        dummies = pd.get_dummies(rng.integers(width // 2 + 1, size=n_rows), drop_first=True)
        X = pd.concat([pd.DataFrame(X[:, : width // 2]), dummies], axis=1, ignore_index=True)
    return X, y, f"{n_rows:,} × {width:,} {kind}".strip()


def same_labels(X, share=0.995):
    """The peer divides by n rather than n - classes, which can turn a row on the border."""
    return lambda ours, peer: np.mean(ours.predict(X[:5000]) == peer.predict(X[:5000])) >= share


def fit(X, y, name, solver, at_least=1.0, job="LDA fit", **parameters):
    return Case(
        job,
        name,
        lambda: LDA(**parameters).fit(X, y),
        lambda: LinearDiscriminantAnalysis(solver=solver, **parameters).fit(X, y),
        f"scikit-learn, {solver}",
        same_labels(X, 0.9 if parameters else 0.99),  # the two shrink by different rules
        at_least=at_least,
    )


def cases():
    for shape in [(300, 8), (3000, 8), (10_000, 30, "tied"), (10_000, 30, "mixed frame")]:
        yield fit(*table(*shape), "lsqr")
    for shape in [(100_000, 30), (1_000_000, 30), (100_000, 200)]:
        X, y, name = table(*shape)
        yield fit(X, y, name, "svd", at_least=10)
        yield fit(X, y, name, "lsqr", at_least=3)
        product = partial(np.matmul, X.T, X)
        yield Case("LDA fit", name, partial(LDA().fit, X, y), product, "X.T @ X", at_least=0)
    for shape in [
        (100_000, 30, "tied"),
        (100_000, 30, "mixed frame"),
        (100_000, 30, "in 10 classes", 10),
    ]:
        yield fit(*table(*shape), "lsqr", at_least=3)
    yield fit(*table(2000, 1000), "eigen")
    for width in (2000, 20_000):
        X, y, name = table(200, width)
        case = fit(X, y, name, "svd")
        # The peer discards the directions that separate the rows; ours must do at least as well.
        case.agree = lambda ours, peer, X=X, y=y: ours.score(X, y) >= peer.score(X, y)
        yield case
    for shape in [(10_000, 30), (100_000, 30), (200, 1000)]:
        yield fit(*table(*shape), "lsqr", job="LDA fit, automatic shrinkage", shrinkage="auto")
    for n_rows in (300, 100_000, 1_000_000):
        X, y, name = table(n_rows, 30)
        yield Case(
            "LDA predict_proba",
            name,
            partial(LDA().fit(X, y).predict_proba, X),
            partial(LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba, X),
            "scikit-learn",
            partial(np.allclose, atol=5 / n_rows),
        )
