import numpy as np
import pandas as pd
import pytest

from trimtab import ConfigError, Table
from trimtab_plugins import Eliminate
from trimtab_plugins.common.training import TrainingSet

pytestmark = pytest.mark.filterwarnings("error")


def table(rows=1000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["noise", "weak", "strong", "more"])
    X = X.assign(flat=1, kind=rng.choice(list("abc"), rows), code=rng.integers(40, size=rows))
    X = X.assign(twin=X.strong + rng.normal(0, 0.1, rows), empty=np.nan).astype({"code": str})
    return X, 2 * X.strong + 0.7 * X.weak + 2 * (X.kind == "a") + rng.logistic(size=rows) > 3


def order(X, y, **parameters):
    return X.columns[Eliminate(random_state=0, **parameters).fit(X, y).ranking_.argsort()].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_five_real_columns_among_200_rank_first(seed):
    rng = np.random.default_rng(seed)
    X, gaps = rng.normal(size=(3000, 205)), rng.random(3000) < 0.2
    odds = 0.7 * X[:, 200:203].sum(axis=1) + 0.5 * X[:, 203] ** 2 + 1.3 * gaps
    odds += rng.logistic(size=3000)
    X[gaps, 204] = np.nan
    selector = Eliminate(5, random_state=0).fit(X, odds > np.quantile(odds, 0.9))
    assert selector.get_support(indices=True).tolist() == [200, 201, 202, 203, 204]


def test_size_only_cuts_a_ranking_without_ties():
    X, y = table()
    whole = Eliminate(random_state=0).fit(X, y)
    assert sorted(whole.ranking_) == list(range(1, 10)) and whole.support_.all()
    for size in (1, 4, 50):
        cut = Eliminate(size, random_state=0).fit(X, y)
        np.testing.assert_array_equal(cut.ranking_, whole.ranking_)
        assert cut.transform(X).equals(X.loc[:, whole.ranking_ <= size])


def test_signal_ranks_before_noise_and_constants_last():
    found = order(*table())
    assert found[0] in ("strong", "twin")
    assert set(found[:4]) == {"strong", "twin", "kind", "weak"}
    assert found[-2:] == ["flat", "empty"]


def test_an_interaction_and_a_third_class_count():
    X = np.random.default_rng(0).normal(size=(2000, 12))
    y = np.where(X[:, 9] > 1.5, 2, (X[:, 4] > 0) & (X[:, 7] > 0))
    assert Eliminate(3, random_state=0).fit(X, y).get_support(indices=True).tolist() == [4, 7, 9]


def test_kept_columns_rank_first_and_stay():
    X, y = table()
    assert order(X, y, keep=["flat", "noise"])[:2] == ["noise", "flat"]
    selector = Eliminate(1, keep=["flat", "noise"]).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["noise", "flat"]


@pytest.mark.parametrize(("cheap", "dear"), [("strong", "twin"), ("twin", "strong")])
def test_the_cheaper_twin_stands_in(cheap, dear):
    found = order(*table(), prices={dear: 100})
    assert found[0] == cheap and dear not in found[:3]


def test_a_number_and_its_logarithm_are_twins():
    X, y = table()
    found = order(X.drop(columns="twin").assign(power=np.exp(2 * X.strong)), y)
    assert found[0] in ("strong", "power") and not {"strong", "power"} <= set(found[:6])


def test_weights_decide_which_rows_count():
    X = np.random.default_rng(0).normal(size=(1000, 4))
    first = np.arange(1000) < 500
    y = np.where(first, X[:, 1], X[:, 2]) > 0.5
    for weights, best in [(1 + 20 * first, 1), (21 - 20 * first, 2)]:
        assert Eliminate(random_state=0).fit(X, y, weights).ranking_.argmin() == best


def test_sampling_keeps_small_classes_whole_and_the_shares_in_the_offsets():
    y = np.repeat([0, 1, 2], [5000, 100, 900])
    whole = TrainingSet.from_table(Table.from_numbers(y[:, None] + 0.0, ["y"]), y)
    sample = whole.sample(1000, np.random.default_rng(0))
    assert np.bincount(sample.classes).tolist() == [450, 100, 450]
    np.testing.assert_array_equal(sample.values[:, 0], sample.classes)
    np.testing.assert_allclose(sample.totals * np.exp(sample.offsets), [5000, 100, 900])


@pytest.mark.parametrize(
    "parameters", [{"size": 0}, {"keep": ["z"]}, {"prices": {"z": 1}}, {"prices": {"weak": -1}}]
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ConfigError, match=next(iter(parameters))):
        Eliminate(**parameters).fit(*table(50))
