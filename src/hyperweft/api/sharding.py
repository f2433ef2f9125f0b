"""`shard`."""

from typing import Any

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.options import ReadOptions
from hyperweft.sharding.pieces import pieces_of
from hyperweft.sharding.source import pool_for, shard_pieces
from hyperweft.sharding.table import ShardedTable


def shard(
    source: Any, *, memory_limit: int | str | None = None, **options: Any
) -> Hypergraph | ShardedTable:
    """Read an input that is too large for memory, for `embed`, `cluster` and `label`.

    The shards go to the workers of the active Dask `Client`, which read the input themselves.

    Args:
        source: A Parquet file, a folder of them, a CSV file or a Dask data frame. Its rows are
            memberships, in any order, if it has the columns `vertex` and `edge` or the options
            name them; otherwise its rows are the vertices.
        memory_limit: Bytes, or text such as `"4GB"`. With it no cluster is used: the shards go to
            a temporary folder, and are streamed from there.
        **options: Those of `read`, but for the ones that cut or turn the hypergraph.

    Returns:
        For memberships or links, a `ShardedHypergraph`, whose pins stay where they are. For a
        table, a `ShardedTable`; or if it is no longer than a sample, its own `Hypergraph`.

    Example:
        >>> hw.shard("examples/customers.csv", memory_limit="1GB").n_vertices
        500
    """
    chosen, pool = ReadOptions(**options), pool_for(memory_limit)
    found = shard_pieces(pool, pieces_of(source, pool, chosen), chosen)
    return found.hypergraph() if isinstance(found, ShardedTable) and found.is_at_hand else found
