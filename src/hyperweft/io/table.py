"""A table as a file holds it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.tables.arrow import from_numpy, from_strings, to_numpy, whole


@dataclass(frozen=True)
class FileTable:
    """Columns by name.

    Attributes:
        is_typed: Whether the file gave the columns their types. If not, every cell is text.
        row_names: Columns that only name the rows, as a stored pandas index does.
    """

    columns: dict[str, pa.ChunkedArray]
    notes: tuple[str, ...] = ()
    is_typed: bool = False
    row_names: tuple[str, ...] = ()


def free_name(wanted: str, taken: Any) -> str:
    """`wanted`, or else `wanted_2`, `wanted_3`, ..."""
    name, number = wanted, 1
    while name in taken:
        name = f"{wanted}_{(number := number + 1)}"
    return name


def as_text(column: Any) -> pa.Array:
    """Cells of any type as text, in one piece. NaN becomes null."""
    array = whole(column)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), pa.nulls(len(array), array.type), array)
    try:
        return array.cast(pa.large_string())
    except pa.ArrowException:  # Lists, records and bytes.
        return from_numpy(np.fromiter(array.to_pylist(), object, len(array)))


def filled_text(column: Any) -> pa.Array:
    """As `as_text`, with empty text for null."""
    return as_text(column).fill_null(from_strings([""])[0])


def is_filled(texts: Any) -> np.ndarray:
    return to_numpy(pc.binary_length(texts)) > 0
