"""The hypergraph of a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import to_numpy
from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph, TableEdge
from hyperweft.core.ids import distinct_ids
from hyperweft.core.matching import index_ids
from hyperweft.tables.anchors import anchors_of
from hyperweft.tables.categories import categorise
from hyperweft.tables.column import Column
from hyperweft.tables.encoder import Encoder
from hyperweft.tables.frames import columns_of, find_column
from hyperweft.tables.kinds import chosen_kinds, read_columns
from hyperweft.tables.pins import TablePins
from hyperweft.tables.table import EncodedTable, texts_of
from hyperweft.tables.text import as_arrow, is_text, trimmed
from hyperweft.tables.vectors import coordinates_of

SUMMARIES = {
    "number": "Read as numbers",
    "date": "Read as dates",
    "category": "Read as categories",
    "tags": "Split into tags",
    "words": "Split into words",
    "id": "Left out as ids",
    "empty": "Left out as empty",
}


def hypergraph_of_table(
    frame: Any,
    ignore: Iterable[Any],
    id: Any,
    columns: Mapping[Any, str] | str | None,
    keep_case: bool,
) -> Hypergraph:
    """See `Hypergraph.from_table`."""
    cells = columns_of(frame)
    left_out = [find_column(cells, n) for n in ([ignore] if isinstance(ignore, str) else ignore)]
    if id is None:
        vertices = index_ids(frame)
    else:
        left_out.append(id := find_column(cells, id))
        vertices = column_ids(id, cells[id])
    kinds = {n: kind for n, kind in chosen_kinds(list(cells), columns).items() if n not in left_out}
    if not kinds:
        raise InputError("the table has no columns to learn from")
    if not len(cells[next(iter(kinds))]):
        raise InputError("the table has no rows")
    cells, kinds, vectors = _with_coordinates(cells, kinds)
    read, parsed = zip(*read_columns(cells, kinds, keep_case), strict=True)
    table = EncodedTable(encoder := Encoder(read), parsed, texts=texts_of(encoder, cells))
    if not len(table.encoder.edge_columns):
        reasons = ", ".join(f"{each.name!r} ({each.reading})" for each in table.columns[:5])
        raise InputError(
            f"the table has no columns to learn from: {reasons}; to use one, give it a kind"
        )

    if len(table.encoder.number_columns):
        ids = np.arange(len(table)) if vertices is None else vertices
        name = "neighbours" if "neighbours" not in cells else "neighbours of a row"
        table = table.joined_to(anchors_of(name, table, ids))
    edges = [TableEdge(each.name, value) for each in table.columns for value in each.values]
    weights = table.encoder.edge_weights
    summary = () if isinstance(columns, str) else _summary(table.columns)
    return Hypergraph(
        TablePins(table),
        vertices,
        np.fromiter(edges, object, len(edges)),
        None if (weights == 1).all() else weights,
        table=table,
        id_column=id,
        key_columns={
            n: cells[n] for n in (*left_out, *(c.name for c in read if c.kind == "id")) if n != id
        },
        notes=summary + vectors + tuple(note for each in table.columns for note in each.notes),
    )


def _with_coordinates(
    cells: dict[Any, Any], kinds: dict[Any, str | None]
) -> tuple[dict[Any, Any], dict[Any, str | None], tuple[str, ...]]:
    """Each column of vectors as its coordinates, and a note on each."""
    cells, notes = dict(cells), []
    expanded: dict[Any, str | None] = {}
    for name, kind in kinds.items():
        if kind in (None, "number") and (found := coordinates_of(name, cells[name])):
            cells |= found
            expanded |= dict.fromkeys(found, "number")
            notes.append(f"Read the vectors in {name!r} as {counted(len(found), 'number')} each.")
        else:
            expanded[name] = kind
    return cells, expanded, tuple(notes)


def _summary(columns: Sequence[Column]) -> tuple[str, ...]:
    """A sentence for each kind of column."""
    names = {kind: [each.name for each in columns if each.kind == kind] for kind in SUMMARIES}
    names = {kind: found for kind, found in names.items() if found}
    boxes = [each.name for each in columns if getattr(each, "blank", -1) >= 0]
    ticks = (f"Read as tick boxes, where an empty cell is an answer: {listing(boxes)}.",) * bool(
        boxes
    )
    if len(names) == 1:
        ((kind, found),) = names.items()
        return (f"{SUMMARIES[kind]}: {counted(len(found), 'column')}.", *ticks)
    return (*(f"{SUMMARIES[kind]}: {listing(found)}." for kind, found in names.items()), *ticks)


def column_ids(name: Any, column: Any) -> np.ndarray:
    if isinstance(column, pa.Array | pa.ChunkedArray) or getattr(column, "dtype", "O") != "O":
        array = as_arrow(column)  # A million ids are quicker without the making of categories.
        if pa.types.is_signed_integer(array.type) and not array.null_count:
            return distinct_ids(to_numpy(array), "vertex")
        if is_text(array) and all(texts := trimmed(array).to_pylist()):
            return distinct_ids(texts, "vertex")
    categories = categorise(column, keep_case=True)
    if (categories.codes < 0).any():
        raise InputError(f"the id column {name!r} is empty in row {categories.codes.argmin() + 1}")
    return distinct_ids(categories.cells(), "vertex")
