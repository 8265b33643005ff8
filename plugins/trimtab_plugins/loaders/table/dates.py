"""Dates in text, and the day counts that spreadsheets keep them as."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from trimtab import DataError, find_column
from trimtab_plugins.loaders.table.numbers import Ambiguous
from trimtab_plugins.loaders.table.source import Source

ISO, SERIAL = "ISO8601", "serial"
DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4}|[A-Za-z]{3}[- ]\d{4}"
    r"|(?:19|20)\d\d-(?:0\d|1[012])"
)
TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[-+]\d\d:?(?:\d\d)?))?"
DATE = re.compile(rf"({DAY})(?:(?:T|,? +)({TIME}))?", re.ASCII)
FORMATS = [
    *(f"%{a}{s}%{b}{s}{y}" for s in "/-" for a, b in ("dm", "md") for y in ("%Y", "%y")),
    *(f"%d{s}{month}{s}{y}" for s in " -" for month in ("%b", "%B") for y in ("%Y", "%y")),
    *("%Y/%m/%d", "%Y.%m.%d", "%y-%m-%d", "%d.%m.%Y", "%d.%m.%y", "%b-%Y", "%b %Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
]  # fmt: skip
FIELDS = {"%Y": r"\d{4}", "%b": r"\D+", "%B": r"\D+", ".": r"\."}
SHAPES = {f: re.sub(r"%.|\.", lambda field: FIELDS.get(field[0], r"\d\d?"), f) for f in FORMATS}
DATE_NAME = re.compile(r"(?:^|[\W_])(?i:date|datum|fecha|when)(?:$|[\W_A-Z])|[a-z]Date$")
SERIAL_DAYS = (15_000, 60_000)  # 1941 to 2064
SERIAL_ZERO = np.datetime64("1899-12-30", "us")


class Calendar:
    """Finds each column's date format, and holds the column to it from then on."""

    def __init__(self, source: Source) -> None:
        self.source = source
        given = source.options.date_format
        self.general = given if isinstance(given, str) else None
        self.formats = dict(source.date_formats)
        if isinstance(given, Mapping):
            self.formats |= {
                find_column(name, source.names, "date_format"): given[name] for name in given
            }

    def holds_dates(self, name: str, values: pd.Index) -> bool:
        """Whether most of these distinct values are dates."""
        if name in self.formats:
            return True
        sample = values[:200]
        if self.general and _parse(sample, self.general).notna().mean() >= 0.8:
            return True
        if sum(1 for value in sample.tolist() if DATE.fullmatch(value)) < 0.8 * len(sample):
            return False
        forms = (ISO, *_likely_formats(sample))
        return any(_parse(sample, form).notna().mean() >= 0.3 for form in forms)

    def hides_dates(self, name: str, numbers: np.ndarray) -> bool:
        """Whether numbers are day counts or 20240131, going by their range and the name."""
        if name in self.formats:
            return True
        if not (DATE_NAME.search(name) or self.general == "%Y%m%d") or np.isnan(numbers).all():
            return False
        low, high = np.nanmin(numbers), np.nanmax(numbers)
        if not SERIAL_DAYS[0] <= low <= high <= SERIAL_DAYS[1]:
            if not 19000101 <= low <= high <= 21001231:
                return False
            days = pd.Index(pd.unique(numbers[~np.isnan(numbers)]).astype(int)).astype(str)
            if _parse(days, "%Y%m%d").hasnans:
                return False
        self.source.say(f"The numbers in {name!r} are read as dates. If not, use --numeric.")
        return True

    def parse(self, name: str, values: pd.Index, last_try: bool) -> pd.DatetimeIndex:
        """Distinct values as datetimes, NaT where the column's format does not fit."""
        if name not in self.formats and len(values):
            self.formats[name] = self._choose(name, values, last_try)
        return _parse(values, self.formats.get(name, ISO))

    def _choose(self, name: str, values: pd.Index, last_try: bool) -> str:
        like = self.source.options.like.get("date_format", {})
        earlier = [like] if isinstance(like, str) else [like.get(name)]
        sample = values[:: len(values) // 200 + 1]
        forms = [
            form for form in (self.general, ISO, *_likely_formats(sample), *earlier, SERIAL) if form
        ]
        counts = {}
        for form in forms:
            counts[form] = _parse(sample, form).notna().sum()
            if form in (self.general, ISO) and counts[form] == len(sample):
                return form
        best = {f: _parse(values, f) for f in counts if counts[f] == max(counts.values())}
        most = max(dates.notna().sum() for dates in best.values())
        best = {form: dates for form, dates in best.items() if dates.notna().sum() == most}
        (form, dates), *others = best.items()
        rivals = [(other, found) for other, found in others if not found.equals(dates)]
        if not rivals or form == self.general:
            return form
        for known in [*self.formats.values(), *earlier] if last_try else []:
            if known in best:
                return known
        other, found = rivals[0]
        raise Ambiguous(
            values[(found != dates).argmax()],
            f"and no date there shows which part is the day. Use --date-format {form} or "
            f"--date-format {other}.",
        )


def _likely_formats(values: pd.Index) -> list[str]:
    """The formats whose shape one of a few values has. Trying a format is dear."""
    few = values[:: len(values) // 10 + 1].tolist()
    days = [found[1] for value in few if (found := DATE.fullmatch(value))]
    return [form for form in FORMATS if any(re.fullmatch(SHAPES[form], day) for day in days)]


def _parse(values: pd.Index, form: str) -> pd.DatetimeIndex:
    """A format is that of the day; a time may follow, and 2024-01-31 is always understood."""
    if form == SERIAL:
        days = pd.to_numeric(values, errors="coerce").to_numpy(float)
        seconds = np.where(
            (days >= SERIAL_DAYS[0]) & (days <= SERIAL_DAYS[1]), days * 86400, np.nan
        )
        return pd.DatetimeIndex(SERIAL_ZERO + seconds.round().astype("timedelta64[s]"))
    dates = _to_datetime(values.where(values.str.contains(r"\d")), form)  # not "now" or "today"
    if form == ISO:
        dates[~values.str.match(r"\d{4}-?\d\d(?:-|$|\d\d)")] = np.datetime64("NaT", "us")
    rest = np.flatnonzero(np.isnat(dates))
    matches = zip(rest, map(DATE.fullmatch, values[rest].tolist()), strict=True)
    parts = {at: found for at, found in matches if found}
    if parts:
        days = pd.Index([found[1] for found in parts.values()])
        midnights = _to_datetime(days, form)
        iso = _to_datetime(days.where(days.str.match(r"\d{4}-")), ISO)
        times = pd.Index([f"1970-01-01 {found[2] or '00:00'}" for found in parts.values()])
        since = _to_datetime(times, "mixed") - np.datetime64("1970-01-01")
        dates[list(parts)] = np.where(np.isnat(midnights), iso, midnights) + since
    return pd.DatetimeIndex(dates)


def _to_datetime(values: pd.Index, form: str) -> np.ndarray:
    try:
        dates = pd.to_datetime(values, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise DataError(
            f"The date format {form!r} is not valid ({error}). Write it like %d/%m/%Y."
        ) from None
    return dates.tz_localize(None).to_numpy("datetime64[us]", copy=True)
