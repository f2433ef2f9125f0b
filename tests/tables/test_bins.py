import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import skew

from hyperweft.core.table_values import Range
from hyperweft.tables.bins import STEPS, bins_of
from hyperweft.tables.scale import MAX_SCORE, Scale

NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 5).map(float)
COLUMNS = st.lists(NUMBERS, min_size=1, max_size=60).map(np.array)


@given(COLUMNS)
@example(np.array([0.0, 5e-324]))
@example(np.array([0.0, 0.0, 1.0, np.finfo(float).min]))
def test_a_row_is_in_just_the_ranges_that_hold_its_value(values):
    column = bins_of("x", "number", values, None, ())
    assert len(set(column.values)) == len(column.values)
    for value, bins in zip(values, column.memberships(values), strict=True):
        holding = [i for i, each in enumerate(column.values) if each.low <= value <= each.high]
        assert bins.tolist() == holding
        assert len(bins) * column.weight == 1


@given(COLUMNS)
def test_scores_are_finite_and_keep_the_order(values):
    scores = Scale.of(np.sort(values)).scores(np.sort(values))
    assert (np.abs(scores) <= MAX_SCORE).all()
    assert (np.diff(scores) >= 0).all()


def test_a_common_value_does_not_use_up_the_steps():
    values = np.append(np.zeros(930), np.arange(1.0, 71))
    column = bins_of("x", "number", values, None, ())
    assert column.steps[:2] == [Range(0, 0), Range(1, 10)]
    assert len(column.steps) == STEPS


def test_totals_by_step_come_from_totals_by_bin():
    values = np.random.default_rng(0).integers(0, 30, 500).astype(float)
    column = bins_of("x", "number", values, None, ())
    counts = [np.sum((low <= values) & (values <= high)) for low, high in column.steps]
    assert column.by_step(np.bincount(column.memberships(values).ravel())) == counts


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_is_drawn_in(sign):
    values = np.sort(sign * np.random.default_rng(0).lognormal(size=5000))
    assert abs(skew(Scale.of(values).scores(values))) < 0.6 < abs(skew(values))


def test_a_wild_cell_does_not_flatten_the_rest():
    values = np.append(np.linspace(0, 1, 500), 1e12)
    plain = (values[:-1] - 0.5) / values[:-1].std()
    np.testing.assert_allclose(Scale.of(values).scores(values)[:-1], plain, atol=0.02)


def test_ranges_read_well():
    assert str(Range(0.123456, 12345.678)) == "0.1235 to 12346"
    assert str(Range(51.50012, 51.50034)) == "51.5001 to 51.5003"
    assert str(Range(3, 3)) == "3"
