"""Tables whose scores would flatter, and sound ones that resemble them."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC, SVMSMOTE, BorderlineSMOTE

import trimtab
from trimtab import DataError, build_dataset


@pytest.fixture
def random():
    return np.random.default_rng(0)


def table(cells, y):
    return pd.DataFrame(cells).add_prefix("x").assign(y=np.asarray(y, int))


def noise(random, rows=1000, columns=8, rare=100):
    return table(random.normal(size=(rows, columns)), random.permutation(rows) < rare)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def said(dataset):
    return " ".join(dataset.notices)


def auc(dataset):
    config = {"data": dataset, "classifiers": ["knn"], "validation": {"folds": 4, "repeats": 2}}
    return trimtab.run(config, jobs=1).scores["auc"].mean()


def whole_share(dataset, keys):
    """The share of the keys whose rows all lie in one group."""
    return (pd.Series(dataset.groups).groupby(np.asarray(keys)).nunique() == 1).mean()


def episodes(random, rows=3000):
    walks = random.normal(size=(rows, 8)).cumsum(axis=0)
    frame = table(walks, np.repeat(random.random(rows // 20) < 0.15, 20))
    return frame.assign(hour=pd.date_range("2024", periods=rows, freq="h"))


def specimens(random, count=60, each=8):
    """Similar rows with one label for each specimen, and the specimen of each row."""
    specimen = np.repeat(np.arange(count), each)
    cells = random.normal(size=(count, 10))[specimen] + random.normal(0, 0.3, (len(specimen), 10))
    return table(cells, (random.permutation(count) < count / 4)[specimen]), specimen


def balanced(frame, sampler=None):
    X, y = (sampler or SMOTE(random_state=0)).fit_resample(frame.drop(columns="y"), frame.y)
    return pd.concat([X, y], axis=1)


def drifting(random, rows=4000, turn=np.pi / 2):
    """Claims at a steady rate of fraud, whose telling column changes from x0 to x1."""
    frame = noise(random, rows, rare=rows // 10)
    angle = np.linspace(0, turn, rows)
    frame["x0"] += 1.5 * np.cos(angle) * frame.y
    frame["x1"] += 1.5 * np.sin(angle) * frame.y
    return frame


@pytest.mark.parametrize("layout", ["as written", "no dates", "shuffled", "sorted by label"])
def test_episodes_stay_together(random, layout):
    frame = episodes(random)
    frame = {
        "as written": frame,
        "no dates": frame.drop(columns="hour"),
        "shuffled": shuffled(frame),
        "sorted by label": frame.sort_values("y"),
    }[layout]
    dataset = build_dataset(frame, "y")
    assert whole_share(dataset, frame.index.where(frame.y == 1) // 20) == 1
    assert "--skip-check runs" in said(dataset)
    assert dataset.order is None
    assert auc(dataset) < 0.6
    assert auc(build_dataset(frame, "y", skip_check=["runs", "copies"])) > 0.9


def test_a_series_with_too_few_episodes_to_group_gets_an_order(random):
    frame = episodes(random).assign(y=np.arange(3000) % 1000 // 50 == 9)
    dataset = build_dataset(frame, "y")
    assert dataset.order.tolist() == list(range(3000))
    assert "sorted" not in said(dataset)


@pytest.mark.parametrize("names", ["text", "numbers", "numbers by label"])
@pytest.mark.parametrize("mixed", [False, True])
def test_subjects_under_any_name(random, names, mixed):
    frame, specimen = specimens(random)
    frame["slide"] = {
        "text": [f"S-{number}" for number in specimen],
        "numbers": 1000 + 7 * specimen,
        "numbers by label": 100 * frame.y + specimen,
    }[names]
    frame = shuffled(frame) if mixed else frame
    dataset = build_dataset(frame, "y")
    assert whole_share(dataset, frame.slide) == 1
    assert len(set(dataset.groups)) == 60
    assert "slide" not in dataset.X
    assert dataset.roles["slide"] == "id"
    assert "--skip-check subjects" in said(dataset)
    assert auc(dataset) < 0.65
    undone = build_dataset(frame, "y", skip_check=["subjects", "runs", "copies"])
    assert undone.groups is None
    assert "slide" in undone.X


def test_subjects_whose_label_varies(random):
    frame, specimen = specimens(random, count=40, each=30)
    frame["y"] = random.random(len(frame)) < np.where(frame.y, 0.6, 0.05)
    frame = shuffled(frame.assign(donor=[f"D{number}" for number in specimen]))
    assert whole_share(build_dataset(frame, "y"), frame.donor) == 1


def test_what_is_constant_for_a_subject_stays_a_feature(random):
    frame, specimen = specimens(random)
    frame["income"] = random.choice(90_000, 60, replace=False)[specimen]
    for column in ("patient_id", "slide"):
        dataset = build_dataset(frame.assign(**{column: [f"S{n}" for n in specimen]}), "y")
        assert "income" in dataset.X
        assert column not in dataset.X


@pytest.mark.parametrize("each", [3, 8])
@pytest.mark.parametrize("by_label", [False, True])
def test_contiguous_subjects_with_no_column(random, each, by_label):
    frame, specimen = specimens(random, count=480 // each, each=each)
    frame = frame.sort_values("y", kind="stable") if by_label else frame
    dataset = build_dataset(frame, "y")
    assert whole_share(dataset, specimen[frame.index]) > 0.9
    assert auc(dataset) < 0.65


@pytest.mark.parametrize("effect", [1, 2])
def test_a_category_with_a_real_effect_is_no_subject(random, effect):
    place = random.permutation(3000) // 10
    frame = noise(random, 3000).assign(zip=10_000 + place, latitude=random.random(300)[place])
    frame["y"] = random.logistic(size=3000) < effect * random.normal(size=300)[place] - 2
    dataset = build_dataset(frame, "y")
    assert dataset.groups is None
    assert "zip" in dataset.X


@pytest.mark.parametrize("keys", [["y"], ["y", "x0"]])
def test_a_table_sorted_by_label(random, keys):
    dataset = build_dataset(drifting(random).sort_values(keys, kind="stable"), "y")
    assert (dataset.groups, dataset.order) == (None, None)
    assert "sorted by label" in said(dataset)
    assert "--ordered" not in said(dataset)


def test_a_table_sorted_by_a_telling_column(random):
    frame = noise(random, 3000)
    frame["x1"] += frame.x0
    frame["y"] = 3 * frame.x0 + random.logistic(size=3000) > 4
    dataset = build_dataset(frame.sort_values("x0"), "y")
    assert (dataset.groups, dataset.order) == (None, None)


@pytest.mark.parametrize("fresh", [["filed"], ["stamp"], ["version"], ["filed", "stamp"]])
@pytest.mark.parametrize("copies", [5, 9])
def test_copies_with_a_fresh_date_or_counter(random, fresh, copies):
    frame = noise(random)
    frame = pd.concat([frame] + [frame[frame.y == 1]] * (copies - 1))
    stamps = {
        "filed": pd.Timestamp("2024") + pd.to_timedelta(random.integers(700, size=len(frame)), "D"),
        "stamp": random.integers(10**9, size=len(frame)),
        "version": random.integers(20, size=len(frame)),
    }
    frame = frame.assign(**{name: stamps[name] for name in fresh})
    dataset = build_dataset(frame, "y")
    assert whole_share(dataset, frame.index) == 1
    assert len(set(dataset.groups)) == 1000
    assert f"in all but {fresh[0]!r}" in said(dataset)
    assert (dataset.positive, dataset.order) == (1, None)
    assert auc(dataset) < 0.6
    assert build_dataset(frame, "y", skip_check=["copies", "subjects"]).groups is None


@pytest.mark.parametrize("mixed", [False, True])
def test_copies_with_added_noise(random, mixed):
    frame = noise(random)
    frame = pd.concat([frame] + [frame[frame.y == 1]] * 4)
    frame.iloc[1000:, :-1] += random.normal(0, 0.05, (400, 8))
    frame = shuffled(frame) if mixed else frame
    dataset = build_dataset(frame, "y")
    assert whole_share(dataset, frame.index) == 1
    assert dataset.order is None
    assert auc(dataset) < 0.6


def test_shuffled_subjects_with_no_column(random):
    frame, specimen = specimens(random)
    frame = shuffled(frame)
    assert whole_share(build_dataset(frame, "y"), specimen[frame.index]) > 0.9


@pytest.mark.parametrize(
    ("columns", "decimals", "mixed"),
    [
        (2, 15, True), (2, 2, False), (3, 1, False), (5, 3, True), (10, 15, False),
        (4, 2, True), (5, 1, True), (10, 15, True),
        (10, 2, True), (10, 1, True), (100, 2, True),
    ],
)  # fmt: skip
def test_noise_balanced_by_smote_scores_as_noise(random, columns, decimals, mixed):
    frame = balanced(noise(random, columns=columns)).round(decimals)
    frame = shuffled(frame) if mixed else frame
    dataset = build_dataset(frame.assign(y=np.where(frame.y, "bad", "good")), "y")
    assert dataset.positive == "bad"
    assert (dataset.y == "good").sum() == 900
    assert 70 <= (dataset.y == "bad").sum() <= 120
    assert "--skip-check blends" in said(dataset)
    assert auc(dataset) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "sampler",
    [ADASYN(), BorderlineSMOTE(), SVMSMOTE(), SMOTE(sampling_strategy=0.2), SMOTE(k_neighbors=30)],
    ids=str,
)
def test_the_kin_of_smote(random, sampler):
    frame = shuffled(balanced(noise(random), sampler.set_params(random_state=0)))
    dataset = build_dataset(frame, "y")
    assert (dataset.positive, len(dataset.y)) == (1, pytest.approx(1000, abs=3))
    assert len(build_dataset(frame, "y", skip_check=["blends"]).y) == len(frame)


def test_blends_with_categories_ids_and_a_time(random):
    frame = noise(random, columns=4).assign(shop=random.choice(list("abcd"), 1000))
    frame = balanced(frame, SMOTENC(["shop"], random_state=0))
    frame = frame.assign(id=frame.index, day=random.integers(300, size=len(frame)))
    dataset = build_dataset(frame, "y", time="day")
    assert dataset.X.index.tolist() == list(range(1000))
    assert dataset.time.tolist() == frame.day[:1000].tolist()


def test_blends_in_several_classes(random):
    frame = noise(random).assign(y=random.choice(3, 1000, p=[0.8, 0.1, 0.1]))
    assert build_dataset(balanced(frame), "y").X.index.tolist() == list(range(1000))


def test_blends_of_too_few_rows_are_refused(random):
    with pytest.raises(DataError, match=r"Only 7 real rows.*--skip-check blends"):
        build_dataset(balanced(noise(random, rare=7)), "y")


@pytest.mark.parametrize("columns", [2, 3, 5])
@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_a_dense_class_on_a_lattice_is_not_blended(random, columns, decimals):
    frame = noise(random, columns=columns, rare=450)
    frame.iloc[:, :-1] *= np.where(frame.y, 1.0, 10.0)[:, None]
    assert len(build_dataset(frame.round(decimals), "y").y) == 1000


def test_a_drifting_pattern_sets_the_order(random):
    frame = drifting(random)
    dataset = build_dataset(frame, "y")
    assert dataset.order.tolist() == list(range(4000))
    assert (dataset.groups, dataset.time) == (None, None)
    assert "--skip-check order" in said(dataset)
    assert build_dataset(frame, "y", skip_check="order").order is None
    assert build_dataset(frame, "y", ordered=True).order is None
    assert build_dataset(shuffled(frame), "y").order is None


def test_drift_by_a_date(random):
    day = np.arange(4000) // 10
    frame = drifting(random).assign(filed=pd.Timestamp("2024") + pd.to_timedelta(day, "D"))
    for mixed in (shuffled(frame), frame.sort_values("y"), frame[::-1]):
        assert build_dataset(mixed, "y").order.tolist() == day[mixed.index].tolist()
    assert build_dataset(frame, "y", time="filed").order is None
    assert build_dataset(shuffled(frame).rename(columns={"filed": "born"}), "y").order is None


def test_columns_of_the_calendar_are_no_drift(random):
    alarms = 0
    for _ in range(60):
        frame = noise(random, columns=3)
        when = pd.Timestamp("2024") + pd.to_timedelta(np.sort(random.integers(900, size=1000)), "D")
        frame = frame.assign(x0=frame.x0 + frame.y, when=when, year=when.year, month=when.month)
        alarms += build_dataset(frame, "y").order is not None
    assert alarms <= 3


@pytest.mark.parametrize("keys", [["x0"], ["sex", "x0"], ["region", "x0"]])
def test_a_table_sorted_by_its_columns_has_no_time_order(random, keys):
    frame = noise(random, 2000, rare=200)
    frame["x0"] += 2 * frame.y
    frame["sex"], frame["region"] = (random.choice(each, 2000) for each in ([*"fm"], [*"nesw"]))
    assert build_dataset(frame.sort_values(keys), "y").order is None


def test_a_drifting_rate_sets_the_order(random):
    frame = noise(random).assign(y=random.random(1000) < np.linspace(0, 0.7, 1000) ** 2)
    dataset = build_dataset(frame, "y")
    assert dataset.order is not None
    assert dataset.groups is None


@pytest.mark.parametrize("rare", [8, 30, 60])
def test_few_positives_raise_no_alarm(random, rare):
    for _ in range(25):
        frame = noise(random, 400, rare=rare)
        frame["x0"] += frame.y
        dataset = build_dataset(frame, "y")
        assert len(dataset.y) == 400
        assert dataset.groups is None
        assert dataset.order is None


def test_a_strong_column_is_asked_about_and_not_accused(random):
    frame = noise(random)
    notice = said(build_dataset(frame.assign(age=frame.x0 + 1.4 * frame.y).drop(columns="x0"), "y"))
    assert "'age'" in notice
    assert "known when the prediction is made?" in notice
    assert "leak" not in notice
    assert "--drop age" not in notice


def test_an_unknown_check_is_refused(random):
    with pytest.raises(DataError, match=r"--skip-check\). Did you mean 'blends'"):
        build_dataset(noise(random), "y", skip_check=["blend"])


def test_public_tables(shared):
    for path in sorted((shared / "data/benchmark").glob("*.parquet")):
        frame = shuffled(pd.read_parquet(path).drop(columns="held_out"))
        dataset = build_dataset(frame, "y")
        assert dataset.X.shape[0] == len(frame), path.stem
        assert dataset.order is None, path.stem
        assert (dataset.groups is not None) == (path.stem in ("hiva", "kc1")), path.stem
    bank = build_dataset(pd.read_csv(shared / "data/tables/bank-full.csv.gz", sep=";"), "y")
    assert bank.order is not None
    assert bank.groups is None
    assert "'duration'" in said(bank)
    assert "leak" not in said(bank)
