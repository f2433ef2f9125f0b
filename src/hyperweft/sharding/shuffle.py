"""Bring the rows of each edge together, and build a shard from them.

Rows have the columns `vertex`, `edge` and perhaps `weight`. A hash of the edge picks a shard, and
a bucket in it. A shard is built a bucket at a time, which bounds the working memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from pandas.util import hash_array

from hyperweft.backends.numba_backend import NumbaBackend
from hyperweft.backends.sharded_backend import Shard
from hyperweft.basics.arrow import from_numpy, to_numpy, whole
from hyperweft.basics.errors import InputError
from hyperweft.core.ids import encode
from hyperweft.core.pins import Pattern, Pins

BUCKETS = 32
# Buckets whose vertex ids are looked up together, since each look-up hashes all the ids.
GROUP = 8

Part = list[pa.Table]
"""What one piece has for one shard: a table for each bucket."""


@dataclass(frozen=True, eq=False)
class BuiltShard(Shard):
    edges: pa.Array
    weights: np.ndarray | None


def split(rows: pa.Table, n_shards: int) -> list[Part]:
    """A part for each shard. Rows with no edge only declare their vertex."""
    edges = whole(rows["edge"])
    if pa.types.is_integer(edges.type):
        hashes = hash_array(to_numpy(edges.fill_null(0)).astype(np.int64))
    else:
        encoded = edges.fill_null("").dictionary_encode()
        words = encoded.dictionary.to_numpy(zero_copy_only=False)
        hashes = hash_array(words, categorize=False)[to_numpy(encoded.indices)]
    count = n_shards * BUCKETS
    # NumPy sorts 16-bit keys by radix.
    buckets = ((hashes >> 32) * count >> 32).astype(np.uint16 if count < 2**16 else np.uint32)
    order, sizes = np.argsort(buckets, kind="stable"), np.bincount(buckets, minlength=count)
    rows = pa.table({name: _narrow(whole(rows[name])) for name in rows.column_names})
    tables = [rows.take(from_numpy(each)) for each in np.split(order, sizes.cumsum()[:-1])]
    return [tables[first : first + BUCKETS] for first in range(0, count, BUCKETS)]


def vertices_in(parts: list[Part]) -> pa.Array:
    """The distinct vertex ids of a shard, ascending."""
    found: list[pa.Array] = []
    for first in range(0, BUCKETS, GROUP):
        rows = _joined([table for part in parts for table in part[first : first + GROUP]])
        found = [union([*found, *rows["vertex"].drop_null().chunks])]
    return found[0]


def union(ids: list[pa.Array]) -> pa.Array:
    if not any(map(len, ids)):
        return pa.array([], pa.int64())
    joined = concatenate([each for each in ids if len(each)])
    if pa.types.is_integer(joined.type):
        return from_numpy(encode(to_numpy(joined))[0].astype(np.int64))
    return whole(pc.unique(joined)).sort()


def concatenate(ids: list[pa.Array]) -> pa.Array:
    return whole(_joined([pa.table({"id": each}) for each in ids])["id"])


def build(parts: list[Part], vertices: pa.Array) -> BuiltShard:
    """`vertices` are all the ids, ascending."""
    n = len(vertices)
    pieces, edges, weights = [], [], []
    for rows, members in _buckets(parts, vertices):
        encoded = whole(rows["edge"]).dictionary_encode()
        numbers = to_numpy(encoded.indices)
        edges.append(encoded.dictionary)
        if "weight" in rows.column_names:
            weights.append(_edge_weights(encoded.dictionary, numbers, to_numpy(rows["weight"])))
        if (members < 0).any():
            numbers, members = numbers[members >= 0], members[members >= 0]
        ones = np.ones(len(numbers), bool)
        pieces.append(sp.csr_array((ones, (numbers, members)), (len(encoded.dictionary), n)))
    pattern = Pattern.of_matrix(sp.vstack(pieces, format="csr"))
    del pieces
    ids = concatenate(edges)
    backend = NumbaBackend(Pins(by_edge=pattern))
    return BuiltShard(backend, ids, np.concatenate(weights) if weights else None)


def _buckets(parts: list[Part], vertices: pa.Array) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """The rows that name an edge, and the position of each one's vertex, or -1."""
    for group in range(0, BUCKETS, GROUP):
        tables = [_joined([part[i] for part in parts]) for i in range(group, group + GROUP)]
        tables = [t.filter(t["edge"].is_valid()) if t["edge"].null_count else t for t in tables]
        positions = _positions(_joined(tables)["vertex"], vertices)
        ends = np.cumsum([len(table) for table in tables])[:-1]
        yield from zip(tables, np.split(positions, ends), strict=True)


def _positions(members: pa.ChunkedArray, vertices: pa.Array) -> np.ndarray:
    if pa.types.is_integer(vertices.type) and len(members) and not members.null_count:
        ids = to_numpy(vertices)
        # Where ids lie close together, a table is many times faster than hashing.
        if (span := int(ids[-1]) - int(ids[0]) + 1) < 4 * len(ids):
            table = np.empty(span, np.int32 if span < 2**31 else np.int64)
            table[ids - ids[0]] = np.arange(len(ids))
            return table.take(to_numpy(members) - ids[0])
    return to_numpy(pc.index_in(members.cast(vertices.type), vertices).fill_null(-1))


def _edge_weights(edges: pa.Array, numbers: np.ndarray, given: np.ndarray) -> np.ndarray:
    weights = np.empty(len(edges))
    weights[numbers] = given
    same = (weights[numbers] == given) | (np.isnan(given) & np.isnan(weights[numbers]))
    if not same.all():
        raise InputError(
            f"the weights differ within edge {edges[numbers[same.argmin()]].as_py()!r}, and "
            "weights on single pins cannot run on shards; pass --unweighted"
        )
    return weights


def _narrow(column: pa.Array) -> pa.Array:
    """Half the bytes to move, for the usual integer ids."""
    try:
        return column.cast(pa.int32()) if pa.types.is_integer(column.type) else column
    except pa.ArrowInvalid:
        return column


def _joined(tables: list[pa.Table]) -> pa.Table:
    """Where some pieces have integer ids and others text, all are text."""
    for name in tables[0].column_names:
        if len({pa.types.is_large_string(each[name].type) for each in tables}) > 1:
            place = tables[0].column_names.index(name)
            tables = [t.set_column(place, name, t[name].cast(pa.large_string())) for t in tables]
    return pa.concat_tables(tables, promote_options="permissive")
