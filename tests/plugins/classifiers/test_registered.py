import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import trimtab
from trimtab_plugins.classifiers import trimtab_classifiers

COMPONENTS = list(trimtab_classifiers())


def build(component):
    classifier = trimtab.resolve("classifier", component.name)
    seeded = "random_state" in classifier.get_params()
    return classifier.set_params(random_state=0) if seeded else classifier


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("component", COMPONENTS, ids=lambda each: each.name)
@pytest.mark.parametrize("negatives", [15, 200], ids=["under-sampled", "imbalanced"])
def test_defaults_cope_with_collinear_one_hot_columns_and_few_positives(component, negatives):
    rng = np.random.default_rng(0)
    y = np.repeat([1, 0, 1, 0], [15, negatives, 100, 100])
    signal = rng.normal(size=(len(y), 3)) + 2 * y[:, None]
    dummies = np.eye(12)[rng.integers(12, size=len(y))]
    X = np.c_[signal, signal[:, 0], signal.sum(axis=1), np.zeros(len(y)), dummies]
    probabilities = build(component).fit(X[:-200], y[:-200]).predict_proba(X[-200:])
    assert roc_auc_score(y[-200:], probabilities[:, 1]) > 0.85


@pytest.mark.parametrize(
    "component", [each for each in COMPONENTS if each.accepts], ids=lambda each: each.name
)
def test_what_is_declared_as_accepted_is_learned_from(component):
    y = np.arange(60) % 2
    frames = {
        "missing": pd.DataFrame({"x": np.where(y, np.nan, np.arange(60))}),
        "categories": pd.DataFrame({"x": pd.Categorical(np.where(y, "a", "b"))}),
    }
    for capability in component.accepts:
        assert build(component).fit(frames[capability], y).score(frames[capability], y) == 1


def test_rus_boost_starts_where_no_single_cut_beats_chance():
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = np.abs(X).max(axis=1) < 0.3
    for seed in range(20):
        classifier = trimtab.resolve("classifier", "rus-boost", n_estimators=3, random_state=seed)
        assert roc_auc_score(y, classifier.fit(X, y).decision_function(X)) > 0.8
