from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from trimtab import Table
from trimtab_plugins import AdditiveClassifier
from trimtab_plugins.classifiers.additive.basis import MAX_TERMS, Basis, interpolate
from trimtab_plugins.classifiers.additive.discriminant import Discriminant
from trimtab_plugins.classifiers.additive.logistic import fit_logistic
from trimtab_plugins.common.training import TrainingSet

# Tall; wide; and wide with all terms, but not with a third of them.
SHAPES = pytest.mark.parametrize(("rows", "columns"), [(200, 5), (30, 60), (40, 30)])


def problem(rows, columns, classes=2):
    rng = np.random.default_rng(rows)
    y = np.maximum(np.arange(rows) % (classes + 1) - 1, 0)
    X = rng.normal(size=(rows, columns))
    X[:, :2] += y[:, None] * 0.7
    table = Table.from_numbers(X, range(columns))
    training = TrainingSet.from_table(table, y, rng.uniform(0.5, 2, rows))
    basis = Basis(training)
    return training, basis, Discriminant.from_design(basis.design, training, basis.owners)


def test_interpolation_is_numpys():
    rng = np.random.default_rng(0)
    knots, heights, x = np.sort(rng.normal(size=9)), rng.normal(size=(10, 2)), rng.normal(0, 2, 99)
    expected = [np.interp(x, knots, each[:-1]) for each in heights.T]
    np.testing.assert_allclose(interpolate(knots, heights, x).T, expected)


@SHAPES
@pytest.mark.parametrize("classes", [2, 3])
def test_the_posterior_is_that_of_ridge_regression(rows, columns, classes):
    training, basis, discriminant = problem(rows, columns, classes)
    for kept in (basis.owners >= 0, basis.owners % 3 == 1):
        part = discriminant.tuned().terms(kept)
        scale, posterior = np.sqrt(part.variances), part.posterior()
        design = basis.design[:, kept] * scale
        ridge = Ridge().fit(design, part.contrasts.T[training.classes], training.weights)
        expected = np.atleast_2d(ridge.coef_).T * scale[:, None]
        np.testing.assert_allclose(posterior.mean, expected, atol=1e-6)
        gram = (design.T * training.weights) @ design
        freedom = np.linalg.solve(gram + np.eye(len(gram)), gram).diagonal()
        np.testing.assert_allclose(posterior.freedom, freedom, atol=1e-6)


@SHAPES
@pytest.mark.parametrize("classes", [2, 3])
def test_a_columns_loss_is_that_of_a_fit_without_it(rows, columns, classes):
    training, basis, discriminant = problem(rows, columns, classes)
    discriminant = discriminant.tuned()
    scores = discriminant.contrasts.T[training.classes]

    def penalised_error(kept):
        design = (basis.design * np.sqrt(discriminant.variances))[:, kept]
        ridge = Ridge().fit(design, scores, training.weights)
        errors = ridge.predict(design).reshape(scores.shape) - scores
        return np.sum(training.weights @ errors**2) + np.sum(ridge.coef_**2)

    whole = penalised_error(basis.owners >= 0)
    expected = [penalised_error(basis.owners != at) - whole for at in range(4)]
    found = discriminant.losses(discriminant.posterior(), columns)
    np.testing.assert_allclose(found[:4], expected, rtol=1e-3)


def test_tuning_raises_the_marginal_likelihood_and_shrinks_noise():
    training, basis, first = problem(300, 8)
    roots = np.sqrt(training.weights)
    design, scores = basis.design * roots[:, None], first.contrasts[0, training.classes] * roots

    def evidence(discriminant):
        covariance = np.eye(300) + (design * discriminant.variances) @ design.T
        noise = scores @ np.linalg.solve(covariance, scores) / 300
        return multivariate_normal.logpdf(scores, cov=noise * covariance)

    tuned = first.tuned()
    for factor in (0.03, 30):
        start = replace(first, variances=factor * first.variances)
        assert evidence(start) + 5 < evidence(start.tuned()) > evidence(tuned) - 1
    assert tuned.variances[basis.owners < 2].min() > np.median(tuned.variances[basis.owners >= 2])


@SHAPES
def test_the_logistic_fit_is_scikit_learns(rows, columns):
    training, basis, discriminant = problem(rows, columns)
    discriminant = discriminant.tuned()
    slopes, intercepts = fit_logistic(basis.design, training, discriminant)
    shares = training.totals / training.totals.sum()
    design = basis.design * np.sqrt(discriminant.variances / shares.prod())
    peer = LogisticRegression(tol=1e-9).fit(design, training.classes, training.weights)
    ours = softmax(basis.design @ slopes + intercepts, axis=1)
    np.testing.assert_allclose(ours, peer.predict_proba(design), atol=0.01)


@SHAPES
def test_the_multinomial_fit_is_stationary(rows, columns):
    training, basis, discriminant = problem(rows, columns, classes=4)
    slopes, intercepts = fit_logistic(basis.design, training, discriminant)
    errors = np.eye(4)[training.classes] - softmax(basis.design @ slopes + intercepts, axis=1)
    penalty = slopes * training.totals / training.totals.sum() / discriminant.variances[:, None]
    np.testing.assert_allclose((basis.design.T * training.weights) @ errors, penalty, atol=0.15)
    np.testing.assert_allclose(training.weights @ errors, 0, atol=0.15)


def test_units_skew_and_outliers_hardly_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3))
    y = X[:, 0] + X[:, 1] ** 2 + rng.logistic(size=1000) > 2
    plain = AdditiveClassifier().fit(X, y).decision_function(X)
    moved = X * [1e-9, 1e9, 1] + [0, 0, 1e6]
    np.testing.assert_allclose(
        AdditiveClassifier().fit(moved, y).decision_function(moved), plain, atol=0.02
    )
    skewed = np.exp(2 * X)
    skewed[0] = 1e300
    found = AdditiveClassifier().fit(skewed, y).decision_function(skewed)
    assert roc_auc_score(y, found) == pytest.approx(roc_auc_score(y, plain), abs=0.005)


def test_a_straight_effect_is_followed_into_a_long_tail():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(4000, 1))
    model = AdditiveClassifier().fit(X, 0.5 * X[:, 0] + rng.logistic(size=4000) > 3)
    rise = np.diff(model.decision_function([[1], [10], [20]]))
    np.testing.assert_allclose(rise, [4.5, 5], rtol=0.35)
    assert model.decision_function([[np.nan]]) < model.decision_function([[X.mean()]]) + 0.1


def test_a_wide_table_gets_fewer_terms_and_can_still_bend():
    X = np.random.default_rng(0).normal(size=(600, MAX_TERMS // 2))
    y = abs(X[:, 0]) > 1
    model = AdditiveClassifier().fit(X[:300], y[:300])
    assert roc_auc_score(y[300:], model.decision_function(X[300:])) > 0.9
