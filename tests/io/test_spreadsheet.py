"""Workbooks that we write, as openpyxl reads them."""

import datetime

import openpyxl
import pandas as pd
import pytest
from samples import put, run

from hyperweft.cli import cluster
from hyperweft.io import spreadsheet

TEXTS = ["=1+1", "@SUM(A1)", "{=A1}", "http://a.example", "<r>x</r>", "1e5", "Zoë 東京", "TRUE"]
TABLE = pd.DataFrame(
    {
        "text": TEXTS * 5,
        "zip": ["00501", "90210"] * 20,
        "card": ["4000159012345678"] * 39 + ["1"],
        "amount": [f"{i % 2 * 100 + i % 7}.25" for i in range(40)],
    }
)


def sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def test_rows_with_results_and_then_the_profile_and_the_notes(tmp_path):
    TABLE.to_csv(source := tmp_path / "t.csv", index=False)
    result = run(
        "cluster", source, "-k", 2, "--column", "text=category", "-o", out := tmp_path / "out.xlsx"
    )
    found = sheets(out)
    assert list(found) == ["Results", "Profile", "Notes"]
    assert found["Results"][0] == (*TABLE.columns, "cluster")
    assert [row[:4] for row in found["Results"][1:]] == list(
        TABLE.astype({"amount": float}).itertuples(index=False)
    )
    assert {cell.data_type for cell in openpyxl.load_workbook(out).active["A"]} == {"s"}
    medians = next(row[2:] for row in found["Profile"] if row[:2] == ("amount", "median"))
    assert sorted(medians[:2]) == [3.25, 103.25]
    assert [row[0] for row in found["Notes"][1:]] == result.stderr.splitlines()


def test_typed_cells_keep_their_types(tmp_path):
    days = [datetime.date(2024, 5, 1), None] * 20
    TABLE.assign(day=days, flag=True, id=10**17).to_parquet(source := tmp_path / "t.parquet")
    run("embed", source, "-d", 1, "-o", out := tmp_path / "out.xlsx")
    assert sheets(out)["Results"][1][4:7] == (datetime.datetime(2024, 5, 1), True, str(10**17))


def test_suggestions_come_back_from_a_workbook(tmp_path):
    TABLE.assign(kind=["a", "b"] + [""] * 38).to_csv(source := tmp_path / "t.csv", index=False)
    run("label", source, "--target", "kind", "--suggest", 3, "-o", out := tmp_path / "ask.xlsx")
    book = openpyxl.load_workbook(out)
    book.active["B2"] = "c"
    book.save(out)
    rows = run("label", source, "--target", "kind", "--labels", out).stdout.splitlines()
    assert ",c,1" in rows[1 + book.active["A2"].value]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_ROWS", 40, "result has 41"),
        ("MAX_COLUMNS", 4, "result has 5"),
        ("MAX_CHARACTERS", 15, "'text' has one of 16"),
    ],
)
def test_what_no_sheet_holds_is_refused_before_the_work(
    tmp_path, monkeypatch, limit, value, message
):
    monkeypatch.setattr(spreadsheet, limit, value)
    monkeypatch.delattr(cluster, "cluster")
    out = put(tmp_path, "out.xlsx", "old")
    result = run("cluster", put(tmp_path, "t.csv", TABLE.to_csv(index=False)), "-o", out)
    assert (result.exit_code, message in result.stderr, out.read_text()) == (2, True, "old")
