"""Shards from a table with a row for each membership, or for each link."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.backends.pool import Pool
from hyperweft.basics.arrow import from_numpy, to_numpy, whole
from hyperweft.basics.errors import NotDistributedError
from hyperweft.io.memberships import read_weights
from hyperweft.io.roles import role_note
from hyperweft.io.table import FileTable, as_text
from hyperweft.sharding.hypergraph import ShardedHypergraph, assemble
from hyperweft.sharding.pieces import Pieces


def shard_memberships(pool: Pool, pieces: Pieces, parts: dict[str, str]) -> ShardedHypergraph:
    """`parts` names the column for each role, as `roles_in` gives them."""
    for part in parts.keys() - {"vertex", "edge", "source", "target", "weight"}:
        raise NotDistributedError(f"the column {parts[part]!r}")
    head = pieces.head
    readers = [partial(_rows, parts, head.is_typed, piece) for piece in range(pieces.count)]
    pins = (1 + ("source" in parts)) * pieces.cells // len(head.columns)
    return replace(assemble(pool, pieces, readers, pins), notes=(role_note(parts),))


def _rows(parts: dict[str, str], is_typed: bool, piece: int, table: pa.Table) -> pa.Table:
    if "source" in parts:
        ends = [whole(table[parts[end]]) for end in ("source", "target")]
        ends = ends if ends[0].type == ends[1].type else list(map(as_text, ends))
        links = np.tile((piece << 32) + np.arange(len(table)), 2)
        rows = {"vertex": _ids(pa.chunked_array(ends), is_typed), "edge": from_numpy(links)}
        required = np.zeros(len(table), bool)
    else:
        rows = {part: _ids(table[parts[part]], is_typed) for part in ("vertex", "edge")}
        required = to_numpy(pc.and_(rows["vertex"].is_valid(), rows["edge"].is_valid()))
    if name := parts.get("weight"):
        weights = read_weights(FileTable({name: table[name]}), name, required)
        rows["weight"] = from_numpy(np.resize(weights, len(rows["edge"])))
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
