"""Which reader takes which file."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.delimited import TextTable, read_delimited
from hyperweft.io.edge_list import read_edge_list
from hyperweft.io.files import FilePath, extension
from hyperweft.io.ids import parse_ids
from hyperweft.tables.frames import find_column

TABLE_READERS: dict[str, Callable[[FilePath, bool | None], TextTable]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".data": read_delimited,
}
HYPERGRAPH_READERS: dict[str, Callable[[FilePath], Hypergraph]] = {
    ".txt": read_edge_list,
    ".edges": read_edge_list,
}


def read(
    path: FilePath,
    *,
    header: bool | None = None,
    ignore: Iterable[str] = (),
    id: str | None = None,
    keep_case: bool = False,
) -> Hypergraph:
    """Read a table (.csv, .tsv, .data) or an edge list (.txt, .edges), gzipped or not.

    Args:
        header: Whether a table's first row names its columns. By default it does, except in
            .data files. Otherwise the columns are named "1", "2", ...
        ignore, id, keep_case: For tables, as in `Hypergraph.from_table`.
    """
    if is_table(path):
        return table_hypergraph(read_table(path, header), ignore, id, keep_case)
    if header is not None or ignore or id is not None:
        raise FormatError(path, "this is not a table, so it has no header or columns to name")
    return HYPERGRAPH_READERS[extension(path)](path)


def is_table(path: FilePath) -> bool:
    known = [*TABLE_READERS, *HYPERGRAPH_READERS]
    if extension(path) not in known:
        raise FormatError(path, f"the name must end in {listing(known, 30)}, with or without .gz")
    return extension(path) in TABLE_READERS


def read_table(path: FilePath, header: bool | None = None) -> TextTable:
    return TABLE_READERS[extension(path)](path, header)


def table_hypergraph(
    table: TextTable, ignore: Iterable[str], id: str | None, keep_case: bool
) -> Hypergraph:
    columns = dict(table.columns)
    if id is not None:
        id = find_column(columns, id)
        if (ids := parse_ids(columns[id])).dtype != object:
            columns[id] = ids
    hypergraph = Hypergraph.from_table(columns, ignore=ignore, id=id, keep_case=keep_case)
    return replace(hypergraph, notes=table.notes + hypergraph.notes)
