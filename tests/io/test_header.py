"""Where the header ends and the records stop. What is no record comes back all the same."""

import csv
import io

import numpy as np
import pytest
from samples import put, run

import hyperweft as hw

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
    [["Total", "44", "71.5", "cat"], ["P99", "", "", "ferret"], ["P99", "n/a", "999.9", "cat"]],
)
def test_an_odd_first_or_last_record_is_still_one(tmp_path, odd):
    for rows in ([odd, *RECORDS], [*RECORDS, odd]):
        assert hw.read(saved(tmp_path, [TITLES, *rows])).n_vertices == 41


def test_a_quotation_mark_that_opens_no_quoted_cell_stays(tmp_path):
    path = put(tmp_path, "t.tsv", 'TI\tPY\n"Big" data\t2001\n5" disks\t2001\nMore\t2002\n')
    rows = csv.reader(io.StringIO(run("embed", path, "-d", 1).stdout))
    assert [row[0] for row in rows] == ["TI", '"Big" data', '5" disks', "More"]
