"""The sharded hypergraph, and its assembly from rows of memberships."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.backends.pool import Pool
from hyperweft.backends.sharded_backend import ShardedBackend, ShardedPins
from hyperweft.basics.checks import counted
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import read_only
from hyperweft.sharding import shuffle
from hyperweft.sharding.pieces import Pieces, on_table


@dataclass(frozen=True, eq=False, repr=False)
class ShardedHypergraph(Hypergraph):
    """A hypergraph whose pins lie in shards. `hyperweft.shard` makes one.

    Arrays with an entry for each vertex or edge come to this process. Whatever would bring the
    pins here, such as `incidence`, raises `NotDistributedError`.

    Example:
        >>> hw.write(hw.Hypergraph.from_edges([[0, 1], [1, 2]]), "pins.parquet")
        >>> hw.shard("pins.parquet", memory_limit="1GB").is_sharded
        True
    """

    @cached_property
    def edges(self) -> np.ndarray:
        return read_only(_as_ids(shuffle.concatenate(_from_shards(self.pins.backend, "edges"))))

    @cached_property
    def memberships(self) -> np.ndarray:
        return read_only(self.unweighted().degrees.astype(int))

    @cached_property
    def degrees(self) -> np.ndarray:
        return read_only(self.pins.backend.vertex_sums(self.weights))

    def __repr__(self) -> str:
        shards = counted(len(self.pins.backend.shards), "shard")
        return f"Sharded{super().__repr__()[:-1]}, {shards})"


def assemble(
    pool: Pool,
    pieces: Pieces,
    readers: Sequence[Callable[[pa.Table], pa.Table]],
    pins: int,
) -> ShardedHypergraph:
    """Each of `readers` turns its piece into rows for `shuffle`, about `pins` of them in all."""
    count = pool.shard_count(pins)
    by_piece = [
        pool.submit_parts(count, _split, piece, reader, count)
        for piece, reader in zip(pieces.open(), readers, strict=True)
    ]
    by_shard = [list(parts) for parts in zip(*by_piece, strict=True)]
    vertices: Any = None
    for home, parts in enumerate(by_shard):
        found = pool.submit(shuffle.vertices_in, parts, home=home)
        vertices = pool.submit(shuffle.union, [vertices, found]) if home else found
    shards = [
        pool.submit(shuffle.build, parts, vertices, home=home)
        for home, parts in enumerate(by_shard)
    ]
    by_piece = by_shard = parts = []  # Lets the pool drop each part once it is used.
    backend = ShardedBackend(pool, shards)
    pool.fetch([pool.submit(_release_memory, shard) for shard in shards])
    weights = _from_shards(backend, "weights")
    return ShardedHypergraph(
        ShardedPins(backend),
        _as_ids(pool.fetch([vertices])[0]),
        _weights=None if weights[0] is None else np.concatenate(weights),
    )


def _split(piece: Any, reader: Callable[[pa.Table], pa.Table], count: int) -> list[shuffle.Part]:
    return shuffle.split(on_table(reader, piece), count)


def _release_memory(_: Any) -> None:
    """Arrow would keep what the shuffle used, though no solver can have it."""
    pa.default_memory_pool().release_unused()


def _from_shards(backend: ShardedBackend, attribute: str) -> list[Any]:
    pool = backend.pool
    return pool.fetch([pool.submit(attrgetter(attribute), shard) for shard in backend.shards])


def _as_ids(ids: pa.Array) -> np.ndarray:
    return ids.to_numpy(zero_copy_only=False).astype(
        int if pa.types.is_integer(ids.type) else object
    )
