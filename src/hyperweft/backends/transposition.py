"""Transposing a pattern, in two passes that both stay in the cache.

The first deals the pins into buckets of neighbouring columns, and the second sorts each bucket. One
counting sort would miss the cache twice for each pin, and need a counter a column for each thread.
"""

from typing import Any

import numpy as np
from numba import uint64

from hyperweft.backends.jit import kernel, lean_kernel, prefetch
from hyperweft.backends.row_ranges import over_rows, shards_of
from hyperweft.basics.threads import in_parallel, thread_count
from hyperweft.core.pins import Pattern, read_only

Array = np.ndarray
# So many places to write to still fit in the cache. A column's place in its bucket has 16 bits.
BUCKETS, MOST_SHIFT = 512, 16


def transposed(pattern: Pattern) -> Pattern:
    n, pins, dtype = pattern.n_columns, len(pattern.indices), pattern.indices.dtype
    shift = min((n // BUCKETS).bit_length(), MOST_SHIFT)
    shards, given = shards_of(pattern, 2 * thread_count()), (pattern.starts, pattern.indices)
    counts = np.zeros((len(shards), (n >> shift) + 1), np.int64)
    in_parallel(lambda i: _count(*given, *shards[i], shift, counts[i]), range(len(shards)))
    bounds = np.append(0, counts.sum(axis=0).cumsum())
    cursors = bounds[:-1] + counts.cumsum(axis=0) - counts
    starts, rows, places = np.empty(n + 1, dtype), np.empty(pins, dtype), np.empty(pins, np.uint16)
    entries = None if pattern.entries is None else np.empty(pins, pattern.entries.dtype)
    dealt = rows, places, pattern.entries, entries
    in_parallel(lambda i: _deal(*given, *shards[i], shift, cursors[i], *dealt), range(len(shards)))
    over_rows(_sort, Pattern(bounds, rows, pattern.n_rows), shift, places, starts, entries)
    entries = None if entries is None else read_only(entries)
    return Pattern(read_only(starts), read_only(rows), pattern.n_rows, entries)


@lean_kernel
def _count(starts: Array, indices: Array, first: int, stop: int, shift: int, counts: Array) -> None:
    for pin in range(uint64(starts[first]), uint64(starts[stop])):
        counts[uint64(indices[pin] >> shift)] += 1


@lean_kernel
def _deal(
    starts: Array,
    indices: Array,
    first: int,
    stop: int,
    shift: int,
    cursors: Array,
    rows: Array,
    places: Array,
    given: Any,
    entries: Array | None,
) -> None:
    mask = (1 << shift) - 1
    for row in range(first, stop):
        for pin in range(uint64(starts[row]), uint64(starts[row + 1])):
            bucket = uint64(indices[pin] >> shift)
            cursor = cursors[bucket]
            cursors[bucket] = cursor + 1
            prefetch(rows, cursor + 16)
            prefetch(places, cursor + 32)
            rows[uint64(cursor)], places[uint64(cursor)] = row, indices[pin] & mask
            if entries is not None:
                prefetch(entries, cursor + 8)
                entries[uint64(cursor)] = given[pin]


@kernel
def _sort(
    bounds: Array,
    rows: Array,
    first: int,
    stop: int,
    shift: int,
    places: Array,
    starts: Array,
    entries: Array | None,
) -> None:
    """Sort some buckets in place, and say where each of their columns starts."""
    cursors, longest = np.empty(1 << shift, rows.dtype), 0
    for bucket in range(first, stop):
        longest = max(longest, bounds[bucket + 1] - bounds[bucket])
    spare = np.empty(longest, rows.dtype)
    if entries is not None:
        spare_entries = np.empty(longest, entries.dtype)
    for bucket in range(first, stop):
        begin, end = uint64(bounds[bucket]), uint64(bounds[bucket + 1])
        for place in range(len(cursors)):
            cursors[place] = 0
        for pin in range(begin, end):
            cursors[places[pin]] += 1
            spare[pin - begin] = rows[pin]
            if entries is not None:
                spare_entries[pin - begin] = entries[pin]
        position = bounds[bucket]
        for place in range(min(len(cursors), len(starts) - (bucket << shift))):
            starts[(bucket << shift) + place] = position
            cursors[place], position = position, position + cursors[place]
        for pin in range(begin, end):
            rows[uint64(cursors[places[pin]])] = spare[pin - begin]
            if entries is not None:
                entries[uint64(cursors[places[pin]])] = spare_entries[pin - begin]
            cursors[places[pin]] += 1
