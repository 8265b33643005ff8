"""One level for values that people typed in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from trimtab.wording import listing

FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
WHOLE_WITH_POINT = re.compile(r"-?(0|[1-9]\d*)\.0")
NUMERAL = re.compile(r"([-+]?)([0-9]+)(?:(?:\.|,(?![0-9]{3}))([0-9]*))?")
BOOLEANS = {"true": "True", "false": "False"}
SHORT_CODE = 2  # letters; in codes this short, such as the genotypes AA and Aa, case can matter
SLIP_SHARE = 0.1


def fold(text: str) -> str:
    """Text without the differences of case, spacing, letter width and a final period.

    >>> fold(" New  York. ")
    'new york'
    """
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"(?<=[^\W\d])\.$", "", plain)


def plain_text(cell: str) -> str:
    """A cell without padding, or the apostrophe that keeps a spreadsheet from running it."""
    return FORMULA_GUARD.sub("", unicodedata.normalize("NFC", cell.strip("\0\ufeff").strip()))


def level_name(cell: str) -> str:
    """The name of a level, the same whichever program wrote 3.0 or TRUE."""
    text = plain_text(cell)
    return text[:-2] if WHOLE_WITH_POINT.fullmatch(text) else BOOLEANS.get(text.lower(), text)


def merge_spellings(column: pd.Series, *, always: bool = False) -> tuple[pd.Series, str]:
    """Give levels that `fold` alike their commonest spelling. Also words what was changed.

    >>> merge_spellings(pd.Series(["yes", "Yes", "yes", "no"], dtype="category"))[1]
    "'Yes' as 'yes'"
    """
    counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable").to_dict()
    spellings = defaultdict(list)
    for level in counts:
        spellings[fold(level)].append(level)
    words = len(spellings) == 2 or any(len(key) > SHORT_CODE for key in spellings)
    changes = {
        other: usual
        for usual, *others in spellings.values()
        for other in others
        if always or words or (len(spellings) > 1 and counts[other] <= SLIP_SHARE * counts[usual])
    }
    return renamed(column, changes), listing(f"{old!r} as {changes[old]!r}" for old in changes)


def level_key(level: str) -> str:
    """One text for all ways to write a level or a label.

    >>> {level_key(each) for each in ("1", "+1", "001", "1.00", "TRUE")}
    {'1'}
    """
    text = fold(level).removesuffix(" 00:00:00")
    if number := NUMERAL.fullmatch(text):
        sign, whole, fraction = number.groups("")
        return f"{sign.strip('+')}{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
    return {"true": "1", "false": "0"}.get(text, text)


def renamed(column: pd.Series, changes: Mapping[str, str]) -> pd.Series:
    if not changes:
        return column
    names = [changes.get(level, level) for level in column.cat.categories]
    return pd.Series(from_names(column.array.codes, names), column.index, name=column.name)


def from_names(codes: np.ndarray, names: list[str]) -> pd.Categorical:
    """The category whose rows are these positions in `names`. -1 and "" are missing."""
    places = {name: at for at, name in enumerate(sorted(set(names) - {""}))}
    recoded = np.array(
        [*(places.get(name, -1) for name in names), -1], np.min_scalar_type(-len(names) - 1)
    )
    return pd.Categorical.from_codes(
        recoded.take(codes), pd.Index(places, dtype=str), validate=False
    )
