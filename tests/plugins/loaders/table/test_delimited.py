import csv
import gzip
import json
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomli_w
from pandas.testing import assert_frame_equal

from trimtab import DataError, Meaning, TrimtabError, parse_cells
from trimtab.ingest.values import Reader
from trimtab_plugins.loaders.table import text
from trimtab_plugins.loaders.table.loader import load_table, open_table


def as_csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def inserted(frame, line, new):
    lines = as_csv(frame).splitlines()
    return "\n".join([*lines[: line - 1], new, *lines[line - 1 :], ""])


def written(frame, show, **options):
    return as_csv(frame.assign(amount=frame.amount.map(show)), **options)


def continental(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "clean": as_csv,
    "semicolons": lambda f: as_csv(f, sep=";"),
    "tabs": lambda f: as_csv(f, sep="\t"),
    "pipes": lambda f: as_csv(f, sep="|"),
    "blanks": lambda f: as_csv(f, sep=" ").replace(" no", "   no"),
    "decimal comma": lambda f: as_csv(f, sep=";", decimal=","),
    "quoted decimal comma": lambda f: as_csv(f, decimal=","),
    "thousands commas": lambda f: written(f, "{:,.2f}".format),
    "thousands points": lambda f: written(f, continental, sep=";"),
    "thousands spaces": lambda f: written(f, lambda x: continental(x).replace(".", "\xa0")),
    "grouped counts": lambda f: as_csv(f.assign(visits=f.visits.map("{:,}".format))),
    "accounting": lambda f: written(f, lambda x: f"(${-x})" if x < 0 else f"${x}"),
    "trailing minus": lambda f: written(f, lambda x: f"{-x}-" if x < 0 else x),
    "units": lambda f: written(f, "{} kg".format),
    "all quoted": lambda f: as_csv(f, quoting=csv.QUOTE_ALL),
    "single quotes": lambda f: as_csv(f, quoting=csv.QUOTE_ALL, quotechar="'"),
    "spaces": lambda f: as_csv(f).replace(",", " , "),
    "spaces and quotes": lambda f: as_csv(f, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "day first": lambda f: as_csv(f, date_format="%d/%m/%Y"),
    "month first": lambda f: as_csv(f, date_format="%m/%d/%y %I:%M %p"),
    "month names": lambda f: as_csv(f, date_format="%b %d, %Y"),
    "CRLF": lambda f: as_csv(f).replace("\n", "\r\n"),
    "doubled CR": lambda f: as_csv(f).replace("\n", "\r\r\n"),
    "no last line end": lambda f: as_csv(f).rstrip(),
    "UTF-16": lambda f: as_csv(f, sep="\t").encode("utf-16"),
    "cp1252": lambda f: as_csv(f).encode("cp1252"),
    "BOM": lambda f: as_csv(f).encode("utf-8-sig"),
    "gzip": lambda f: gzip.compress(as_csv(f).encode()),
    "title": lambda f: "Claims, 2024\n\n" + as_csv(f),
    "padded title": lambda f: "Claims,,,,,\nExported,2024-12-01,,,,\n,,,,,\n" + as_csv(f),
    "title of another separator": lambda f: "Claims, all\n" + as_csv(f, sep=";", decimal=","),
    "separator line": lambda f: "sep=;\n" + as_csv(f, sep=";"),
    "group names": lambda f: "Case,Case,Size,Size,Other,Other\n" + as_csv(f),
    "units row": lambda f: inserted(f, 2, ",,EUR,count,,"),
    "empty rows": lambda f: inserted(f, 9, ",,,,,\n  \n") + ",,,,,\n\n",
    "header again": lambda f: inserted(f, 20, ",".join(f.columns)),
    "totals": lambda f: as_csv(f) + "Total,,9.5,7,,\n\nSource: our books,,,,,\n",
    "footnote": lambda f: as_csv(f) + "\n(40 rows affected)\nMade on Monday\n",
    "separator after the header": lambda f: as_csv(f).replace("\n", ",\n", 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_table(form, claims, save):
    path = save(FORMS[form](claims))
    table = open_table(path)
    assert_frame_equal(parse_cells(table.read()), claims)
    reading = load_table(path, "fraud").reading
    settings = tomllib.loads(tomli_w.dumps(json.loads(json.dumps(reading))))
    assert_frame_equal(parse_cells(open_table(path, **settings).read()), claims)


@pytest.mark.parametrize("form", ["clean", "all quoted", "totals", "padded title", "UTF-16"])
def test_block_size_changes_nothing(form, claims, save, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 37)
    claims["city"] = claims.city.cat.rename_categories({"New York": 'New\n"York",\nNY'})
    assert_frame_equal(parse_cells(open_table(save(FORMS[form](claims))).read()), claims)


def test_what_is_left_out_is_told(claims, save):
    table = open_table(save("Claims\n" + inserted(claims, 2, ",,EUR,,,") + "Total,,1,2,,\n"))
    table.read()
    said = " ".join(table.notices)
    assert all(part in said for part in ("starts on line 2", "line 3, which holds", "line 44 on"))


def test_no_header(claims, save):
    frame = parse_cells(open_table(save(as_csv(claims, header=False))).read())
    assert_frame_equal(frame, claims.set_axis([f"column{n}" for n in range(1, 7)], axis=1))


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("a,a,,a_2\n1,2,3,4\n", ["a", "a_3", "column3", "a_2"], 1),
        (",a\n0,5\n1,7\n", ["column1", "a"], 2),
        ("0,1,2\n5,1,0\n7,3,1\n", ["0", "1", "2"], 2),
        ("town,2019,2020,big\nA,5,1,no\nB,7,3,no\n", ["town", "2019", "2020", "big"], 2),
        ("1,2,3\n4,5,6\n", ["column1", "column2", "column3"], 2),
        ("5,?,yes\n7,1,no\n4,2,no\n", ["column1", "column2", "column3"], 3),
        ("colour,size\nred,big\nred,small\n", ["colour", "size"], 2),
        ("red,big\nblue,big\nred,small\n", ["column1", "column2"], 3),
        ("x,x,x,x\no,x,o,b\nx,o,x,x\n", ["column1", "column2", "column3", "column4"], 3),
        ('"a" "b"\n"1" 7 5\n"2" 4 3\n"3" 1 1\n"4" 0 2\n', ["column1", "a", "b"], 4),
        ("a,b\nlost,yes\n1,no\n3,no\n", ["a", "b"], 3),
        ("Our\nvery\nlong\ntitle\n\na;b\n5;2\n7;1\n", ["a", "b"], 2),
        ("a,b\n1,2,\n3,4,\n", ["a", "b", "column3"], 2),
        ("# of cars,b\n1,2\n3,4\n", ["# of cars", "b"], 2),
        ("city\nNew York\nRome\n", ["city"], 2),
        ("a,b,c\n,,x\n1,2,y\n3,4,x\n", ["a", "b", "c"], 3),
        ("a,b,c,d\n1,,,\n1,2,3,4\n5,6,7,8\n", ["a", "b", "c", "d"], 3),
        ("1,,,\n1,2,3,4\n5,6,7,8\n", ["column1", "column2", "column3", "column4"], 3),
        ("a,,,d\n1,2,3,4\n5,6,7,8\n", ["a", "column2", "column3", "d"], 2),
    ],
)
def test_header_guess(content, names, rows, save):
    frame = parse_cells(open_table(save(content)).read())
    assert (list(frame), len(frame)) == (names, rows)


def column_of(save, cells, **options):
    lines = "".join(f"{cell};x\n" for cell in cells)
    return parse_cells(open_table(save(f"value;other\n{lines}"), **options).read()).value


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Norm", ">7"],
        ["None", "1", "2", "1", "2", "1"],
        [*(f"250.{n:02}" for n in range(1, 60)), "V57"],
        ["007", "12", "012"],
        ["12345678901234567891", "12345678901234567892"],
        ["2", "3", "4", "5more"] * 3,
        ["1.2.3", "1.10.2"],
        ["10-20", "20-30"],
        ["1A", "2A", "3B"],
    ],
)
def test_text_stays_text(cells, save):
    assert column_of(save, cells).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1.5", "?", " NA ", "#DIV/0!", "-"], {}, [1.5, *[np.nan] * 4]),
        (["1.5", "-999", "-999.0", "lost"], {"missing": ["-999", "lost"]}, [1.5, *[np.nan] * 3]),
        (["1.234", "567"], {"decimal": ","}, [1234, 567]),
        (["1.234", "567"], {"decimal": "."}, [1.234, 567]),
        (["1,234", "567"], {"thousands": ","}, [1234, 567]),
        (["1'234.5", "−2", "３"], {}, [1234.5, -2, 3]),
        (["12.5%", "50 %"], {}, [0.125, 0.5]),
        (["8:30", "00:01:05"], {}, [30600, 65]),
        (["TRUE", "false", ""], {}, [1, 0, np.nan]),
    ],
)
def test_numbers(cells, options, expected, save):
    np.testing.assert_array_equal(column_of(save, cells, **options), expected)


@pytest.mark.parametrize("distinct", [7, 3000])
@pytest.mark.parametrize(
    ("late", "expected"), [("NA", np.nan), (" 5 ", 5), ("-", np.nan), ("2.5", 2.5), ("05", "05")]
)
def test_a_late_cell_counts_whether_or_not_cells_repeat(distinct, late, expected, save):
    column = column_of(save, [*(np.arange(3000) % distinct), late])
    np.testing.assert_equal(column.iloc[-1], expected)
    assert list(map(float, column[:-1])) == [n % distinct for n in range(3000)]


def test_the_encoding_is_judged_by_a_late_letter(save):
    for encoding in "cp1252", "utf-8":
        path = save("a,b\n" + "1,Rome\n" * 100_000 + "2,Zürich\n", encoding=encoding)
        assert parse_cells(open_table(path).read()).b.iloc[-1] == "Zürich"


def test_a_marker_can_be_a_level(save):
    assert column_of(save, ["NA", "EU"], not_missing=["NA"]).tolist() == ["NA", "EU"]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["01/02/2024"], {"date_format": "%d/%m/%Y"}, "2024-02-01"),
        (["01/02/2024 08:30"], {"date_format": {"VALUE": "%m/%d/%Y"}}, "2024-01-02 08:30"),
        (["01.02.2024"], {}, "2024-02-01"),
        (["2024-02-01T10:00:00+02:00", "2024-07-01"], {}, "2024-02-01 08:00"),
        (["45323.5"], {"date_format": {"value": "serial"}}, "2024-02-01 12:00"),
        (["20240201"], {"date_format": "%Y%m%d"}, "2024-02-01"),
    ],
)
def test_dates(cells, options, expected, save):
    assert column_of(save, cells, **options)[0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    ("cells", "earlier", "expected"),
    [
        (["1.234", "567"], Meaning(decimal=","), 1234),
        (["1.25", "567"], Meaning(decimal=","), 1.25),
        (["01/02/2024"], Meaning(date_format="%d/%m/%Y"), pd.Timestamp("2024-02-01")),
        (["01/02/2024", "1/13/2024"], Meaning(date_format="%d/%m/%Y"), pd.Timestamp("2024-01-02")),
    ],
)
def test_an_earlier_table_decides_only_what_is_open(cells, earlier, expected, save):
    table = open_table(save("value;other\n" + "".join(f"{cell};x\n" for cell in cells)))
    assert Reader().read(table.read(), {"value": earlier})[0].value[0] == expected


def test_one_column_settles_another(save):
    frame = parse_cells(open_table(save("a;b;c;d\n1.234;1,5;01/02/2024;13/02/2024\n")).read())
    assert (frame.a[0], frame.c[0]) == (1234, pd.Timestamp("2024-02-01"))


MANY = "".join(f"{n}.5,no\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a;b\n5;x\n1,234;x\n", r"line 3.*'1,234'.*--decimal"),
        ("a;b\n" + "".join(f"{n},234;x\n" for n in range(1, 50)) + "NAN;x\n", "--decimal"),
        ("a;b\n2.25;x\n1,5;x\n", r"line 3.*'1,5'.*like 1.5"),
        ("a;b\n5;x\n1.234;x\n", r"line 3.*'1.234'.*--decimal"),
        ("a,b\n01/01/2024,x\n01/02/2024,x\n", r"line 3.*'01/02/2024'.*--date-format %d/%m/%Y"),
        ("a,b\n2024-02-01,x\n2024-02-30,x\n", r"line 3.*'2024-02-30'.*not a date"),
        (f"a,b\n{MANY}\nabout 3,no\n", r"line 33.*'about 3'.*--missing 'about 3'"),
        (f'a,b\n{MANY}"1,5",no\n', r"line 32.*'1,5'.*like 1.5"),
        (f'a,b\n1,"x\ny"\n{MANY}1,2,3\n', "line 34 has 3 cells where the table has 2"),
        ("a,b\n1,5,x\n2,5,y\n", "line 2 has 3 cells"),
        (f"a,b\n1\n{MANY}", "line 2 has 1 cell"),
        (f"a,b,c\n{MANY}", "line 2 has 2 cells"),
        (f"a,b\n{MANY}7.", "line 32.*truncated"),
        (f"a,b\n{MANY}7.5,n", "line 32.*truncated"),
        (f'a,b\n{MANY}7.5,"no', "line 32.*quote"),
        (f'a,b\n1,"x\n{MANY}2,"y"\n', "line 2.*quote"),
        (f'a,b\n{MANY * 200}1,"x\n2,"y"\n', "line 6002.*quote"),
        (gzip.compress(f"a,b\n{MANY}".encode())[:-9], "truncated"),
        (f"a,b\n{MANY}".encode("utf-16")[:-1], "truncated"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)), "binary"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_refusals_name_the_cause(content, message, save):
    with pytest.raises(DataError, match=message):
        parse_cells(open_table(save(content)).read())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seperator": ";"}, "Did you mean 'separator'"),
        ({"separator": "ab"}, "one character"),
        ({"encoding": "utf-99"}, "unknown"),
        ({"encoding": "ascii"}, "--encoding"),
        ({"sheet": "A"}, "does not apply"),
        ({"decimal": ",", "thousands": ","}, "not the decimal mark"),
        ({"decimal": ","}, "not a number like 1,5"),
        ({"skip_rows": 99}, "empty from line 100"),
        ({"date_format": "%Q"}, "not valid"),
    ],
)
def test_wrong_options(options, message, claims, save):
    with pytest.raises(DataError, match=message):
        parse_cells(open_table(save(as_csv(claims)), **options).read())


def test_guesses_can_be_overridden(save):
    path = save('x\n7:"a\n1:b\nTotal:2\n')
    options = {"skip_rows": 1, "separator": ":", "quote": "none", "header": True}
    frame = parse_cells(open_table(path, skip_footer=0, **options).read())
    assert frame.to_dict("list") == {"7": ["1", "Total"], '"a': ["b", "2"]}


def test_a_misspelt_file_name(save):
    with pytest.raises(DataError, match=r"Did you mean 'table\.csv'"):
        open_table(save("a\n1\n").with_name("tabel.csv"))


def test_a_file_too_large_is_refused_before_it_is_read(save, monkeypatch):
    table = open_table(save(gzip.compress(b"a,b\n" + b"1,2\n" * 5_000_000, 1)))
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 5e7}))
    with pytest.raises(TrimtabError, match=r"needs about 0\.1 GB"):
        table.read()
