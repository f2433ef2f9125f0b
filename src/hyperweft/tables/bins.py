"""A column of numbers or dates, as edges that overlap and so keep its order."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hyperweft.basics.checks import counted
from hyperweft.tables.column import Column, Memberships
from hyperweft.tables.dates import DAY, parse_dates, seconds_of
from hyperweft.tables.numbers import parse_numbers
from hyperweft.tables.scale import Scale
from hyperweft.tables.text import as_arrow, floats, is_text, trimmed

# The column is cut into steps, and each run of OVERLAP steps is a bin.
STEPS = 8
OVERLAP = 2


class Range(NamedTuple):
    """The lowest and highest values that a bin held when it was made."""

    low: Any
    high: Any

    def __str__(self) -> str:
        low, high = (shown(end) for end in self)
        return low if self.low == self.high else f"{low} to {high}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Bins(Column):
    """A column with an order.

    Attributes:
        cuts: The boundaries between steps.
        overlap: How many bins hold each value.
        style: Its decimal mark, or its order of day and month.
    """

    cuts: np.ndarray = field(repr=False)
    overlap: int = field(repr=False)
    style: str | None = field(repr=False)
    scale: Scale = field(repr=False)

    def parse(self, cells: Any) -> np.ndarray:
        array = as_arrow(cells)
        if not is_text(array):
            return typed_values(array)
        parse = parse_dates if self.kind == "date" else parse_numbers
        return parse(trimmed(array), likely=self.style).values

    def memberships(self, parsed: np.ndarray) -> Memberships:
        steps = np.zeros(len(parsed), np.int8)
        for cut in self.cuts:  # Several times faster than a binary search, for so few.
            steps += parsed > cut
        bins = steps + np.arange(self.overlap, dtype=np.int8)[:, None]
        bins[:, np.isnan(parsed)] = -1
        return bins.T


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
    ends = np.pad(lows, (overlap - 1, 0), "edge"), np.pad(highs, (0, overlap - 1), "edge")
    bins = list(map(Range, *(_natural(each, kind) for each in ends)))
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
        cuts=highs[:-1] / 2 + lows[1:] / 2,
        overlap=overlap,
        style=style,
        scale=Scale.of(ordered),
    )


def shown(value: Any) -> str:
    """A number to about four digits, with no exponent at everyday sizes."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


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


def _natural(values: np.ndarray, kind: str) -> list[Any]:
    """As the user would write them: whole numbers as integers, and dates in ISO's way."""
    if kind == "date":
        moments = np.floor(values).astype(np.int64).astype("datetime64[s]")
        if values.min() >= 0 and values.max() < DAY:
            return [text[11:] for text in np.datetime_as_string(moments).tolist()]
        whole_days = np.ptp(values) > 30 * DAY or not (values % DAY).any()
        return np.datetime_as_string(moments, "D" if whole_days else "s").tolist()
    return [int(v) if v.is_integer() and abs(v) < 2**53 else v for v in values.tolist()]
