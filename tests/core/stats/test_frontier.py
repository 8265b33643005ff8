"""Score against columns, from `compare` and from configs."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import roc_auc_score

import trimtab
from trimtab.stats.analysis import Analysis
from trimtab.stats.choice import choose
from trimtab.stats.frontier import Frontier, Point
from trimtab.stats.paired import Difference, corrected_error
from trimtab_plugins.classifiers.gbm import GBMClassifier
from trimtab_plugins.reducers.eliminate import Eliminate

pytestmark = pytest.mark.usefixtures("in_process")
REAL = {"plain", "weak", "level", "u_shaped", "gaps"}


def planted(rows, noise, seed=0):
    """Five real columns, one acting through a U shape and one only through its gaps."""
    random = np.random.default_rng(seed)
    plain, weak, level, u_shaped, gaps = random.normal(size=(5, rows))
    missing = random.random(rows) < 0.25
    odds = plain - 0.8 * weak + 1.4 * (level > 0.5) + 0.6 * u_shaped**2 + 1.6 * missing - 4.7
    return (
        pd.DataFrame(random.normal(size=(rows, noise)))
        .add_prefix("noise")
        .assign(plain=plain, weak=weak, u_shaped=u_shaped, gaps=np.where(missing, np.nan, gaps))
        .assign(level=pd.cut(level, [-9, -0.5, 0.5, 9], labels=["b", "c", "a"]).astype(str))
        .assign(y=(random.logistic(size=rows) < odds).astype(int))
    )


def counting(monkeypatch, owner):
    fits, fit = [], owner.fit

    @functools.wraps(fit)
    def counted(self, X, y, **options):
        fits.append(X.shape)
        return fit(self, X, y, **options)

    monkeypatch.setattr(owner, "fit", counted)
    return fits


def test_five_real_columns_are_found_among_two_hundred():
    table = planted(3300, 200)
    assert 250 < table["y"].sum() < 350
    model = trimtab.fit(trimtab.compare(table, "y"))
    assert set(model.feature_names_in_) >= REAL and model.n_features_in_ <= 10


def test_the_answer_names_the_columns_of_the_model_and_why_the_others_go():
    table = planted(3000, 2)
    twin = table["plain"] + np.random.default_rng(1).normal(0, 1, 3000)
    result = trimtab.compare(table.assign(inches=table["weak"] / 2.54, twin=twin), "y", keep="weak")
    assert set(trimtab.fit(result).feature_names_in_) == REAL
    report = " ".join(result.report().split())
    assert "Keep 5 of 9" in report and "plain 4 of 4" in report
    assert "inches rebuilt from kept columns: 0.3937" in report
    assert "noise0 no signal found" in report
    frontier = result.frontier
    assert {"dataset", "classifier", "columns", "score", "loss", "low", "high"} <= set(frontier)
    assert frontier["columns"].iloc[0] == 9 and frontier["columns"].is_monotonic_decreasing
    np.testing.assert_allclose(frontier["loss"], frontier["score"].iloc[0] - frontier["score"])
    assert trimtab.fit(result, columns=2).n_features_in_ == 2
    assert trimtab.fit(result, columns=9).n_features_in_ == 9
    with pytest.raises(trimtab.TrimtabError, match="the sizes on the frontier are 9"):
        trimtab.fit(result, columns=0)


def test_a_stand_in_is_named():
    table = planted(3000, 0)
    rough = table["plain"] + np.random.default_rng(1).normal(0, 0.7, 3000)
    report = " ".join(trimtab.compare(table.assign(rough=rough), "y").report().split())
    assert "rough a stand-in for plain" in report


def test_a_limit_on_columns_and_a_column_that_must_stay():
    result = trimtab.compare(planted(3000, 6), "y", max_columns=3, keep=["NOISE3"])
    names = list(trimtab.fit(result).feature_names_in_)
    assert len(names) == 3 and "noise3" in names
    with pytest.raises(trimtab.TrimtabError, match="max_columns"):
        trimtab.compare(planted(300, 6), "y", max_columns=1, keep=["noise3", "noise4"])


def test_prices_choose_the_cheaper_of_two_measurements(cli, tmp_path):
    table = planted(3000, 3)
    table["cheap"] = table["plain"] + np.random.default_rng(1).normal(0, 0.15, 3000)
    table.to_csv("table.csv", index=False)
    prices = dict.fromkeys(table.columns.drop("y"), 1) | {"plain": 500}
    pd.Series(prices, name="price").rename_axis("column").to_csv("prices.csv")
    done = cli("compare", "table.csv", "--target", "y", "--prices", "prices.csv")
    assert "The price falls from 508 to" in " ".join(done.stdout.split())
    names = trimtab.fit("runs/table").feature_names_in_
    assert "cheap" in names and "plain" not in names
    assert trimtab.read_run("runs/table").frontier["price"].iloc[0] == 508
    (tmp_path / "prices.csv").write_text("column,price\nplane,3\n")
    refused = cli("compare", "table.csv", "--target", "y", "--prices", "prices.csv")
    assert refused.returncode == 2 and "Did you mean 'plain'" in refused.stderr


def test_compare_asks_in_turn_and_fits_nothing_twice(monkeypatch, in_process):
    rankings, trees = counting(monkeypatch, Eliminate), counting(monkeypatch, GBMClassifier)
    result = trimtab.compare(planted(4000, 3), "y")
    grid = result.scores[["reducer", "sampler", "classifier"]].drop_duplicates()
    varied = grid[(grid["reducer"] != "none") | (grid["sampler"] != "none")]
    assert varied["classifier"].nunique() == 1 and varied["sampler"].nunique() == 6
    assert len(in_process) == len(result.scores) == 4 * len(grid)
    with_trees = grid["classifier"].isin(["gbm", "blend"]).sum()
    assert len(trees) == 4 * (with_trees - 1), "the blend shares the fits of its members"
    assert len(rankings) == 4 + 1, "one for each fold, and one on all rows"


def test_a_ranker_of_scikit_learn_gives_the_path_that_it_gives_by_hand(toy, monkeypatch):
    data, fits = toy(400, 100, 8), counting(monkeypatch, SelectKBest)
    cuts = {"use": "sklearn.feature_selection:SelectKBest", "k": "all", "sweep": {"size": [4, 1]}}
    result = trimtab.run({"data": data, "reducers": ["none", cuts], "validation": {"repeats": 1}})
    assert [shape[0] for shape in fits].count(300) == 4
    assert list(result.frontier["columns"]) == [8, 4, 1]
    expected = []
    for train, test in result.plan.studies[0].splits(0):
        X = SelectKBest(k=4).fit(data.X.iloc[train], data.y[train]).transform(data.X)
        lda = trimtab.resolve("classifier", "lda").fit(X[train], data.y[train])
        expected.append(roc_auc_score(data.y[test], lda.decision_function(X[test])))
    assert result.frontier["score"][1] == pytest.approx(np.mean(expected))


def frontier_of(sizes, losses, error=0):
    """Over two folds, which disagree on every step by twice the `error`."""
    points = [
        Point(at, sizes[at], None, 0.9 - loss, Difference(loss, loss, loss, 1))
        for at, loss in enumerate(losses)
    ]
    wobble = error * np.outer(np.arange(len(sizes)) % 2, [-1, 1])
    return Frontier(points, 0.9 - np.array(losses)[:, None] + wobble, 1 / 3)


@pytest.mark.parametrize(
    ("sizes", "losses", "error", "most", "expected"),
    [
        ([4, 3, 2, 1], [0, 0.001, 0.02, 0.1], 0, None, 3),
        ([4, 3, 2, 1], [0, 0.006, -0.001, 0.1], 0, None, 2),  # one noisy size does not end the walk
        ([4, 3, 2, 1], [0, 0.05, 0.002, 0.1], 0, None, 4),  # nor does one excuse a loss
        ([4, 3, 2, 1], [0, 0.0045, 0.0045, 0.0045], 0, None, 4),  # too near the margin
        ([4, 3, 2, 1], [0, 0.001, 0.02, 0.1], 0, 2, 2),
        ([256, 64, 16, 4], [0, 0, 0, -0.002], 0.0001, None, 4),
        ([256, 64, 16, 4], [0, 0, 0, -0.002], 0.01, None, 64),  # the same by luck
        ([256, 64, 16, 4], [0, -0.03, -0.06, -0.09], 0.02, None, 4),  # a large gain is no luck
        ([256, 64, 16, 4], [0, 0.03, 0.05, 0], 0.02, None, 4),  # nor is a large recovery
        ([4, 3, 2, 1], [0, -0.04, -0.02, 0.1], 0, None, 3),  # a gain is not given back
        ([100, 50, 5, 4], [0, 0, 0.003, 0.1], 0, None, 5),  # many columns are worth a small loss
        ([100, 6, 5, 4], [0, 0, 0.003, 0.1], 0, None, 6),  # and one is not
    ],
)
def test_the_smallest_safe_size(sizes, losses, error, most, expected):
    assert frontier_of(sizes, losses, error).smallest_safe(0.005, most).columns == expected


@pytest.mark.parametrize("error", [0.0005, 0.004, 0.03])
def test_the_risk_of_a_step_is_its_posterior_mean(error):
    frontier = frontier_of([40, 10], [0, 0.002], error)
    noise = corrected_error(frontier.scores[0] - frontier.scores[1], 1 / 3)
    losses = np.linspace(-0.1, 0.1, 20_001)
    belief = norm.pdf(losses, 2 * 0.005, 0.005) * norm.pdf(0.002, losses, noise)  # two halvings
    assert frontier.risks(0.005) == pytest.approx([0, np.average(losses, weights=belief)])


def test_a_short_wide_table_of_mostly_noise_is_cut_to_its_signal():
    random = np.random.default_rng(0)
    y = random.random(200) < 0.2
    X = pd.DataFrame(random.normal(size=(200, 400))).add_prefix("x")
    X[["x0", "x1"]] += 1.5 * y[:, None]
    model = trimtab.fit(trimtab.compare(X.assign(y=y), "y"))
    assert {"x0", "x1"} <= set(model.feature_names_in_) and model.n_features_in_ <= 10


@pytest.mark.parametrize("error", [0, 0.01])
def test_with_no_margin_only_a_cut_that_loses_nothing_is_made(error):
    assert frontier_of([4, 3, 2], [0, -0.001, 0.001], error).smallest_safe(0, None).columns == 3
    assert frontier_of([4], [0], error).smallest_safe(0, None).columns == 4


def test_samplers_cannot_change_the_classifier_that_they_were_tried_on(toy):
    config = {"data": toy(), "classifiers": ["lda", "logistic"], "validation": {"repeats": 1}}
    skip = [{"sampler": "random-over", "classifier": "logistic"}]
    record = trimtab.run(
        config | {"samplers": ["none", "random-over"], "skip": skip}
    ).analysis.record
    lda, other, sampled = map(record.names.index, ["lda", "logistic", "random-over + lda"])
    scores, noise = record.values[0][:, :, 0], np.random.default_rng(0).normal(0, 1e-4, (2, 4))
    # The sampler is shown to help, and the plain runner-up is within the margin of it.
    scores[lda], scores[other], scores[sampled] = 0.8, 0.804 + noise[0], 0.807 + noise[1]
    assert choose(Analysis(record), 0).pipeline == sampled
    scores[sampled] = scores[lda]
    assert choose(Analysis(record), 0).pipeline == lda


@pytest.mark.parametrize("seeded", [{}, {"random_state": 0}])
def test_a_blend_gives_way_to_a_clear_lead_or_to_an_equal_that_is_simpler(toy, seeded):
    blend = {"use": "blend", "label": "mix", "members": ["lda", "logistic"], **seeded}
    config = {"data": toy(), "classifiers": ["lda", blend, "logistic"]}
    record = trimtab.run(config | {"validation": {"repeats": 1}}).analysis.record
    scores, swing = record.values[0][:, :, 0], np.array([-1, 1, -1, 1])

    def chosen(before, after):
        scores[:] = 0.8
        scores[0] += before
        scores[2] += after
        return record.names[choose(Analysis(record), 0).pipeline]

    assert chosen(-0.1, 0.01 + 0.02 * swing) == "mix", "a lead within the noise"
    assert chosen(0.01 + 0.02 * swing, -0.1) == "mix"
    assert chosen(-0.1, 0.01 + 0.005 * swing) == "logistic"
    assert chosen(-0.002, -0.1) == "lda", "within half the margin"
    assert chosen(-0.004, -0.1) == "mix"
    assert chosen(0.006, 0.01) == "lda", "the whole margin, to a best that is no blend"


def test_compare_finds_a_smooth_interaction_and_explains_it_exactly():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 6)), columns=list("abcdef"))
    odds = 2 * (table.a + table.b) * (table.a - table.c) - 3
    table["y"] = (random.logistic(size=1500) < odds).astype(int)
    result = trimtab.compare(table, "y")
    plain = result.scores.query("reducer == 'none' and sampler == 'none'")
    auc = plain.groupby("classifier")["auc"].mean()
    assert auc["kernel"] > auc["gbm"] > auc["additive"]
    assert list(trimtab.fit(result).feature_names_in_) == ["a", "b", "c"]
    for model in (trimtab.fit(result, pipeline=name) for name in ("kernel", "blend")):
        assert model.explainer.exact
        risk = model.predict_proba(table)[:, 1]
        np.testing.assert_allclose(expit(model.contributions(table).sum(axis=1)), risk, atol=1e-4)


def test_reduce_writes_the_file_that_a_model_needs(cli):
    table = planted(1500, 3).assign(copy=lambda t: t["plain"] * 2, id=lambda t: t.index + 10**6)
    table.to_csv("table.csv", index=False)
    model = trimtab.fit(trimtab.compare("table.csv", "y", max_columns=2), out="model.skops")
    done = cli("reduce", "table.csv", "--model", "model.skops", "--keep", "noise1", "-o", "a.csv")
    assert "6 of 11 columns can go" in done.stdout
    assert set(pd.read_csv("a.csv")) == {*model.feature_names_in_, "id", "y", "noise1"}
    assert trimtab.predict(model, "a.csv").equals(trimtab.predict(model, "table.csv"))
    assert set(trimtab.reduce(table, model=model).kept) == {*model.feature_names_in_, "id", "y"}
    for flags, message in [
        (("--model", "model.skops", "-o", "model.skops"), "input"),
        (("--model", "model.skops", "--min-r2", 0.9), "leave out 'min_r2'"),
        (("--reducer", "eliminate", "--target", "y"), "--set size=N"),
    ]:
        refused = cli("reduce", "table.csv", *flags)
        assert refused.returncode == 2 and message in refused.stderr


def test_a_classifier_is_not_passed_over_because_its_own_cut_beats_it(toy):
    config = {
        "data": toy(300, 60, 100),
        "reducers": [
            "none",
            {"use": "sklearn.feature_selection:SelectKBest", "k": 1, "sweep": {"size": [1]}},
        ],
        "classifiers": ["lda", {"use": "lda", "label": "same"}],
        "skip": [{"reducer": "SelectKBest", "classifier": "same"}],
    }
    result = trimtab.run(config)
    assert "better" in set(result.verdicts["verdict"])
    assert result.recommended() == "SelectKBest(size=1) + lda"
