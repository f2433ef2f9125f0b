"""Where the header ends and the records stop. What is no record comes back all the same."""

import csv
import io

import numpy as np
import pytest
from samples import put, run

import hyperweft as hw
from hyperweft.io.formats import read_table

RNG = np.random.default_rng(0)
TITLES = ["who", "age", "weight", "pet"]
RECORDS = [
    [f"P{i}", str(RNG.integers(18, 80)), f"{RNG.normal(70, 9):.1f}", ["cat", "dog"][i % 2]]
    for i in range(40)
]
SUMS = [f"{sum(float(row[i]) for row in RECORDS):.1f}" for i in (1, 2)]
SUBTOTAL = ["Subtotal", "12", "345", ""]
FORMS = {
    "units": [TITLES, ["", "years", "kg", ""], *RECORDS],
    "one unit": [TITLES, ["", "", "(kg)", ""], *RECORDS],
    "no units": [TITLES, ["", "-", "-", ""], *RECORDS],
    "groups": [["", "Body", "", "Home"], TITLES, *RECORDS],
    "questions": [
        ["id", "Q1", "Q2", "Q3"],
        TITLES,
        [f'{{"ImportId":"{t}"}}' for t in TITLES],
        *RECORDS,
    ],
    "answers": [TITLES, ["", "Open-Ended Response", "Open-Ended Response", "Response"], *RECORDS],
    "pandas": [["", "a", "a", "b"], ["", "mean", "max", "first"], ["who", "", "", ""], *RECORDS],
    "totals": [TITLES, *RECORDS, ["Total", *SUMS, ""]],
    "totals with no name": [TITLES, *RECORDS, ["", *SUMS, ""]],
    "totals in German": [TITLES, *RECORDS, ["Summe", *SUMS, "-"]],
    "subtotals": [TITLES, *RECORDS[:9], SUBTOTAL, *RECORDS[9:], SUBTOTAL, ["Total", *SUMS, ""]],
    "a footnote": [TITLES, *RECORDS, ["Total", *SUMS, ""], ["Source: our own survey", "", "", ""]],
}


def saved(folder, rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return put(folder, "t.csv", text.getvalue())


@pytest.mark.parametrize("form", FORMS)
def test_only_records_are_vertices(tmp_path, form):
    clean = hw.read(saved(tmp_path, [TITLES, *RECORDS]), id="who")
    h = hw.read(saved(tmp_path, FORMS[form]), id="who")
    assert h.vertices.tolist() == clean.vertices.tolist()
    assert (h.incidence != clean.incidence).nnz == 0


@pytest.mark.parametrize("where", [[], ["--memory-limit", "1GB"]], ids=["memory", "shards"])
@pytest.mark.parametrize("form", ["questions", "groups", "subtotals", "a footnote"])
def test_every_row_and_cell_comes_back(tmp_path, form, where):
    result = run("embed", saved(tmp_path, FORMS[form]), "-d", 1, *where)
    back = list(csv.reader(io.StringIO(result.stdout)))
    assert [row[:-1] for row in back] == FORMS[form]
    assert [row[:-1] for row in back[1:] if row[-1]] == RECORDS


def test_a_name_is_made_from_every_row(tmp_path):
    names = [each.name for each in hw.read(saved(tmp_path, FORMS["groups"])).table.columns]
    assert names[:4] == ["who", "Body / age", "Body / weight", "Home / pet"]


@pytest.mark.parametrize(
    "odd",
    [
        ["Total", "44", "71.5", "cat"],
        ["P99", "", "", "ferret"],
        ["P98", "absent", "absent", ""],
        ["P99", "n/a", "999.9", "cat"],
    ],
)
def test_an_odd_first_or_last_record_is_still_one(tmp_path, odd):
    for rows in ([odd, *RECORDS], [*RECORDS, odd]):
        assert hw.read(saved(tmp_path, [TITLES, *rows])).n_vertices == 41


def test_a_quotation_mark_that_opens_no_quoted_cell_stays(tmp_path):
    path = put(tmp_path, "t.tsv", 'TI\tPY\n"Big" data\t2001\n5" disks\t2001\nMore\t2002\n')
    rows = csv.reader(io.StringIO(run("embed", path, "-d", 1).stdout))
    assert [row[0] for row in rows] == ["TI", '"Big" data', '5" disks', "More"]


@pytest.mark.parametrize(
    ("name", "text", "cells"),
    [
        ("t.tsv", 'a\tb\n"Big\tx\nmid\tx\ndisk 5"\tx\n', ['"Big', "mid", 'disk 5"']),
        ("t.tsv", 'a\tb\n"Big\tx\nmid\tx\n', ['"Big', "mid"]),
        (
            "t.tsv",
            'a\tb\n"Big\tx\t\n' + "mid\tx\t\n" * 3 + '5"\tx\t\n',
            ['"Big', *["mid"] * 3, '5"'],
        ),
        ("t.csv", 'a,b\n"say \\"hi, you\\"",x\nmid,x\n', ['say "hi, you"', "mid"]),
        ("t.csv", 'a,b\n"C:\\",x\n"two\nlines",x\n', ["C:\\", "two\nlines"]),
    ],
)
def test_no_way_of_quoting_loses_a_row(tmp_path, name, text, cells):
    assert read_table(put(tmp_path, name, text)).columns["a"].to_pylist() == cells


def test_a_word_that_records_have_too_names_no_total(tmp_path):
    assert hw.read(saved(tmp_path, [TITLES, *RECORDS, ["Total Wine", "", "", ""]])).n_vertices == 41
    rows = [[["Good", "Average"][i % 2], *row] for i, row in enumerate(RECORDS)]
    assert (
        hw.read(
            saved(tmp_path, [["rating", *TITLES], *rows, ["Average", "", "44", "70", "cat"]])
        ).n_vertices
        == 41
    )
