import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from trimtab import DataError, parse_cells
from trimtab_plugins.loaders.table.loader import load_table, open_table

ARFF = """% a comment
@RELATION demo
@attribute 'full name' string
@attribute size REAL
@attribute grade {1, 2}
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute class {'not, well', "très bien"}

@DATA
'O\\'Neil, "Al"', 1.234, 1, "01/02/2024 08:00", 'not, well' % the first
% between rows
Bo,?,?,?,"très bien"
{0 'C, D', 4 'très bien'}
"""
KEEL = """@relation demo
@attribute Class{positive,negative}
@attribute a real[0.0, 9.0]
@attribute b integer [0, 9]
@inputs a, b
@outputs Class
@data
negative, 1.5, <null>
negative , 2.5, 3
positive, 0.5, 4
"""


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return write


def test_arff(save):
    frame = parse_cells(open_table(save(ARFF, "demo.arff")).read())
    assert frame["full name"].tolist() == ['O\'Neil, "Al"', "Bo", "C, D"]
    np.testing.assert_array_equal(frame["size"], [1.234, np.nan, 0])
    assert frame.grade.tolist() == ["1", np.nan, "1"]
    assert frame.seen.tolist() == [pd.Timestamp("2024-02-01 08:00"), pd.NaT, pd.NaT]
    assert frame["class"].tolist() == ["not, well", "très bien", "très bien"]


def test_keel_declares_its_target(save):
    dataset = load_table(save(KEEL, "demo.dat"))
    assert (dataset.y.name, dataset.positive) == ("Class", "positive")
    np.testing.assert_array_equal(dataset.X, [[1.5, np.nan], [2.5, 3], [0.5, 4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (KEEL[:60], "truncated"),
        (KEEL[:-4], "line 10.*truncated"),
        (KEEL.partition("negative,")[0], "no rows"),
        (KEEL.replace("2.5", "big"), "line 9.*'big'"),
        (KEEL.replace("integer", "relational"), "line 4"),
        (KEEL + "{7 1}\n", "sparse row"),
        (KEEL + "posit, 1, 1\n", "line 11.*'posit'.*positive and negative"),
    ],
    ids=range(7),
)
def test_broken_arff(content, message, save):
    with pytest.raises(DataError, match=message):
        parse_cells(open_table(save(content, "demo.dat")).read())


def test_workbook_with_notes_and_a_title(claims, workbook):
    rows = [[], [None, "Claims"], *([None, *row] for row in [claims.columns, *claims.values])]
    path = workbook(Notes=[["Made by hand"]], Data=[*rows, [None, "Total", None, 5.5]])
    table = open_table(path)
    assert_frame_equal(parse_cells(table.read()), claims)
    assert_frame_equal(parse_cells(open_table(path, **table.settings).read()), claims)
    assert "not 'Notes'" in table.notices[0]


def test_choice_of_sheet(workbook):
    path = workbook(May=[["a"], [1]], June=[["a"], [2]])
    choices = [{}, {"sheet": "june"}, {"sheet": 2}, {"like": {"sheet": "June"}}]
    assert [parse_cells(open_table(path, **choice).read()).a[0] for choice in choices] == [
        1,
        2,
        2,
        2,
    ]
    with pytest.raises(DataError, match="Did you mean 'June'"):
        open_table(path, sheet="Jun")


def test_number_cells_are_never_in_doubt(workbook):
    rows = [["a", "b", "c"], [1.234, "1,5", 1.234], [5, "2,5", "-"], ["n/a", "3", 7]]
    frame = parse_cells(open_table(workbook(Data=rows)).read())
    np.testing.assert_array_equal(frame, [[1.234, 1.5, 1.234], [5, 2.5, np.nan], [np.nan, 3, 7]])


def test_merged_cells_fill_their_rows(workbook):
    path = workbook(Data=[["ward", "n"], ["A", 1], [None, 2], ["B", 3]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert parse_cells(open_table(path).read()).ward.tolist() == ["A", "A", "B"]


def test_parquet_types(tmp_path):
    columns = {
        "price": [Decimal("1.50"), None],
        "flag": [True, None],
        "day": [dt.date(2024, 2, 1), None],
        "moment": pa.array([0, 1], pa.timestamp("s", "Asia/Tokyo")),
        "wait": [dt.timedelta(hours=12), None],
        "key": [2**60 + 1, None],
        "grade": pa.array(["1", "2"]).dictionary_encode(),
        "tags": [["a"], None],
        "nothing": [None, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    frame = parse_cells(open_table(tmp_path / "t.parquet").read())
    assert frame.iloc[0].tolist()[:-1] == [
        *(1.5, 1, pd.Timestamp("2024-02-01"), pd.Timestamp(0), 0.5, str(2**60 + 1), "1", "['a']")
    ]
    assert frame.iloc[1].isna().sum() == 7


@pytest.mark.parametrize("row_group_size", [7, 1000])
def test_what_is_read_from_parquet_can_be_edited(claims, tmp_path, row_group_size):
    claims = claims.assign(gappy=claims.amount.mask(claims.index == 9))
    claims.to_parquet(path := tmp_path / "t.parquet", row_group_size=row_group_size)
    table = open_table(path)
    frame = parse_cells(table.read())
    frame.loc[0, ["amount", "visits", "gappy"]] = 0
    assert_frame_equal(frame[1:], claims[1:])
    assert_frame_equal(parse_cells(table.read()), claims)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_truncated_binary_files(suffix, claims, save, tmp_path):
    path = tmp_path / f"whole.{suffix}"
    open_table(save("a\n1\n")).write(path, [claims])
    assert_frame_equal(parse_cells(open_table(path).read()), claims)
    with pytest.raises(DataError, match="truncated"):
        parse_cells(open_table(save(path.read_bytes()[:-40], f"cut.{suffix}")).read())
