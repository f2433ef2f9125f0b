"""Columns as JSON text, a whole column at a time."""

import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, text_bytes
from hyperweft.io.table import as_text
from hyperweft.tables.text import floats, holds_any, is_text

NEXT_ITEM = ",\n"
ESCAPED = '"\\' + "".join(map(chr, range(32)))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, set | frozenset) else str(value)


_ENCODE = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def json_of(value: Any) -> str:
    """NaN and infinity, which JSON lacks, become null."""
    if type(value) is int:
        return str(value)
    text = _ENCODE(value)
    if "NaN" in text or "Infinity" in text:
        return _ENCODE(json.loads(text, parse_constant=lambda _: None))
    return text


def json_cells(column: Any) -> pa.Array:
    """From NumPy or Arrow. Null, and `None`, stay null; a time becomes a string."""
    if isinstance(column, np.ndarray) and (column.dtype.kind not in "biuf" or column.ndim > 1):
        return _one_by_one(column.tolist())
    column = from_numpy(column) if isinstance(column, np.ndarray) else column
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return as_text(column)
    if pa.types.is_floating(column.type):
        values, texts = floats(column), column.cast(pa.float64()).cast(pa.large_string())
        if (is_whole := values % 1 == 0).any():  # A whole number keeps its point.
            is_bare = pc.and_not(from_numpy(is_whole), pc.match_substring(texts, "e"))
            texts = pc.if_else(is_bare, joined(texts, ".0"), texts)
        is_finite = pc.is_finite(column.cast(pa.float64()))
        return pc.if_else(is_finite, texts, from_strings(["null"])[0])
    if pa.types.is_temporal(column.type) or is_text(column):
        column = as_text(column)
        if not holds_any(column, ESCAPED):
            return joined('"', column, '"')
    return _one_by_one(column.to_pylist())


def json_objects(members: Mapping[str, pa.Array], opening: str = "") -> pa.Array:
    """From some columns of JSON text. A null leaves its key out."""
    parts: list[Any] = []
    for key, cells in members.items():
        member = f", {json_of(key)}: ", cells
        parts += [joined(*member).fill_null(from_strings([""])[0])] if cells.null_count else member
    if isinstance(parts[0], str):
        return joined(f"{opening}{{{parts[0][2:]}", *parts[1:], "}")
    return joined(f"{opening}{{", pc.utf8_slice_codeunits(joined(*parts), 2), "}")


def write_list(runs: Iterable[pa.Array], stream: IO[bytes]) -> bool:
    """The items of a list, which all open with `NEXT_ITEM`. Tells whether there were any."""
    skipped = 1
    for run in filter(len, runs):
        stream.write(text_bytes(run)[skipped:].data)
        skipped = 0
    return not skipped


def joined(*parts: Any) -> pa.Array:
    """Columns and strings, side by side. Null where any is."""
    cells = (from_strings([each])[0] if isinstance(each, str) else each for each in (*parts, ""))
    return pc.binary_join_element_wise(*cells)


def _one_by_one(values: list[Any]) -> pa.Array:
    if set(map(type, values)) <= {str, type(None)}:
        spelled = {each: json_of(each) for each in set(values)}
        texts = list(map(spelled.__getitem__, values))
    else:
        texts = list(map(json_of, values))
    return from_strings(texts, np.array([each is not None for each in values], bool))
