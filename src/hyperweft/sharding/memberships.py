"""Shards from a long table, with a row for each membership."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.backends.pool import Pool
from hyperweft.basics.errors import NotDistributedError
from hyperweft.io.memberships import read_weights
from hyperweft.io.table import FileTable, as_text
from hyperweft.sharding.hypergraph import ShardedHypergraph, assemble
from hyperweft.sharding.pieces import Pieces
from hyperweft.tables.arrow import from_numpy, to_numpy, whole


def shard_memberships(pool: Pool, pieces: Pieces, parts: dict[str, str]) -> ShardedHypergraph:
    """`parts` names the columns of `vertex`, `edge` and perhaps `weight`."""
    for part in parts.keys() - {"vertex", "edge", "weight"}:
        raise NotDistributedError(f"the column {parts[part]!r}")
    readers = [partial(_rows, parts, pieces.is_typed)] * pieces.count
    return assemble(pool, pieces, readers, pieces.cells // len(pieces.names))


def _rows(parts: dict[str, str], is_typed: bool, table: pa.Table) -> pa.Table:
    rows = {part: _ids(table[parts[part]], is_typed) for part in ("vertex", "edge")}
    if name := parts.get("weight"):
        full = to_numpy(pc.and_(rows["vertex"].is_valid(), rows["edge"].is_valid()))
        rows["weight"] = from_numpy(read_weights(FileTable({name: table[name]}), name, full))
    return pa.table(rows)


def _ids(column: pa.ChunkedArray, is_typed: bool) -> pa.Array:
    """Integers or text, with null for an empty cell."""
    if pa.types.is_signed_integer(column.type):
        return whole(column)
    texts = as_text(column)
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    if is_typed and "string" in str(column.type):
        return texts
    try:
        numbers = texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return texts
    return numbers if numbers.cast(texts.type).equals(texts) else texts
