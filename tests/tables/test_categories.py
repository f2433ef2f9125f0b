import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from hyperweft import InputError
from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.tables.categories import categorise


def test_only_nulls_and_blanks_are_empty():
    cells = ["NA", "None", "?", " ", "", None, " x "]
    assert categorise(cells).cells().tolist() == ["NA", "None", "?", None, None, None, "x"]
    assert categorise([1.0, np.nan]).cells().tolist() == [1.0, None]


def test_words_take_their_commonest_case_and_codes_keep_theirs():
    cells = ["red", "Red", "Red", "RED ", "Aa", "AA"]
    found = categorise(cells)
    assert found.cells().tolist() == ["Red"] * 4 + ["Aa", "AA"]
    assert found.merged == {"red": "Red", "RED": "Red"}
    assert len(categorise(cells, keep_case=True).values) == 5


def test_mixed_types_stay_apart():
    cells = pd.Series([7, "7", pd.NA, 10**30], dtype=object)
    assert categorise(cells).cells().tolist() == [7, "7", None, 10**30]
    with pytest.raises(InputError, match="one value"):
        categorise([{"a": 1}, 2])


def test_conversions_agree_with_arrows_own():
    values, present = np.arange(20)[::2], np.arange(10) % 3 > 0
    assert from_numpy(values, present).equals(pa.array(values, mask=~present))
    assert from_numpy(present).equals(pa.array(present))
    assert from_numpy(np.array(["é", None, 3], object)).to_pylist() == ["é", None, "3"]
    assert from_strings([]).to_pylist() == []
    assert to_numpy(pa.chunked_array([[True], [False, True]])[1:]).tolist() == [False, True]


@pytest.mark.parametrize("other", ["Zoë\xa0Lee", "Zoe\u0308 Lee", "Zoë  Lee.", "\uff3aoë Lee"])
def test_other_ways_to_type_a_word(other):
    assert categorise(["Zoë Lee", "Zoë Lee", other]).merged == {other: "Zoë Lee"}
    assert not categorise(["Zoë Lee", other], keep_case=True).merged
