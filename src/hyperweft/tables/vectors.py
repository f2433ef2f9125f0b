"""A column of vectors, such as embeddings, as a column of numbers for each coordinate."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, to_numpy
from hyperweft.tables.text import as_arrow, floats, is_text, matches, replaced, trimmed
from hyperweft.tables.tokens import is_list

WRITTEN_VECTOR = r"^(\[[-+\d.eE,\s]*\.[-+\d.eE,\s]*\])?$"


def coordinates_of(name: Any, cells: Any) -> dict[str, np.ndarray]:
    """`name[0]`, `name[1]`, ...; nothing if the cells are not vectors of one length."""
    if getattr(getattr(cells, "dtype", None), "kind", "O") in "biufMm":
        return {}
    if (lists := _as_lists(getattr(cells, "iloc", cells)[:100])) is None:
        return {}
    if (lists := _as_lists(cells)) is None:
        return {}
    lengths = floats(pc.list_value_length(lists))
    filled = lengths > 0
    if len(set(lengths[filled])) != 1:
        return {}
    matrix = np.full((len(lists), int(lengths[filled][0])), np.nan)
    matrix[filled] = floats(pc.list_flatten(lists)).reshape(-1, matrix.shape[1])
    if pa.types.is_integer(lists.type.value_type):  # Tags would not repeat within a cell.
        repeats = (np.diff(np.sort(matrix[filled])) == 0).any(axis=1)
        if repeats.mean() < 0.5 and not isinstance(lists.type, pa.FixedSizeListType):
            return {}
    return {f"{name}[{number}]": column for number, column in enumerate(matrix.T.copy())}


def _as_lists(cells: Any) -> pa.Array | None:
    array = as_arrow(cells)
    array = getattr(array, "storage", array)
    if is_list(array):
        inner = array.type.value_type
        return array if pa.types.is_floating(inner) or pa.types.is_integer(inner) else None
    if not is_text(array) or not pc.any(pc.starts_with(array, "[")).as_py():
        return None
    if matches(text := trimmed(array), WRITTEN_VECTOR).all():
        bare = pc.utf8_trim_whitespace(replaced(text, r"[][,]", " "))
        bare = pc.if_else(from_numpy(to_numpy(pc.binary_length(bare)) > 0), bare, None)
        with suppress(pa.ArrowInvalid):
            return pc.utf8_split_whitespace(bare).cast(pa.list_(pa.float64()))
    return None
