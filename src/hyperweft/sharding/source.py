"""From what the user named to a sharded hypergraph."""

from collections.abc import Iterable
from dataclasses import fields, replace

from hyperweft.backends.pool import Pool
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.basics.memory import parse_size
from hyperweft.io.memberships import membership_columns
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable
from hyperweft.sharding.hypergraph import ShardedHypergraph
from hyperweft.sharding.memberships import shard_memberships
from hyperweft.sharding.pieces import Pieces
from hyperweft.sharding.table import shard_table

OPTIONS = {"header", "ignore", "id", "columns", "keep_case", "vertex", "edge", "weight"}
OPTIONS |= {"unweighted", "undirected"}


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


def long_columns(pieces: Pieces, options: ReadOptions) -> dict[str, str]:
    """The columns of a table of memberships; none if the rows are the vertices."""
    return membership_columns(FileTable(dict.fromkeys(pieces.names)), options)


def shard_pieces(
    pool: Pool, pieces: Pieces, options: ReadOptions, held_out: Iterable[str] = ()
) -> ShardedHypergraph:
    for option in fields(options):
        if getattr(options, option.name) and option.name not in OPTIONS:
            raise NotDistributedError(f"--{option.name.replace('_', '-')}")
    if not pieces.count:
        raise InputError("there are no rows")
    if parts := long_columns(pieces, options):
        unused = ("weight", "pin_weight") * options.unweighted + ("direction",) * options.undirected
        h = shard_memberships(pool, pieces, {k: v for k, v in parts.items() if k not in unused})
    else:
        h = shard_table(pool, pieces, options, held_out)
    return replace(h.unweighted() if options.unweighted else h, notes=pieces.notes + h.notes)
