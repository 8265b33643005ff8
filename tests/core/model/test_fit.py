import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score

import trimtab
from trimtab import ConfigError, DataError, TrimtabError

pytestmark = pytest.mark.filterwarnings("ignore:.*has drifted")


def risk(model, table):
    return trimtab.predict(model, table)["probability"].to_numpy()


def test_the_default_is_the_recommended_pipeline_with_its_scores(result):
    card = trimtab.fit(result).card
    assert card.pipeline == result.recommended() == "lda"
    expected = result.scores.query("classifier == 'lda'")["auc"].mean()
    assert card.evidence.scores["auc"] == pytest.approx(expected)
    assert (card.labels, card.ids, sum(card.counts)) == (["honest", "fraud"], ["claim_id"], 1500)
    assert {"trimtab", "scikit-learn", "skops", "python"} <= card.versions.keys()


def test_uncalibrated_it_is_the_scikit_learn_pipeline(run, claims, later):
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    columns, train = ["net", "age", "noise"], claims(600).dropna()
    result = run(train[[*columns, "outcome"]], classifiers=[LogisticRegression(C=0.01)])
    peer = make_pipeline(
        StandardScaler(), SimpleImputer(strategy="median"), LogisticRegression(C=0.01)
    ).fit(train[columns], train["outcome"] == "fraud")
    assert later["age"].hasnans  # which training never had
    ours = risk(trimtab.fit(result, calibration="none"), later)
    np.testing.assert_allclose(ours, peer.predict_proba(later[columns])[:, 1], atol=1e-8)


def test_it_is_a_scikit_learn_classifier(model, later):
    X, y = later.drop(columns="outcome"), later["outcome"]
    assert is_classifier(model)
    assert (model.classes_.tolist(), model.positive_) == (["fraud", "honest"], "fraud")
    np.testing.assert_array_equal(model.predict_proba(X)[:, 0], risk(model, X))
    assert model.predict(X).tolist() == trimtab.predict(model, X)["prediction"].tolist()
    auc = get_scorer("roc_auc")(model, X, y)
    assert auc == pytest.approx(roc_auc_score(y == "fraud", risk(model, X)))
    assert auc > 0.75
    strict = FixedThresholdClassifier(FrozenEstimator(model), threshold=0.5, pos_label="fraud")
    assert ((strict.fit(X, y).predict(X) == "fraud") == (risk(model, X) >= 0.5)).all()
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    assert (model.predict(X[model.feature_names_in_].to_numpy()) == model.predict(X)).all()
    with pytest.raises(DataError, match=r"shape \(2, 2\); expected a DataFrame"):
        model.predict(np.eye(2))
    with pytest.raises(TrimtabError, match="fitted already"):
        cross_val_score(model, X, y, error_score="raise")


def test_every_sampler_and_classifier_predicts_the_real_rate(run, claims):
    weighted = {"use": "logistic", "class_weight": "balanced"}
    forest = {"use": "random-forest", "n_estimators": 10}
    result = run(
        claims(2000),
        samplers=["none", "random-under", "smote"],
        classifiers=["lda", "naive-bayes", "knn", forest, weighted, "sklearn.svm:LinearSVC"],
        metrics="auc",
    )
    new = claims(5000, seed=1)
    y = new["outcome"] == "fraud"
    for name in result.analysis.record.names:
        risks = risk(trimtab.fit(result, pipeline=name), new)
        assert risks.mean() == pytest.approx(y.mean(), abs=0.02), name
        assert log_loss(y, risks) < log_loss(y, np.full(len(y), y.mean())), name
    for name in ["random-under + lda", "logistic"]:
        raw, fixed = (trimtab.fit(result, pipeline=name, calibration=c) for c in ("none", "prior"))
        assert risk(raw, new).mean() > 2 * y.mean()
        assert risk(fixed, new).mean() == pytest.approx(y.mean(), abs=0.02)


def test_a_rate_that_drifts_over_time_is_not_counted_twice(run):
    random = np.random.default_rng(0)
    x = random.normal(size=4000)
    y = random.logistic(size=4000) < x + np.linspace(-5, 0, 4000)
    table = pd.DataFrame({"x": x, "outcome": y})
    model = trimtab.fit(run(trimtab.build_dataset(table, "outcome", ordered=True)))
    assert risk(model, table).mean() == pytest.approx(y.mean(), abs=0.005)
    assert model.predict(table).dtype == bool


def test_a_selecting_reducer_leaves_fewer_columns_to_supply(run, claims, later):
    train = claims(1000)
    result = run(train, reducers=["stepwise", "pca"])
    model = trimtab.fit(result, pipeline="stepwise+lda", calibration="none")
    kept = model.feature_names_in_.tolist()
    assert "noise" not in kept and len({"net", "gross"} & {*kept}) == 1
    alone = trimtab.fit(run(train[[*kept, "outcome"]]), calibration="none")
    np.testing.assert_allclose(risk(model, later[kept]), risk(alone, later))
    assert trimtab.fit(result, pipeline="pca + lda").n_features_in_ == 6


def test_selecting_among_noise_gives_no_confidence(run):
    from sklearn.feature_selection import SelectKBest

    random = np.random.default_rng(0)
    X, y = pd.DataFrame(random.normal(size=(400, 500))), np.arange(150) % 5 == 0
    result = run(trimtab.Dataset("noise", X[:150], y, True), reducers=[SelectKBest(k=15)])
    assert risk(trimtab.fit(result), X[150:]).std() < 0.1


def test_a_tuned_setting_is_chosen_on_all_rows(run, claims):
    result = run(claims(500), classifiers={"use": "knn", "tune": {"n_neighbors": [1, 40]}})
    assert trimtab.fit(result).card.tuned == {"classifier.n_neighbors": "40"}


def test_several_classes(run, tmp_path):
    wine = trimtab.load("builtin:wine")
    y = wine.y.str[-1].astype(int) + 9  # 9, 10, 11: not in the order of their text
    trimtab.fit(run(trimtab.Dataset("wine", wine.X, y)), out=tmp_path / "wine.skops")
    model = trimtab.load_model(tmp_path / "wine.skops")
    assert (model.classes_.tolist(), model.positive_) == ([9, 10, 11], None)
    assert model.score(wine.X, y) > 0.95
    scored = trimtab.predict(model, wine.X)
    each = scored[["probability_9", "probability_10", "probability_11"]].to_numpy()
    np.testing.assert_array_equal(each, model.predict_proba(wine.X))
    np.testing.assert_allclose(each.sum(axis=1), 1)
    assert (scored["probability"] == each[np.arange(len(y)), scored["prediction"] - 9]).all()
    with pytest.raises(ConfigError, match="A budget needs a positive class"):
        trimtab.predict(model, wine.X, budget=0.1)


def test_a_classifier_that_gives_only_labels(run, claims, later):
    from sklearn.multiclass import OutputCodeClassifier

    result = run(
        claims(300), classifiers=[OutputCodeClassifier(LogisticRegression())], metrics="f1"
    )
    model = trimtab.fit(result)
    assert not hasattr(model, "predict_proba")
    assert list(trimtab.predict(model, later)) == ["claim_id", "prediction"]
    with pytest.raises(ConfigError, match="A cost needs a probability"):
        trimtab.fit(result, cost=3)


def test_the_rule_of_the_run_is_kept_unless_another_is_given(run, claims, later):
    result = run(claims(600), decision={"cost": 4}, calibration="isotonic")
    model = trimtab.fit(result)
    assert model.card.calibration == "isotonic"
    assert ((model.predict(later) == "fraud") == (risk(model, later) >= 1 / 5)).all()
    assert (trimtab.fit(result, budget=0.05).predict(later) == "fraud").sum() == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pipeline": "lad"}, "no pipeline 'lad'. Did you mean 'lda'"),
        ({"dataset": "other"}, "no data set 'other'"),
        ({"calibration": "platt"}, "Got calibration 'platt'.*Allowed: none, prior, sigmoid"),
        ({"cost": 2, "budget": 0.1}, "only one of them"),
        ({"budget": 10.5}, "a share below 1, or a whole number"),
    ],
)
def test_bad_options(result, options, message):
    with pytest.raises(TrimtabError, match=message):
        trimtab.fit(result, **options)


def test_one_of_several_data_sets_must_be_named(run):
    result = run(["builtin:wine", "builtin:iris"])
    with pytest.raises(TrimtabError, match=r"Name one with --dataset\. Allowed: wine and iris"):
        trimtab.fit(result)
    assert trimtab.fit(result, "iris").n_features_in_ == 4


def test_the_data_is_found_by_path_and_hash(run, claims, later, tmp_path):
    path, moved, folder = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "run"
    claims(300).to_csv(path, index=False)
    result = run({"use": "table", "path": path, "target": "outcome", "drop": ["noise"]}, folder)
    expected = risk(trimtab.fit(result), later)
    np.testing.assert_array_equal(risk(trimtab.fit(folder), later), expected)
    for taken in path, folder / "store.sqlite":
        with pytest.raises(TrimtabError, match="also an input"):
            trimtab.fit(folder, out=taken)
        with pytest.raises(TrimtabError, match="also an input"):
            trimtab.fit(folder).save(taken)
    shutil.move(path, moved)
    with pytest.raises(DataError, match=r"does not exist.*--data"):
        trimtab.fit(folder)
    np.testing.assert_array_equal(risk(trimtab.fit(folder, data=moved), later), expected)
    claims(300).replace({"region": {"west": "north"}}).to_csv(path, index=False)
    with pytest.raises(DataError, match="a has changed since the run"):
        trimtab.fit(folder)


def test_a_frame_is_accepted_if_its_hash_matches(run, claims, later, tmp_path):
    train = claims(300).assign(band=np.arange(300) % 4)
    dataset = trimtab.build_dataset(
        train, "outcome", categorical="band", drop="noise", time="filed"
    )
    expected = risk(trimtab.fit(run(dataset, tmp_path)), later := later.assign(band=1))
    with pytest.raises(DataError, match="passed to the run in Python"):
        trimtab.fit(tmp_path)
    for data in train, dataset:
        np.testing.assert_array_equal(risk(trimtab.fit(tmp_path, data=data), later), expected)
    with pytest.raises(DataError, match="299 rows × 5 columns, and not 300"):
        trimtab.fit(tmp_path, data=train[1:])


@pytest.mark.parametrize("calibration", ["sigmoid", "isotonic", "prior"])
def test_a_thinned_pipeline_gives_risks_at_the_rate_of_the_table(toy, calibration):
    data, new = toy(6000, 300), toy(20_000, 1000, seed=1)
    thinned = {"use": "thin", "rare_share": 0.3}
    result = trimtab.run({"data": data, "samplers": [thinned], "validation": {"repeats": 1}})
    model = trimtab.fit(result, calibration=calibration, budget=0.1)
    assert model.predict_proba(new.X)[:, 1].mean() == pytest.approx(0.05, rel=0.15)
    alone = np.concatenate([model.predict(new.X[at : at + 9]) for at in range(0, 2700, 9)])
    assert alone.mean() == pytest.approx(0.1, abs=0.03)
