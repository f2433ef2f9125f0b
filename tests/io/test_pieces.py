"""A long text is parsed in pieces, which must give the cells that Python's own parser does."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperweft.basics.arrow import from_strings
from hyperweft.io import grid
from hyperweft.io.formulas import disarm, may_hold_formulas

CELLS = st.text('ab,"\né', max_size=5)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12), st.booleans())
def test_any_cut_gives_the_same_cells(rows, has_stray):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    whole = 'nail,5" long\n' * has_stray + text.getvalue()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "PIECE_CHARACTERS", 2**21)
        expected = grid.split_columns("t.csv", whole, ",", 2)
        patch.setattr(grid, "PIECE_CHARACTERS", 6)
        found = grid.split_columns("t.csv", whole, ",", 2)
    assert found == expected
    if not any("\n" in cell for row in rows for cell in row):
        cells = zip(*(each.to_pylist() for each in found), strict=True)
        assert list(map(list, cells)) == list(csv.reader(io.StringIO(whole)))


@given(st.lists(st.text("-+=@'1.e infa(", max_size=5), max_size=4))
def test_the_quick_test_misses_no_formula(cells):
    texts = from_strings(cells)
    assert may_hold_formulas(texts) or disarm(texts).to_pylist() == cells
