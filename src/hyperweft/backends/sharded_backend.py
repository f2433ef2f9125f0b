"""The back end for pins that no process holds whole.

Each shard has all the vertices and some whole edges, and runs the Numba back end on them.
Arrays with a row for each vertex or edge stay in this process.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from hyperweft.backends import kernels
from hyperweft.backends.interface import Product
from hyperweft.backends.lanes import aligned_zeros, panels
from hyperweft.backends.numba_backend import (
    NumbaBackend,
    checked_block,
    frozen,
)
from hyperweft.backends.pool import Combine, Handle, Pool
from hyperweft.backends.row_ranges import over_range, over_rows
from hyperweft.backends.union_find import flatten, unite
from hyperweft.basics.errors import NotDistributedError
from hyperweft.core.pins import Pins
from hyperweft.solvers import blocks as numpy_blocks
from hyperweft.solvers.operator import Blocks, Preconditioner


@dataclass(frozen=True, eq=False)
class Shard:
    backend: NumbaBackend

    def __sizeof__(self) -> int:
        """Dask goes by this when it moves and spills data."""
        return sum(each.starts.nbytes + each.indices.nbytes for each in self.backend.pins.both())


class ShardedBackend:
    blocks: Blocks = numpy_blocks
    precision: type = np.float32
    factored, skew = True, 0.0
    local = False

    def __init__(self, pool: Pool, shards: Sequence[Handle]) -> None:
        self.pool, self.shards, self.name = pool, shards, pool.name
        shapes = np.array(pool.fetch([pool.submit(_shape, shard) for shard in shards]))
        self.n_vertices = int(shapes[0, 0])
        self.n_edges, self.n_pins = shapes[:, 1:].sum(axis=0).tolist()
        self._ranges = [slice(*ends) for ends in pairwise([0, *shapes[:, 1].cumsum().tolist()])]

    def edge_sizes(self) -> np.ndarray:
        return self._edge_sizes

    @cached_property
    def _edge_sizes(self) -> np.ndarray:
        return self._reduce(_edge_sizes, (), (), _concatenate)

    def edge_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return self._reduce(NumbaBackend.edge_sums, (), (values, dtype), _concatenate)

    def vertex_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return self.sum_over_shards(NumbaBackend.vertex_sums, (values.view(),), dtype)

    def product(self, diagonal: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> Product:
        diagonal, scales, weights = map(frozen, (diagonal, scales, weights))

        def multiply(
            block: np.ndarray,
            out: np.ndarray,
            scale: float,
            shift: float,
            carry: float,
            rough: bool,
        ) -> None:
            block = checked_block(block, out, self.n_vertices)
            factors = float(scale), float(shift), float(carry)
            for first, lanes in panels(block, self._widest_panel(block.itemsize)):
                packed = np.empty((len(block), len(lanes)), block.dtype)
                over_range(kernels.pack, len(block), block, first, scales, packed, lanes)
                sums = self.sum_over_shards(_round_trip, (weights,), packed)
                terms = block, first, diagonal, scales, factors
                over_range(kernels.update, len(block), sums, *terms, out, lanes)
                del packed, sums

        return multiply

    def gram(self, weights: np.ndarray) -> np.ndarray:
        return self.sum_over_shards(NumbaBackend.gram, (weights,))

    def components(self, usable_edges: np.ndarray) -> np.ndarray:
        return self._reduce(NumbaBackend.components, (usable_edges,), (), _unite)

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        return self.sum_over_shards(_cuts, (weights,), labels.astype(np.int32), count)

    def tally(self, labels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.sum_over_shards(_tally, (weights,), labels.astype(np.int32), offsets)

    def nearest(self, sources: np.ndarray, usable_edges: np.ndarray) -> np.ndarray:
        origins = np.full(self.n_vertices, -1)
        origins[sources] = sources
        while True:
            offers = self._reduce(_neighbours_maximum, (usable_edges,), (origins,), np.maximum)
            if not (fresh := (origins < 0) & (offers >= 0)).any():
                return origins
            origins = np.where(fresh, offers, origins)

    def approximate_inverse(self, conductances: np.ndarray, ground: np.ndarray) -> Preconditioner:
        """Only the diagonal: elimination would need all the pins."""
        diagonal = (self.vertex_sums(conductances) + ground)[:, None]
        return lambda block: (block / np.where(diagonal > 0, diagonal, 1)).astype(block.dtype)

    def sum_over_shards(
        self, function: Callable[..., Any], edge_arrays: tuple[np.ndarray, ...], *arguments: Any
    ) -> Any:
        return self._reduce(function, edge_arrays, arguments, _add)

    def dual(self) -> NoReturn:
        raise NotDistributedError("the dual")

    def restricted(self, vertices: np.ndarray) -> "ShardedBackend":
        return ShardedBackend(
            self.pool, [self.pool.submit(_restricted, shard, vertices) for shard in self.shards]
        )

    def _widest_panel(self, itemsize: int) -> int:
        """The most columns, a power of two, whose buffers take a quarter of a shard's memory."""
        rows = 2 * self.n_vertices + self.n_edges // len(self.shards)
        return 1 << max(0, (self.pool.shard_memory // (4 * rows * itemsize)).bit_length() - 1)

    def _reduce(
        self,
        function: Callable[..., Any],
        edge_arrays: tuple[np.ndarray, ...],
        arguments: tuple[Any, ...],
        combine: Combine,
    ) -> Any:
        task = partial(_on_backend, function)
        return self.pool.reduce(task, self.shards, self._ranges, edge_arrays, arguments, combine)


class ShardedPins(Pins):
    """Counts and a back end. Whatever asks for the pins themselves is refused."""

    def __init__(self, backend: ShardedBackend) -> None:
        self.backend = backend
        self.n_vertices, self.n_edges = backend.n_vertices, backend.n_edges
        self.count = backend.n_pins
        self._by_vertex = self._by_edge = None

    @property
    def edge_sizes(self) -> np.ndarray:
        return self.backend.edge_sizes()

    def both(self, transpose: Any = None) -> NoReturn:
        raise NotDistributedError

    def dual(self) -> NoReturn:
        raise NotDistributedError("the dual")

    def restricted(self, vertices: np.ndarray) -> "ShardedPins":
        return ShardedPins(self.backend.restricted(vertices))

    def components(self, usable_edges: np.ndarray | None = None) -> np.ndarray:
        everything = np.ones(self.n_edges, bool)
        return self.backend.components(everything if usable_edges is None else usable_edges)


def _on_backend(function: Callable[..., Any], shard: Shard, *arguments: Any) -> Any:
    return function(shard.backend, *arguments)


def _shape(shard: Shard) -> tuple[int, int, int]:
    return shard.backend.n_vertices, shard.backend.n_edges, shard.backend.n_pins


def _restricted(shard: Shard, vertices: np.ndarray) -> Shard:
    return Shard(shard.backend.restricted(vertices))


def _edge_sizes(shard: NumbaBackend) -> np.ndarray:
    return np.diff(shard.pins.by_edge.starts)


def _cuts(shard: NumbaBackend, weights: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    return shard.cuts(labels, count, weights)


def _tally(shard: NumbaBackend, weights: np.ndarray, *classes: np.ndarray) -> np.ndarray:
    return shard.tally(classes[0], classes[1], weights)


def _round_trip(shard: NumbaBackend, weights: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """H·diag(weights)·Hᵀ·packed."""
    by_vertex, by_edge = shard.pins.both()
    lanes = (0,) * packed.shape[1]
    block = aligned_zeros(packed.shape, packed.dtype)
    block[...] = packed
    sums = aligned_zeros((shard.n_edges, len(lanes)), packed.dtype)
    over_rows(kernels.gather, by_edge, block, frozen(weights), sums, lanes)
    over_rows(kernels.gather, by_vertex, sums, None, block, lanes)
    return block


def _neighbours_maximum(shard: NumbaBackend, usable: np.ndarray, values: np.ndarray) -> np.ndarray:
    edges, result = shard.pins.by_edge.take(np.flatnonzero(usable)), np.full(len(values), -1)
    sizes = edges.lengths[edges.lengths > 0]
    highest = np.maximum.reduceat(values[edges.indices], np.cumsum(sizes) - sizes)
    np.maximum.at(result, edges.indices, np.repeat(highest, sizes))
    return result


def _add(total: Any, part: Any) -> Any:
    if isinstance(total, tuple):
        return tuple(map(_add, total, part))
    if isinstance(total, np.ndarray) and total.ndim and total.flags.writeable:
        return np.add(total, part, out=total)
    return total + part


def _concatenate(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.concatenate([first, second])


def _unite(parents: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Join two labellings of components, by an edge from each vertex to its root in the second."""
    n, parents = len(parents), parents.copy()
    pairs = np.column_stack([others, np.arange(n, dtype=others.dtype)]).ravel()
    unite(2 * np.arange(n + 1), pairs, 0, n, np.ones(n, bool), parents)
    flatten(parents)
    return parents
