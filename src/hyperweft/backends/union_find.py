"""Connected components by union-find, after Afforest (Sutton, Ben-Nun and Barak 2018).

A few pins a vertex join most of a giant component, and after that only the edges of the other
vertices matter. Threads that join at once may undo each other's links but never make a wrong one,
so they only prepare the last pass, which is serial and exact.
"""

import numpy as np
from numba import uint64

from hyperweft.backends.jit import lean_kernel, prefetch, subroutine
from hyperweft.backends.row_ranges import over_rows
from hyperweft.core.pins import Pattern

Array = np.ndarray
FIRST_PINS, AHEAD = 6, 160


def components(by_vertex: Pattern, by_edge: Pattern, usable: Array) -> Array:
    """The lowest vertex of each vertex's component."""
    n, starts, members = by_vertex.n_rows, by_edge.starts, by_edge.indices
    parents, usable = np.arange(n, dtype=members.dtype), np.require(usable, bool, ["C", "W"])
    count = int(starts.searchsorted(starts.dtype.type(min(FIRST_PINS * n, len(members)))))
    over_rows(unite, Pattern(starts[: count + 1], members[: starts[count]], n), usable, parents)
    flatten(parents)
    if n:
        giant = np.sort(parents[:: n // 64 + 1])
        outside = np.flatnonzero(parents != giant[len(giant) // 2])
        if 8 * by_vertex.lengths[outside].sum() < len(members):
            wanted = np.zeros(len(usable), bool)
            _mark(by_vertex.starts, by_vertex.indices, outside, wanted)
            usable = wanted & usable
    unite(starts, members, 0, len(usable), usable, parents)
    flatten(parents)
    return parents


@lean_kernel
def _mark(starts: Array, indices: Array, rows: Array, marks: Array) -> None:
    for row in rows:
        for pin in range(starts[row], starts[row + 1]):
            marks[indices[pin]] = True


@subroutine
def _root(parents: Array, vertex: int) -> int:
    while parents[uint64(vertex)] != vertex:
        parent = parents[uint64(vertex)]
        above = parents[uint64(parent)]
        if above != parent:  # A needless write would take the cache line from other threads.
            parents[uint64(vertex)] = above
        vertex = above
    return vertex


@lean_kernel
def unite(
    starts: Array, indices: Array, first: int, stop: int, usable: Array, parents: Array
) -> None:
    """Join the members of each usable row. No vertex's parent is above it."""
    last = uint64(len(indices) - 1)
    for row in range(first, stop):
        if not usable[row] or starts[row] == starts[row + 1]:
            continue
        root = _root(parents, indices[starts[row]])
        for pin in range(uint64(starts[row] + 1), uint64(starts[row + 1])):
            prefetch(parents, indices[min(pin + uint64(AHEAD), last)])
            if parents[uint64(indices[pin])] == root:
                continue
            other = _root(parents, indices[pin])
            if other != root:
                parents[max(root, other)] = min(root, other)
                root = min(root, other)
            parents[uint64(indices[pin])] = root


@lean_kernel
def flatten(parents: Array) -> None:
    for vertex in range(len(parents)):
        parents[vertex] = parents[uint64(parents[vertex])]
