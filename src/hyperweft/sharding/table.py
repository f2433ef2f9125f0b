"""Shards from a table whose rows are the vertices.

A sample of rows settles how each column is read, a second pass finds the categories that the
sample missed, and a third places every row on those edges.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.backends.pool import Pool
from hyperweft.core.hypergraph import TableEdge
from hyperweft.core.ids import distinct_ids
from hyperweft.io.memberships import encode_column
from hyperweft.io.options import ReadOptions
from hyperweft.io.rows import hypergraph_of_rows, id_column
from hyperweft.io.table import FileTable
from hyperweft.sharding.hypergraph import ShardedHypergraph, assemble
from hyperweft.sharding.pieces import Pieces
from hyperweft.tables.categories import categorise
from hyperweft.tables.column import Column
from hyperweft.tables.encoder import Encoder
from hyperweft.tables.frames import find_column
from hyperweft.tables.table import EncodedTable

SAMPLE_ROWS = 50_000
NO_NEIGHBOURS = "On shards, numbers become ranges only: no edges join rows to their neighbours."


def shard_table(
    pool: Pool, pieces: Pieces, options: ReadOptions, held_out: Iterable[str]
) -> ShardedHypergraph:
    lengths, samples = zip(*pieces.map(pool, _sample, 1 + SAMPLE_ROWS // pieces.count), strict=True)
    sample = pa.concat_tables(samples, promote_options="permissive")
    head = pieces.head
    cells = replace(head, columns={name: sample[name] for name in head.columns}, notes=())
    # Whether an index names the rows shows only in all of it.
    index = [find_column(head.columns, options.id)] if options.id is not None else head.row_names
    names = replace(head, columns={name: pieces.column(pool, name) for name in index})
    fitted = hypergraph_of_rows(cells, {}, options, held_out)
    assert fitted.table is not None
    columns = list(fitted.table.encoder.without_neighbours().columns)
    notes = fitted.notes + (NO_NEIGHBOURS,) * (len(columns) < len(fitted.table.columns))
    for i, unseen in enumerate(zip(*pieces.map(pool, _unseen, columns), strict=True)):
        if values := [value for each in unseen for value in each]:
            added = categorise(values, options.keep_case).values
            columns[i] = replace(columns[i], values=[*columns[i].values, *added])

    encoder, firsts = Encoder(tuple(columns)), np.cumsum([0, *lengths]).tolist()
    readers = [partial(_rows, encoder, first) for first in firsts[:-1]]
    pins = firsts[-1] * fitted.n_pins // fitted.n_vertices
    hypergraph = assemble(pool, pieces, readers, pins, firsts[-1])
    edges = [TableEdge(each.name, value) for each in columns for value in each.values]
    return replace(
        hypergraph,
        _vertices=_ids(names, options),
        _edge_names=np.fromiter(edges, object, len(edges)),
        sample=fitted,
        notes=notes,
    )


def _sample(rows: pa.Table, count: int) -> tuple[int, pa.Table]:
    chosen = np.random.default_rng(0).choice(len(rows), min(count, len(rows)), replace=False)
    return len(rows), rows.take(np.sort(chosen))


def _unseen(rows: pa.Table, columns: list[Column]) -> list[list[Any]]:
    return [
        each.parse(rows[each.name])[1] if each.kind in ("category", "tags") else []
        for each in columns
    ]


def _rows(encoder: Encoder, first: int, rows: pa.Table) -> pa.Table:
    pins = EncodedTable.of(rows, encoder).incidence().tocoo()
    found = {"vertex": first + pins.row.astype(np.int64), "edge": pins.col}
    weights = encoder.edge_weights
    if (weights != 1).any():
        found["weight"] = weights[pins.col]
    return pa.table(found)


def _ids(table: FileTable, options: ReadOptions) -> np.ndarray | None:
    if (name := id_column(table, options)) is None:
        return None
    ids, rows = encode_column(table, name)
    return distinct_ids(ids[rows] if rows.min() >= 0 else [None], "vertex")
