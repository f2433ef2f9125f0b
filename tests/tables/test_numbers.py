import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hyperweft.tables.numbers import parse_numbers

NAN = np.nan


def parse(cells, *styles):
    return parse_numbers(pa.array(cells, pa.large_string()), *styles)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-2.5", "+3e2", ".5"], [1, -2.5, 300, 0.5]),
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1,234.5", "1,234", "7"], [1234.5, 1234, 7]),
        (["1.234,5", "1.234", "7"], [1234.5, 1234, 7]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1 234,5", "1\u00a0234", "2\u202f000\u202f000"], [1234.5, 1234, 2e6]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.00", "-$5", "$-6", "($7.50)", "$8-"], [1200, -5, -6, -7.5, -8]),
        (["12,50 €", "€ 3", "−4 €"], [12.5, 3, -4]),
        (["EUR 5", "6 EUR"], [5, 6]),
        (["\uff11\uff17\uff0e5", "6"], [17.5, 6]),
        (["15%", "7.5 %", "0"], [15, 7.5, 0]),
        (["15%", "40%", "0.25"], [15, 40, 25]),
        (["3 kg", "4.5kg", "6"], [3, 4.5, 6]),
        (["5k", "7k", "900"], [NAN, NAN, 900]),
        (["4a", "4b"], [NAN, NAN]),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5]),
        (["1.5", "?", "NA", "", "n/a", "#DIV/0!", "inf", "1e999"], [1.5] + [NAN] * 7),
        (["1,2,3", "1.2.3", "10-19", "1 2", "--4"], [NAN] * 5),
    ],
)
def test_spellings(cells, expected):
    np.testing.assert_array_equal(parse(cells).values, expected)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([(".", ","), (",", "."), (",", " "), (".", "'"), (".", ""), (",", "")]),
    st.sampled_from(["{}", "${}", "{} €", "{}%"]),
)
def test_formatted_cents_come_back(cents, marks, dress):
    table = str.maketrans({".": marks[0], ",": marks[1]})
    parsed = parse([dress.format(f"{each / 100:,.2f}".translate(table)) for each in cents])
    assert parsed.values.tolist() == [each / 100 for each in cents]
    assert parsed.doubt is None


@given(st.lists(st.text("0123456789.,-+e$%() k", max_size=7), min_size=1, max_size=6))
@example(["1", "%"])
def test_any_text_gives_a_finite_number_or_none(cells):
    assert not np.isinf(parse(cells).values).any()


@pytest.mark.parametrize(
    ("cells", "value"), [(["1.125", "987"], 1125), (["1.125", "2"], 1.125), (["1,125", "2"], 1.125)]
)
def test_an_ambiguous_mark_is_read_by_the_other_cells_and_reported(cells, value):
    parsed = parse(cells)
    assert parsed.values[0] == value
    assert repr(cells[0]) in parsed.doubt


def test_a_given_or_likely_style_leaves_no_doubt():
    for styles in [("decimal-point",), (None, "decimal-point")]:
        parsed = parse(["1.125", "987"], *styles)
        assert (parsed.values[0], parsed.doubt) == (1.125, None)
    assert parse(["1,5", "1,125"], None, "decimal-point").values.tolist() == [1.5, 1.125]


def test_a_late_cell_can_settle_the_mark():
    assert parse(["1.234"] * 300 + ["2,5"]).values[0] == 1234


def test_mixed_currencies_are_reported():
    assert "'$', '€'" in parse(["$5", "€6"]).remark
