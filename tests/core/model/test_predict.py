import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest

import trimtab
from trimtab import DataError, TrimtabError
from trimtab.data.ranking import top_share
from trimtab.model import budget
from trimtab.model.decision import describe_rule
from trimtab.model.drift import Watch
from trimtab.model.new_rows import to_table
from trimtab.model.scoring import score_batches

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def notices(model, table):
    with pytest.warns(UserWarning) as caught:
        trimtab.predict(model, table)
    return "\n".join(str(each.message) for each in caught)


WRITERS = {
    "plain.csv": lambda table, path: table.to_csv(path, index=False),
    "german.csv.gz": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    ),
    "typed.parquet": lambda table, path: table.to_parquet(path),
    "book.xlsx": lambda table, path: table.to_excel(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_of_file_gives_the_scores_of_the_frame(model, saved, later, tmp_path, name):
    shuffled = later.drop(columns="outcome").iloc[:, ::-1].rename(columns=str.upper).assign(more=1)
    WRITERS[name](shuffled, tmp_path / name)
    scored, expected = trimtab.predict(saved, tmp_path / name), trimtab.predict(model, later)
    assert list(scored) == ["CLAIM_ID", "probability", "prediction"]
    assert scored["CLAIM_ID"].tolist() == later["claim_id"].tolist()  # with the leading zeros
    np.testing.assert_allclose(scored["probability"], expected["probability"], rtol=1e-12)
    assert scored["prediction"].tolist() == expected["prediction"].tolist()


def test_a_frame_keeps_its_index_and_is_not_changed(model, later):
    frame = later.set_index(later.index[::-1] % 7).assign(prediction="mine")
    before = frame.copy()
    scored = trimtab.predict(model, frame, keep=["net", "prediction"])
    pd.testing.assert_frame_equal(frame, before)
    assert list(scored) == ["claim_id", "net", "prediction_2", "probability", "prediction"]
    pd.testing.assert_frame_equal(scored[["claim_id", "net"]], frame[["claim_id", "net"]])


def test_types_and_spellings_do_not_matter(model, later):
    other = later.astype({"net": str, "age": "Float64", "filed": str}).assign(
        region=(later["region"].str.upper() + " ").astype("category")
    )
    np.testing.assert_allclose(model.predict_proba(other), model.predict_proba(later))
    np.testing.assert_allclose(model.predict_proba(later[3:4]), model.predict_proba(later)[3:4])


@pytest.mark.parametrize("pipeline", ["lda", "tree"])
def test_an_infinity_and_an_empty_column_count_as_missing(result, later, pipeline):
    model = trimtab.fit(result, pipeline=pipeline)
    expected = model.predict_proba(later.assign(net=np.nan, filed=pd.NaT))
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(
        model.predict_proba(later.assign(net=np.inf, filed=None)), expected
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns=["age", "region"]), "lacks 'age' and 'region', which the model"),
        (lambda t: t.rename(columns={"net": "nett"}), "Is 'nett' meant to be 'net'"),
        (
            lambda t: t.assign(net=["1"] * 399 + ["soon"]),
            "'net'.* 40[01].*'soon'|40[01].*'net'.*'soon'",
        ),
        (lambda t: t.assign(filed=1.5), "'filed'.*date"),
        (lambda t: pd.concat([t, t["net"]], axis=1), "two columns named 'net'"),
        (lambda t: t.assign(NET=1).rename(columns={"net": "Net"}), "'NET' and 'Net' for"),
    ],
)
def test_a_bad_table_is_refused_and_nothing_is_written(model, later, tmp_path, change, message):
    with pytest.raises(DataError, match=message):
        trimtab.predict(model, change(later))
    change(later).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(DataError, match=message):
        trimtab.predict(model, tmp_path / "new.csv", out=tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


def test_no_input_is_replaced_and_no_id_is_a_formula(saved, later, tmp_path):
    later.assign(claim_id="=1+1").to_csv(path := tmp_path / "new.csv", index=False)
    for taken in path, saved:
        with pytest.raises(TrimtabError, match="also an input"):
            trimtab.predict(saved, path, out=taken)
    assert trimtab.predict(saved, path, out=tmp_path / "out.csv") == 400
    assert set(pd.read_csv(tmp_path / "out.csv")["claim_id"]) == {"'=1+1"}


def test_the_training_file_settles_what_a_new_one_leaves_open(run, claims, tmp_path):
    train = claims(300).assign(age=lambda table: table["age"].fillna(-99))
    options = {"index": False, "date_format": "%d/%m/%Y"}
    train.to_csv(tmp_path / "a.csv", **options)
    entry = {"use": "table", "path": tmp_path / "a.csv", "target": "outcome", "missing": ["-99"]}
    model = trimtab.fit(run(entry))
    new = train[:2].assign(filed=pd.Timestamp("2024-02-01"), age=[-99, 30])
    new.to_csv(tmp_path / "b.csv", **options)
    expected = trimtab.predict(model, new.assign(age=[np.nan, 30]))["probability"]
    np.testing.assert_allclose(trimtab.predict(model, tmp_path / "b.csv")["probability"], expected)


def test_without_a_header_no_column_slips_into_the_targets_place(run, claims, tmp_path):
    train = claims(300)[["net", "outcome", "age", "noise"]]
    for name, table in {"all": train, "new": train.drop(columns="outcome")}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False, header=False)
    train.assign(a=1.5).to_csv(tmp_path / "wide.csv", index=False, header=False)
    model = trimtab.fit(run({"use": "table", "path": tmp_path / "all.csv", "target": 2}))
    with pytest.warns(UserWarning):
        scored = [trimtab.predict(model, tmp_path / name) for name in ("all.csv", "new.csv")]
    pd.testing.assert_frame_equal(*scored)
    with pytest.raises(DataError, match="no header and 5 columns"):
        trimtab.predict(model, tmp_path / "wide.csv")


def test_rows_like_the_training_rows_raise_no_notice(model, claims):
    for seed, rows in enumerate([1, 2, 5, 10, 30, 100, 10_000]):
        trimtab.predict(model, claims(rows, seed + 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"region": ["east", None] + ["west"] * 398},
            r"in 2 of 400 rows, such as 'east' and '(missing)'",
        ),
        ({"region": "west"}, "'region' has drifted: 'west' is in 100% of rows, against 3"),
        ({"net": lambda t: t["net"] + 30}, "'net' has drifted: "),
        ({"age": np.nan}, "'age' has drifted: it is empty in 100% of rows, against 5%"),
        ({"age": lambda t: t["age"].mask(t.index == 5, 999)}, "'age' holds 999, far outside"),
        ({"filed": pd.Timestamp("2025-03-01")}, "100% of it is above 2024-11-"),
    ],
)
def test_unseen_levels_and_drift_are_reported(model, later, change, message):
    said = notices(model, later.assign(**change))
    assert message in said
    assert all(line.startswith(repr(*change)) for line in said.splitlines())


def test_drift_late_in_a_stream_is_seen(model, claims):
    watch = Watch(model.card)
    frame = trimtab.parse_cells(claims(3000, 1))[model.card.names]
    for at in range(30):
        batch = frame.assign(net=frame["net"] + 200 * (at >= 18))
        watch.see(to_table(batch, model.card), batch)
    assert watch.counts[0].sum() == 90_000
    assert watch.counts[0][-2] / 90_000 == pytest.approx(0.4 + 0.6 * 0.1, abs=0.02)
    assert [notice[:11] for notice in watch.notices()] == ["'net' holds", "'net' has d"]


def test_a_budget_is_a_share_of_all_batches_together(result, model, claims):
    budgeted = trimtab.fit(result, budget=0.1)
    new = claims(1000, 3)
    new = new.iloc[np.argsort(model.predict_proba(new)[:, 0])]
    batches = [
        (new.iloc[at : at + 100, :1], trimtab.parse_cells(new[at : at + 100])[model.card.names])
        for at in range(0, 1000, 100)
    ]
    parts = score_batches(budgeted, batches, Watch(budgeted.card))
    scored = pd.concat(parts)
    assert scored["prediction"].tolist() == ["honest"] * 900 + ["fraud"] * 100
    assert scored["claim_id"].tolist() == new["claim_id"].tolist()


@pytest.mark.parametrize("share", [0.0001, 0.1, 0.5, 0.9999])
@pytest.mark.parametrize("decimals", [15, 0, -3])
def test_a_streamed_budget_flags_exactly_the_top(share, decimals):
    scores = np.random.default_rng(0).normal(size=1000).round(decimals)
    batches = ((at, scores[at : at + 37]) for at in range(0, len(scores), 37))
    flags = np.concatenate(
        [flags for _, flags in budget.flag_top(batches, partial(top_share, share=share))]
    )
    count = round(share * 1000)
    np.testing.assert_array_equal(np.sort(scores[flags == 1]), np.sort(scores)[1000 - count :])
    if decimals < 0:  # all are tied, and no part of the file is favoured
        assert flags[:600].sum() == pytest.approx(0.6 * count, abs=20)


def test_a_budget_does_not_hold_the_rows():
    random = np.random.default_rng(0)
    batches = ((rows := random.normal(size=(2000, 50)), rows[:, 0].copy()) for _ in range(50))
    tracemalloc.start()
    flagged = sum(
        flags.sum() for _, flags in budget.flag_top(batches, partial(top_share, share=0.1))
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert flagged == 10_000
    assert peak < 8e6  # the rows take 40 MB


def test_a_budget_may_be_a_count(result, later, tmp_path):
    model = trimtab.fit(result, pipeline="lda", budget=50, out=tmp_path / "m.skops")
    top = model.predict_proba(later)[:, 0].argsort().argsort() >= 350
    later.to_csv(tmp_path / "new.csv", index=False)
    from_files = trimtab.predict(tmp_path / "m.skops", tmp_path / "new.csv")["prediction"]
    for labels in model.predict(later), from_files:
        np.testing.assert_array_equal(labels == "fraud", top)
    assert (trimtab.predict(model, later, budget=1)["prediction"] == "fraud").sum() == 1
    assert "for the top 50 rows of each" in describe_rule(model.card)


@pytest.mark.parametrize("pipeline", ["lda", "tree"])
@pytest.mark.parametrize(("given", "rows"), [(0.1, 9), (150, 150)])
def test_small_tables_use_the_cut_off_from_training(result, claims, pipeline, given, rows):
    model, new = trimtab.fit(result, pipeline=pipeline, budget=given), claims(900, 5)
    flags = np.concatenate([model.predict(new[at : at + rows]) for at in range(0, 900, rows)])
    risk, flagged = model.predict_proba(new)[:, 0], flags == "fraud"
    assert flagged.mean() == pytest.approx(0.1, abs=0.035)  # 150 of training's 1,500
    assert risk[flagged].min() > risk[~flagged].max()
    for row, label in (risk.argmax(), "fraud"), (risk.argmin(), "honest"):
        with pytest.warns(UserWarning, match="on 1 row, so .* in training, a risk of 0"):
            assert trimtab.predict(model, new.iloc[[row]])["prediction"].item() == label


@pytest.mark.parametrize("sample", ["all", 1000])
def test_a_count_is_of_rows_whatever_they_weigh(sample):
    random = np.random.default_rng(0)
    size = random.normal(size=4000)
    fraud = size + random.normal(size=4000) > 2
    table = pd.DataFrame({"size": size, "amount": np.exp(5 + size), "fraud": fraud})
    dataset = trimtab.build_dataset(table, "fraud", weight="amount", sample=sample)
    config = {"data": dataset, "decision": {"budget": 200}, "validation": {"repeats": 1}}
    result = trimtab.run(config)
    held_out = result.predictions()
    stands_for = held_out["weight"] / table["amount"].to_numpy()[held_out["row"]]
    assert stands_for @ held_out["decision"] == pytest.approx(200, abs=0 if sample == "all" else 10)
    caught = held_out.query("label == 1").groupby("fold")
    recall = [np.average(fold["decision"], weights=fold["weight"]) for _, fold in caught]
    np.testing.assert_allclose(result.scores["recall"], recall)
    assert "out of a weight of" in result.report(details=False)

    model = trimtab.fit(result)
    assert model.predict(table).sum() == 200
    check = trimtab.evaluate(model, table)
    assert "flags 200 rows" in " ".join(check.report().split())
    assert check.scores.loc["recall", "observed"] == pytest.approx(np.mean(recall), abs=0.05)
