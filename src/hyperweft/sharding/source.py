"""From what the user named to a sharded hypergraph."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from hyperweft.backends.pool import Pool
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.basics.memory import parse_size
from hyperweft.io.options import ReadOptions
from hyperweft.io.roles import roles_in
from hyperweft.sharding.pieces import Pieces
from hyperweft.sharding.table import ShardedTable

if TYPE_CHECKING:
    from hyperweft.sharding.hypergraph import ShardedHypergraph

OPTIONS = {"header", "ignore", "id", "columns", "keep_case", "vertex", "edge", "weight"}
OPTIONS |= {"unweighted", "undirected", "encoding", "shape"}


def pool_for(memory_limit: int | str | None) -> Pool:
    """Files on this machine if there is a limit; otherwise the active Dask client."""
    if memory_limit is not None:
        from hyperweft.backends.disk_pool import DiskPool

        return DiskPool(parse_size(memory_limit))
    from hyperweft.backends.dask_pool import DaskPool, distributed

    try:
        client = distributed.get_client()
    except ValueError:
        raise InputError(
            "there is no Dask Client to hold the shards; start one, or give a memory_limit to "
            "stream them from disk"
        ) from None
    return DaskPool(client)


def shard_pieces(
    pool: Pool, pieces: Pieces, options: ReadOptions, held_out: Collection[str] = ()
) -> "ShardedHypergraph | ShardedTable":
    for option in fields(options):
        if getattr(options, option.name) and option.name not in OPTIONS:
            raise NotDistributedError(f"--{option.name.replace('_', '-')}")
    if not pieces.count:
        raise InputError("there are no rows")
    if not (parts := roles_in(pieces.head, options, held_out)):
        return ShardedTable.of(pool, pieces, options)
    from hyperweft.sharding.memberships import shard_memberships  # This loads Numba and pandas.

    unused = ("weight", "pin_weight") * options.unweighted + ("direction",) * options.undirected
    h = shard_memberships(pool, pieces, {k: v for k, v in parts.items() if k not in unused})
    return replace(h, notes=pieces.head.notes + h.notes)
