"""NumPy on long arrays, in chunks: on all threads, with temporaries that stay in the cache."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hyperweft.basics.threads import in_parallel

CHUNK_ENTRIES = 2**17
# Threads take turns at the interpreter between calls, so very long arrays get longer chunks.
MOST_CHUNKS = 128


def by_chunks[Result](work: Callable[[slice], Result], array: np.ndarray) -> list[Result]:
    """Call `work` on ranges of the array's rows, which do not depend on the thread count."""
    step = max(1, CHUNK_ENTRIES // max(1, array[:1].size), len(array) // MOST_CHUNKS)
    return in_parallel(work, [slice(i, i + step) for i in range(0, len(array), step)])


def rowwise(function: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    """`function(*arrays)`, for a function that treats each row by itself."""
    widest = max(arrays, key=np.size)
    if widest.size <= CHUNK_ENTRIES:
        return function(*arrays)
    first = function(*(each[:1] for each in arrays))
    result = np.empty((len(widest), *first.shape[1:]), first.dtype)
    by_chunks(lambda rows: np.copyto(result[rows], function(*(a[rows] for a in arrays))), widest)
    return result


def extremes(array: np.ndarray) -> tuple[Any, Any]:
    """The least and the greatest entry of an array that has some; NaN if any is."""
    if not any(array.strides):
        return array.flat[0], array.flat[0]
    ends = np.array(by_chunks(lambda rows: (array[rows].min(), array[rows].max()), array))
    return ends[:, 0].min(), ends[:, 1].max()


def group_totals(groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The size or the weight of each group, from 0 to the highest. -1 is in none."""
    count = int(extremes(groups)[1]) + 2 if len(groups) else 1

    def add(rows: slice) -> np.ndarray:
        return np.bincount(groups[rows] + 1, None if weights is None else weights[rows], count)

    is_few = 16 * count < CHUNK_ENTRIES < len(groups)
    return (np.sum(by_chunks(add, groups), axis=0) if is_few else add(slice(None)))[1:]
