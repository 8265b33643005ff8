"""Where a table starts among title rows, and whether it has a header and a row of units."""

import re
import sys
from collections import Counter
from itertools import pairwise

from trimtab import DataError
from trimtab_plugins.loaders.table.records import Record, is_filler
from trimtab_plugins.loaders.table.source import Source

LAYOUT_OPTIONS = {"skip_rows", "header", "units_row", "skip_footer"}
VALUE = re.compile(r"[-+−($€£ ]*[.,]?\d[\d.,:/'+\-\sTZeE%)$€£]*|true|false", re.IGNORECASE)
BODY_ROWS = 40
MOST_TITLES = 100
HEAD_ROWS = 2000


def find_layout(source: Source, head: list[Record]) -> None:
    """From the first records of a file, give the source its names, header and first line."""
    options = source.options
    rows = [(line, [c.strip() for c in cells]) for line, cells in head if not is_filler(cells)]
    if not rows:
        raise DataError(f"{source.path.name} has no cell with a value. Export it again.")
    body = _Body([cells for _, cells in rows[: MOST_TITLES + BODY_ROWS]], options.markers)
    at = 0 if options.skip_rows is not None else body.first_row()
    line, cells = rows[at]
    header = body.is_header(at) if options.header is None else options.header
    units = options.units_row
    if units is None:
        units = header and body.is_units(at + 1)
    data = rows[at + header + units :]

    numbered = [row[0] for _, row in data[:4]] == ["1", "2", "3", "4"]
    if header and numbered and len(cells) + 1 == body.width:
        cells = ["", *cells] if any(row[-1] for row in body.rows) else cells  # R's row numbers
    # Separators at the end of the header or of the rows alone do not make a file ragged.
    if not header or not any(cells[body.width :]):
        spare = all(not any(row[len(cells) :]) for row in body.rows)
        cells = (cells + [""] * body.width)[: body.width] if spare or not header else cells
    source.name_columns(cells if header else [""] * body.width)
    source.settings |= {"skip_rows": line - 1, "header": header, "units_row": units}
    if at:
        source.say(
            f"The table starts on {source.unit} {line}, below {rows[0][1][0][:40] or 'a title'!r}. "
            "If not, use --skip-rows."
        )
    if not header and options.header is None:
        source.say(
            f"The file has no header, so its columns are named column1 to column{body.width}. "
            "If its first row does hold names, use --header."
        )
    if units and options.units_row is None:
        source.say(
            f"Left out {source.unit} {rows[at + 1][0]}, which holds units. If it is data, use "
            "--no-units-row."
        )
    above = rows[: at + header + units][-1][0] if header or units else line - 1
    source.first_line = next((number for number, _ in head if number > above), sys.maxsize)
    source.header = cells if header else []


class _Body:
    """What the rows of data look like, judged by the last of the rows at hand."""

    def __init__(self, rows: list[list[str]], markers: frozenset[str]) -> None:
        self.all = rows
        self.markers = markers
        lower = rows[max(min(len(rows) - 1, 1), len(rows) - BODY_ROWS) :]
        widths = [len(row) for row in reversed(lower)]
        if min(widths[:2]) > 1:  # title lines may outnumber the rows of a short table
            widths = [width for width in widths if width > 1]
        self.width = Counter(widths).most_common(1)[0][0]
        self.rows = [row for row in lower if len(row) == self.width]
        columns = zip(*self.rows, strict=True)
        self.filled = sorted(sum(map(bool, row)) for row in self.rows)[len(self.rows) // 2]
        self.of_values = {at for at, cells in enumerate(columns) if self._holds_values(cells)}

    def first_row(self) -> int:
        """The header, or else the first row of data."""
        top = self.all[:MOST_TITLES]
        data = next((at for at in range(len(top)) if self._is_data(at)), None)
        wide = [at for at, row in enumerate(top[:data]) if self._is_wide(row)]
        if data is None:
            wide = wide[:2]
        if wide:  # a row of group names, or of units, has fewer distinct cells than the header
            return max(wide, key=lambda at: self._name_count(top[at]))
        return next((at for at, row in enumerate(top) if not self._is_title(row)), 0)

    def is_header(self, at: int) -> bool:
        row, below = self.all[at], self.all[at + 1 :]
        if not below or len(row) != self.width:
            return not any(map(VALUE.fullmatch, row))
        again = len(self._recurring(at))
        if not self.of_values:
            return 2 * again < self.width
        values, words = self._values_and_words(row)
        if values:
            return words >= values or self._counts_up(at)
        return bool(words) or not again

    def is_units(self, at: int) -> bool:
        if at + 1 >= len(self.all) or len(row := self.all[at]) != self.width:
            return False
        values, words = self._values_and_words(row)
        # Text has no unit, so a word in a column of text is a level, and this row is data.
        levels = (cell[:1].isalnum() for n, cell in enumerate(row) if n not in self.of_values)
        like_data = any(levels) or any(re.search(r"\d\d", cell) for cell in row)
        return bool(words) and not values and not like_data

    def _holds_values(self, cells: tuple[str, ...]) -> bool:
        filled = [cell for cell in cells if cell not in self.markers][-9:]
        return 2 * sum(1 for cell in filled if VALUE.fullmatch(cell)) > len(filled)

    def _values_and_words(self, row: list[str]) -> tuple[int, int]:
        """How many of the columns of numbers and dates hold one here, and how many hold text."""
        cells = [row[at] for at in self.of_values if at < len(row) and row[at] not in self.markers]
        values = sum(1 for cell in cells if VALUE.fullmatch(cell))
        return values, len(cells) - values

    def _is_title(self, row: list[str]) -> bool:
        alone = sum(map(bool, row)) == 1 < self.filled and not VALUE.fullmatch("".join(row))
        return row[0].startswith(("# ", "sep=")) or alone

    def _is_wide(self, row: list[str]) -> bool:
        filled = sum(map(bool, row)) + (not row[0])  # a column of row labels often has no name
        commented = row[0].startswith("# ") and len(row) != self.width
        return 2 * filled > self.filled and not commented and not row[0].startswith("sep=")

    def _is_data(self, at: int) -> bool:
        row = self.all[at]
        if len(row) != self.width or not self._is_wide(row):
            return False
        values, words = self._values_and_words(row)
        return values > words or 2 * len(self._recurring(at)) > self.width

    def _recurring(self, at: int) -> list[int]:
        """The columns in which a row's cell is found again, other than in a repeated header."""
        row = self.all[at]
        below = [r for r in self.all[at + 1 :][:BODY_ROWS] if len(r) == self.width and r != row]
        columns = enumerate(zip(row, *below, strict=True))
        return [n for n, (cell, *others) in columns if cell in others and cell not in self.markers]

    def _name_count(self, row: list[str]) -> tuple[bool, int]:
        named = sum(map(bool, row)) + (not row[0])
        groups = len(set(row)) <= len(row) / 2
        return not groups, min(named, self.width)

    def _counts_up(self, at: int) -> bool:
        """Whether a row of numbers holds names, such as 0, 1, 2 or years or wavelengths."""
        row, below = self.all[at], self.all[at + 1 :]
        steps = self._steps(row)
        if not steps or min(steps) <= 0:
            return False
        rising = [min(self._steps(other), default=0) > 0 for other in below[:BODY_ROWS]]
        if 2 * sum(rising) > len(rising):
            return False
        texts = {n for n, cell in enumerate(row) if cell and not VALUE.fullmatch(cell)}
        if texts.intersection(self._recurring(at)):
            return False
        return len(steps) >= 8 or (set(steps) == {1} and len(steps) + bool(texts) >= 2)

    def _steps(self, row: list[str]) -> list[float]:
        numbers = [float(cell) for cell in row if re.fullmatch(r"\d+(\.\d+)?", cell)]
        return [after - before for before, after in pairwise(numbers)]
