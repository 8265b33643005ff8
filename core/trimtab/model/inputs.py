"""New rows in the form that the model was trained on."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches

import numpy as np
import pandas as pd

from trimtab.data.column_types import NO_NUMBER, plain_column
from trimtab.data.names import distinct_names, find_column
from trimtab.data.sample import MISSING_LEVEL, UNSEEN, Codes, Floats, Table, level_names
from trimtab.data.spelling import respell
from trimtab.data.wording import listed
from trimtab.errors import DataError
from trimtab.model.card import Column


def find_present(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """For each wanted column that is there, its name in any letter case."""
    exact = set(names)
    spare = sorted(exact.difference(wanted))  # so that "Age" does not stand in for "age" as well
    found = {}
    for name in wanted:
        with suppress(DataError):
            found[name] = name if name in exact else find_column(name, spare, by_position=False)
    return found


def find_needed(columns: Sequence[Column], names: Sequence[str], table: str) -> list[str]:
    """The table's name for each of the model's columns."""
    found = find_present([column.name for column in columns], names)
    if absent := [column.name for column in columns if column.name not in found]:
        spare = sorted(set(names).difference(found.values()))
        near = get_close_matches(absent[0], spare, n=1)
        hint = f" Is {near[0]!r} meant to be {absent[0]!r}?" if near else ""
        raise DataError(
            f"{table} lacks {listed(absent)}, which the model needs. It has {listed(names)}.{hint} "
            "Add or rename columns."
        )
    return list(found.values())


def with_text_names(frame: pd.DataFrame, needed: Sequence[Column]) -> pd.DataFrame:
    """The frame with its columns named as a training table's are."""
    names = distinct_names(frame.columns)
    if frame.columns.has_duplicates:
        used = {column.name for column in needed}
        for twice in map(str, frame.columns[frame.columns.duplicated()]):
            if twice in used and f"{twice}_2" not in used:
                raise DataError(f"The table has two columns named {twice!r}. Rename one.")
    return frame if names == list(frame.columns) else frame.set_axis(names, axis=1)


def to_table(frame: pd.DataFrame, columns: Sequence[Column]) -> Table:
    """Encode a frame that has just the model's columns, in order. Infinities are left in."""
    names, levels = [each.name for each in columns], [each.levels for each in columns]
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)
    if plain and all(each.kind == "numeric" for each in columns):
        return Table(frame.to_numpy(np.float64), names, levels)
    values = np.empty(frame.shape, order="F")
    for at, (column, (_, cells)) in enumerate(zip(columns, frame.items(), strict=True)):
        values[:, at] = (_codes if column.levels else _numbers)(cells, column)
    return Table(values, names, levels)


def _codes(cells: pd.Series, column: Column) -> Codes:
    """Each distinct value is looked up as it is, and failing that in another spelling."""
    codes, distinct = pd.factorize(cells.array)
    names, known = level_names(distinct.tolist()), column.codes
    if unseen := [name for name in names if name not in known]:
        spelt = respell(pd.Series(unseen), column.levels or []).astype(object).fillna(MISSING_LEVEL)
        known = known | {
            old: known.get(new, UNSEEN) for old, new in zip(unseen, spelt, strict=True)
        }
    return np.array([known.get(name, UNSEEN) for name in [*names, MISSING_LEVEL]])[codes]


def _numbers(cells: pd.Series, column: Column) -> Floats:
    plain = plain_column(cells)
    if plain.dtype.kind in "biuf" and column.kind == "numeric":
        return np.asarray(plain.array, np.float64)
    if plain.dtype.kind == "M" and column.kind == "date":
        return Table.from_frame(plain.to_frame()).values[:, 0]
    filled = (plain.notna() & ~plain.astype(str).str.lower().isin(NO_NUMBER)).to_numpy()
    numbers = np.full(len(plain), np.nan)
    if column.kind == "numeric" and plain.dtype.kind == "O":
        numbers = pd.to_numeric(plain.astype(object), errors="coerce").to_numpy(np.float64)
    if (wrong := filled & np.isnan(numbers)).any():
        row = int(wrong.argmax())
        wanted = "numbers" if column.kind == "numeric" else "dates"
        raise DataError(
            f"The column {column.name!r} must hold {wanted}, as it did in training, but row "
            f"{row + 1} holds {str(cells.iloc[row])[:60]!r}. Convert the column, or empty the cell."
        )
    return numbers
