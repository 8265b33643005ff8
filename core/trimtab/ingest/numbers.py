"""Numbers as people write them: 1.234,5 and (12) and $40 and 3 kg."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trimtab.ingest.schema import CLOCK, DAYS, PERCENT
from trimtab.ingest.spelling import plain_text

OTHER_MARK = {".": ",", ",": "."}
NUMBER = (
    r"^[+-]?(([0-9]+|[1-9][0-9]{0,2}(G[0-9]{2,3})*G[0-9]{3})(D[0-9]*)?|D[0-9]+)([eE][+-]?[0-9]+)?$"
)
PATTERNS = {
    mark: NUMBER.replace("D", f"[{mark}]").replace("G", f"[{other}]") + r"|^[+-]?(?i:inf|infinity)$"
    for mark, other in OTHER_MARK.items()
}
BARE = re.compile("|".join(PATTERNS.values()))
DIGITS = re.compile(r"[-+]?[0-9.,]+([eE][-+]?[0-9]+)?")
CODE_OF_DIGITS = r"^\s*(0[0-9]+|[0-9]{16,}|\+[0-9]{7,}|[0-9]+E[0-9]+)\s*$"
PROBE = 32
EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
CURRENCY = r"[$€£¥₹]|(?:USD|EUR|GBP|CHF|R\$)"
DRESSED = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{CURRENCY})? ?(?P<minus>[-(]?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d(?:[eE][-+]?\d+)?)"
    rf"(?P<after> ?(?:{CURRENCY}|%)| [^\W\d][\w/]{{0,7}}|[a-zµ]{{1,3}}| ?°[CF]?)?(?P<end>[-)]?)"
)
TIME = re.compile(
    r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?(?: ?([AP])M)?", re.I
)
DURATIONS = [  # as pandas and Python write them, and as ISO 8601 does
    re.compile(r"(?:(-?\d{1,6}) days?,? \+?)?(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d+)?)"),
    re.compile(r"P(?:(\d{1,6})D)?T(?=\d)(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,9}(?:\.\d+)?)S)?"),
]
MICROSECONDS = "µs of a duration"  # what times are undressed to, as that needs no decimal mark
DIVISORS = {PERCENT: 100, CLOCK: 1e6, MICROSECONDS: 86_400e6}
SAME_UNITS = {"USD": "$", "EUR": "€", "GBP": "£", "day": DAYS}
READINGS = {
    PERCENT: "as shares, 50% being 0.5",
    CLOCK: "as seconds since midnight",
    DAYS: "in days",
}
WORDS = {"true": "1", "false": "0", "∞": "inf", "-∞": "-inf"}


class Ambiguous(Exception):
    """A column that can be read in two ways. The arguments are a value, and what to say of it."""


def stored(raw: pa.ChunkedArray) -> np.ndarray | None:
    """The numbers of a column whose type is one of numbers. Durations are in days."""
    if pa.types.is_duration(raw.type):
        return raw.to_numpy() / np.timedelta64(1, "D")
    if pa.types.is_decimal(raw.type) and raw.type.scale:  # whole ones may be long ids
        raw = raw.cast(pa.string()).cast(pa.float64())  # a direct cast rounds otherwise
    elif raw.type == pa.bool_() and raw.null_count:
        raw = raw.cast(pa.float64())
    if pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type) or raw.type == pa.bool_():
        return np.require(raw.to_numpy(zero_copy_only=False), requirements="W")
    return None


def cast(
    text: pa.Array, markers: frozenset[str], known: str | None
) -> tuple[np.ndarray, str | None] | None:
    """The numbers and their decimal mark, if all are bare digits and the mark is beyond doubt."""
    first = text[:PROBE].to_pylist()
    probe = [cell.strip() for cell in first if cell and cell.strip() not in markers]
    if not all(map(DIGITS.fullmatch, probe)):  # a cast that fails is slow
        return None
    mark = known or ("," if any("," in value for value in probe) else ".")
    if mark == "," and has(pc.match_substring(text, ".")):
        return None
    if probe != first or (numbers := _floats(text, mark)) is None:  # it has gaps or padding
        text = pc.utf8_trim_whitespace(text)
        text = pc.if_else(pc.is_in(text, pa.array(markers, pa.string())), None, text)
        if (numbers := _floats(text, mark)) is None:
            return None
    if known or any(mark in value and not re.match(EITHER_WAY, value) for value in probe):
        return numbers, mark
    if not len(marked := text.filter(pc.match_substring(text, mark))):
        return numbers, None
    return None if pc.all(pc.match_substring_regex(marked, EITHER_WAY)).as_py() else (numbers, mark)


def undress(cells: list[str]) -> tuple[pa.Array, str]:
    """Values as bare numbers, null where they are none, and the unit that they had."""
    values = pa.array(cells, pa.string())
    if not has(dressed := pc.invert(pc.match_substring_regex(values, BARE.pattern))):
        return values, ""
    pairs = [_undress(value) for value in values.filter(dressed).to_pylist()]
    units = Counter(unit for digits, unit in pairs if digits and unit)
    if MICROSECONDS in units:  # among durations, 01:30:00 is one too
        units[MICROSECONDS] += units.pop(CLOCK, 0)
        pairs = [(digits, MICROSECONDS if unit == CLOCK else unit) for digits, unit in pairs]
    unit = max(units, key=units.__getitem__, default="")
    # Amounts may lack their currency sign here and there, but 3 is not 3 kg.
    if not re.fullmatch(CURRENCY, unit) and 2 * units[unit] <= len(values):
        unit = ""
    allowed = {unit, ""} if re.fullmatch(CURRENCY, unit) else {unit}
    digits = [d if d and found in allowed and BARE.match(d) else None for d, found in pairs]
    bare = values if "" in allowed else pa.nulls(len(values), pa.string())
    return pc.replace_with_mask(bare, dressed, pa.array(digits, pa.string())), unit


def find_mark(bare: pa.Array, last_try: bool, hint: str | None, separator: str) -> str | None:
    """The decimal mark of undressed values, if they have one. The last try takes the `hint`."""
    marked = bare.filter(pc.match_substring_regex(bare, "[.,]"))
    points, commas = (pc.sum(pc.match_substring_regex(marked, PATTERNS[m])).as_py() for m in ".,")
    if not len(marked):
        return None
    if min(points, commas) < len(marked):  # what does not fit the mark is refused as no number
        return "." if points >= commas else ","
    # 1.234 is a decimal, unless it stands beside 567 or in a file that avoids commas.
    alone = len(marked) == len(bare) - bare.null_count
    usual = separator == "," or (alone and separator != ";")
    if last_try and (hint or (usual and not has(pc.match_substring(marked, ",")))):
        return hint or "."
    value = marked[0].as_py()
    raise Ambiguous(
        value,
        f"in which {'the comma' if ',' in value else 'the point'} may mark decimals or "
        "thousands. Name the decimal mark: --decimal . or --decimal ,",
    )


def parse(bare: pa.Array, unit: str, mark: str) -> np.ndarray:
    """Undressed values as floats, NaN where the decimal mark does not fit."""
    fitting = pc.if_else(pc.match_substring_regex(bare, PATTERNS[mark]), bare, None)
    return _floats(pc.replace_substring(fitting, OTHER_MARK[mark], ""), mark) / DIVISORS.get(
        unit, 1
    )


def are_codes(text: pa.Array, numbers: np.ndarray) -> bool:
    """Whether these whole numbers lost something: leading zeros, a plus, or their last digits."""
    digits = np.log10(np.fmin(np.fmax(numbers, 1), 1e14)).astype(np.int32) + 1
    longer = pc.not_equal(pc.binary_length(text), pa.array(digits))
    return has(pc.match_substring_regex(text.filter(longer), CODE_OF_DIGITS))


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """Integers, if the numbers are all whole and exact."""
    whole = all((part == np.floor(part)).all() for part in (numbers[:PROBE], numbers))
    return numbers.astype(np.int64) if whole and np.abs(numbers).max(initial=0) < 2**53 else numbers


def _floats(text: pa.Array, mark: str) -> Any:
    """None, unless all of it is digits."""
    with suppress(pa.ArrowInvalid):
        digits = text if mark == "." else pc.replace_substring(text, mark, ".")
        return stored(digits.cast(pa.float64()))


def _undress(value: str) -> tuple[str | None, str]:
    text = unicodedata.normalize("NFKC", plain_text(value)).replace("−", "-").replace("’", "'")
    if text.lower() in WORDS:
        return WORDS[text.lower()], ""
    if time := TIME.fullmatch(text):
        hour = int(time[1])
        if time[4]:  # 12 AM is midnight
            hour = hour % 12 + (12 if time[4] in "Pp" else 0)
        return _microseconds(0, hour, time[2], time[3]), CLOCK
    if duration := DURATIONS[0].fullmatch(text) or DURATIONS[1].fullmatch(text):
        return _microseconds(*duration.groups()), MICROSECONDS
    found = DRESSED.fullmatch(text)
    if not found or (found["before"] and found["after"]):
        return None, ""
    signs = (found["sign"] + found["minus"] + found["end"]).removeprefix("+")
    if signs not in ("", "-", "()"):
        return None, ""
    digits = found["digits"].replace(" ", "").replace("'", "")
    unit = (found["before"] or found["after"] or "").strip()
    return f"-{digits}" if signs else digits, SAME_UNITS.get(unit, unit)


def _microseconds(*parts: str | int | None) -> str:
    """Of days, hours, minutes and seconds."""
    seconds = np.dot([float(part or 0) for part in parts], [86_400, 3600, 60, 1])
    return str(round(seconds * 1e6))


def has(mask: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())
