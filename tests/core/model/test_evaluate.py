import os
import re
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

import trimtab
from trimtab import DataError, TrimtabError
from trimtab.model.drift import Watch
from trimtab.model.outline import outline

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def month(rows, auc, *seed):
    """One row in five is positive."""
    random = np.random.default_rng(seed)
    y = random.permutation(rows) < rows / 5
    X = random.normal(size=(rows, 2)) + norm.ppf(auc) * y[:, None]
    return pd.DataFrame(X, columns=["a", "b"]).assign(outcome=y)


def width(check):
    return check.scores.loc["auc", "high"] - check.scores.loc["auc", "low"]


def test_a_sound_model_holds_and_one_that_has_lost_a_tenth_does_not(run):
    """`benchmarks.months` measures the same on more months."""
    models = [trimtab.fit(run(month(2500, 0.8, 0, at), metrics="auc")) for at in range(10)]
    sound, worse = (
        [trimtab.evaluate(models[at % 10], month(500, auc, seed, at)).holds for at in range(40)]
        for seed, auc in [(1, 0.8), (2, 0.7)]
    )
    assert sound.count(False) <= 2
    assert worse.count(False) >= 32


def test_scores_are_scikit_learns_and_the_interval_is_delongs(result, model, claims):
    new = claims(3000, 1)
    check, risk = trimtab.evaluate(model, new), model.predict_proba(new)[:, 0]
    y, scores = (new["outcome"] == "fraud").to_numpy(), check.scores
    assert check.holds is True
    assert scores.loc["auc", "observed"] == pytest.approx(roc_auc_score(y, risk))
    assert scores.loc["brier", "observed"] == pytest.approx(brier_score_loss(y, risk))
    assert scores["promised"].to_dict() == model.card.evidence.scores
    wins = risk[y, None] > risk[~y]
    error = np.sqrt(wins.mean(axis=1).var() / y.sum() + wins.mean(axis=0).var() / (~y).sum())
    assert width(check) == pytest.approx(2 * 1.96 * error, rel=0.15)
    assert list(check.drift["psi"].sort_index().index) == sorted(model.feature_names_in_)


def test_a_perfect_score_is_not_given_as_certain(run):
    model = trimtab.fit(run(month(1000, 0.8, 0), metrics=["auc", "brier"]))
    check = trimtab.evaluate(model, month(60, 0.99999, 1))
    assert check.scores.loc["auc", "observed"] == 1 and np.isnan(width(check))
    assert check.scores.loc["brier", "low"] < check.scores.loc["brier", "high"]
    assert check.holds and not re.search(r"\bnan\b", repr(check))


def test_a_promise_from_few_rows_is_held_less_strictly(run):
    new = month(20_000, 0.8, 1)
    few, many = (trimtab.fit(run(month(rows, 0.8, 0), metrics="auc")) for rows in (150, 20_000))
    allowed = [trimtab.evaluate(each, new).scores.loc["auc", "allowed"] for each in (few, many)]
    assert allowed[0] > 0.07 > 0.015 > allowed[1]


def test_the_rules_metric_decides_too_and_keeps_its_parameters(run):
    model, new = trimtab.fit(run(month(3000, 0.8, 0), decision={"cost": 4})), month(3000, 0.8, 1)
    flags, check = model.predict(new), trimtab.evaluate(model, new)
    cost = (4 * (new["outcome"] & ~flags) + (flags & ~new["outcome"])).mean()
    assert check.holds
    assert check.scores.loc["cost", "observed"] == pytest.approx(cost)
    shifted = trimtab.evaluate(model, new.assign(a=new["a"] + 3))  # the same order, but all flagged
    assert shifted.scores["holds"][["cost", "auc"]].tolist() == [False, True]
    assert not shifted.holds
    assert "risks are too high" in repr(shifted)


def test_a_count_is_checked_at_the_share_that_it_was(run):
    model, new = trimtab.fit(run(month(2000, 0.8, 0), decision={"budget": 200})), month(500, 0.8, 1)
    top = trimtab.predict(model, new, budget=0.1)["prediction"]
    check = trimtab.evaluate(model, new)
    assert check.scores.loc["recall", "observed"] == recall_score(new["outcome"], top)
    assert re.search(r"flags\s+200\s+rows", repr(check))


def test_where_order_matters_the_promise_is_that_on_later_rows(run):
    early, late = month(1500, 0.9, 0), month(1500, 0.7, 1).assign(b=lambda t: 2 - t["b"])
    result = run(pd.concat([early, late], ignore_index=True))
    check = trimtab.evaluate(trimtab.fit(result), late)
    assert check.scores.loc["auc", "promised"] == pytest.approx(result.later_scores["auc"].mean())
    assert re.search(r"rows\s+later\s+than", repr(check))


def test_labels_in_any_spelling_and_rows_without_one(saved, model, later, tmp_path):
    expected = trimtab.evaluate(model, later[50:]).scores
    labels = (later["outcome"].str.upper() + " ").mask(later.index < 50, "?")
    new = later.drop(columns="outcome").assign(Outcome=labels)
    new.to_csv(tmp_path / "new.csv", index=False)
    for table in new, tmp_path / "new.csv":
        check = trimtab.evaluate(saved, table)
        pd.testing.assert_frame_equal(check.scores, expected)
        assert "Left out 50 of 400 rows" in check.notices[0]
    renamed = later[50:].rename(columns={"outcome": "truth"})
    pd.testing.assert_frame_equal(trimtab.evaluate(model, renamed, target="truth").scores, expected)


def test_booleans_match_numbers_and_other_classes_are_the_rest(run, claims):
    model, new = trimtab.fit(run(month(300, 0.8, 0))), month(300, 0.8, 1)
    expected = trimtab.evaluate(model, new).scores
    pd.testing.assert_frame_equal(trimtab.evaluate(model, new.astype(float)).scores, expected)
    model = trimtab.fit(run(trimtab.build_dataset(claims(300), "region", positive="west")))
    new = claims(300, 1).replace({"region": {"south": "east"}})
    auc = roc_auc_score(new["region"] == "west", model.predict_proba(new)[:, 1])
    assert trimtab.evaluate(model, new).scores.loc["auc", "observed"] == pytest.approx(auc)


def test_weights_and_groups_are_those_of_training(run):
    def table(seed):
        weights = np.random.default_rng(seed).integers(0, 4, 400)
        return month(400, 0.8, seed).assign(size=weights, person=np.arange(400))

    dataset = trimtab.build_dataset(table(0), "outcome", weight="size", group="person")
    model, new = trimtab.fit(run(dataset)), table(1)
    auc = roc_auc_score(new["outcome"], model.predict_proba(new)[:, 1], sample_weight=new["size"])
    check, copies = trimtab.evaluate(model, new), pd.concat([new] * 9)
    assert check.scores.loc["auc", "observed"] == pytest.approx(auc)
    assert width(trimtab.evaluate(model, copies)) == pytest.approx(width(check), rel=0.1)
    assert not trimtab.evaluate(model, copies).drift["drifted"].any()
    loose = trimtab.evaluate(model, copies.drop(columns=["person", "size"]))
    assert width(loose) < 0.4 * width(check)
    assert [each[:20] for each in loose.notices] == ["These rows lack the ", "Training rows were g"]
    with pytest.raises(DataError, match=r"Row 1 has the weight -1.* in 'size'"):
        trimtab.evaluate(model, new.assign(size=-1))


def test_an_id_that_repeats_makes_groups(model, later):
    copies = trimtab.evaluate(model, pd.concat([later] * 4))
    assert width(copies) == pytest.approx(width(trimtab.evaluate(model, later)), rel=0.1)


def test_several_classes_of_which_one_is_absent(run, claims):
    def table(seed):
        return claims(600, seed).assign(net=lambda t: t["net"] + 40 * (t["region"] == "west"))

    model, new = trimtab.fit(run(trimtab.build_dataset(table(0), "region"))), table(1)
    auc = roc_auc_score(new["region"], model.predict_proba(new), multi_class="ovr")
    assert trimtab.evaluate(model, new).scores.loc["auc", "observed"] == pytest.approx(auc)
    assert "auc" in trimtab.evaluate(model, new[new["region"] != "north"]).report("html")
    assert not trimtab.evaluate(model, new.assign(region=new["region"].to_numpy()[::-1])).holds


def test_one_positive_is_too_few_to_tell(model, later):
    check = trimtab.evaluate(model, later.assign(outcome=["fraud"] + ["honest"] * 399))
    assert check.holds
    assert "too early to tell" in repr(check)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="outcome"), "lacks 'outcome', the column of outcomes"),
        (lambda t: t.replace("fraud", "yes"), "holds 'yes', and the model's labels are 'honest'"),
        (lambda t: t.assign(outcome="honest"), "holds only 'honest'"),
        (lambda t: t.assign(outcome=None), "holds no label"),
        (lambda t: t[:0], "In 0 rows"),
        (lambda t: pd.concat([t, t["outcome"]], axis=1), "two columns named 'outcome'"),
    ],
)
def test_a_table_that_cannot_be_checked_is_refused(model, later, tmp_path, change, message):
    change(later).to_csv(tmp_path / "new.csv", index=False)
    for table in change(later), tmp_path / "new.csv":
        with pytest.raises(DataError, match=message):
            trimtab.evaluate(model, table)


def test_a_model_file_names_no_code_to_run(run, claims, later):
    model = trimtab.fit(run(claims(300), metrics=["sklearn.metrics:roc_auc_score", "brier"]))
    check = trimtab.evaluate(model, later)
    assert list(check.scores.index) == ["brier"]
    assert "roc_auc_score" in check.notices[0]
    model.card.evidence.promises.clear()
    model.card.evidence.scores.clear()
    model.card.evidence.scores["sklearn.metrics:roc_auc_score"] = 0.5
    with pytest.raises(TrimtabError, match="promises no score that can be measured"):
        trimtab.evaluate(model, later)


def test_the_exit_code_is_the_verdict(cli, command, saved, later):
    later.to_csv("same.csv", index=False)
    later.assign(net=200 - later["net"], gross=250 - later["gross"]).to_csv("b.csv", index=False)
    same, worse = (
        cli("evaluate", saved, "same.csv"),
        cli("evaluate", saved, "b.csv", "-o", "a.html"),
    )
    assert (same.returncode, worse.returncode) == (0, 1)
    assert "The model holds" in same.stdout and "The model does not hold" in worse.stdout
    assert all(word in same.stdout for word in ("expected", "catches", "PSI"))
    assert cli("evaluate", saved, "same.csv", "-o", "same.csv").returncode == 2
    reading, unread = os.pipe()
    os.close(reading)
    assert subprocess.run(command("evaluate", saved, "b.csv"), stdout=unread).returncode == 1


def test_psi_is_that_of_the_deciles_and_gaps(run):
    train, new = month(5000, 0.8, 0), month(5000, 0.8, 1).assign(a=lambda t: 1.3 * t["a"] + 0.3)
    train.loc[:499, "a"], new.loc[:999, "a"] = np.nan, np.nan
    edges = [-np.inf, *train["a"].quantile(np.arange(1, 10) / 10), np.inf]
    before, now = (
        pd.cut(each["a"], edges).value_counts(dropna=False, normalize=True, sort=False)
        for each in (train, new)
    )
    dataset = trimtab.build_dataset(train, "outcome", skip_check="order")
    drift = trimtab.evaluate(trimtab.fit(run(dataset)), new).drift
    assert drift.loc["a", "psi"] == pytest.approx((now - before) @ np.log(now / before), rel=0.02)
    assert drift["drifted"].tolist() == [True, False]


@pytest.mark.parametrize("rows", [1, 5, 12, 30, 100])
def test_small_batches_seldom_drift_by_chance(rows):
    random = np.random.default_rng(rows)

    def table(size):
        levels = pd.Categorical(
            random.zipf(1.5, size).clip(max=40), range(1, 41)
        ).rename_categories(str)
        gappy = np.where(random.random(size) < 0.05, np.nan, random.normal(size=size))
        return trimtab.Table.from_columns("abc", [levels, gappy, random.poisson(0.3, size)])

    columns, alarms = outline(table(2000), set()), 0
    for _ in range(400):
        watch = Watch(SimpleNamespace(columns=columns, counts=[2000]))
        watch.see(table(rows), pd.DataFrame())
        alarms += any(each.drifted for each in watch.drift().values())
    assert alarms <= 8
