from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperweft.tables.dates import AmbiguousDatesError, parse_dates, seconds_of


def parse(cells, *styles):
    return parse_dates(pa.array(cells, pa.large_string()), *styles)


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


DAY_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%Y%m%d"]
DAY_FORMATS += ["%B %d, %Y", "%a, %d %b %Y", "%d%b%Y"]
TIME_FORMATS = ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%SZ", "%m/%d/%Y %I:%M:%S %p"]


@given(
    st.lists(st.datetimes(datetime(1950, 1, 1), datetime(2049, 12, 31)), max_size=5),
    st.sampled_from(DAY_FORMATS + TIME_FORMATS),
)
def test_agrees_with_strptime(moments, form):
    moments = [datetime(2020, 1, 31, 12), *moments]
    fields = 3 if form in DAY_FORMATS else 6
    parsed = parse([moment.strftime(form) for moment in moments])
    assert parsed.values.tolist() == [seconds(*each.timetuple()[:fields]) for each in moments]


def test_each_cell_may_have_its_own_spelling():
    cells = ["2024-03-05", "5th of March 2024", "5.3.24", "Mar. 5 2024", "2024-03-05T02:30+02:30"]
    assert set(parse(cells).values) == {seconds(2024, 3, 5)}
    assert set(parse(["March 2024", "2024-03", "3/2024"]).values) == {seconds(2024, 3, 1)}
    assert parse(["12:30 am", "9:05", "1:00:30 PM"]).values.tolist() == [1800, 32700, 46830]


def test_what_is_no_date_is_missing():
    cells = ["2023-02-29", "31/31/2020", "2024-01-01 25:00", "NA", "", "marble 2020"]
    assert np.isnan(parse(cells).values).all()


def test_ambiguous_dates_are_refused_until_something_settles_them():
    cells = ["01/02/2024", "02/01/2024"]
    with pytest.raises(AmbiguousDatesError, match="01/02/2024"):
        parse(cells)
    assert parse(cells, "day-first").values[0] == seconds(2024, 2, 1)
    assert parse(cells, None, "month-first").values[0] == seconds(2024, 1, 2)
    assert parse([*cells, "01/13/2024"]).values[0] == seconds(2024, 1, 2)
    with pytest.raises(AmbiguousDatesError, match="13/01/2024"):
        parse([*cells, "01/13/2024", "13/01/2024"])


def test_firsts_of_months_have_one_order_either_way():
    parsed = parse(["01/02/2024", "01/03/2024", "01/01/2025"])
    assert parsed.values[0] == seconds(2024, 2, 1)
    assert "day-first" in parsed.doubt


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("ns"), pa.timestamp("s", "UTC")])
def test_typed_dates(kind):
    array = pa.array([datetime(1960, 5, 4), None]).cast(kind)
    np.testing.assert_array_equal(seconds_of(array), [seconds(1960, 5, 4), np.nan])
