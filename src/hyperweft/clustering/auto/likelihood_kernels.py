"""The likelihood's passes over the pins on the Numba back end."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import uint64

from hyperweft.backends import kernels
from hyperweft.backends.jit import kernel
from hyperweft.backends.lanes import aligned_zeros, lanes_for
from hyperweft.backends.numba_backend import over_rows
from hyperweft.core.pins import Pattern, Pins, read_only

Array = np.ndarray


def tally(edges: Pattern, weights: Array, labels: Array, offsets: Array) -> Array:
    """At `offsets[c] + j`, the weight of the edges with j > 0 members in cluster c."""
    # Narrow labels stay in the cache. The unassigned are counted in one more cluster.
    k = len(offsets) - 1
    narrow = np.where(labels < 0, k, labels).astype(np.uint8 if k < 256 else np.uint32)
    totals = np.sum(over_rows(_tally, edges, narrow, offsets, weights, each=1), axis=0)[
        : offsets[-1]
    ]
    totals[offsets[:-1]] = 0
    return totals


def single_precision_sums(pins: Pins) -> tuple[Callable[[Array], Array], Callable[[Array], Array]]:
    """`edge_sums` and `vertex_sums` for up to 16 columns, at one cache line a pin."""
    return partial(_row_sums, pins.by_edge), partial(_row_sums, pins.by_vertex)


def _row_sums(pattern: Pattern, block: Array) -> Array:
    dtype, width = np.dtype(np.float32), block.shape[1]
    lanes = lanes_for(max(width, 8), dtype)
    packed = aligned_zeros((pattern.n_columns, len(lanes)), dtype)
    packed[:, :width] = block
    sums = aligned_zeros((pattern.n_rows, len(lanes)), dtype)
    over_rows(kernels.gather, pattern, packed, read_only(np.ones(pattern.n_rows)), sums, lanes)
    return sums[:, :width]


@kernel
def _tally(
    starts: Array,
    indices: Array,
    first: int,
    stop: int,
    labels: Array,
    offsets: Array,
    weights: Array,
) -> Array:
    totals = np.zeros(len(labels) + len(offsets))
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
