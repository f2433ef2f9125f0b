"""A table as a file holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, whole
from hyperweft.basics.checks import counted
from hyperweft.tables.dates import clock_time, seconds_of
from hyperweft.tables.text import floats


@dataclass(frozen=True)
class Aside:
    """Rows that are no records, such as totals, and their places among all the rows."""

    places: np.ndarray
    columns: dict[str, Any]


@dataclass(frozen=True)
class Skipped:
    """How many rows were no records. Those of a table's pieces add up."""

    empty: int = 0
    headers: int = 0
    totals: int = 0
    first_total: str = ""

    def __add__(self, other: "Skipped") -> "Skipped":
        counts = self.empty + other.empty, self.headers + other.headers, self.totals + other.totals
        return Skipped(*counts, self.first_total or other.first_total)

    @property
    def notes(self) -> tuple[str, ...]:
        texts = (
            f"Skipped {counted(self.empty, 'empty row')}.",
            f"Skipped {counted(self.headers, 'repeat')} of the header.",
            f"Kept aside {counted(self.totals, 'row')} of totals or remarks, from "
            f"{self.first_total!r} on; with --header, every row under the first is a record.",
        )
        return tuple(compress(texts, (self.empty, self.headers, self.totals)))


@dataclass(frozen=True)
class FileTable:
    """Columns by name.

    Attributes:
        is_typed: Whether the file gave the columns their types. If not, every cell is text.
        row_names: Columns that only name the rows, as a stored pandas index does.
        heading: Each column's cells in the rows of the header, as they were written.
        numbers: For each record, its row as a spreadsheet shows the file, from 1.
        span: How many such rows follow the header, empty ones and totals included.
    """

    columns: dict[str, Any]
    notes: tuple[str, ...] = ()
    is_typed: bool = False
    row_names: tuple[str, ...] = ()
    heading: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    aside: Aside | None = None
    numbers: np.ndarray | None = None
    span: int | None = None
    skipped: Skipped = Skipped()

    def notes_with(self, skipped: Skipped) -> tuple[str, ...]:
        """The notes of a file that begins with this table, and has these rows `skipped` in all."""
        return (*(each for each in self.notes if each not in self.skipped.notes), *skipped.notes)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __bool__(self) -> bool:
        return True

    @property
    def arrow(self) -> pa.Table:
        arrays = [from_numpy(c) if isinstance(c, np.ndarray) else c for c in self.columns.values()]
        return pa.Table.from_arrays(arrays, list(self.columns))

    @property
    def height(self) -> int:
        """The rows that it takes to write it out, with its header and its totals."""
        aside = 0 if self.aside is None else len(self.aside.places)
        return max([1, *map(len, self.heading.values())]) + len(self) + aside

    def beside(self, results: Mapping[str, Any]) -> "FileTable":
        """The table as it was written, and then a result for each record, under free names."""
        columns = dict(self.columns)
        for wanted, values in results.items():
            name = free_name(wanted, {each.casefold() for each in columns})
            columns[name] = from_numpy(values) if isinstance(values, np.ndarray) else values
        if self.aside is not None:
            count, places = len(self), self.aside.places
            order = np.insert(np.arange(count), places - np.arange(len(places)), -1)
            order[places] = count + np.arange(len(places))
            for name, cells in columns.items():
                more = self.aside.columns.get(name, pa.nulls(len(places), cells.type))
                columns[name] = pa.concat_arrays([whole(cells), whole(more)]).take(
                    from_numpy(order)
                )
        return FileTable(columns, heading=self.heading)


def free_name(wanted: str, taken: Any) -> str:
    """`wanted`, or else `wanted_2`, `wanted_3`, ..."""
    name, number = wanted, 1
    while name in taken:
        name = f"{wanted}_{(number := number + 1)}"
    return name


def as_text(column: Any) -> pa.Array:
    """Cells of any type as text, in one piece. NaN becomes null."""
    array = whole(column)
    if pa.types.is_duration(array.type):
        seconds = seconds_of(array)
        return from_strings(
            [clock_time(each) for each in np.nan_to_num(seconds)], seconds == seconds
        )
    if pa.types.is_floating(array.type):
        values = floats(array)
        array = pc.if_else(pc.is_nan(array), pa.nulls(len(array), array.type), array)
        # Arrow would write a long id with an exponent.
        if (
            is_long := (np.abs(values) >= 1e9) & (np.abs(values) < 2**63) & (values % 1 == 0)
        ).any():
            digits = from_numpy(np.where(is_long, values, 0).astype(np.int64))
            return pc.if_else(
                from_numpy(is_long), *(each.cast(pa.large_string()) for each in (digits, array))
            )
    try:
        return array.cast(pa.large_string())
    except pa.ArrowException:  # Lists, records and bytes.
        return from_numpy(np.fromiter(array.to_pylist(), object, len(array)))


def filled_text(column: Any) -> pa.Array:
    """As `as_text`, with empty text for null."""
    return as_text(column).fill_null(from_strings([""])[0])


def id_texts(column: Any) -> pa.Array:
    """As `filled_text`, with a time as short as people write it."""
    if not pa.types.is_timestamp(column.type):
        return filled_text(column)
    return pc.replace_substring_regex(filled_text(column), r"( 00:00:00)?(\.0+)?$", "")
