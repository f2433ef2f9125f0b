"""Cells of text, a whole column at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import (
    from_numpy,
    from_strings,
    text_buffers,
    text_bytes,
    text_offsets,
    to_numpy,
    whole,
)
from hyperweft.basics.checks import is_missing
from hyperweft.basics.chunks import rowwise
from hyperweft.basics.spelling import PLACEHOLDER
from hyperweft.basics.threads import in_parallel, slices, thread_count

RUN_CELLS = 2**16


def as_arrow(cells: Any) -> pa.Array:
    """Any column as one Arrow array. A column of mixed types becomes text."""
    try:
        is_arrow = isinstance(cells, pa.Array | pa.ChunkedArray)
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            return from_numpy(cells.astype(float) if cells.dtype.kind == "f" else cells)
        array = whole(cells if is_arrow else pa.array(cells, from_pandas=True))
    except pa.ArrowException, OverflowError, TypeError:
        return from_strings(["" if _is_empty(cell) else str(cell) for cell in cells])
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def is_text(array: pa.Array) -> bool:
    return pa.types.is_string(array.type) or pa.types.is_large_string(array.type)


def trimmed(array: pa.Array) -> pa.Array:
    """Without spaces around the cells, and with empty text for null."""
    text = whole(array).cast(pa.large_string())
    text = text.fill_null(from_strings([""])[0]) if text.null_count else text
    # With a sign, the bytes beyond ASCII lie below the space too.
    is_tight = text_bytes(text).view(np.int8).min(initial=127) > ord(" ")
    return text if is_tight else pc.utf8_trim_whitespace(text)


def is_filled(texts: Any) -> np.ndarray:
    if isinstance(texts, pa.Array) and pa.types.is_large_string(texts.type):
        starts = text_offsets(texts)
        return rowwise(np.greater, starts[1:], starts[:-1])
    return to_numpy(pc.binary_length(texts)) > 0


def is_given(text: pa.Array) -> np.ndarray:
    """Whether each cell is more than a placeholder. Most that end in a digit need no test."""
    starts, characters = text_buffers(text := text.cast(pa.large_string()))
    given = is_filled(text)
    if len(characters):
        firsts = characters.take(starts[:-1], mode="clip")
        lasts = characters.take(starts[1:] - 1, mode="clip")
        is_figure = (lasts - ord("0") < 10) & (firsts != ord("#"))
        doubtful = np.flatnonzero(given & ~is_figure)
        given[doubtful] = ~matches(text.take(from_numpy(doubtful)), PLACEHOLDER)
    return given


def holds_any(text: pa.Array, marks: str) -> bool:
    """Whether some cell has one of these characters, or one of their bytes."""
    characters = text_bytes(text.cast(pa.large_string())).tobytes()
    return any(mark in characters for mark in marks.encode())


def by_runs(function: Callable[[pa.Array], pa.Array], column: pa.Array) -> pa.Array:
    """`function(column)`, on all threads, for a function that treats each cell by itself."""
    if (count := min(len(column) // RUN_CELLS, thread_count())) < 2:
        return function(column)
    runs = in_parallel(lambda run: whole(function(column[run])), slices(len(column), count))
    return pa.concat_arrays(runs)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    if not len(text):  # Compiling a pattern takes longer than trying it on a short column.
        return np.zeros(0, bool)
    return to_numpy(by_runs(lambda run: pc.match_substring_regex(run, pattern), text))


def replaced(text: pa.Array, pattern: str, replacement: str = "") -> pa.Array:
    return by_runs(lambda run: pc.replace_substring_regex(run, pattern, replacement), text)


def floats(array: pa.Array, present: np.ndarray | None = None) -> np.ndarray:
    """Numbers, or plain decimals as text, with NaN for null, infinite and not `present`."""
    if present is not None and not present.all():
        valid = from_numpy(np.pad(present, (array.offset, 0))).buffers()[1]
        buffers = [valid, *array.buffers()[1:]]
        array = pa.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)
    numbers = array.cast(pa.float64(), safe=False)
    values = to_numpy(numbers.fill_null(from_numpy(np.array([np.nan]))[0]))
    return np.where(np.isfinite(values), values, np.nan)


def sample_of(text: pa.Array, count: int = 1_000) -> pa.Array:
    """Filled cells, from all along the column."""
    rows = np.flatnonzero(is_filled(text))
    return text.take(from_numpy(rows[:: max(len(rows) // count, 1)]))


def strays(text: pa.Array, values: np.ndarray) -> pa.Array:
    """The cells that gave no value, though they do not say that they are missing."""
    rest = text.filter(from_numpy(np.isnan(values)))
    return rest.filter(from_numpy(is_given(rest)))


def first(text: pa.Array, mask: np.ndarray) -> str:
    return text[int(mask.argmax())].as_py()


def _is_empty(cell: Any) -> bool:
    return np.ndim(cell) == 0 and is_missing(cell)
