"""The Numba back end's loops. Most take a pattern's `starts` and `indices`, and a range of rows."""

import numpy as np
from numba import uint64

from hyperweft.backends.jit import kernel, lean_kernel, prefetch, subroutine
from hyperweft.backends.lanes import load, load_part, store, store_part, zero

Array = np.ndarray
Lanes = tuple[int, ...]

# How many pins ahead to prefetch: enough to cover the wait for memory.
AHEAD = 160
# With so many misses in flight, the hardware stops following even the arrays read in order.
ROWS_AHEAD = 16


@lean_kernel
def pack(
    first: int,
    stop: int,
    block: Array,
    column: int,
    scales: Array,
    packed: Array,
    lanes: Lanes,
) -> None:
    """Copy a panel of columns, with its rows scaled, to where each row is one aligned load."""
    for row in range(first, stop):
        store(packed, row, load_part(block, row, column, lanes) * scales[row])


@subroutine
def _row_sum(
    starts: Array, indices: Array, row: int, source: Array, entries: Array | None, lanes: Lanes
) -> Array:
    total = zero(lanes)
    ahead = uint64(min(AHEAD, len(indices) - starts[row + 1]))
    prefetch(indices, starts[row] + 3 * AHEAD)
    if entries is not None:
        prefetch(entries, starts[row] + AHEAD)
    for pin in range(uint64(starts[row]), uint64(starts[row + 1])):
        prefetch(source, indices[pin + ahead])
        value = load(source, indices[pin], lanes)
        total = total + (value if entries is None else value * entries[pin])
    return total


@lean_kernel
def gather(
    starts: Array,
    indices: Array,
    first: int,
    stop: int,
    source: Array,
    weights: Array | None,
    sums: Array,
    lanes: Lanes,
    entries: Array | None = None,
) -> None:
    for row in range(first, stop):
        prefetch(sums, row + ROWS_AHEAD)
        total = _row_sum(starts, indices, row, source, entries, lanes)
        if weights is not None:
            prefetch(weights, row + 4 * ROWS_AHEAD)
            total = total * weights[row]
        store(sums, row, total)


@kernel
def gather_and_update(
    starts: Array,
    indices: Array,
    first: int,
    stop: int,
    sums: Array,
    block: Array,
    column: int,
    diagonal: Array,
    scales: Array,
    factors: tuple[float, float, float],
    out: Array,
    lanes: Lanes,
    entries: Array | None,
) -> None:
    """The second half of a product, with the solver's vector arithmetic folded in."""
    given, results = block.reshape(-1), out.reshape(-1)
    for row in range(first, stop):
        prefetch(given, (row + ROWS_AHEAD) * block.shape[1] + column)
        prefetch(results, (row + ROWS_AHEAD) * block.shape[1] + column)
        prefetch(diagonal, row + 2 * ROWS_AHEAD)
        prefetch(scales, row + 2 * ROWS_AHEAD)
        neighbours = _row_sum(starts, indices, row, sums, entries, lanes) * scales[row]
        _update_row(row, neighbours, block, column, diagonal[row], factors, out, lanes)


@lean_kernel
def update(
    first: int,
    stop: int,
    sums: Array,
    block: Array,
    column: int,
    diagonal: Array,
    scales: Array,
    factors: tuple[float, float, float],
    out: Array,
    lanes: Lanes,
) -> None:
    """`gather_and_update`, when the sums over each vertex's edges were made elsewhere."""
    for row in range(first, stop):
        neighbours = load(sums, row, lanes) * scales[row]
        _update_row(row, neighbours, block, column, diagonal[row], factors, out, lanes)


@subroutine
def _update_row(
    row: int,
    neighbours: Array,
    block: Array,
    column: int,
    diagonal: float,
    factors: tuple[float, float, float],
    out: Array,
    lanes: Lanes,
) -> None:
    scale, shift, carry = factors
    value = load_part(block, row, column, lanes) * (scale * diagonal + shift) - neighbours * scale
    if carry != 0:
        value = value + load_part(out, row, column, lanes) * carry
    store_part(out, row, column, value)


@kernel
def gram(starts: Array, indices: Array, first: int, stop: int, weights: Array, size: int) -> Array:
    """The lower triangle."""
    lower = np.zeros((size, size))
    for row in range(first, stop):
        start, weight = uint64(starts[row]), weights[row]
        for pin in range(start, uint64(starts[row + 1])):
            member = uint64(indices[pin])
            for other in range(start, pin + uint64(1)):
                lower[member, uint64(indices[other])] += weight
    return lower


@kernel
def cuts(
    starts: Array, indices: Array, first: int, stop: int, labels: Array, count: int, weights: Array
) -> Array:
    totals = np.zeros(count)
    inside = np.zeros(count, np.int64)
    for row in range(first, stop):
        start, end = uint64(starts[row]), uint64(starts[row + 1])
        size, weight = starts[row + 1] - starts[row], weights[row]
        for pin in range(start, end):
            inside[labels[uint64(indices[pin])]] += 1
        for pin in range(start, end):
            label = labels[uint64(indices[pin])]
            totals[label] += weight * (inside[label] * (size - inside[label]))
            inside[label] = 0
    return totals


@kernel
def tally(
    starts: Array,
    indices: Array,
    first: int,
    stop: int,
    labels: Array,
    offsets: Array,
    weights: Array,
) -> Array:
    totals = np.zeros(offsets[-1] + len(labels) + 1)
    inside = np.zeros(len(offsets), np.int64)
    for row in range(first, stop):
        start, end = uint64(starts[row]), uint64(starts[row + 1])
        for pin in range(start, end):
            inside[labels[uint64(indices[pin])]] += 1
        for pin in range(start, end):
            label = labels[uint64(indices[pin])]
            totals[uint64(offsets[label] + inside[label])] += weights[row]
            inside[label] = 0
    return totals
