import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad_vec
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import roc_auc_score

from trimtab import Table
from trimtab_plugins import AdditiveClassifier, KernelClassifier
from trimtab_plugins.classifiers.additive.basis import Basis
from trimtab_plugins.classifiers.kernel.bumps import JITTER, TYPICAL_SQUARE, Bumps
from trimtab_plugins.common.table import to_table
from trimtab_plugins.common.training import TrainingSet


@pytest.fixture
def surface():
    """Centred points, bumps over them, and heights for two outputs."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 3)) * [1, 2, 3]
    points -= points.mean(axis=0)
    bumps = Bumps.spanning(rng.normal(size=(7, 3)), np.array([3, 1, 0.5]), points.var(axis=0))
    return points, bumps, rng.normal(size=(7, 2))


def matern(bumps):
    return Matern(np.sqrt(3 / bumps.metric), nu=1.5)


def test_bumps_are_scikit_learns_matern_kernel_at_the_stated_width(surface):
    points, bumps, _ = surface
    np.testing.assert_allclose(bumps.values(points), matern(bumps)(points, bumps.centres))
    squares = cdist(points, points, "sqeuclidean", w=bumps.metric)
    assert squares.mean() == pytest.approx(TYPICAL_SQUARE)


def test_whitened_bumps_give_nystroms_approximation(surface):
    points, bumps, _ = surface
    kernel, design = matern(bumps), bumps.values(points) @ bumps.whitening()
    cross = kernel(points, bumps.centres)
    expected = cross @ np.linalg.solve(kernel(bumps.centres) + JITTER * np.eye(7), cross.T)
    np.testing.assert_allclose(design @ design.T, expected)


def test_parts_are_gradients_integrated_from_the_mean_squares(surface):
    points, bumps, heights = surface
    squares = (points[:, None] - bumps.centres) ** 2 * bumps.metric  # rows, bumps, terms
    usual = squares.mean(axis=0)

    def gradient(way):
        distances = np.sqrt((usual + way * (squares - usual)).sum(axis=2))
        return np.einsum("rb,rbt,bo->rot", -np.exp(-distances) / 2, squares - usual, heights)

    parts = bumps.parts(points, heights)
    np.testing.assert_allclose(parts[..., :-1], quad_vec(gradient, 0, 1)[0], atol=1e-9)
    np.testing.assert_allclose(parts.sum(axis=2), bumps.values(points) @ heights)


def test_a_point_at_the_usual_distance_has_finite_parts():
    bumps = Bumps(np.zeros((1, 2)), np.ones(2), np.array([1.0, 4]))
    exact, near = bumps.parts(np.array([[2, 1], [2, 1 + 1e-6]]), np.ones((1, 1)))
    np.testing.assert_allclose(exact, near, atol=1e-6)


def crossed(rows, seed):
    """Two skewed columns that matter only together, among six of noise."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, 8))
    risk = expit(2 * z[:, 0] * z[:, 1] - 2)
    return np.exp(z), rng.random(rows) < risk, risk


def test_it_sees_an_interaction_that_the_additive_model_cannot():
    (X, y, _), (new, truth, risk) = crossed(1500, 0), crossed(4000, 1)
    model = KernelClassifier(random_state=0).fit(X, y)
    assert roc_auc_score(truth, model.decision_function(new)) > roc_auc_score(truth, risk) - 0.03
    assert roc_auc_score(truth, AdditiveClassifier().fit(X, y).decision_function(new)) < 0.7


@pytest.mark.parametrize("columns", [20, 150])
def test_a_column_counts_by_its_effect_even_if_that_is_a_u(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, columns))
    y = X[:, 0] + abs(X[:, -1]) * 2 + rng.logistic(size=2000) > 3
    by_column = KernelClassifier(random_state=0).fit(X, y).metric_[::2]
    assert by_column[[0, -1]].min() > 3 * by_column[1:-1].max()


def test_dropping_bends_leaves_the_basis_that_has_none():
    X = pd.DataFrame({"a": [1, 5, np.nan, 2] * 10, "b": [*"wxyz"] * 10, "c": 1, "d": [0, 1] * 20})
    table = to_table(X.assign(e=np.arange(40) ** 2), "biuf")
    training = TrainingSet.from_table(table, np.arange(40) % 2)
    basis, expected = Basis(training, waves=3), Basis(training, waves=1)
    basis.drop_bends()
    np.testing.assert_allclose(basis.design, expected.design, atol=1e-6)
    np.testing.assert_array_equal(basis.owners, expected.owners)
    for found, wanted in zip(basis.heights, expected.heights, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-12)


def test_no_centre_is_a_training_row():
    X, y, _ = crossed(100, 0)
    rows = Basis(TrainingSet.from_table(Table.from_numbers(X, range(8)), y), waves=1).design
    centres = KernelClassifier(random_state=0).fit(X, y).centers_
    assert cdist(centres, rows).min() > 0.5


def test_a_rows_score_does_not_depend_on_its_batch():
    X, y, _ = crossed(9000, 0)
    model = KernelClassifier(max_centers=120, random_state=0).fit(X[:500], y[:500])
    assert len(model.centers_) == 120
    for method in (model.decision_function, model.contributions):
        np.testing.assert_allclose(method(X)[-3:], method(X[-3:]), atol=1e-10)
