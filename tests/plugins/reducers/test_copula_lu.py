import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

import trimtab
from trimtab_plugins import CopulaLU, forward_substitution


def noise(rows, names, seed=0):
    names = [f"n{each}" for each in range(names)] if isinstance(names, int) else list(names)
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(names))), columns=names)


def random_table(seed):
    rng = np.random.default_rng(seed)
    rows, columns, rank = rng.choice([25, 80, 400]), rng.integers(4, 45), rng.integers(1, 12)
    mixing = rng.normal(size=(rank, columns)) * (rng.random((rank, columns)) < 0.5)
    X = rng.standard_t(5, size=(rows, rank)) @ mixing
    X += rng.normal(size=X.shape) * rng.choice([0, 0.02, 0.2, 1], columns)
    return X + (X.std(axis=0) == 0) * rng.normal(size=X.shape), X[:, 0] > np.median(X[:, 0])


def least_squares_r2(X, support):
    design = np.column_stack([np.ones(len(X)), X[:, support]])
    left = X[:, ~support] - design @ np.linalg.lstsq(design, X[:, ~support])[0]
    return 1 - left.var(axis=0) / X[:, ~support].var(axis=0)


def dropped(X, y=None, **parameters):
    return {each.column: each for each in CopulaLU(**parameters).fit(X, y).explain()}


def with_gaps(frame, share=0.1):
    return frame.mask(np.random.default_rng(5).random(frame.shape) < share)


def test_is_a_scikit_learn_selector():
    check_estimator(CopulaLU(), on_skip=None)


def test_forward_substitution():
    lower, b = np.tril(noise(5, 5).to_numpy()), noise(5, 2).to_numpy()
    assert_allclose(lower @ forward_substitution(lower, b), b)
    with pytest.raises(ValueError, match="row 1"):
        forward_substitution([[1, 0], [1, 0]], [1, 1])


@pytest.mark.parametrize("seed", range(60))
def test_the_floor_holds_against_the_final_kept_set(seed):
    X, y = random_table(seed)
    floor = [0.6, 0.9, 0.95, 0.999, 1][seed % 5]
    reducer = CopulaLU(floor, across_groups=seed % 4 > 0, search=seed % 3 == 0, search_steps=40)
    support = reducer.fit(X, y if seed % 2 else None).get_support()
    assert (least_squares_r2(X, support) >= floor - 1e-9).all()
    errors = reducer.inverse_transform(reducer.transform(X)) - X
    r2 = (1 - (errors**2).mean(axis=0) / X.var(axis=0))[~support]
    assert_allclose([each.r2 for each in reducer.explain()], r2, atol=1e-8)
    assert (r2 >= floor - 1e-9).all()


@pytest.mark.parametrize("seed", range(30))
def test_order_units_and_names_do_not_matter(seed):
    X, y = random_table(seed)
    X = X[:, ~np.triu(np.abs(np.corrcoef(X.T)) > 1 - 1e-9, 1).any(axis=0)]
    if seed % 3 == 0:
        X = with_gaps(pd.DataFrame(X), 0.03).to_numpy()
    rng = np.random.default_rng(seed)
    order = rng.permutation(X.shape[1])
    other = (X + 3) * rng.choice([-1e4, 1e-4, 2.54], X.shape[1])
    reducer = CopulaLU(search=seed % 4 == 0, search_steps=30)
    expected = reducer.fit(X, y).get_support()[order]
    assert_array_equal(reducer.fit(other[:, order], y).get_support(), expected)


def test_copies_and_constants():
    X = noise(50, "a").assign(b=lambda X: X.a, c=1.81, d=np.nan, e="x")
    reasons = {name: each.reason for name, each in dropped(X).items()}
    assert reasons == {
        "b": "rebuilt from kept columns",
        "c": "constant",
        "d": "empty",
        "e": "constant",
    }
    assert list(dropped(X[["c", "e"]])) == ["c", "e"]


def test_formulas_are_in_the_input_units():
    X = noise(500, "ab") * [30, 10] + 100
    assert dropped(X.assign(c=(X.a / 3 + X.b).round(2)))["c"].formula.count("0.3333") == 1
    assert dropped(X.assign(b=X.a + 1))["b"].formula == "a + 1"
    X = X.assign(c=1e6 - 0.004321 * X.a + 0.01 * X.b)
    assert_allclose(X.eval(dropped(X)["c"].formula), X.c, atol=1e-5, rtol=0)


def test_a_sum_of_independent_columns_needs_the_pass_across_groups():
    X = noise(500, "abc").assign(total=lambda X: X.sum(axis=1), minus=lambda X: -X.a)
    assert list(dropped(X)) == ["total", "minus"]
    assert list(dropped(X, across_groups=False)) == ["minus"]
    assert CopulaLU().fit(X).groups_ == [["a", "minus"]]


def test_any_measure_can_group():
    X = noise(300, "ab").assign(c=lambda X: X.a**2)
    assert CopulaLU(dependence="empirical", threshold=0.3).fit(X).groups_ == [["a", "c"]]
    assert CopulaLU(dependence=lambda X: np.ones((3, 3))).fit(X).groups_ == [["a", "b", "c"]]


def test_copula_space_finds_monotone_relations():
    X = noise(400, "ab").assign(c=lambda X: np.exp(2 * X.a))
    assert not dropped(X)
    reducer = CopulaLU(space="copula").set_output(transform="pandas").fit(X)
    assert [(each.column, each.formula) for each in reducer.explain()] == [("c", "score(a)")]
    assert_allclose(reducer.inverse_transform(reducer.transform(X)), X, rtol=1e-6)


@pytest.mark.parametrize("shape", [(13, 20), (5, 4), (30, 29), (30, 90)])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_noise_stays(shape, gaps):
    for seed in range(4):
        found = dropped(with_gaps(noise(*shape, seed), gaps))
        assert all(each.reason == "constant" for each in found.values())


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_short_relations_are_found_in_a_wide_table(gaps):
    X = noise(100, 200).assign(copy=lambda X: 2 * X.n0, total=lambda X: X.n1 + X.n2)
    found = set(dropped(with_gaps(X, gaps)))
    assert len(found) == 2 and found & {"copy", "n0"} and found & {"total", "n1", "n2"}


@pytest.mark.parametrize("floor", [0.95, 1])
def test_an_exact_relation_is_found_though_no_row_is_complete(floor):
    whole = noise(1500, 90).assign(total=lambda X: 2 * X.n0 + 3 * X.n1 - X.n2)
    X = with_gaps(whole)
    reducer = CopulaLU(floor).set_output(transform="pandas").fit(X)
    (gone,) = reducer.explain()
    assert_allclose(whole.eval(gone.formula), whole[gone.column], atol=1e-4)
    assert reducer.inverse_transform(reducer.transform(X))[gone.column].notna().all()


@pytest.mark.parametrize("seed", range(12))
def test_what_goes_despite_gaps_is_redundant_in_the_whole_table(seed):
    X, _ = random_table(seed)
    support = CopulaLU().fit(with_gaps(pd.DataFrame(X))).get_support()
    assert (least_squares_r2(X, support) > 0.92).all()


def with_uneven_gaps(frame, cause):
    draws, ranks = np.random.default_rng(5).random(frame.shape), frame.rank(pct=True).to_numpy()
    gaps = {
        "another column": draws < 0.3 * ranks[:, :1],
        "own value": (draws < 0.6) & (ranks > 0.8),
        "blocks": draws[:, np.arange(frame.shape[1]) % 4] < 0.15,
        "every fourth row": (draws < 0.05) | (np.arange(len(frame))[:, None] % 4 == 0),
    }
    return frame.mask(gaps[cause])


@pytest.mark.parametrize("cause", ["another column", "own value", "blocks", "every fourth row"])
@pytest.mark.parametrize("rows", [300, 5000])
def test_relations_are_found_and_hold_when_gaps_are_not_at_random(cause, rows):
    whole = noise(rows, 20) + noise(rows, 1, seed=1).to_numpy()
    error = noise(rows, "e", seed=2).e
    whole["exact"] = whole.n1 - 2 * whole.n2 + whole.n3 + whole.n4
    whole["near"], whole["loose"] = whole.n5 + whole.n6 + error / 4, whole.n7 + error[::-1].values
    X = with_uneven_gaps(whole, cause)
    reducer = CopulaLU().fit(X)
    near, exact = sorted(reducer.explain(), key=lambda each: each.r2)
    assert_allclose(whole.eval(exact.formula), whole[exact.column], atol=1e-4)
    assert least_squares_r2(whole.to_numpy(), reducer.get_support()).min() >= 0.95
    shared = X[["n5", "n6", "near"]].dropna()
    assert_allclose(near.r2, least_squares_r2(shared.to_numpy(), shared.columns != near.column))


def test_the_guard_sees_a_signal_in_rows_that_the_first_estimate_skips():
    y = np.arange(6000) % 200 == 1
    X = noise(6000, 20).assign(total=lambda X: X.n0 + X.n1 + y / 5)
    assert len(dropped(with_gaps(X))) == 1 and not dropped(with_gaps(X), y)


def test_little_overlap_proves_nothing_and_the_fuller_copy_stays():
    x = noise(40, "a").a
    assert not dropped(pd.DataFrame({"a": x[:21], "b": x[19:]}))
    assert list(dropped(pd.DataFrame({"sparse": x[:15], "full": x}))) == ["sparse"]


def test_redundant_categories_and_dummies():
    rng = np.random.default_rng(0)
    city = pd.Series(rng.choice(list("pqrs"), 200), dtype=object)
    X = pd.DataFrame(
        {
            "city": city,
            "code": city.str.upper().astype("category"),
            "coast": city.isin(["p", "q"]).map({True: "yes", False: "no"}).astype("string"),
            "height": city.map({"p": 3, "q": 1, "r": 40, "s": 7}).astype("Int64"),
            "id": [f"row{row}" for row in range(200)],
            "flag": rng.random(200) < 0.5,
            "count": pd.array([None, *rng.integers(9, size=199)]),
        }
    )
    reducer = CopulaLU().fit(X)
    assert list(reducer.get_feature_names_out()) == ["city", "id", "flag", "count"]
    back = reducer.inverse_transform(reducer.transform(X))
    pd.testing.assert_frame_equal(back.astype(object), X.astype(object))
    assert back.code.notna().all() and len(dropped(with_gaps(X[["city", "code"]]))) == 1
    unseen = reducer.inverse_transform(reducer.transform(X).assign(city="new"))
    assert unseen.notna().code.all()
    assert len(dropped(pd.get_dummies(city))) == 1


def test_a_shared_outlier_is_no_relation():
    X = noise(500, "ab").assign(
        c=lambda X: np.exp(3 * X.b) + X.a / 100, d=lambda X: X.c + X.b / 100
    )
    X.loc[:2, ["a", "b"]] = 99_999
    assert set(dropped(X)) in ({"c"}, {"d"})


def test_keep_protects_columns():
    X = noise(100, "ab").assign(c=lambda X: X.a + X.b, d=lambda X: X.c, e=0)
    assert (
        len(set(dropped(X, keep=["c", "d", 4])) & {"a", "b"})
        == len(dropped(X, keep=["c", "d", 4]))
        == 1
    )


def ledger(shift, rows=4000):
    rng = np.random.default_rng(0)
    fraud = rng.random(rows) < 0.02
    before, amount = rng.uniform(5000, 20_000, rows), rng.uniform(1000, 5000, rows)
    after = before - amount + rng.normal(0, 5, rows) + fraud * rng.choice(shift, rows)
    return pd.DataFrame({"before": before, "amount": amount, "after": after}), fraud


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(("shift", "saved"), [([60], 1), ([-20, 20], 1), ([0], 0)])
def test_the_guard_saves_the_rare_signal(shift, saved, gaps):
    X, fraud = ledger(shift)
    X = with_gaps(X, gaps)
    assert len(dropped(X)) == 1
    reducer = CopulaLU().fit(X, fraud)
    assert (reducer.get_support().sum(), len(reducer.saved_)) == (2 + saved, saved)


def test_the_guard_works_in_a_wide_table():
    y = np.arange(80) < 15
    X = noise(80, 150).assign(echo=lambda X: X.n0 + 0.1 * y + 0.01 * noise(80, "e", 1).e)
    assert len(dropped(X)) == 1
    assert not dropped(X, y)


def test_the_guard_sees_categories_and_gaps():
    rng = np.random.default_rng(0)
    y = np.arange(3000) < 30
    billing = rng.integers(5, size=3000)
    X = pd.DataFrame({"billing": billing, "shipping": (billing + y) % 5}).astype("category")
    assert len(dropped(X)) == 1 and not dropped(X, y)
    X = pd.DataFrame({"a": billing, "b": np.where(y, np.nan, billing)})
    assert len(dropped(X)) == 1 and CopulaLU().fit(X, y).saved_ == ["b"]


def test_gaps_at_random_seldom_save_a_column():
    fired = 0
    for seed in range(60):
        X = np.tile(noise(600, 8, seed), 2)
        X[np.random.default_rng(seed).random(X.shape) < 0.03] = np.nan
        fired += bool(CopulaLU().fit(X, np.arange(600) < 60).saved_)
    assert fired <= 3


def echo_with_heavy_tails(seed, shift):
    rng = np.random.default_rng(seed)
    y = np.arange(200) < 60
    source = rng.normal(size=200) + y
    remainder = np.clip(rng.standard_cauchy(200), -40, 40) + shift * y
    return np.column_stack([source, source + remainder / 100]), y


def test_heavy_tails_hide_no_shift_from_the_guard():
    def saved(shift):
        return sum(bool(CopulaLU().fit(*echo_with_heavy_tails(n, shift)).saved_) for n in range(40))

    assert saved(shift=2) >= 34
    assert saved(shift=0) <= 6  # its three tests have levels that sum to 11%


def test_the_guard_seldom_fires_on_noise():
    fired = 0
    for seed in range(60):
        X = np.tile(noise(120, 5, seed), 2) + noise(120, 10, seed + 100).to_numpy() / 20
        fired += bool(CopulaLU().fit(X, np.arange(120) < 12).saved_)
    assert fired <= 8  # its two tests have a level of 5% each


@pytest.mark.parametrize(
    "parameters",
    [
        {"min_r2": 95},
        {"min_r2": np.nan},
        {"space": "rank"},
        {"keep": ["z"]},
        {"keep": "a"},
        {"search": 7},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        CopulaLU(**parameters).fit(noise(10, "ab"))


def test_too_many_columns_are_refused_with_the_memory(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 16e9}))
    with pytest.raises(ValueError, match=r"50,000 columns needs about .* GB"):
        CopulaLU().fit(np.random.default_rng(0).random((10, 50_000)))


def test_activity_recognition(shared):
    har = trimtab.load("uci:har")
    X, y, train, test = har.X.to_numpy(), har.y.to_numpy(), slice(7352), slice(7352, None)
    support = CopulaLU().fit(X[train], y[train]).get_support()
    assert support.sum() <= 240
    assert least_squares_r2(X[train], support).min() >= 0.95
    lda = LinearDiscriminantAnalysis().fit(X[train, support], y[train])
    assert lda.score(X[test, support], y[test]) >= 0.954
    assert CopulaLU().fit(X[train]).get_support().sum() <= 215
    assert CopulaLU(search=True).fit(X[train]).get_support().sum() <= 205


def test_a_tolerance_of_one_turns_the_class_guard_off():
    before, amount, noise = np.random.default_rng(0).normal(size=(3, 2000))
    y = np.arange(2000) < 100
    X = pd.DataFrame({"before": before, "amount": amount, "after": before - amount})
    X["after"] += (y + noise / 10) / 10
    assert CopulaLU().fit(X, y).saved_
    plain = CopulaLU(tolerance=1).fit(X, y)
    assert plain.saved_ == [] and plain.get_support().sum() == 2


@pytest.mark.parametrize("gaps", [False, True])
def test_a_long_frame_of_separate_columns_is_read_in_place(gaps):
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=200_000) for at in range(20)}
    columns["count"] = rng.integers(9, size=200_000)
    columns["total"] = columns["x0"] + 2 * columns["count"]
    columns["kind"] = pd.Categorical(rng.integers(3, size=200_000))
    if gaps:
        columns["total"][::10] = np.nan
    X, reducer = pd.DataFrame(columns, copy=False), CopulaLU(keep=["count", "x0"])
    tracemalloc.start()
    reducer.fit(X, columns["x1"] > 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(each.column, each.formula) for each in reducer.explain()] == [
        ("total", "2 * count + x0")
    ]
    assert peak < (gaps + 0.95) * X.memory_usage().sum()
