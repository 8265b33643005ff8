import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.utils.estimator_checks import check_estimator

from trimtab_plugins import CopulaImputer
from trimtab_plugins.copulas.conditional import Normal, em_step, fill_gaps
from trimtab_plugins.imputers.median import MedianImputer


def with_gaps(X, share, seed=1):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def factors(rows, columns):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)) / 2) / 1.25**0.5


@pytest.mark.parametrize("imputer", [CopulaImputer(), MedianImputer()], ids=str)
def test_is_a_scikit_learn_transformer(imputer):
    check_estimator(imputer, on_skip=None)


@pytest.mark.parametrize("rows", [1, 2, 7, 100])
def test_median_agrees_with_scikit_learn(rows):
    X = with_gaps(factors(rows, 20), 0.4)
    expected = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(X)
    assert_allclose(MedianImputer().fit_transform(X), expected)


def test_gaps_get_the_textbook_conditional_mean():
    Z = with_gaps(factors(60, 5), 0.4)
    mean, covariance = np.arange(5.0), np.cov(factors(60, 5).T)
    filled = Z.copy()
    fill_gaps(filled, np.isnan(Z), Normal(mean, np.linalg.cholesky(covariance)))
    for row, result in zip(Z, filled, strict=True):
        seen = ~np.isnan(row)
        weights = np.linalg.solve(covariance[seen][:, seen], covariance[seen])
        assert_allclose(result, mean + (row - mean)[seen] @ weights)


def fit_normal(Z, steps):
    filled, normal = Z.copy(), Normal(np.zeros(Z.shape[1]), np.eye(Z.shape[1]))
    for _ in range(steps):
        normal = em_step(filled, np.isnan(Z), normal, 0)
    return normal.mean, normal.lower @ normal.lower.T


def test_em_is_unbiased_when_gaps_depend_on_another_column():
    Z = factors(5000, 2)
    Z[Z[:, 0] > 0, 1] = np.nan
    mean, covariance = fit_normal(Z, 100)
    assert_allclose(mean, 0, atol=0.06)
    assert_allclose(covariance, [[1, 0.8], [0.8, 1]], atol=0.06)


def test_a_few_steps_of_em_reach_the_peak_of_the_likelihood():
    Z = with_gaps(factors(300, 4), 0.3)
    mean, covariance = fit_normal(Z, 15)
    by_mean, by_covariance = np.zeros(4), np.zeros((4, 4))  # the slopes of the log-likelihood
    for row in Z:
        seen = ~np.isnan(row)
        precision = np.linalg.inv(covariance[seen][:, seen])
        pull = precision @ (row - mean)[seen]
        by_mean[seen] += pull
        by_covariance[np.ix_(seen, seen)] += np.outer(pull, pull) - precision
    assert_allclose(np.vstack([by_mean, by_covariance]) / len(Z), 0, atol=1e-5)


@pytest.mark.parametrize(("rows", "columns"), [(1000, 8), (60, 60), (40, 100)])
def test_beats_the_median_on_new_rows(rows, columns):
    truth = np.exp(factors(2 * rows, columns))
    X = with_gaps(truth, 0.15)
    ours, median = (
        np.abs(imputer.fit(X[:rows]).transform(X[rows:]) - truth[rows:]).mean()
        for imputer in (CopulaImputer(), MedianImputer())
    )
    assert ours < 0.7 * median


def test_awkward_columns_and_rows():
    z = factors(200, 2)
    X = np.column_stack(
        [z[:, 0], z[:, 0], (z[:, 1] > 0) * 0.3, np.full(200, 1.81), z[:, 0] * np.nan]
    )
    X = with_gaps(X, 0.2)
    X[0] = np.nan
    before = X.copy()
    filled = CopulaImputer().fit_transform(X)
    assert_array_equal(X, before)
    assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    assert [set(column) for column in filled.T[2:]] == [{0, 0.3}, {1.81}, {0}]
    has_twin = ~np.isnan(X[:, 1])
    assert np.abs(filled - z[:, :1])[has_twin, 0].mean() < 0.05
