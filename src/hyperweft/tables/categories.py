"""A column read as categories."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.basics.checks import is_missing
from hyperweft.basics.errors import InputError
from hyperweft.tables.arrow import from_numpy, to_numpy, whole

# Shorter values are codes, such as the genotypes AA and Aa, where case carries the meaning.
SHORTEST_WORD = 3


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


def categorise(column: Any, keep_case: bool = False) -> Categories:
    """Nulls, NaN and blank text are empty; other text, `NA` and `?` included, is a value.

    Spaces around text are dropped, and words that differ in case take their commonest spelling.
    """
    codes, spellings = _encode(column)
    counts = np.bincount(codes, minlength=len(spellings))
    renumbered = np.full(len(spellings), -1, np.int32)
    numbers: dict[Any, int] = {}
    values: list[Any] = []
    merged: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        key = value = spellings[code]
        if isinstance(value, str):
            value = value.strip()
            key = value if keep_case or len(value) < SHORTEST_WORD else value.casefold()
        if is_missing(value) or value == "":
            continue
        number = renumbered[code] = numbers.setdefault(key, len(values))
        if number == len(values):
            values.append(value)
        elif value != values[number]:
            merged[value] = values[number]
    return Categories(renumbered[codes], values, merged)


def _encode(column: Any) -> tuple[np.ndarray, list[Any]]:
    """A code for each row, and the value of each code; the last value is `None`."""
    try:
        arrow = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column)
        encoded = whole(arrow).dictionary_encode()
    except (pa.ArrowException, OverflowError):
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
