"""A column of numbers or dates, as edges that overlap and so keep its order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.table_values import Range
from hyperweft.tables.column import Column, Memberships
from hyperweft.tables.dates import LONGEST_CLOCK, clock_time, parse_dates, seconds_of
from hyperweft.tables.numbers import parse_numbers
from hyperweft.tables.scale import Scale
from hyperweft.tables.text import as_arrow, floats, strays, trimmed

# The column is cut into steps, and each run of OVERLAP steps is a bin.
STEPS = 8
OVERLAP = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Bins(Column):
    """A column with an order.

    Attributes:
        steps: The ranges into which the column is cut.
        cuts: The boundaries between steps.
        overlap: How many bins hold each value.
        style: Its decimal mark, or its order of day and month.
        no_answer: The numbers that stand for a missing value.
    """

    steps: list[Range] = field(repr=False)
    cuts: np.ndarray = field(repr=False)
    overlap: int = field(repr=False)
    style: str | None = field(repr=False)
    scale: Scale = field(repr=False)
    no_answer: tuple[float, ...] = field(default=(), repr=False)

    def parse(self, cells: Any) -> tuple[Any, list[Any]]:
        array, unread = as_arrow(cells), []
        if is_typed_as(array, self.kind):
            values = typed_values(array)
        else:
            text = trimmed(array)
            parsed = (parse_dates if self.kind == "date" else parse_numbers)(text, self.style)
            if parsed.doubt:
                raise InputError(
                    f"the new rows are ambiguous; to have it {parsed.doubt}, give the column the "
                    f"kind {parsed.style!r}"
                )
            values, unread = parsed.values, pc.unique(strays(text, parsed.values)).to_pylist()
        if self.no_answer:
            values = np.where(np.isin(values, self.no_answer), np.nan, values)
        if self.kind == "category":
            unseen = ~np.isin(values, self.values) & ~np.isnan(values)
            unread += natural_values(np.unique(values[unseen]), self.kind)
            values = np.where(unseen, np.nan, values)
        return values, unread

    def memberships(self, parsed: np.ndarray) -> Memberships:
        steps = np.zeros(len(parsed), np.int8)
        for cut in self.cuts:  # Several times faster than a binary search, for so few.
            steps += parsed > cut
        bins = steps + np.arange(self.overlap, dtype=np.int8)[:, None]
        bins[:, np.isnan(parsed)] = -1
        return bins.T

    def by_step(self, by_bin: np.ndarray) -> list[float]:
        """From a total over the rows of each bin, the total over the rows of each step."""
        totals: list[float] = []
        for step in range(len(self.steps)):
            totals.append(by_bin[step] - sum(totals[max(step - self.overlap + 1, 0) :]))
        return totals


def typed_kind(array: pa.Array) -> str | None:
    """The kind that the array's own type gives it, if that has an order."""
    types, given = pa.types, array.type
    if types.is_temporal(given) and not types.is_interval(given):
        return "number" if types.is_duration(given) else "date"
    numeric = types.is_integer(given) or types.is_floating(given) or types.is_decimal(given)
    return "number" if numeric else None


def is_typed_as(array: pa.Array, kind: str) -> bool:
    """Whether its values can serve as they are. A date held as the number 20240131 cannot."""
    if kind == "date":
        return typed_kind(array) == "date"
    return bool(typed_kind(array)) or pa.types.is_boolean(array.type)


def typed_values(array: pa.Array) -> np.ndarray:
    return seconds_of(array) if pa.types.is_temporal(array.type) else floats(array)


def bins_of(
    name: Any, kind: str, values: np.ndarray, style: str | None, notes: tuple[str, ...]
) -> Bins:
    """`values` has at least one number. Two values have no order, so may be of kind "category"."""
    ordered = np.sort(values)[: np.count_nonzero(~np.isnan(values))]
    stops = _stops(ordered)
    lows, highs = ordered[np.append(0, stops[:-1])], ordered[stops - 1]
    overlap = OVERLAP if len(stops) > 2 else 1
    ends, count = natural_values(np.append(lows, highs), kind), len(stops)
    steps = list(map(Range, ends[:count], ends[count:]))
    bins = [
        Range(steps[max(last - overlap + 1, 0)].low, steps[min(last, count - 1)].high)
        for last in range(count + overlap - 1)
    ]
    whole, missing = Range(bins[0].low, bins[-1].high), len(values) - len(ordered)
    if kind == "category":
        reading = counted(len(bins), "category", "categories")
    else:
        reading = f"{kind}s, {whole}, in {counted(len(bins), 'range')}"
    return Bins(
        name=name,
        kind=kind,
        reading=reading + (f"; {missing:,} missing" if missing else ""),
        values=[each.low for each in bins] if kind == "category" else bins,
        weight=1 / overlap,
        notes=notes,
        steps=steps,
        cuts=np.clip(highs[:-1] / 2 + lows[1:] / 2, highs[:-1], np.nextafter(lows[1:], highs[:-1])),
        overlap=overlap,
        style=style,
        scale=Scale.of(ordered),
    )


def _stops(ordered: np.ndarray) -> np.ndarray:
    """Where each step ends. Steps hold about as many rows each, and never split a value."""
    changes = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(ordered))
    if len(changes) <= STEPS:
        return changes
    stops = [0]
    for left in range(STEPS, 0, -1):
        later = changes[np.searchsorted(changes, stops[-1], "right") :]
        if len(later):
            aim = stops[-1] + (len(ordered) - stops[-1]) / left
            near = later[max(np.searchsorted(later, aim) - 1, 0) :][:2]
            stops.append(near[np.abs(near - aim).argmin()])
    return np.array(stops[1:])


def natural_values(values: np.ndarray, kind: str) -> list[Any]:
    """As the user would write them: whole numbers as integers, and dates in ISO's way."""
    if kind == "date":
        moments = (values * 1e6).round().astype(np.int64).astype("datetime64[us]")
        if values.min() >= 0 and values.max() < LONGEST_CLOCK:
            return [clock_time(each) for each in values.tolist()]
        for unit in ("D", "s", "us"):
            texts = np.datetime_as_string(moments, unit).tolist()
            if len(set(texts)) == len(set(values.tolist())):
                break
        return [text.replace("T", " ") for text in texts]
    return [int(v) if v.is_integer() and abs(v) < 2**53 else v for v in values.tolist()]
