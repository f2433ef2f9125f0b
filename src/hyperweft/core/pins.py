"""Which vertex is in which edge, as compressed sparse rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

SHALLOW_STEPS = 7


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class Pattern:
    """A 0/1 matrix. Row i has ones at `indices[starts[i]:starts[i + 1]]`, which ascend.

    Every index is below `n_columns`: kernels rely on that and do not check.
    """

    starts: np.ndarray
    indices: np.ndarray
    n_columns: int

    @classmethod
    def of_rows(cls, starts: np.ndarray, indices: np.ndarray, n_columns: int) -> Self:
        """From rows that may be unsorted or repeat an index. The arrays are copied."""
        if starts[0] != 0 or starts[-1] != len(indices) or (starts[1:] < starts[:-1]).any():
            raise IndexError("the row starts do not divide the indices into rows")
        if len(indices) and not 0 <= indices.min() <= indices.max() < n_columns:
            raise IndexError(f"an index is outside 0 to {n_columns - 1}")
        dtype = np.int32 if max(len(indices), len(starts), n_columns) < 2**31 else np.int64
        matrix = cls(starts.astype(dtype), indices.astype(dtype), int(n_columns)).matrix(bool)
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
        return read_only(np.diff(self.starts))

    def row(self, index: int) -> np.ndarray:
        return self.indices[self.starts[index] : self.starts[index + 1]]

    def matrix(self, dtype: type = float) -> sp.csr_array:
        ones: np.ndarray = np.ones(len(self.indices), dtype)
        return sp.csr_array((ones, self.indices, self.starts), (self.n_rows, self.n_columns))

    def transposed(self) -> "Pattern":
        return Pattern.of_matrix(self.matrix(bool).T.tocsr())

    def take(self, rows: np.ndarray) -> "Pattern":
        return Pattern.of_matrix(self.matrix(bool)[rows])


class Pins:
    """The incidence by vertex and by edge. One is given; the other is made when first needed."""

    backend: Any = None
    """Set where the pins lie in other processes, and only that back end can reach them."""

    def __init__(self, *, by_vertex: Pattern | None = None, by_edge: Pattern | None = None) -> None:
        self._by_vertex, self._by_edge = by_vertex, by_edge
        given = by_vertex or by_edge
        assert given is not None
        self._given = given
        shape = given.n_rows, given.n_columns
        self.n_vertices, self.n_edges = shape if by_vertex else shape[::-1]
        self.count = len(given.indices)

    def both(
        self, transpose: Callable[[Pattern], Pattern] = Pattern.transposed
    ) -> tuple[Pattern, Pattern]:
        """`(by_vertex, by_edge)`. A back end may bring a faster way to transpose."""
        self._by_vertex = self._by_vertex or transpose(self._given)
        self._by_edge = self._by_edge or transpose(self._given)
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
        indices = self._given.indices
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
        incidence = self._given.matrix(np.float32)
        if self._given is self._by_edge:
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
    shifted = groups + 1
    sizes = np.bincount(shifted, minlength=1)
    first = np.full(len(sizes), len(groups))
    np.minimum.at(first, shifted, np.arange(len(groups)))
    rank = np.full(len(sizes), -1)
    rank[1 + np.lexsort((first[1:], -sizes[1:]))] = np.arange(len(sizes) - 1)
    return rank[shifted]
