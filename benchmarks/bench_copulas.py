"""Copulas, and the imputers and the sampler that stand on them."""

from functools import partial

import numpy as np
import pyvinecopulib
from scipy import stats
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, SimpleImputer
from statsmodels.distributions.copula import api as statsmodels

from benchmarks.bench_dependence import label, table
from benchmarks.harness import Case
from trimtab_plugins import CopulaImputer, CopulaOverSampler, EmpiricalCopula, GaussianCopula
from trimtab_plugins.imputers.median import MedianImputer


def to_data_scale(X, U):
    grid = np.arange(1, len(X) + 1) / (len(X) + 1)
    return np.array([np.interp(u, grid, np.sort(x)) for u, x in zip(U.T, X.T, strict=True)]).T


def by_statsmodels(X, count):
    correlation = statsmodels.GaussianCopula(k_dim=X.shape[1]).fit_corr_param(X)
    copula = statsmodels.GaussianCopula(correlation, k_dim=X.shape[1], allow_singular=True)
    return to_data_scale(X, copula.rvs(count))


def by_vines(X, count):
    controls = pyvinecopulib.FitControlsVinecop(
        family_set=[pyvinecopulib.families.gaussian], parametric_method="itau", num_threads=2
    )
    vine = pyvinecopulib.Vinecop.from_data(pyvinecopulib.to_pseudo_obs(X), controls=controls)
    return to_data_scale(X, vine.sample(count))


def alike(ours, theirs):
    gap = np.abs(stats.spearmanr(ours).statistic - stats.spearmanr(theirs).statistic).max()
    return gap < 6 / np.sqrt(len(ours))


def sampling(shape, peer, peer_name):
    X = table(*shape)
    return Case(
        "Gaussian copula, fit and sample",
        label(*shape),
        lambda: GaussianCopula().fit(X).sample(len(X), 0),
        partial(peer, X, len(X)),
        peer_name,
        None if shape[2:] else alike,  # the peers make no allowance for ties
        at_least=2,
    )


def imputing(rows, columns, kind, at_least):
    truth = np.exp(table(rows, columns) / 2) if kind == "skewed" else table(rows, columns, kind)
    gaps = np.random.default_rng(1).random(truth.shape) < 0.1
    X = np.where(gaps, np.nan, truth)

    def error(filled):
        return np.sqrt(np.mean(((filled - truth) / truth.std(axis=0))[gaps] ** 2))

    return Case(
        "Copula imputer",
        label(rows, columns, kind) + ", 10% missing",
        partial(CopulaImputer().fit_transform, X),
        partial(IterativeImputer(random_state=0).fit_transform, X),
        "IterativeImputer",
        lambda ours, theirs: error(ours) < 1.15 * error(theirs),
        lambda ours, theirs: f"RMSE {error(ours):.3f} against {error(theirs):.3f} deviations",
        at_least=at_least,
    )


def median(rows, columns):
    X = table(rows, columns, "10% missing")
    ours, peer = MedianImputer(), SimpleImputer(strategy="median")
    sides = [partial(side.fit_transform, X) for side in (ours, peer)]
    return Case("Median imputer", label(rows, columns), *sides, "SimpleImputer", np.allclose)


def empirical_cdf(rows, columns):
    X = table(rows, columns)
    U = stats.rankdata(X, axis=0) / (rows + 1)
    return Case(
        "Empirical copula at its own rows",
        label(rows, columns),
        lambda: EmpiricalCopula().fit(X).cdf(U),
        lambda: [np.logical_and.reduce(point[:, None] >= U.T).mean() for point in U],
        "numpy",
        np.allclose,
    )


def over_sampling(rows, columns):
    X, y = table(rows, columns), np.arange(rows) < rows // 20
    return Case(
        "Copula over-sampling",
        label(rows, columns, "5% minority"),
        lambda: CopulaOverSampler(random_state=0).fit_resample(X, y)[0],
        lambda: np.vstack([X, by_statsmodels(X[y], rows - 2 * y.sum())]),
        "statsmodels",
        lambda ours, theirs: ours.shape == theirs.shape,
    )


def cases():
    for shape in [(200, 5), (10_000, 20), (100_000, 20), (500, 60), (10_000, 20, "mixed")]:
        yield sampling(shape, by_statsmodels, "statsmodels")
    yield sampling((10_000, 20), by_vines, "pyvinecopulib")
    yield imputing(10_000, 50, "", 5)
    yield imputing(10_000, 20, "skewed", 1)
    yield imputing(10_000, 20, "mixed", 1)
    yield imputing(100_000, 10, "", 1)
    yield imputing(200, 10, "", 1)
    yield imputing(100, 80, "", 1)
    for shape in [(200, 10), (10_000, 50), (100_000, 50)]:
        yield median(*shape)
    yield empirical_cdf(5000, 5)
    yield over_sampling(10_000, 20)
    yield over_sampling(100_000, 20)
