"""Folders, patterns and samples, through the public API."""

import re

import numpy as np
import pandas as pd
import pyarrow.dataset as ds
import pytest
from scipy.special import expit

import trimtab
from trimtab import DataError
from trimtab.ingest import sampling, typed_copy
from trimtab.report import console

ROWS = 60_000


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, 4)).round(4), columns=list("abcd"))
    return frame.assign(y=(random.random(ROWS) < expit(1.5 * frame.a - frame.b - 5.6)).astype(int))


def cut(frame, folder, parts, suffix="parquet"):
    folder.mkdir()
    for at, rows in enumerate(np.array_split(np.arange(len(frame)), parts)):
        getattr(frame.iloc[rows], f"to_{suffix}")(folder / f"part-{at}.{suffix}", index=False)
    return folder


def test_the_draw_depends_on_the_seed_and_not_on_the_source(frame, tmp_path):
    frame = frame.assign(n=np.arange(ROWS))
    whole = trimtab.build_dataset(frame, "y", sample=3000)
    assert whole.y.sum() == frame.y.sum() and abs(len(whole.y) - 3000) < 200
    assert whole.weights.sum() == pytest.approx(ROWS) and whole.roles["n"] == "id"
    pd.testing.assert_frame_equal(whole.X, frame.loc[whole.X.index, list("abcd")])
    for path in cut(frame, tmp_path / "p", 12), cut(frame, tmp_path / "c", 3, "csv") / "*.csv":
        found = trimtab.load(f"table:{path}", target="y", sample=3000, combine=True)
        pd.testing.assert_frame_equal(found.X, whole.X)
        np.testing.assert_array_equal(found.weights, whole.weights)
    assert not trimtab.build_dataset(frame, "y", sample=3000, seed=1).y.index.equals(whole.y.index)
    assert len(trimtab.load_all(f"table:{tmp_path}/c/*.csv", target="y")) == 3


def test_a_partitioned_folder_is_read_as_pyarrow_reads_it(frame, tmp_path):
    frame = frame.head(3000).assign(year=lambda f: 2020 + f.index % 3, town=["a b", "c/d"] * 1500)
    frame.to_parquet(tmp_path / "t", partition_cols=["year", "town"], index=False)
    (tmp_path / "t" / "_SUCCESS").touch()
    expected = ds.dataset(tmp_path / "t", partitioning="hive").to_table().to_pandas()
    found = trimtab.load(f"table:{tmp_path / 't'}", target="y").X
    assert found.to_dict("list") == expected.drop(columns="y").to_dict("list")


@pytest.mark.parametrize(
    ("suffix", "change"),
    [
        ("csv", lambda part: part.rename(columns=str.upper)),
        ("csv", lambda part: part.assign(**{"": None})),
        ("parquet", lambda part: part.rename(columns=str.upper).astype({"COUNT": "int32"})),
        ("xlsx", lambda part: part.astype(str).rename(columns=str.upper)),
        ("xlsx", lambda part: part.assign(day=part.day.dt.strftime("%d.%m.%Y"))),
    ],
    ids=["capitals", "last separator", "Parquet", "all text", "dates as text"],
)
@pytest.mark.parametrize("odd", [0, 1])
def test_a_part_that_was_saved_another_way(frame, tmp_path, suffix, change, odd):
    whole = frame.head(80).assign(
        count=np.arange(80) % 7,
        size=np.where(np.arange(80) < 40, 2, 2.125),
        day=pd.date_range("2024-01-01", periods=80, unit="us"),
        y=np.arange(80) % 4 // 3,
    )
    for at, part in enumerate([whole[:40], whole[40:]]):
        write = getattr(
            change(part) if at == odd else part, f"to_{suffix}".replace("xlsx", "excel")
        )
        write(tmp_path / f"{at}.{suffix}", index=False)
    found = trimtab.load(f"table:{tmp_path}", target="y").X
    pd.testing.assert_frame_equal(found.rename(columns=str.lower), whole.drop(columns="y"))


def test_groups_are_sampled_whole_unless_they_are_few(frame):
    grouped = frame.assign(who=frame.index // 4, site=frame.index % 5)
    found = trimtab.build_dataset(grouped, "y", group="who", sample=3000)
    assert set(grouped.who[found.y.index].value_counts()) == {4}
    assert found.y.sum() == frame.y.sum() and found.weights.sum() == pytest.approx(ROWS)
    found = trimtab.build_dataset(grouped, "y", group="site", sample=3000)
    assert len(found.y) < 3200 and "too large to sample whole" in found.notices[1]


@pytest.mark.parametrize(
    ("decision", "metrics"),
    [({"cost": 20}, ["cost", "average-precision", "brier"]), ({"budget": 0.05}, ["recall"])],
)
def test_scores_of_a_sample_are_those_of_all_rows(frame, decision, metrics):
    def scores(sample):
        data = trimtab.build_dataset(frame, "y", sample=sample)
        config = {"data": data, "decision": decision, "validation": {"repeats": 1}}
        return trimtab.run(config, jobs=1).scores[metrics].mean()

    np.testing.assert_allclose(scores(12_000), scores("all"), rtol=0.06)


def test_compare_and_fit_on_a_pattern(frame, tmp_path):
    pattern = cut(frame, tmp_path / "p", 3) / "*.parquet"
    result = trimtab.compare(pattern, "y", sample=1500, out=tmp_path / "run", jobs=1)
    assert {"smote", "random-under"} <= set(result.scores["sampler"])
    assert "of 60,000 rows" in " ".join(result.report(details=False).split())
    model = trimtab.fit(tmp_path / "run")
    assert model.card.sampled_from == ROWS and 8000 < sum(model.card.counts) < 10_000
    assert model.card.names == trimtab.fit(result, sample=1500).card.names
    risk = trimtab.predict(model, frame)["probability"]  # with no warning of drift
    assert risk.mean() == pytest.approx(frame.y.mean(), rel=0.05)


def test_a_run_samples_only_if_every_step_can_use_weights(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "LARGE_ROWS", 2000)
    monkeypatch.setattr(sampling.sample_size, "__defaults__", (1000,))
    frame.head(5000).to_parquet(tmp_path / "t.parquet")
    data = {"use": "table", "path": tmp_path / "t.parquet", "target": "y"}

    def rows(**grid):
        result = trimtab.run({"data": data, "validation": {"repeats": 1}, **grid}, jobs=1)
        return result.analysis.manifest.datasets[0].rows

    assert rows(samplers="smote") < 1200
    assert rows(classifiers="knn") == 5000
    assert rows(samplers={"use": "smote", "sampling_strategy": 0.05}) == 5000


def test_a_sampler_balances_a_sample_as_it_would_the_table(frame):
    def brier(sample):
        data = trimtab.build_dataset(frame, "y", sample=sample)
        config = {"data": data, "samplers": "random-under", "validation": {"repeats": 1}}
        return trimtab.run(config, jobs=1).scores["brier"].mean()

    assert brier(5000) == pytest.approx(brier("all"), rel=0.1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f, path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
        (lambda f, path: f.drop(columns="c").to_parquet(path), "lacks the column 'c'"),
        (lambda f, path: f.assign(c="x").to_parquet(path), "holds 'c' as"),
    ],
)
def test_a_bad_part_is_named_and_nothing_is_written(frame, tmp_path, spoil, message):
    folder = cut(frame.head(300), tmp_path / "p", 3)
    spoil(frame.head(10), folder / "part-1.parquet")
    with pytest.raises(DataError, match=f"part-1.parquet.*{message}"):
        trimtab.reduce(folder, output=tmp_path / "out.parquet")
    assert list(tmp_path.iterdir()) == [folder]


def test_reduce_keeps_its_floor_on_rows_outside_the_sample(frame, tmp_path):
    noise = np.random.default_rng(1).normal(size=ROWS)
    table = frame.drop(columns="y").assign(near=frame.a + 0.1 * noise, odd=frame.b, flag=0)
    drawn = trimtab.build_dataset(frame, "y", sample=20_000).y.index  # which hold a smaller sample
    unseen = frame.index.difference(drawn)[0]
    table.loc[unseen, ["odd", "flag"]] = 1000, 1
    folder = cut(table, tmp_path / "p", 3)
    reduced = trimtab.reduce(folder, sample=2000, keep=["a", "b"], output=tmp_path / "out.parquet")
    assert reduced.dropped["column"].tolist() == ["near"]
    assert reduced.dropped["r2"][0] == pytest.approx(table.near.corr(table.a) ** 2, abs=1e-4)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), table[reduced.kept])
    measured = trimtab.dependence(folder, sample=2000)
    assert ["a", "near"] in measured.groups and "of 60,000 rows" in measured.notices[0]
    with pytest.raises(DataError, match="would be read as a part"):
        trimtab.reduce(folder, sample=2000, output=folder / "out.parquet")


def test_a_typed_copy_of_text_takes_types_that_hold_late_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(typed_copy, "BLOCK_CELLS", 10)
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.integers(0, 99, 200), "z": random.normal(size=200).round(3)})
    table = table.astype(object)
    table.loc[199, "x"] = 0.5
    trimtab.reduce(cut(table, tmp_path / "p", 4, "csv"), output=tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), table.astype(float))


def test_a_log_gets_the_progress_of_each_scan(frame, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(console, "LOG_INTERVAL", -1)
    folder = cut(frame, tmp_path / "p", 3)
    trimtab.dependence(folder, sample=500)
    assert not capsys.readouterr().err
    trimtab.dependence(folder, sample=500, verbose=True)
    assert re.search(r"Sampling: 40,000 of 60,000 rows, about \d+ s left", capsys.readouterr().err)
