"""Between Arrow and NumPy, by way of their buffers.

PyArrow's own converters import pandas, which takes longer than a small job does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa


def whole(column: Any) -> pa.Array:
    """A column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return column.combine_chunks() if column.num_chunks else pa.nulls(0, column.type)


def to_numpy(column: Any) -> np.ndarray:
    """Numbers, or Booleans, with no nulls."""
    array = whole(column)
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


def text_buffers(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """For `large_string`: cell i is `characters[starts[i]:starts[i + 1]]`, in UTF-8."""
    starts = text_offsets(text)
    return starts - starts[0] if starts[0] else starts, text_bytes(text)


def text_bytes(text: pa.Array) -> np.ndarray:
    starts = text_offsets(text)
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)[starts[0] : starts[-1]]


def text_offsets(text: pa.Array) -> np.ndarray:
    if not len(text):
        return np.zeros(1, np.int64)
    return np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset)


def from_numpy(values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    """Null where not `present`. An array of objects becomes text, with null for `None`."""
    if values.dtype.kind not in "biuf":
        items = values.tolist()
        given = np.fromiter((item is not None for item in items), bool, len(items))
        return from_strings(list(map(str, items)), given if present is None else given & present)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [_bits(present), data])


def from_strings(texts: Sequence[str], present: np.ndarray | None = None) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [_bits(present), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def from_bytes(data: bytes) -> pa.Array:
    """As one cell, with no copy."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)


def _bits(mask: np.ndarray | None) -> pa.Buffer | None:
    return None if mask is None else pa.py_buffer(np.packbits(mask, bitorder="little"))
