import numpy as np
import pandas as pd
import pytest
from samples import placed

from hyperweft import Hypergraph, InputError

ROWS = 60
RNG = np.random.default_rng(0)
MEASURES = RNG.integers(20_000, 90_000, ROWS)


def read(cells, name="x", kind=None):
    other = np.resize(["a", "b"], len(cells))
    return Hypergraph.from_table({name: cells, "other": other}, columns=kind and {name: kind})


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", RNG.random(ROWS), "number"),
        ("salary", MEASURES, "number"),
        ("salary", np.sort(MEASURES), "number"),
        ("1", MEASURES, "number"),
        ("number of rooms", [1, 2, 3, 4], "number"),
        ("paid", [1, 2, 3, 4], "number"),
        ("x", ["1", "2", "?", "NA", "3"], "number"),
        ("x", [1, "2,5", None, 3.5], "number"),
        ("x", [*map(str, MEASURES), "about 5"], "number"),
        ("x", ["?"] * 5000 + ["1", "2", "3"], "number"),
        ("x", pd.to_timedelta([1, 2, 5], "h"), "number"),
        ("x", pd.array([1, None, 3, 4], "Int64"), "number"),
        ("x", pd.date_range("2024", periods=ROWS, tz="Asia/Tokyo"), "date"),
        ("x", ["3 May 2024", "NA", "2024-06-01"], "date"),
        ("x", ["20240131", "20240201", "20231231"], "date"),
        ("x", pd.Series(pd.period_range("2020", periods=ROWS, freq="M")), "date"),
        ("x", [0, 1, 1, 0], "category"),
        ("x", pd.Series(pd.cut([1, 5, 9, np.nan], [0, 3, 6, 9])), "category"),
        ("x", pd.Series(pd.interval_range(0, 3)), "category"),
        ("x", [True, False, None], "category"),
        ("x", ["1", "2", "3", "more"], "category"),
        ("x", ["007", "7", "12"], "category"),
        ("x", ["10-19", "20-29", "30-39"], "category"),
        ("x", pd.Series([1, 2, 3, 2], dtype="category"), "category"),
        ("store_id", [11, 12, 13] * 20, "category"),
        ("ZIP", ["94110", "10001", "60601"] * 20, "category"),
        ("x", ["ann", "bo", "cy"], "category"),
        ("x", [["a"], ["a", "b"], None], "tags"),
        ("x", [f"name {i}" for i in range(ROWS)], "id"),
        ("x", RNG.permutation(ROWS) + 1001, "id"),
        ("customerID", MEASURES, "id"),
        ("id", [5, 9, 2], "id"),
        ("1", np.sort(MEASURES), "id"),
        ("x", [None, None], "empty"),
        ("x", [np.nan, np.nan], "empty"),
        ("x", ["", " "], "empty"),
    ],
)
def test_kinds(name, cells, kind):
    assert read(cells, name).table.columns[0].kind == kind


@pytest.mark.parametrize("spell", [int, str])
def test_long_whole_numbers_are_codes(spell):
    column = read([spell(10**18 + i % 3) for i in range(ROWS)]).table.columns[0]
    assert column.reading == "3 categories"


def test_a_placeholder_is_missing_among_numbers_and_a_value_among_categories():
    h = Hypergraph.from_table({"n": list("123?"), "two": list("010?"), "c": list("aba?")})
    assert [str(edge) for edge in h.edges_of(3) if edge.column != "neighbours"] == ["c=?"]


def test_notes_say_how_columns_were_read():
    prose = [f"this is remark number {i}" for i in range(ROWS)]
    h = Hypergraph.from_table({"pay": ["lots", *map(str, MEASURES[1:])], "remark": prose})
    assert h.notes == (
        "Read as numbers: 'pay'.",
        "Split into words: 'remark'.",
        "In column 'pay', took 1 cell with no number as missing: 'lots'.",
    )


@pytest.mark.parametrize(
    ("cells", "kind", "reading"),
    [
        ([1, 2, 3], "category", "3 categories"),
        (np.arange(ROWS), "number", "numbers, 0 to 59, in 9 ranges"),
        (["007", "8", "x"], "number", "numbers, 7 to 8, in 2 ranges; 1 missing"),
        ([True, False], "number", "numbers, 0 to 1, in 2 ranges"),
        ([20240131, 20240301], "date", "dates, 2024-01-31 to 2024-03-01, in 2 ranges"),
        (["1.234", "2"], "decimal-comma", "numbers, 2 to 1234, in 2 ranges"),
        (["1/2/24", "2/1/24"], "month-first", "dates, 2024-01-02 to 2024-02-01, in 2 ranges"),
    ],
)
def test_the_user_can_override(cells, kind, reading):
    h = read(cells, kind=kind)
    assert h.table.columns[0].reading == reading
    assert (
        placed(h, {"x": cells, "other": np.resize(["a", "b"], len(cells))}) != h.incidence
    ).nnz == 0


def test_one_column_settles_another():
    table = {"a": ["1.234", "2", "3"], "d": ["1/2/24", "2/1/24", "3/1/24"]}
    with pytest.raises(InputError, match=r"column 'd'.*--column d=day-first"):
        Hypergraph.from_table(table)
    h = Hypergraph.from_table(table | {"b": ["1,5", "2", "3"], "e": ["31/1/24"] * 3})
    assert h.table.columns[0].values[-1].high == 1234
    assert h.table.columns[1].values[-1].high == "2024-02-01"


def test_a_guess_is_reported_with_the_way_to_undo_it():
    note = read(["1.234", "987", "650"], "unit price").notes[-1]
    assert "read '1.234' as 1234" in note
    assert "--column 'unit price=decimal-point'" in note


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": "numeric"}, "must be one of"),
        ({"y": "number"}, "no column 'y'"),
        ({"x": "number"}, "column 'x': no cell is a number; the first is 'a'"),
        (["x"], "must be a kind"),
    ],
)
def test_bad_overrides(columns, message):
    with pytest.raises(InputError, match=message):
        Hypergraph.from_table({"x": ["a", "b"]}, columns=columns)


@pytest.mark.parametrize(
    "cells",
    [
        ["red, dark blue", "Red", "", "dark blue,red,red"],
        ["red|dark blue", "red", None, "dark blue | red"],
        ["['red', 'dark blue']", "['red']", "[]", '["dark blue","red"]'],
        [["red", "dark blue"], ["red"], None, ["dark blue", "red"]],
    ],
)
def test_tags(cells):
    h = Hypergraph.from_table({"x": cells}, columns="tags")
    found = {edge.value: h.members(edge).tolist() for edge in h.edges}
    assert found == {"red": [0, 1, 3], "dark blue": [0, 3]}


def test_words_that_are_unique_or_everywhere_are_left_out():
    cells = [f"The {'Café' if i < 4 else 'the'}, no{i}!" for i in range(30)]
    h = Hypergraph.from_table({"x": cells}, columns={"x": "words"})
    assert {edge.value: h.members(edge).tolist() for edge in h.edges} == {"café": [0, 1, 2, 3]}
