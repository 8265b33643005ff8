"""New rows under a schema: what matches training beyond doubt is matched, and the rest refused."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from trimtab.errors import DataError
from trimtab.ingest.cells import Cells
from trimtab.ingest.schema import CLOCK, DAYS, PERCENT, Meaning
from trimtab.ingest.spelling import NUMERAL, level_key, renamed
from trimtab.ingest.values import Reader
from trimtab.wording import listing

# Text that pandas' readers turn into gaps unless they are told not to.
ERASED_BY_PANDAS = {"None", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>"}
SECONDS_PER_DAY = 86_400
LARGEST_SHARE = 2.0  # larger bare numbers were hardly shares
BEYOND_CHANCE = 1e-6


def read_under(reader: Reader, cells: Cells, schema: Mapping[str, Meaning]) -> pd.DataFrame:
    """The schema's columns in the units and spellings of training. An unseen level stays."""
    ready = _need_no_reading(cells, schema)
    frame, found = reader.read(cells, {n: each for n, each in schema.items() if n not in ready})
    columns = dict(frame.items())
    for name, values in columns.items():
        if (trained := schema[name]).kind == "category":
            columns[name] = _with_erased_level(_respelt(values, cells, trained), cells, trained)
        elif trained.unit is not None and (unit := found[name].unit or "") != trained.unit:
            columns[name] = _in_unit(values, unit, cells, trained)
    if not ready:
        return pd.DataFrame(columns, frame.index, copy=False)
    frame = cells.columns[pd.Index(schema, object)]
    for name, values in columns.items():
        frame[name] = values
    return frame


def _need_no_reading(cells: Cells, schema: Mapping[str, Meaning]) -> set[str]:
    """The columns that a frame holds as bare numbers, as training did. They stay in one block."""
    if not isinstance(cells.columns, pd.DataFrame) or cells.options.missing:
        return set()
    stored = zip(cells.columns, cells.columns.dtypes.tolist(), strict=True)
    plain = {name for name, dtype in stored if isinstance(dtype, np.dtype) and dtype.kind in "biuf"}
    bare = (n for n, m in schema.items() if m.kind == "numeric" and not (m.unit or m.missing))
    return plain.intersection(bare)


def _in_unit(values: pd.Series, unit: str, cells: Cells, trained: Meaning) -> pd.Series:
    if {unit, trained.unit} == {DAYS, CLOCK}:  # 01:30:00 may be either
        return values / SECONDS_PER_DAY if unit == CLOCK else values * SECONDS_PER_DAY
    size, largest = values.astype(float).abs(), trained.largest
    if unit:
        plain = unit not in (DAYS, CLOCK) and (unit != PERCENT or largest <= LARGEST_SHARE)
        wrong = size.notna() & (bool(trained.unit) or not plain)
    elif trained.unit == CLOCK:  # a spreadsheet counts in days
        wrong = size.between(0, 1, "neither")
    else:  # a bare number is in the unit of training, unless its size says otherwise
        limits = {PERCENT: min(10 * largest, max(1, 2 * largest)), DAYS: 10 * largest}
        wrong = size.between(limits.get(trained.unit or "", np.inf), np.inf, "neither")
    if wrong.any():
        came, had = (f"in {each!r}" if each else "bare numbers" for each in (unit, trained.unit))
        cause = f"so it is {came}, but in training it was {had}. Write it as it was in training."
        raise _refusal(cells, wrong, str(values.name), cause)
    return values


def _respelt(values: pd.Series, cells: Cells, trained: Meaning) -> pd.Series:
    name, known = str(values.name), trained.levels
    stored = cells.array(name).type
    as_numbers = pa.types.is_integer(stored) or pa.types.is_floating(stored)  # 02116 is now 2116
    doubtful = [level for level in values.cat.categories if as_numbers or level not in known]
    alike, changes = defaultdict(list), {}
    for level in known if doubtful else ():
        alike[level_key(level)].append(level)
    for level in doubtful:
        found = alike[level_key(level)]
        if len(found) == 1:
            changes[level] = found[0]
        elif sum(1 for each in found if NUMERAL.fullmatch(each)) > 1:
            cause = f"and training had {listing(map(repr, found))}. Give it as text, spelt in full."
            raise _refusal(cells, values == level, name, cause)
        elif level in ERASED_BY_PANDAS and level not in known and trained.gaps:
            changes[level] = ""
    return renamed(values, changes)


def _with_erased_level(values: pd.Series, cells: Cells, trained: Meaning) -> pd.Series:
    """A pandas frame's gaps as the level, such as None, that `pandas.read_csv` made them of."""
    source = cells.columns[name := str(values.name)]
    lost = sorted(ERASED_BY_PANDAS.intersection(trained.levels).difference(values.cat.categories))
    if not (lost and isinstance(source, pd.Series) and (gaps := source.isna()).any()):
        return values
    marked = values.isna().sum() > gaps.sum()  # real gaps are still written as "?"
    if len(lost) == 1 and (marked or not trained.gaps):
        return values.cat.add_categories(lost).mask(gaps, lost[0])
    real_share = trained.gaps / (trained.gaps + sum(trained.levels[level] for level in lost))
    if real_share ** gaps.sum() < BEYOND_CHANCE:
        cause = (
            f"and never {listing(map(repr, lost))}, as it did in training. pandas' readers erase "
            "such levels: pass keep_default_na=False to them, or score the file itself."
        )
        raise _refusal(cells, gaps, name, cause)
    return values


def _refusal(cells: Cells, rows: pd.Series, name: str, cause: str) -> DataError:
    row = int(rows.argmax())
    cell = cells.array(name)[row].as_py()
    return cells.error(name, row, "a gap" if cell is None else repr(str(cell)[:60]), cause)
