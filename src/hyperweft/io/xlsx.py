"""Tables in Excel workbooks. A sheet is read as the CSV file that it would be saved as."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from typing import Any

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError
from hyperweft.io.delimited import parse_delimited
from hyperweft.io.files import FilePath, parsing, read_bytes
from hyperweft.io.limits import FREE_COUNT, open_archive
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable

# The column and row of a cell that has content.
CELL = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]+)(\d+)[^<>]*+(?<!/)>""")


def read_xlsx(path: FilePath, options: ReadOptions) -> FileTable:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data = read_bytes(path)
    with parsing(path, "an xlsx workbook"):
        _check_extent(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        open_sheet = partial(book.get_sheet_by_name, load_merged_cells=True)
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is None:
            names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            # A cover sheet of notes is one column wide.
            wide = (each for each in map(open_sheet, names) if each.width > 1)
            sheet = next(wide, None) or open_sheet(names[0])
        else:
            names = [_find_sheet(path, [each.name for each in sheets], options.sheet)]
            sheet = open_sheet(names[0])
        text = _as_csv(sheet)
    table = parse_delimited(path, text, options.header, ",")
    if len(names) == 1:
        return table
    note = f"Read the sheet {sheet.name!r}, of {listing(names)}; --sheet picks another."
    return replace(table, notes=(note, *table.notes))


def _check_extent(path: FilePath, data: bytes) -> None:
    """The reader fills the rectangle around a sheet's cells, and aborts if memory runs out."""
    archive = open_archive(path, data)
    for member in archive.infolist():
        content = archive.read(member)
        if cells := CELL.findall(content):
            width = max(map(_column_number, {letters for letters, _ in cells}))
            height = max(map(int, {digits for _, digits in cells}))
            if width * height > FREE_COUNT + len(content):
                cause = f"a nearly empty sheet spans {height:,} rows and {width:,} columns"
                raise FormatError(path, f"{cause}; delete the cells that lie far from the table")


def _column_number(letters: bytes) -> int:
    return sum((code - ord("@")) * 26**i for i, code in enumerate(letters.upper()[:9][::-1]))


def _find_sheet(path: FilePath, names: list[str], wanted: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise FormatError(path, f"there is no sheet {wanted!r}; the sheets are {listing(names, 25)}")


def _as_csv(sheet: Any) -> str:
    rows = sheet.to_python(skip_empty_area=False)
    left = sheet.start[1] if sheet.start else 0
    # A cell merged down a column holds for each of its rows.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spell, row[left:]) for row in rows)
    return text.getvalue()


def _spell(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
