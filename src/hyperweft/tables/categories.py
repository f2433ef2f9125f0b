"""A column read as categories."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import from_numpy, to_numpy, whole
from hyperweft.basics.checks import counted, is_missing, listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import without_point, word_key
from hyperweft.tables.column import Column, Read

NEGATIVE = ("no", "n", "false", "0", "0.0")


@dataclass(frozen=True)
class Categories:
    """`values[codes[row]]` is a row's value; the code -1 is an empty cell.

    Attributes:
        merged: Each spelling that was read as another, and that other.
    """

    codes: np.ndarray
    values: list[Any]
    merged: dict[str, str]

    def cells(self) -> np.ndarray:
        """The value of each row, or `None`."""
        return np.fromiter([*self.values, None], object, len(self.values) + 1)[self.codes]


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryColumn(Column):
    """Each value is an edge.

    Attributes:
        blank: The code of an empty cell: -1 for missing, or that of a box that was not ticked.
    """

    keep_case: bool = field(repr=False)
    blank: int = field(default=-1, repr=False)

    def parse(self, cells: Any) -> tuple[Any, list[Any]]:
        """7, 7.0 and "7" stand for each other: new rows may come with other types."""
        new = categorise(cells, self.keep_case)
        codes = {self._text(value): code for code, value in enumerate(self.values)}
        exact = {value: code for code, value in enumerate(self.values)}
        found = [exact.get(value, codes.get(self._text(value), -1)) for value in new.values]
        unseen = [value for value, code in zip(new.values, found, strict=True) if code < 0]
        return np.array([*found, self.blank], np.int32)[new.codes, None], unseen

    def _text(self, value: Any) -> str:
        return word_key(without_point(str(value)), self.keep_case)


def read_categories(name: Any, cells: Any, keep_case: bool) -> Read:
    categories = categorise(cells, keep_case)
    reading = counted(len(categories.values), "category", "categories")
    missing = np.count_nonzero(categories.codes < 0)
    column = CategoryColumn(
        name=name,
        kind="category",
        reading=reading + (f"; {missing:,} missing" if missing else ""),
        values=categories.values,
        notes=merge_notes(name, categories),
        keep_case=keep_case,
    )
    return column, categories.codes[:, None]


def as_tick_box(read: Read) -> Read:
    """A column with one value and gaps is a box that some ticked. Its gaps are an answer too."""
    column, codes = read
    if type(column) is not CategoryColumn or len(column.values) != 1 or codes.min() >= 0:
        return read
    other = "(empty)" if str(column.values[0]).casefold() in NEGATIVE else "no"
    reading = f"a tick box: an empty cell is {other!r}"
    box = replace(column, values=[*column.values, other], blank=1, reading=reading)
    return box, np.abs(codes)


def categorise(column: Any, keep_case: bool = False) -> Categories:
    """Nulls, NaN and blank text are empty; other text, `NA` and `?` included, is a value.

    Spaces around text are dropped. Words that differ only in case, spacing, Unicode form or a
    final full stop take their commonest spelling.
    """
    codes, spellings = _encode(column)
    counts = np.bincount(codes, minlength=len(spellings))
    renumbered = np.full(len(spellings), -1, np.int32)
    numbers: dict[Any, int] = {}
    values: list[Any] = []
    merged: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        value = spellings[code]
        if isinstance(value, str):
            value = value.strip()
        if is_missing(value) or value == "":
            continue
        number = renumbered[code] = numbers.setdefault(word_key(value, keep_case), len(values))
        if number == len(values):
            values.append(value)
        elif value != values[number]:
            merged[value] = values[number]
    return Categories(renumbered[codes], values, merged)


def merge_notes(name: Any, categories: Categories) -> tuple[str, ...]:
    if not categories.merged:
        return ()
    words = dict.fromkeys(categories.merged.values())
    return (f"In column {name!r}, read {listing(categories.merged)} as {listing(words)}.",)


def _encode(column: Any) -> tuple[np.ndarray, list[Any]]:
    """A code for each row, and the value of each code; the last value is `None`."""
    try:
        arrow = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column)
        encoded = whole(arrow).dictionary_encode()
    except pa.ArrowException, OverflowError:
        return _encode_objects(column.to_pylist() if hasattr(column, "to_pylist") else column)
    values, indices = encoded.dictionary.to_pylist(), encoded.indices
    if indices.null_count:
        indices = indices.cast(pa.int64()).fill_null(from_numpy(np.array([len(values)]))[0])
    return to_numpy(indices), [*values, None]


def _encode_objects(cells: Any) -> tuple[np.ndarray, list[Any]]:
    """For what Arrow cannot hold, such as a column that mixes numbers and text."""
    numbers: dict[Any, int] = {}
    try:
        codes = [numbers.setdefault(cell, len(numbers)) for cell in cells]
    except TypeError as error:
        raise InputError(f"a cell must hold one value ({error})") from None
    return np.array(codes, np.intp), [*numbers, None]
