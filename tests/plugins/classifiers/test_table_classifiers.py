"""What `additive`, `gbm`, `forest`, `kernel` and `blend` all promise."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import trimtab
from trimtab_plugins import (
    AdditiveClassifier,
    BlendClassifier,
    ForestClassifier,
    GBMClassifier,
    KernelClassifier,
)

pytestmark = pytest.mark.filterwarnings("error")


MODELS = {
    "additive": AdditiveClassifier(),
    "gbm": GBMClassifier(random_state=0),
    "forest": ForestClassifier(random_state=0),
    "kernel": KernelClassifier(random_state=0),
    "blend": BlendClassifier(random_state=0),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


@pytest.fixture(params=[name for name in MODELS if name != "forest"])
def penalised(request):
    """The forest follows single rows, so its log-odds are too rough for these promises."""
    return clone(MODELS[request.param])


def mixed(rows=1500, classes=2, seed=0):
    """A table of every kind of column, its labels, and the true effects."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(3, rows))
    X = pd.DataFrame(
        {
            "skewed": np.exp(3 * z[0]),
            "bent": z[1],
            "ticked": np.where(rng.random(rows) < 0.3, 1, np.nan),
            "kind": rng.choice(np.array(["a", "b", "c", None]), rows),
            "noise": z[2],
            "empty": np.nan,
            "constant": 7,
            "blank": pd.Categorical([None] * rows, ["x"]),
        }
    )
    effects = {
        "skewed": z[0],
        "bent": 1.5 * abs(z[1]),
        "ticked": 1.5 * X.ticked.notna(),
        "kind": 1.5 * X.kind.isna() - (X.kind == "a"),
    }
    scores = sum(effects.values()) + rng.logistic(size=rows)
    return X, np.array(["low", "top", "very"])[np.digitize(scores, [3, 5][: classes - 1])], effects


@pytest.mark.parametrize("classes", [2, 3])
def test_contributions_sum_to_the_log_odds(model, classes):
    X, y, _ = mixed(500, classes)
    parts = model.fit(X, y).contributions(X)
    assert parts.shape == ((500, 9) if classes == 2 else (500, 3, 9))
    np.testing.assert_allclose(parts.sum(axis=-1), model.decision_function(X), atol=2e-5)
    assert not parts[..., 5:8].any()
    assert np.ptp(parts[..., -1], axis=0).max() == 0
    np.testing.assert_allclose(
        model.predict_proba(X).mean(axis=0), np.unique_counts(y).counts / 500, atol=0.015
    )


def test_contributions_recover_planted_effects(penalised):
    X, y, effects = mixed(4000)
    parts = pd.DataFrame(penalised.fit(X, y).contributions(X)[:, :-1], columns=X.columns)
    for name, effect in effects.items():
        assert np.std(parts[name] - effect) < 0.35 * np.std(effect), name
    assert parts.noise.std() < 0.15


def test_levels_are_matched_by_name(model):
    X, y, _ = mixed(500)
    expected = model.fit(X, y).decision_function(X)
    recoded = X.assign(kind=pd.Categorical(X.kind, ["z", "c", "b", "a"]))
    np.testing.assert_array_equal(model.decision_function(recoded), expected)
    unseen = [model.decision_function(X.assign(kind=name)) for name in ("new", "other")]
    np.testing.assert_array_equal(*unseen)


def test_a_batch_of_gaps_is_read_as_the_training_column_was(model):
    X, y, _ = mixed(500)
    batch = X[X.kind.isna() & X.ticked.isna()]
    np.testing.assert_array_equal(
        model.fit(X, y).decision_function(batch.assign(kind=np.nan, ticked=None)),
        model.decision_function(batch),
    )


@pytest.mark.parametrize(("value", "message"), [("many", "held numbers"), (np.inf, "infinity")])
def test_a_bad_value_names_its_column(model, value, message):
    X, y, _ = mixed(100)
    with pytest.raises(trimtab.DataError, match=f"'bent' .*{message}"):
        model.fit(X, y).predict(X.assign(bent=value))


@pytest.mark.parametrize("value", [1, np.nan])
def test_columns_that_say_nothing_give_the_class_shares(model, value):
    X = np.full((40, 2), value)
    np.testing.assert_allclose(model.fit(X, np.arange(40) < 10).predict_proba(X)[:, 1], 0.25, 0.1)


def test_the_scale_of_weights_and_rows_without_weight_change_nothing(model):
    X, y, _ = mixed(400)
    expected = model.fit(X[:300], y[:300]).decision_function(X)
    model.fit(X, y, sample_weight=256.0 * (np.arange(400) < 300))
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)


def test_weights_undo_the_sampling_of_a_common_class(penalised):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 4))
    risk = expit(X[:, 0] + X[:, 1] - 7)
    y = rng.random(len(X)) < risk
    drawn = y | (rng.random(len(X)) < 0.01)
    penalised.fit(X[drawn], y[drawn], sample_weight=np.where(y, 1, 100)[drawn])
    predicted = penalised.predict_proba(X)[:, 1]
    assert predicted.mean() == pytest.approx(y.mean(), rel=0.15)
    assert roc_auc_score(y, predicted) > roc_auc_score(y, risk) - 0.01


def test_balancing_weights_move_the_odds_and_keep_the_order(penalised):
    (X, y, _), (new, truth, _) = mixed(), mixed(seed=1)
    plain = roc_auc_score(truth, penalised.fit(X, y).decision_function(new))
    weights = np.where(y == "top", np.sum(y == "low") / np.sum(y == "top"), 1)
    risk = penalised.fit(X, y, sample_weight=weights).predict_proba(X)[:, 1]
    assert np.average(risk, weights=weights) == pytest.approx(0.5, abs=0.01)
    assert roc_auc_score(truth, penalised.decision_function(new)) > plain - 0.01


def test_balancing_weights_do_not_strengthen_the_penalty(penalised):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 12)), np.arange(3000) < 200
    X[y] += 0.25
    plain = penalised.fit(X, y).decision_function(X).std()
    balanced = penalised.fit(X, y, sample_weight=np.where(y, 14, 1)).decision_function(X).std()
    assert balanced / plain == pytest.approx(1, abs=0.1)


def test_threads_change_nothing(model):
    X, y, _ = mixed(3000)
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(model.fit(X, y).decision_function(X))
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_record_predicts_and_explains_the_same(model, classes):
    X, y, _ = mixed(300, classes)
    copy = type(model).from_record(pickle.loads(pickle.dumps(model.fit(X, y).to_record())))
    np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(copy.contributions(X), model.contributions(X))


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_file_needs_no_trust(name, tmp_path):
    X, y, _ = mixed(300)
    config = {"data": trimtab.Dataset("mixed", X, pd.Series(y), "top"), "classifiers": name}
    model = trimtab.fit(trimtab.run(config | {"validation": {"repeats": 1}}), out=tmp_path / "m")
    loaded = trimtab.load_model(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_the_engine_is_imported_only_when_trees_are_grown():
    code = "import sys, trimtab_plugins as p; p.GBMClassifier(); sys.exit('xgboost' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
