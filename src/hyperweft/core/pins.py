"""Which vertex is in which edge, as compressed sparse rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.chunks import by_chunks, group_totals, rowwise

SHALLOW_STEPS = 7


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class Pattern:
    """A 0/1 matrix. Row i has ones at `indices[starts[i]:starts[i + 1]]`, which ascend.

    Every index is below `n_columns`: kernels rely on that and do not check. With `entries`, one
    for each index, the matrix holds those in place of ones.
    """

    starts: np.ndarray
    indices: np.ndarray
    n_columns: int
    entries: np.ndarray | None = None

    @classmethod
    def of_rows(cls, starts: np.ndarray, indices: np.ndarray, n_columns: int) -> Self:
        """From rows that may be unsorted or repeat an index. The arrays are copied."""
        falls = rowwise(np.less, starts[1:], starts[:-1])
        if starts[0] != 0 or starts[-1] != len(indices) or falls.any():
            raise IndexError("the row starts do not divide the indices into rows")
        dtype = np.int32 if max(len(indices), len(starts), n_columns) < 2**31 else np.int64
        pattern = cls(starts.astype(dtype), np.empty(len(indices), dtype), int(n_columns))

        def copy(pins: slice) -> bool:
            """Returns whether they ascend in each row, as they mostly do."""
            part, first = indices[pins.start : pins.stop + 1], pins.start
            if not 0 <= part.min() <= part.max() < n_columns:
                raise IndexError(f"an index is outside 0 to {n_columns - 1}")
            pattern.indices[pins] = indices[pins]
            rises = part[1:] > part[:-1]
            ends = np.array([first + 1, first + len(part)], dtype)
            rises[pattern.starts[slice(*pattern.starts.searchsorted(ends))] - (first + 1)] = True
            return bool(rises.all())

        if all(by_chunks(copy, indices)):
            return cls(read_only(pattern.starts), read_only(pattern.indices), pattern.n_columns)
        matrix = pattern.matrix(bool)
        matrix.sum_duplicates()
        return cls.of_matrix(matrix)

    @classmethod
    def of_matrix(cls, matrix: sp.csr_array) -> Self:
        """Take over the arrays of a canonical CSR matrix."""
        return cls(read_only(matrix.indptr), read_only(matrix.indices), matrix.shape[1])

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return read_only(rowwise(np.subtract, self.starts[1:], self.starts[:-1]))

    def row(self, index: int) -> np.ndarray:
        return self.indices[self.starts[index] : self.starts[index + 1]]

    def matrix(self, dtype: type = float) -> sp.csr_array:
        entries = np.ones(len(self.indices), dtype) if self.entries is None else self.entries
        return sp.csr_array((entries, self.indices, self.starts), (self.n_rows, self.n_columns))

    def transposed(self) -> "Pattern":
        return self._like(self.matrix(bool).T.tocsr())

    def take(self, rows: np.ndarray) -> "Pattern":
        return self._like(self.matrix(bool)[rows])

    def keeping(self, pins: np.ndarray) -> "Pattern":
        """The pins of a mask, as ones. Every row stays."""
        before = np.zeros(len(pins) + 1, self.starts.dtype)
        np.cumsum(pins, out=before[1:])
        indices = self.indices[np.flatnonzero(pins)]
        return Pattern(read_only(before[self.starts]), read_only(indices), self.n_columns)

    def _like(self, matrix: sp.csr_array) -> "Pattern":
        entries = None if self.entries is None else read_only(matrix.data)
        return replace(Pattern.of_matrix(matrix), entries=entries)


class Pins:
    """The incidence by vertex and by edge. One is given; the other is made when first needed."""

    backend: Any = None
    """Set where the pins lie in other processes, and only that back end can reach them."""
    transpose: Callable[[Pattern], Pattern] = staticmethod(Pattern.transposed)
    """A back end may bring a faster way."""

    def __init__(self, *, by_vertex: Pattern | None = None, by_edge: Pattern | None = None) -> None:
        self._by_vertex, self._by_edge = by_vertex, by_edge
        given = by_vertex or by_edge
        assert given is not None
        self.given = given
        shape = given.n_rows, given.n_columns
        self.n_vertices, self.n_edges = shape if by_vertex else shape[::-1]
        self.count = len(given.indices)

    @property
    def is_given_by_edge(self) -> bool:
        return self.given is self._by_edge

    def both(self) -> tuple[Pattern, Pattern]:
        """`(by_vertex, by_edge)`."""
        self._by_vertex = self._by_vertex or self.transpose(self.given)
        self._by_edge = self._by_edge or self.transpose(self.given)
        return self._by_vertex, self._by_edge

    @property
    def by_vertex(self) -> Pattern:
        return self._by_vertex or self.both()[0]

    @property
    def by_edge(self) -> Pattern:
        return self._by_edge or self.both()[1]

    @property
    def memberships(self) -> np.ndarray:
        return self.by_vertex.lengths

    @cached_property
    def edge_sizes(self) -> np.ndarray:
        if self._by_edge is not None:
            return self._by_edge.lengths
        indices = self.given.indices
        return read_only(np.bincount(indices, minlength=self.n_edges).astype(indices.dtype))

    def dual(self) -> "Pins":
        return Pins(by_vertex=self._by_edge, by_edge=self._by_vertex)

    def restricted(self, vertices: np.ndarray) -> "Pins":
        """Only these vertices; every edge stays."""
        return Pins(by_vertex=self.by_vertex.take(vertices))

    def components(self, usable_edges: np.ndarray | None = None) -> np.ndarray:
        """A component number for each vertex, in no set order, linking by the usable edges only."""
        if self._is_shallow(True if usable_edges is None else usable_edges):
            return np.zeros(self.n_vertices, int)
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.star(usable_edges), directed=False)[1][: self.n_vertices]

    def _is_shallow(self, usable_edges: Any) -> bool:
        """Whether a few steps reach every vertex. Products show that far sooner than a search."""
        incidence = self.given.matrix(np.float32)
        if self.is_given_by_edge:
            incidence = incidence.T
        reached: np.ndarray = np.arange(self.n_vertices) == 0
        for _ in range(SHALLOW_STEPS):
            enough = min(3 * int(reached.sum()), len(reached) // 2)
            reached = incidence @ (incidence.T @ reached * usable_edges) > 0
            if reached.all() or reached.sum() < enough:
                break
        return bool(reached.all())

    def star(self, usable_edges: np.ndarray | None = None) -> sp.csr_array:
        """A graph on the vertices and then the usable edges, with an arc from edge to member."""
        edges = self.by_edge
        if usable_edges is not None and not usable_edges.all():
            edges = edges.take(np.flatnonzero(usable_edges))
        starts = np.concatenate([np.zeros(self.n_vertices, edges.starts.dtype), edges.starts])
        return Pattern(starts, edges.indices, self.n_vertices + edges.n_rows).matrix()


def number_by_size(groups: np.ndarray) -> np.ndarray:
    """Renumber groups from 0, largest first and ties by first member. -1 stays -1."""
    sizes = group_totals(groups)
    used = np.flatnonzero(sizes)
    order = used[np.argsort(-sizes[used])]
    if not np.diff(sizes[order]).all():
        first = np.full(len(sizes) + 1, len(groups))
        np.minimum.at(first, groups, np.arange(len(groups)))
        order = used[np.lexsort((first[used], -sizes[used]))]
    rank = np.full(len(sizes) + 1, -1)
    rank[order] = np.arange(len(order))
    return rowwise(rank.take, groups)
