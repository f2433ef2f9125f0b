import datetime
import itertools

import openpyxl
import pandas as pd
import pytest
import xlwt
from samples import PETS, put

import hyperweft as hw
from hyperweft.io.formats import read_table
from hyperweft.io.options import ReadOptions

ROWS = [[cell or None for cell in line.split(",")] for line in PETS.split()]


def workbook(folder, change=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def cells(path, **options):
    return {n: c.to_pylist() for n, c in read_table(path, ReadOptions(**options)).columns.items()}


def test_a_sheet_reads_as_its_csv_does(tmp_path):
    indented = [[None, *row] for row in [["Our pets"], [], *ROWS]]
    path = workbook(tmp_path, About=[["Some notes"]], Pets=indented, More=[["a", "b"], [1, 2]])
    assert cells(path) == cells(put(tmp_path, "t.csv", PETS))
    assert "'Pets'" in hw.read(path).notes[0]
    assert cells(path, sheet="more") == {"a": ["1"], "b": ["2"]}
    with pytest.raises(hw.FormatError, match="the sheets are 'About', 'Pets', 'More'"):
        cells(path, sheet="Cats")


def test_typed_and_merged_cells(tmp_path):
    rows = [list("abcde"), [3, 0.1 + 0.2, True, datetime.date(2024, 5, 1), "x"], ["007", -1, False]]
    read = cells(workbook(tmp_path, lambda sheet: sheet.merge_cells("E2:E3"), S=rows))
    expected = [["3", "007"], ["0.3", "-1"], ["TRUE", "FALSE"], ["2024-05-01", ""], ["x", "x"]]
    assert list(read.values()) == expected


def test_a_far_cell_is_refused_before_the_sheet_is_filled_in(tmp_path):
    path = workbook(tmp_path, lambda sheet: sheet.cell(1_048_576, 16_384, "x"), S=ROWS)
    with pytest.raises(hw.FormatError, match="1,048,576 rows and 16,384 columns"):
        hw.read(path)


def test_what_is_no_workbook(tmp_path):
    with pytest.raises(hw.FormatError, match="cannot be read as a workbook"):
        hw.read(put(tmp_path, "t.xlsx", PETS))
    with pytest.raises(hw.FormatError, match="empty"):
        hw.read(workbook(tmp_path, S=[]))


def test_cells_come_as_they_are_shown(tmp_path):
    def pad(sheet):
        sheet["A2"].number_format, sheet["A3"].number_format = "00000", "000\\-00\\-0000"

    hours = [datetime.timedelta(hours=each) for each in (36, 0.5, 2)]
    rows = [
        ["zip", "found", "time"],
        *zip([501, 78051120, 7], ["#N/A", "x", "#DIV/0!"], hours, strict=True),
    ]
    path = workbook(tmp_path, pad, S=rows)
    assert cells(path) == {
        "zip": ["00501", "078-05-1120", "7"],
        "found": ["#N/A", "x", "#DIV/0!"],
        "time": ["36:00:00", "00:30:00", "02:00:00"],
    }
    assert hw.read(path).table.numbers.ravel().tolist() == [36 * 3600, 1800, 7200]


@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_other_workbooks(tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    if suffix == "ods":
        pd.DataFrame(ROWS).to_excel(path, header=False, index=False)
    else:
        sheet = (book := xlwt.Workbook()).add_sheet("S")
        for row, column in itertools.product(range(len(ROWS)), range(4)):
            sheet.write(row, column, ROWS[row][column])
        book.save(path)
    assert cells(path) == cells(put(tmp_path, "t.csv", PETS))
