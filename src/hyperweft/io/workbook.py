"""Tables in workbooks. A sheet is read as the CSV file that it would be saved as."""

import csv
import io
import math
import re
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from hyperweft.basics.arrow import from_bytes
from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.files import FilePath, parsing, read_bytes
from hyperweft.io.limits import FREE_COUNT, open_archive
from hyperweft.io.options import ReadOptions
from hyperweft.io.shape import delimited_shape
from hyperweft.io.table import FileTable
from hyperweft.tables.dates import clock_time
from hyperweft.tables.text import matches

# The column and row of a cell that has content.
CELL = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]+)(\d+)[^<>]*+(?<!/)>""")
# A number format that pads with zeros, such as that of a postcode: 00000, 000-00-0000, "No "0000.
PADDED = re.compile(r'(?=.*00)(?:[0 ()-]|\\.|"[^"0]*")+')


def read_workbook(path: FilePath, options: ReadOptions) -> FileTable | Hypergraph:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data = read_bytes(path)
    with parsing(path, "a workbook"):
        archive = open_archive(path, data) if data.startswith(b"PK") else None
        if archive is not None:
            _check_extent(path, archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        is_excel = archive is None or "content.xml" not in archive.namelist()
        open_sheet = partial(book.get_sheet_by_name, load_merged_cells=is_excel)
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is None:
            names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            # A cover sheet of notes is one column wide.
            wide = (each for each in map(open_sheet, names) if each.width > 1)
            sheet = next(wide, None) or open_sheet(names[0])
        else:
            names = [_find_sheet(path, [each.name for each in sheets], options.sheet)]
            sheet = open_sheet(names[0])
        padded = _padded_cells(archive, sheet.name) if archive else {}
        text = _as_csv(sheet, sheet.merged_cell_ranges if is_excel else [], padded)
    table = delimited_shape(path, text, options, ",")
    if len(names) == 1:
        return table
    note = f"Read the sheet {sheet.name!r}, of {listing(names)}; --sheet picks another."
    return replace(table, notes=(note, *table.notes))


def _check_extent(path: FilePath, archive: ZipFile) -> None:
    """The reader fills the rectangle around a sheet's cells, and aborts if memory runs out."""
    for member in archive.infolist():
        content = archive.read(member)
        if not _is_surely_small(content) and (cells := CELL.findall(content)):
            width = max(map(_column_number, {letters for letters, _ in cells}))
            height = max(map(int, {digits for _, digits in cells}))
            if width * height > FREE_COUNT + len(content):
                cause = f"a nearly empty sheet spans {height:,} rows and {width:,} columns"
                raise FormatError(path, f"{cause}; delete the cells that lie far from the table")


def _is_surely_small(content: bytes) -> bool:
    """By the lengths of the cells' references alone, which is far quicker than listing them."""
    for letters, width in ((1, 26), (2, 702), (3, 18_278)):
        digits = int(math.log10((FREE_COUNT + len(content)) / width))
        beyond = rf"""\sr\s*=\s*["']([A-Za-z]{{{letters + 1}}}|[A-Za-z]+\d{{{digits + 1}}})"""
        if not matches(from_bytes(content), beyond)[0]:
            return True
    return False


def _column_number(letters: bytes) -> int:
    return sum((code - ord("@")) * 26**i for i, code in enumerate(letters.upper()[:9][::-1]))


def _find_sheet(path: FilePath, names: list[str], wanted: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise FormatError(path, f"there is no sheet {wanted!r}; the sheets are {listing(names, 25)}")


def _padded_cells(archive: ZipFile, sheet: str) -> dict[tuple[int, int], str]:
    """The number format of each cell that is shown with leading zeros. Calamine reads none."""
    if "xl/styles.xml" not in archive.namelist():
        return {}

    def parts(name: str, pattern: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(archive.read(f"xl/{name}")).findall(pattern)
        return [{key.rpartition("}")[2]: x for key, x in each.attrib.items()} for each in found]

    codes = {f["numFmtId"]: f["formatCode"] for f in parts("styles.xml", "{*}numFmts/{*}numFmt")}
    styles = [codes.get(f.get("numFmtId", ""), "") for f in parts("styles.xml", "{*}cellXfs/{*}xf")]
    formats = {b"%d" % n: code for n, code in enumerate(styles) if PADDED.fullmatch(code)}
    if not formats:
        return {}
    links = {each["Id"]: each["Target"] for each in parts("_rels/workbook.xml.rels", "*")}
    link = next(s["id"] for s in parts("workbook.xml", ".//{*}sheet") if s["name"] == sheet)
    content = archive.read(str(PurePosixPath("/xl", links[link]))[1:])
    return {
        (int(cell[2]) - 1, _column_number(cell[1]) - 1): formats[style[1]]
        for cell in CELL.finditer(content)
        if (style := re.search(rb"""\ss=["'](\d+)""", cell[0])) and style[1] in formats
    }


def _as_csv(sheet: Any, merged: list[Any], padded: dict[tuple[int, int], str]) -> str:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    left = sheet.start[1] if sheet.start else 0
    for (row, column), code in padded.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = _padded(rows[row][column], code)
    # A cell merged down a column holds for each of its rows.
    for (top, column), (bottom, _) in merged:
        for cells in rows[top + 1 : bottom + 1]:
            cells[column : column + 1] = rows[top][column : column + 1]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spell, row[left:]) for row in rows)
    return text.getvalue()


def _padded(cell: Any, code: str) -> Any:
    if type(cell) not in (int, float) or cell < 0 or cell % 1:
        return cell
    first, *rest = re.sub(r'["\\]', "", code).split("0")
    digits = str(int(cell)).zfill(len(rest))
    extra = len(digits) - len(rest)
    return first + digits[:extra] + "".join(map(str.__add__, digits[extra:], rest))


def _spell(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    if isinstance(cell, timedelta):
        return clock_time(cell.total_seconds())
    # An error, such as #N/A, has its text as `value`.
    return str(cell).upper() if isinstance(cell, bool) else str(getattr(cell, "value", cell))
