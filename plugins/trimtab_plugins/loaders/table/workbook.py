"""A sheet of an Excel workbook."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar
from xml.etree.ElementTree import XML

import pyarrow as pa
from xlsxwriter.utility import xl_cell_to_rowcol

from trimtab import (
    Cells,
    DataError,
    FileOptions,
    TrimtabError,
    level_names,
    require_memory,
    suggest,
)
from trimtab_plugins.loaders.table.layout import LAYOUT_OPTIONS, MOST_TITLES, find_layout
from trimtab_plugins.loaders.table.rows import data_rows
from trimtab_plugins.loaders.table.source import Source, numbered

MEMORY_PER_XML_BYTE = 4
NOTES_SHARE = 0.2  # of the largest sheet's cells; a smaller sheet is taken for notes


class Workbook(Source):
    """The sheet is read whole when it is opened, as the format allows no less."""

    description = "a workbook"
    accepts: ClassVar = {"sheet", *LAYOUT_OPTIONS}
    unit = "row"
    typed = True

    def __init__(self, path: Path, options: FileOptions, earlier_sheet: str | None) -> None:
        super().__init__(path, options)
        try:
            rows, top = self._rows(earlier_sheet)
        except (TrimtabError, KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # a panic in calamine's Rust code is no Exception
            raise DataError(
                f"{path.name} cannot be read as a workbook ({error}). It may be truncated, "
                "protected by a password, or an archive that must be unpacked first."
            ) from None
        skipped = max((options.skip_rows or 0) - top, 0)
        head = list(enumerate(rows, top + 1))[skipped:][: 2 * MOST_TITLES]
        find_layout(self, [(number, level_names(row)) for number, row in head])
        body = rows[self.first_line - top - 1 :]
        columns = {
            name: Cells.from_values([row[at] for row in body], options.markers)
            for at, name in enumerate(self.columns)
        }
        self.whole = numbered(pa.table(columns), self.first_line)
        self.rows, self.bytes_needed = len(body), self.whole.nbytes

    def chunks(self, names: Sequence[str], with_empty: bool = False) -> Iterator[pa.Table]:
        return data_rows(self, [self.whole], with_empty)

    def _rows(self, earlier: str | None) -> tuple[list[list[Any]], int]:
        """The cells of the chosen sheet, and the number of empty rows above them."""
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        markup, widths = _markup(self.path)
        with self.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = self._wanted(book.sheet_names, earlier) or [
                sheet.name
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
            # A sheet takes memory for its whole extent, however few of its cells are filled.
            sizes = {
                name: markup[name].count(b"v>") + markup[name].count(b"is>")
                if name in markup
                else (each := book.get_sheet_by_name(name)).height * each.width
                for name in names
            }
            name = next(name for name in names if sizes[name] >= NOTES_SHARE * max(sizes.values()))
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        self.settings["sheet"] = name
        if others := [repr(other) for other in names if other != name and sizes[other]]:
            self.say(
                f"Read the sheet {name!r}, and not {', '.join(others)}. To choose, use --sheet."
            )
        rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        for cell in XML(markup[name]).iterfind(".//{*}c[@r][@s][{*}v]") if widths else ():
            row, column = xl_cell_to_rowcol(cell.attrib["r"])
            if width := widths.get(cell.attrib["s"]):
                value = rows[row - top][column - left]
                if isinstance(value, int | float) and value == int(value):
                    rows[row - top][column - left] = f"{int(value):0{width}}"
        for (first, column), (last, _) in sheet.merged_cell_ranges:
            # A cell merged downwards shows its value beside every row, and stores it once.
            if top <= first < top + len(rows) and left <= column < left + sheet.width:
                for cells in rows[first - top : last - top + 1]:
                    cells[column - left] = rows[first - top][column - left]
        return rows, top

    def _wanted(self, names: list[str], earlier: str | None) -> list[str]:
        if self.options.sheet is None:
            return [name for name in names if name == earlier]
        wanted = str(self.options.sheet)
        by_name = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if found := by_name or [name for at, name in enumerate(names, 1) if str(at) == wanted]:
            return found
        raise DataError(f"{self.path.name} has no sheet {wanted!r}. {suggest(wanted, names)}")


def _markup(path: Path) -> tuple[dict[str, bytes], dict[str, int]]:
    """Of an xlsx file: each sheet's XML, and the width of each style that shows 1000 as 01000."""
    if not zipfile.is_zipfile(path):
        return {}, {}
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_memory(MEMORY_PER_XML_BYTE * size, path.name, "Save it as CSV.")
        parts = ["xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"]
        if not set(parts) <= set(archive.namelist()):
            return {}, {}
        book, links, styles = (XML(archive.read(part)) for part in parts)
        members = {link.get("Id"): link.get("Target", "").split("xl/")[-1] for link in links}
        sheets = {
            sheet.attrib["name"]: archive.read(f"xl/{members[link]}")
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link
        }
    codes = {
        each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind(".//{*}numFmt")
    }
    shown = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return sheets, {
        str(at): len(code) for at, code in enumerate(shown) if re.fullmatch("00+", code)
    }
