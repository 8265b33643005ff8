"""Dependence matrices, beside the fastest of numpy, scipy and pandas for each input."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.harness import Case
from trimtab_plugins import dependence_matrix


def table(rows, columns, kind=""):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    if kind == "tied":
        X = X.round()
    if kind == "mixed":
        X[:, ::3], X[:, 1::3] = X[:, ::3] > 1, np.exp(X[:, 1::3]).round()
    if kind == "10% missing":
        X[rng.random(X.shape) < 0.1] = np.nan
    return X


def label(rows, columns, kind=""):
    return f"{rows:,} × {columns:,}" + f", {kind}" * bool(kind)


def by_pandas(X, measure):
    return pd.DataFrame(X).corr(measure).to_numpy()


def by_scores(X):
    ranks = stats.rankdata(X, axis=0, nan_policy="omit")
    scores = special.ndtri(ranks / (np.count_nonzero(~np.isnan(X), axis=0) + 1))
    return by_pandas(scores, "pearson") if np.isnan(X).any() else np.corrcoef(scores.T)


def by_histograms(X, bins=16):
    cells = (stats.rankdata(X, axis=0).T / (len(X) + 1) * bins).astype(int)
    independent = np.outer(*[np.arange(1, bins + 1) / bins] * 2)
    sigma = np.eye(len(cells))
    for i, j in zip(*np.triu_indices(len(cells), 1), strict=True):
        counts = np.bincount(cells[i] * bins + cells[j], minlength=bins**2).reshape(bins, bins)
        gaps = counts.cumsum(0).cumsum(1) / len(X) - independent
        sigma[i, j] = sigma[j, i] = 12 * np.abs(gaps).sum() / (bins**2 - 1)
    return sigma


def case(measure, shape, peer, peer_name, at_least=1, atol=1e-9):
    X = table(*shape)
    return Case(
        f"{measure.capitalize()} matrix",
        label(*shape),
        partial(dependence_matrix, X, measure),
        partial(peer, X),
        peer_name,
        partial(np.allclose, atol=atol) if atol else None,
        at_least=at_least,
    )


def cases():
    for shape, at_least in [
        ((100, 10), 1),
        ((1000, 10), 1),
        ((10_000, 60), 20),
        ((10_000, 60, "tied"), 10),
        ((10_000, 60, "10% missing"), 10),
        ((10_000, 30, "mixed"), 10),
        ((200, 300), 10),
        ((100_000, 20), 10),
    ]:
        yield case("kendall", shape, partial(by_pandas, measure="kendall"), "pandas", at_least)
    shapes = [(100, 10), (10_000, 60), (100_000, 60), (200, 300), (200, 3000), (10_000, 60, "tied")]
    for shape in shapes:
        yield case("spearman", shape, lambda X: stats.spearmanr(X).statistic, "scipy", 2)
    for shape in shapes[:4]:
        yield case("pearson", shape, lambda X: np.corrcoef(X.T), "numpy")
        yield case("gaussian", shape, by_scores, "scipy")
    gaps = (10_000, 60, "10% missing")
    for measure in ("pearson", "spearman"):
        yield case(measure, gaps, partial(by_pandas, measure=measure), "pandas")
    yield case("gaussian", gaps, by_scores, "scipy and pandas", atol=0.01)
    yield case("gaussian", (10_000, 60, "mixed"), by_scores, "scipy, ties uncorrected", atol=0)
    for shape in [(10_000, 60), (100_000, 20), (320, 300)]:
        yield case("empirical", shape, by_histograms, "numpy, pair by pair", atol=0.01)
