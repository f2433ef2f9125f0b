"""Dates and times as people type them, as seconds since 1970."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.basics.errors import InputError
from hyperweft.tables.numbers import Parsed, either_of
from hyperweft.tables.text import first, floats, is_given, matches, replaced

DAY = 86_400
# With no date, a time may be a duration, and have up to three digits of hours.
LONGEST_CLOCK = 1_000 * 3_600
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# A year of two digits is this one, or one of the 99 after it.
EARLIEST_SHORT_YEAR = 1950

NAME = rf"(?P<name>{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
GAP, YEAR = r"[-/.,\s]+", r"(?P<year>\d{4}|\d\d)"
CLOCK = (
    r"(?P<hour>\d{1,3}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|[a-z]{2,3}t)?(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?"
)
TIME = rf"(?:(?:t|,?\s+(?:at\s+)?){CLOCK})?"
SPELLINGS = (
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){TIME}",
    rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{YEAR}{TIME}",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{YEAR}{TIME}",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)?[-/.\s]*{NAME}[-/.,\s]*{YEAR}{TIME}",
    rf"{NAME}{GAP}(?P<day>\d\d?)(?:st|nd|rd|th)?{GAP}{YEAR}{TIME}",
    rf"(?P<year>\d{{4}}){GAP}{NAME}{GAP}(?P<day>\d\d?){TIME}",
    rf"{NAME}{GAP}(?P<year>\d{{4}})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    CLOCK,
)
WEEKDAY = rf"^(?:{'|'.join(WEEKDAYS)})[a-z]*\.?,?\s+"
DEFAULTS = {"year": 1970, "month": 1, "day": 1}


class AmbiguousDatesError(InputError):
    """Day and month could be either way round."""


def seconds_of(array: pa.Array) -> np.ndarray:
    """From any of Arrow's dates, times and durations."""
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    ticks = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    return floats(ticks) / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[array.type.unit]


def clock_time(seconds: float) -> str:
    """A time of day or a duration, as 07:30:00 or 36:00:00."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    text = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:09.6f}".rstrip("0").rstrip(".")
    return f"-{text}" if seconds < 0 else text


def parse_dates(text: pa.Array, style: str | None = None, likely: str | None = None) -> Parsed:
    """`style` is "day-first" or "month-first"; `likely` only settles what is ambiguous."""
    if matches(text[:20], r"^\d{4}-\d\d-\d\d").any():
        with suppress(pa.ArrowInvalid):
            known = is_given(text)
            seconds = np.full(len(text), np.nan)
            seconds[known] = seconds_of(text.filter(from_numpy(known)).cast(pa.timestamp("us")))
            return Parsed(seconds, style)
    encoded = text.dictionary_encode()
    text, codes = encoded.dictionary, to_numpy(encoded.indices)
    parts = _parts(replaced(pc.utf8_lower(text), WEEKDAY))
    day_first, month_first = _seconds(parts, "first", "next"), _seconds(parts, "next", "first")
    readings = {"day-first": day_first, "month-first": month_first}
    proofs = {
        "day-first": np.isnan(day_first) < np.isnan(month_first),
        "month-first": np.isnan(month_first) < np.isnan(day_first),
    }
    proved = [name for name, cells in proofs.items() if cells.any()]
    either, doubt = np.abs(day_first - month_first) > 0, None
    if style is None and len(proved) == 2 and either.any():
        one, other = (first(text, cells) for cells in proofs.values())
        raise AmbiguousDatesError(f"{one!r} has the day first, but {other!r} the month")
    style = style or (proved[0] if proved else likely)
    if style is None and either.any():
        style, doubt = _likelier(readings, first(text, either))
    chosen, rest = (month_first, day_first) if style == "month-first" else (day_first, month_first)
    return Parsed(either_of(chosen, rest)[codes], style, len(proved) == 1, doubt)


def _parts(text: pa.Array) -> dict[str, np.ndarray]:
    """For each named group of `SPELLINGS`, its number in each cell, or NaN."""
    parts: dict[str, np.ndarray] = {"matched": np.zeros(len(text), bool)}
    for spelling in SPELLINGS:
        rows = np.flatnonzero(~parts["matched"])
        found = pc.extract_regex(text.take(from_numpy(rows)), f"^{spelling}$")
        rows, found = rows[to_numpy(found.is_valid())], found.drop_null()
        parts["matched"][rows] = True
        for group, cells in zip(found.type, found.flatten(), strict=True):
            name = group.name
            if name == "name":
                name, numbers = "month", floats(pc.index_in(cells, from_strings(MONTHS))) + 1
            elif name == "half":
                numbers = floats(pc.index_in(cells, from_strings("ap")))
            else:
                numbers = floats(cells, to_numpy(pc.binary_length(cells)) > 0)
            parts.setdefault(name, np.full(len(text), np.nan))[rows] = numbers
    return parts


def _seconds(parts: dict[str, np.ndarray], day_group: str, month_group: str) -> np.ndarray:
    """NaN where there is no such day or time."""

    def part(name: str, alias: str | None = None) -> np.ndarray:
        return np.nan_to_num(np.fmax(parts[name], parts[alias or name]), nan=DEFAULTS.get(name, 0))

    year, month, day = part("year"), part("month", month_group), part("day", day_group)
    year = np.where(year < 100, EARLIEST_SHORT_YEAR + (year - EARLIEST_SHORT_YEAR) % 100, year)
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = (
        each.astype("datetime64[D]").astype(np.int64)
        for each in (months, months + np.timedelta64(1, "M"))
    )
    hour = np.where(np.isnan(parts["half"]), part("hour"), part("hour") % 12 + 12 * part("half"))
    zone = 60 * part("zone") + np.copysign(part("zone_minute"), part("zone"))
    seconds = (start + day - 1) * DAY + (60 * hour + part("minute") - zone) * 60 + part("second")
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    real &= ((hour <= 24) | np.isnan(parts["year"])) & (part("minute") < 60)
    return np.where(parts["matched"] & real, seconds, np.nan)


def _likelier(readings: dict[str, np.ndarray], example: str) -> tuple[str, str]:
    """Only where both readings put the rows in one order, as the firsts of the months do."""
    one, other_way = (np.argsort(each, kind="stable") for each in readings.values())
    if not np.array_equal(one, other_way):
        raise AmbiguousDatesError(f"{example!r} could have the day or the month first")
    gaps = {name: np.diff(np.unique(each)) for name, each in readings.items()}
    style = max(gaps, key=lambda name: np.fmin.reduce(gaps[name], initial=np.inf))
    return style, f"read {example!r} as {style}"
