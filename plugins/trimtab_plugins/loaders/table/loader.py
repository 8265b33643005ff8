"""The `table` loader."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from trimtab import DataError, Dataset, build_dataset, reading_kinds, suggest
from trimtab_plugins.loaders.table.opener import open_table


def load_table(
    path: Path,
    target: str | int | None = None,
    *,
    positive: str | bool | int | float | None = None,
    multiclass: bool = False,
    group: str | int | None = None,
    time: str | int | None = None,
    ordered: bool = False,
    drop: Sequence[str | int] = (),
    categorical: Sequence[str | int] = (),
    numeric: Sequence[str | int] = (),
    encoding: str | None = None,
    separator: str | None = None,
    quote: Literal['"', "'", "none"] | None = None,
    sheet: str | int | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    units_row: bool | None = None,
    skip_footer: int | None = None,
    decimal: Literal[".", ","] | None = None,
    thousands: Literal[".", ",", " ", "'"] | None = None,
    date_format: str | dict[str, str] | None = None,
    missing: Sequence[str] = (),
    not_missing: Sequence[str] = (),
) -> Dataset:
    """Load delimited text, a workbook, Parquet, ARFF or KEEL. What is None is guessed.

    A column is given by its name, or by its position from 1.

    Parameters
    ----------
    path, target
        The file, and its column of labels. ARFF and KEEL files declare one.
    positive, multiclass, group, time, ordered, drop, categorical, numeric
        As in `trimtab.build_dataset`.
    encoding, separator, quote
        Of a text file. The separator is one character, "tab", or "space" for any run of blanks.
    sheet
        Of a workbook, by name or by position from 1.
    skip_rows
        How many lines stand above the table.
    header, units_row
        Whether the table starts with names, and whether units follow. Without a header the
        names are column1, column2 and so on.
    skip_footer
        How many rows at the end hold totals or notes.
    decimal, thousands
        The marks in numbers.
    date_format
        Such as "%d/%m/%Y", for all date columns or for each by name.
    missing, not_missing
        Cells to add to, and to take off, the list of those that mean "no value".

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "a.csv").write_text("size,sick\\n1.5,no\\n0.2,no\\n4,yes\\n")
    ...     load_table(Path(folder, "a.csv"), "sick")
    Dataset('a', 3 rows × 1 columns, positive='yes')
    """
    table = open_table(
        path, encoding=encoding, separator=separator, quote=quote, sheet=sheet,
        skip_rows=skip_rows, header=header, units_row=units_row, skip_footer=skip_footer,
        decimal=decimal, thousands=thousands, date_format=date_format, missing=missing,
        not_missing=not_missing,
    )  # fmt: skip
    target = table.target if target is None else target
    if target is None:
        raise DataError(
            f"{Path(path).name} needs a --target, the labels. {suggest('', table.columns)}"
        )
    roles: dict[str, Any] = {
        "target": target, "group": group, "time": time, "drop": drop, "categorical": categorical,
        "numeric": numeric,
    }  # fmt: skip
    frame = table.read(reading_kinds(table.columns, **roles))
    dataset = build_dataset(
        frame, name=Path(Path(path).name.removesuffix(".gz")).stem, positive=positive,
        multiclass=multiclass, ordered=ordered, reading=table.settings, **roles,
    )  # fmt: skip
    return dataclasses.replace(dataset, notices=table.notices + dataset.notices)
