"""Numbers as people write them: 1.234,5 and (12) and $40 and 3 kg."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trimtab_plugins.loaders.table.source import Source, plain_text

OTHER_MARK = {".": ",", ",": "."}
NUMBER = (
    r"^[+-]?(([0-9]+|[1-9][0-9]{0,2}(G[0-9]{2,3})*G[0-9]{3})(D[0-9]*)?|D[0-9]+)([eE][+-]?[0-9]+)?$"
)
PATTERNS = {
    mark: NUMBER.replace("D", f"[{mark}]").replace("G", f"[{other}]") + r"|^[+-]?(?i:inf|infinity)$"
    for mark, other in OTHER_MARK.items()
}
EITHER_WAY = r"^[+-]?([0-9]+|[1-9][0-9]{0,2}[.,][0-9]{3})$"
CURRENCY = r"[$€£¥₹]|(?:USD|EUR|GBP|CHF|R\$)"
DRESSED = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{CURRENCY})? ?(?P<minus>[-(]?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d(?:[eE][-+]?\d+)?)"
    rf"(?P<after> ?(?:{CURRENCY}|%)| [^\W\d][\w/]{{0,7}}|[a-zµ]{{1,3}}| ?°[CF]?)?(?P<end>[-)]?)"
)
CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?")
READINGS = {"%": "as shares, 50% being 0.5", ":": "as seconds since midnight"}
WORDS = {"true": "1", "false": "0", "∞": "inf", "-∞": "-inf"}


class Ambiguous(Exception):
    """A column that can be read in two ways. The arguments are a value, and what to say of it."""


class Notation:
    """Finds each column's decimal mark, and holds the column to it from then on."""

    def __init__(self, source: Source) -> None:
        self.source = source
        given = source.options.decimal or OTHER_MARK.get(source.options.thousands or "")
        self.given: str | None = given or source.settings.get("decimal")
        self.marks: dict[str, str] = {}

    @property
    def decimal(self) -> str | None:
        """The mark of the file, if its columns agree."""
        marks = set(self.marks.values())
        return self.given or (marks.pop() if len(marks) == 1 else None)

    def cast(self, name: str, cells: pa.ChunkedArray, probe: list[str]) -> np.ndarray | None:
        """The numbers, if every cell is bare digits with a mark that is beyond doubt.

        `probe` holds the first few values, which most often settle the mark.
        """
        known = self.given or self.marks.get(name)
        mark = known or ("," if any("," in value for value in probe) else ".")
        if mark == "," and _any(pc.match_substring(cells, ".")):
            return None
        try:
            digits = pc.replace_substring(cells, ",", ".") if mark == "," else cells
            numbers = digits.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        if not known:
            if any(mark in value and not re.match(EITHER_WAY, value) for value in probe):
                self.marks[name] = mark
            elif _any(pc.match_substring(cells, mark)):
                if pc.all(pc.match_substring_regex(cells, EITHER_WAY)).as_py():
                    return None
                self.marks[name] = mark
        return numbers

    def undress(self, values: pa.Array) -> tuple[pa.Array, str]:
        """Values as bare numbers, null where they are none, and the unit that they had."""
        bare = pc.match_substring_regex(values, "|".join(PATTERNS.values()))
        if not _any(dressed := pc.invert(bare)):
            return values, ""
        pairs = [_undress(value) for value in values.filter(dressed).to_pylist()]
        units = Counter(unit for digits, unit in pairs if digits and unit)
        unit = max(units, key=units.__getitem__, default="")
        # Amounts may lack their currency sign here and there, but 3 is not 3 kg.
        if not re.fullmatch(CURRENCY, unit) and 2 * units[unit] <= len(values):
            unit = ""
        allowed = {unit, ""} if re.fullmatch(CURRENCY, unit) else {unit}
        digits = pa.array([d if found in allowed else None for d, found in pairs], pa.string())
        values = pc.replace_with_mask(values, dressed, digits)
        valid = pc.match_substring_regex(values, "|".join(PATTERNS.values()))
        return pc.if_else(valid if "" in allowed else pc.and_(valid, dressed), values, None), unit

    def parse(self, name: str, bare: pa.Array, unit: str, last_try: bool) -> np.ndarray:
        """Undressed values as floats, NaN where the column's mark does not fit."""
        fits = {mark: pc.match_substring_regex(bare, PATTERNS[mark]) for mark in PATTERNS}
        mark = self.given or self.marks.get(name) or self._choose(name, bare, fits, last_try)
        digits = pc.replace_substring(pc.if_else(fits[mark], bare, None), OTHER_MARK[mark], "")
        numbers = pc.replace_substring(digits, mark, ".").cast(pa.float64())
        if unit:
            how = READINGS.get(unit, f"without their unit {unit!r}")
            self.source.say(f"The values of {name!r} are read {how}.")
        return numbers.to_numpy(zero_copy_only=False) / (100 if unit == "%" else 1)

    def _choose(self, name: str, bare: pa.Array, fits: dict[str, pa.Array], last_try: bool) -> str:
        points, commas = (pc.sum(fits[mark]).as_py() or 0 for mark in ".,")
        marked = bare.filter(pc.match_substring_regex(bare, "[.,]"))
        if not len(marked):
            return "."
        mark = None if points == commas else "." if points > commas else ","
        if not mark and last_try:
            mark = self.decimal or self.source.options.like.get("decimal")
            # 1.234 is a decimal, unless it stands beside 567 or in a file that avoids commas.
            separator = self.source.settings.get("separator")
            alone = len(marked) == len(bare) - bare.null_count
            usual = separator == "," or (alone and separator != ";")
            if not mark and usual and not _any(pc.match_substring(marked, ",")):
                mark = "."
        if not mark:
            value = marked[0].as_py()
            raise Ambiguous(
                value,
                f"in which {'the comma' if ',' in value else 'the point'} may mark decimals or "
                "thousands. Name the decimal mark: --decimal . or --decimal ,",
            )
        self.marks[name] = mark
        return mark


def _undress(value: str) -> tuple[str | None, str]:
    text = unicodedata.normalize("NFKC", plain_text(value)).replace("−", "-").replace("’", "'")
    if text.lower() in WORDS:
        return WORDS[text.lower()], ""
    if clock := CLOCK.fullmatch(text):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return str(3600 * hours + 60 * minutes + seconds), ":"
    found = DRESSED.fullmatch(text)
    if not found or (found["before"] and found["after"]):
        return None, ""
    signs = (found["sign"] + found["minus"] + found["end"]).removeprefix("+")
    if signs not in ("", "-", "()"):
        return None, ""
    digits = found["digits"].replace(" ", "").replace("'", "")
    return "-" * bool(signs) + digits, (found["before"] or found["after"] or "").strip()


def _any(mask: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())
