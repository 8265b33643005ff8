"""The page that answers for one table."""

import re

import numpy as np
import pandas as pd
import pytest

import trimtab

pytestmark = pytest.mark.usefixtures("in_process")
PARTS = ["Model", "Columns", "Rebalancing", "Reviewing", "Next"]


def reviews(text):
    """Rows reviewed, share caught and precision."""
    found = re.findall(r"([\d,]+) rows? +[\d.]+% +([\d.]+)% +([\d.]+)%", text)
    return [(int(n.replace(",", "")), float(a) / 100, float(b) / 100) for n, a, b in found]


def test_a_table_with_long_names_and_many_cautions_fits_forty_lines(cli, monkeypatch):
    random = np.random.default_rng(0)
    names = [f"a rather long name of the measurement number {at}" for at in range(14)]
    table = pd.DataFrame(random.normal(size=(1200, 14)), columns=names)
    drift = np.linspace(-2, 2, 1200)
    table["y"] = table.sum(axis=1) / 2 + drift + random.logistic(size=1200) > 3
    table["patient_id"] = random.integers(400, size=1200)
    pd.concat([table, table[table["y"]].head(60)]).to_csv("table.csv", index=False)
    monkeypatch.setenv("COLUMNS", "80")
    page = cli("compare", "table.csv", "--target", "y", "--budget", 50).stdout
    assert len(page.splitlines()) <= 40 and max(map(len, page.splitlines())) <= 80
    assert page.splitlines()[1].startswith("• ") and "--skip-check" in page
    assert re.findall(r"^(\w+): ", page, re.MULTILINE) == PARTS
    assert 50 in [rows for rows, *_ in reviews(page)]
    assert "trimtab fit runs/table -o" in page and "Differences" not in page
    details = cli("report", "runs/table", "--details").stdout
    assert "Differences" in details and "Calibration" in details
    html = trimtab.read_run("runs/table").report("html")
    assert html.partition("<details>")[0].count("<svg") == 3


def test_the_capacity_table_is_what_new_rows_give(toy):
    data, new = toy(6000, 300), toy(100_000, 5000, seed=1)
    result = trimtab.run({"data": data, "validation": {"repeats": 1}})
    ranked = new.y.to_numpy()[np.argsort(-trimtab.fit(result).predict_proba(new.X)[:, 1])]
    assert [rows for rows, *_ in reviews(repr(result))] == [60, 120, 300, 600, 1200]
    for rows, caught, precision in reviews(repr(result)):
        top = ranked[: rows * 100_000 // 6000]
        assert caught == pytest.approx(top.sum() / 5000, abs=0.05)
        assert precision == pytest.approx(top.mean(), abs=0.1)


def test_a_rate_that_rises_with_time_does_not_flatter_the_capacity_table():
    random = np.random.default_rng(0)
    time = np.linspace(0, 1, 20_000)
    X = pd.DataFrame({"x": random.normal(size=20_000)})
    y = random.logistic(size=20_000) < 5 * time - 5 + 0.2 * X["x"]
    result = trimtab.run({"data": trimtab.Dataset("rising", X, y, True, time=time)})
    assert reviews(repr(result))[-1][1] < 0.27  # of the positives, in a fifth of the rows


def test_with_several_classes_the_cases_are_those_of_the_rarest():
    def table(rows, seed):
        random = np.random.default_rng(seed)
        kind = random.permutation(np.repeat([0, 1, 2], np.array([12, 1, 7]) * rows // 20))
        values = random.normal(size=(rows, 2)) + np.array([[0, 0], [2, 0], [0, 2]])[kind]
        return pd.DataFrame(values, columns=["a", "b"]).assign(kind=np.take(["x", "y", "z"], kind))

    dataset, new = trimtab.build_dataset(table(6000, 0), "kind"), table(20_000, 1)
    result = trimtab.run({"data": dataset, "validation": {"repeats": 1}})
    model, page = trimtab.fit(result), " ".join(repr(result).split())
    rare, flagged = new["kind"] == "y", model.predict(new) == "y"
    cases = re.search(r"(\d+) are 'y'. It flags (\d+), and so catches (\d+)", page).groups()
    expected = [1000 * each.mean() for each in (rare, flagged, rare & flagged)]
    np.testing.assert_allclose(list(map(int, cases)), expected, rtol=0.1)

    ranked = rare.to_numpy()[np.argsort(-model.predict_proba(new)[:, 1])]
    check = " ".join(repr(trimtab.evaluate(model, new)).split())
    assert f"flags {flagged.sum():,} rows as 'y'" in check
    for text, size, tolerance in (page, 6000, 0.05), (check, 20_000, 0.001):
        assert len(reviews(text)) == 5
        for rows, caught, _ in reviews(text):
            top = ranked[: rows * 20_000 // size]
            assert caught == pytest.approx(top.sum() / rare.sum(), abs=tolerance)


def test_a_forced_cut_says_what_it_loses_and_equal_classes_need_no_rebalancing():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 3)), columns=[*"abc"])
    result = trimtab.compare(table.assign(y=table.sum(axis=1) > 0), "y", max_columns=1)
    loss = result.frontier.query("recommended")["loss"].item()
    page = " ".join(repr(result).split())
    assert loss > 0.1 and f"So few lose {loss:.4f} in auc" in page
    assert "Rebalancing: Not needed" in page


def test_weights_as_large_as_sums_of_money_are_written_in_full():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400), "balance": 50_000})
    table["y"] = table["x"] + rng.normal(size=400) > 1.5
    result = trimtab.compare(table, "y", weight="balance")
    answer = result.report(details=False)
    assert "out of a weight of 20,000,000:" in answer
    assert re.search(r"^ *4,000,000 +20.0%", answer, re.M)
    assert "20,000,000" in str(trimtab.explain(trimtab.fit(result)))
