import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperweft.io.delimited import parse_delimited
from hyperweft.io.output import write_csv


def written(labels):
    stream = io.BytesIO()
    write_csv({"vertex": np.arange(len(labels)), "label": np.array(labels, object)}, stream)
    return stream.getvalue().decode()


def last_cell(text):
    return list(csv.reader(io.StringIO(text)))[-1][-1]


@pytest.mark.parametrize(
    "cell", ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-$A$1", "-1*cmd", "\t=1", "-cmd|' /c'!A0"]
)
def test_formulas_stay_text(cell):
    assert last_cell(written([cell])) == f"'{cell}"


@pytest.mark.parametrize(
    "cell",
    [
        "-3",
        "+",
        "-",
        "@name",
        "-1.5e3",
        "a=b",
        "'tis",
        "<=50K",
        "-$12.50",
        "-1 234,5",
        "-3 kg",
        "+44 20 7946 0958",
    ],
)
def test_other_cells_are_unchanged(cell):
    assert last_cell(written([cell])) == cell


def test_a_formula_in_a_title_or_after_a_semicolon():
    stream = io.BytesIO()
    write_csv({"=A1": np.array(["x;=1"], object), "b": np.array([None])}, stream)
    assert stream.getvalue() == b'\'=A1,b\n"x;=1",\n'


@given(st.lists(st.text("'=+-@(1a ,;\"\n", max_size=5).map(str.strip), min_size=1, max_size=20))
def test_our_output_reads_back(labels):
    assert parse_delimited("", written(labels), True).columns["label"].to_pylist() == labels
