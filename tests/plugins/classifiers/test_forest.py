import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import trimtab
from trimtab_plugins import ForestClassifier, GBMClassifier


def pockets(rows, seed=0):
    """Rows in 300 tight clusters, of which a random fifth are mostly positive."""
    rng = np.random.default_rng(seed)
    centres, risky = rng.normal(size=(300, 8)), rng.random(300) < 0.2
    own = rng.integers(300, size=rows)
    X = pd.DataFrame(centres[own] + 0.1 * rng.normal(size=(rows, 8)), columns=list("abcdefgh"))
    return X, rng.random(rows) < np.where(risky[own], 0.9, 0.02)


def test_it_follows_detail_as_another_forest_does_and_boosting_cannot():
    X, y = pockets(6000)
    models = ForestClassifier, RandomForestClassifier, GBMClassifier
    fitted = [model(random_state=0).fit(X[:1500], y[:1500]) for model in models]
    ours, other, boosted = (
        roc_auc_score(y[1500:], each.predict_proba(X[1500:])[:, 1]) for each in fitted
    )
    assert ours > other - 0.005
    assert ours > boosted + 0.005


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("max_rows", [20_000, 6000])
def test_votes_are_the_weighted_class_shares_of_equal_rows(classes, max_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.choice(list("abc"), 20_000)})
    risk = X["kind"].map({"a": 0.05, "b": 0.1, "c": 0.3}).to_numpy()
    y, weights = rng.binomial(classes - 1, risk), rng.uniform(1, 3, len(X))
    shares = pd.crosstab(X["kind"], y, weights, aggfunc="sum", normalize="index")
    model = ForestClassifier(max_rows=max_rows, random_state=0).fit(X, y, weights)
    np.testing.assert_allclose(model.predict_proba(shares.index.to_frame()), shares, atol=0.02)


def test_a_unanimous_vote_leaves_some_doubt():
    X = np.repeat([[0], [1]], [9000, 1000], axis=0)
    model = ForestClassifier(random_state=0).fit(X, X[:, 0])
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.003, 0.973], atol=5e-4)


def test_contributions_share_the_log_odds_as_the_splits_share_the_vote():
    X, y = pockets(500)
    model = ForestClassifier(random_state=0).fit(X, y)
    booster = xgboost.Booster(model_file=bytearray(model.to_record()["trees"]))
    votes = booster.predict(xgboost.DMatrix(X.to_numpy()), pred_contribs=True, approx_contribs=True)
    parts = model.contributions(X)
    slopes = parts[:, :-1].sum(axis=1) / votes[:, :-1].sum(axis=1)
    np.testing.assert_allclose(parts[:, :-1], slopes[:, None] * votes[:, :-1], atol=1e-3)
    assert slopes.min() > 0
    np.testing.assert_allclose(expit(parts[:, -1]), y.mean() + 0.97 * votes[:, -1], rtol=1e-5)


def test_the_parameters_bound_the_trees():
    X, y = pockets(3000)
    trees = ForestClassifier(n_estimators=5, max_rows=200, random_state=0).fit(X, y).booster_
    assert len(trees.get_dump()) == 5
    assert trees.trees_to_dataframe()["Cover"].max() <= 200


def test_compare_ships_the_forest_where_detail_matters(tmp_path):
    X, y = pockets(1200)
    result = trimtab.compare(X.assign(y=y), "y", skip_check=["copies", "subjects"])
    assert result.recommended().endswith("forest-blend")
    trimtab.fit(result, out=tmp_path / "model")
    model = trimtab.load_model(tmp_path / "model")
    assert model.explainer.exact
    risk = model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(expit(model.contributions(X).sum(axis=1)), risk, atol=1e-4)


@pytest.mark.parametrize("case", ["weights", "time", "classes"])
def test_a_blend_with_a_forest_ships_calibrated_risks(case, tmp_path):
    X, y = pockets(3000)
    X["kind"], X["b"] = np.where(X["a"] > 0, "up", "down"), X["b"].mask(X.index % 9 == 0)
    y, weights = y * (1 + (X["c"] > 0) * (case == "classes")), np.where(y, 1, 4)
    table, roles = {
        "weights": (X.assign(w=weights), {"weight": "w"}),
        "time": (X.assign(t=X.index), {"time": "t"}),
        "classes": (X, {}),
    }[case]
    data = trimtab.build_dataset(
        table.assign(y=y)[:2000], "y", skip_check=["copies", "subjects"], **roles
    )
    blend = {"use": "blend", "members": ["gbm", "kernel", "forest"]}
    result = trimtab.run({"data": data, "classifiers": [blend], "validation": {"repeats": 1}})
    trimtab.fit(result, out=tmp_path / "model")
    risks = trimtab.load_model(tmp_path / "model").predict_proba(X[2000:])
    hits, weights = np.eye(y.max() + 1)[y[2000:]], weights[2000:] if case == "weights" else None
    assert roc_auc_score(hits, risks) > 0.9
    np.testing.assert_allclose(np.average(risks - hits, 0, weights), 0, atol=0.025)
