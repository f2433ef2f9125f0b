"""Which reader and which writer take which file."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from hyperweft.basics.checks import check_choice, listing
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.delimited import read_data, read_delimited
from hyperweft.io.edge_list import read_edge_list, write_edge_list
from hyperweft.io.encoding import decoding
from hyperweft.io.files import FilePath, extension, is_standard_stream, writing
from hyperweft.io.hif import read_hif, write_hif
from hyperweft.io.hmetis import read_hmetis, write_hmetis
from hyperweft.io.matrix_market import read_matrix_market, write_matrix_market
from hyperweft.io.memberships import (
    encode_column,
    membership_columns,
    read_memberships,
    write_memberships,
)
from hyperweft.io.npz import read_npz, write_npz
from hyperweft.io.options import ReadOptions
from hyperweft.io.output import WRITERS
from hyperweft.io.parquet import read_parquet
from hyperweft.io.shape import cut, reinterpret
from hyperweft.io.table import FileTable
from hyperweft.io.xlsx import read_xlsx
from hyperweft.tables.arrow import from_numpy
from hyperweft.tables.frames import find_column

Writer = Callable[[Hypergraph, IO[bytes]], list[str]]
"""Writes a hypergraph, and returns what the format could not hold."""


@dataclass(frozen=True)
class Format:
    """A format holds either a hypergraph or a table."""

    read: Callable[[FilePath], Hypergraph] | None = None
    write: Writer | None = None
    table: Callable[[FilePath, ReadOptions], FileTable] | None = None


def _long(suffix: str, is_typed: bool = False) -> Writer:
    return partial(write_memberships, WRITERS[suffix], is_typed)


FORMATS = {
    "csv": Format(table=read_delimited, write=_long(".csv")),
    "tsv": Format(table=read_delimited, write=_long(".tsv")),
    "data": Format(table=read_data),
    "parquet": Format(table=read_parquet, write=_long(".parquet", is_typed=True)),
    "xlsx": Format(table=read_xlsx),
    "txt": Format(read_edge_list, write_edge_list),
    "edges": Format(read_edge_list, write_edge_list),
    "json": Format(read_hif, write_hif),
    "hif": Format(read_hif, write_hif),
    "hgr": Format(read_hmetis, write_hmetis),
    "mtx": Format(read_matrix_market, write_matrix_market),
    "npz": Format(read_npz, write_npz),
}
WRITABLE = [name for name, each in FORMATS.items() if each.write]


def read(path: FilePath, **options: Any) -> Hypergraph:
    """Read a file, gzipped or not, in the format that its extension names.

    Tables are .csv, .tsv, .data, .xlsx, and .parquet or a folder of such files. Hypergraphs are
    edge lists (.txt, .edges), HIF (.json, .hif), hMETIS (.hgr), Matrix Market (.mtx) and SciPy's
    .npz. What was assumed along the way is in the result's `notes`.

    Args:
        format: An extension, such as "csv", to use in place of the file's own.
        header: Whether a table's first row names its columns. By default it does, except in
            .data files. Otherwise the columns are named "1", "2", ...
        sheet: The name of a workbook's sheet. By default, the first that holds a table.
        ignore, id, columns, keep_case: As in `Hypergraph.from_table`. In `columns`, the name
            `None` stands for all columns that are not named.
        vertex, edge, weight: The columns of a table that has a row for each membership.
        dual: Swap vertices and edges.
        min_edge_size, max_edge_size: Leave out the edges of other sizes.
        largest_component: Then keep only the largest connected component.
        unweighted, undirected: Drop weights; drop directions.
    """
    chosen = ReadOptions(**options)
    with naming(path), decoding(chosen.encoding, path):
        table = read_table(path, chosen) if is_table(path, chosen) else None
        return cut(reinterpret(hypergraph_in(path, table, chosen), chosen), chosen)[0]


def write(hypergraph: Hypergraph, path: FilePath, *, format: str | None = None) -> None:
    """Replace `path`, whole or not at all, in the format that its extension names.

    CSV, TSV and Parquet get a row for each membership. HIF holds everything. Another format
    refuses weights or directions that it cannot hold, and warns of ids and attributes left out.
    """
    if not isinstance(hypergraph, Hypergraph):
        raise InputError(f"write takes a Hypergraph and a path, not a {type(hypergraph).__name__}")
    for note in write_hypergraph(hypergraph, path, format):
        warnings.warn(note, stacklevel=2)


def write_hypergraph(hypergraph: Hypergraph, path: FilePath, format: str | None) -> list[str]:
    """As `write`, with the warning returned."""
    writer = find_writer(path, format)
    with naming(path), writing(path) as stream:
        lost = writer(hypergraph, stream)
    return [f"This format does not hold {'; '.join(lost)}. HIF (.json) holds all."] if lost else []


def find_writer(path: FilePath, format: str | None) -> Writer:
    writer = FORMATS[format_name(path, format, WRITABLE)].write
    assert writer is not None
    return writer


def format_name(path: FilePath, given: str | None, known: Iterable[str] = FORMATS) -> str:
    """A stream has no extension, and is CSV unless told otherwise."""
    names = list(known)
    if given is not None:
        return check_choice("format", str(given).lower().lstrip("."), names)
    if Path(path).is_dir():
        return "parquet"
    if (name := extension(path)[1:]) in names:
        return name
    if is_standard_stream(path) or Path(path).is_fifo() or Path(path).is_char_device():
        return "csv"
    endings = ", ".join(f".{each}" for each in names)
    raise FormatError(path, f"the name must end in one of {endings}, unless a format is given")


def is_table(path: FilePath, options: ReadOptions | None = None) -> bool:
    return FORMATS[format_name(path, options.format if options else None)].table is not None


def read_table(path: FilePath, options: ReadOptions | None = None) -> FileTable:
    """The columns of a table, with `format`, `header` and `sheet` applied."""
    options = options or ReadOptions()
    name = format_name(path, options.format)
    if (reader := FORMATS[name].table) is None:
        raise FormatError(path, "this is not a table")
    if options.sheet is not None and name != "xlsx":
        raise FormatError(path, "only a workbook has sheets")
    table = reader(path, options)
    is_long = list(table.columns)[:2] == ["vertex", "edge"]  # A hypergraph may be empty.
    if not is_long and not len(next(iter(table.columns.values()))):
        raise FormatError(path, "there are no rows under the header")
    return table


def hypergraph_in(
    path: FilePath, table: FileTable | None, options: ReadOptions, held_out: Iterable[str] = ()
) -> Hypergraph:
    """The hypergraph of a file, or of the table read from it, but for the columns `held_out`."""
    if table is None:
        names = "header", "sheet", "ignore", "id", "columns", "vertex", "edge", "weight"
        if given := options.given(*names):
            cause = f"this is not a table, so {listing(given)} cannot apply"
            raise InputError(f"{cause}; if it is one, say --format csv")
        reader = FORMATS[format_name(path, options.format)].read
        assert reader is not None
        return reader(path)

    ignore = [options.ignore] if isinstance(options.ignore, str) else options.ignore
    unused = [*(find_column(table.columns, n) for n in ignore), *held_out, *table.row_names]
    if parts := membership_columns(table, options):
        if given := options.given("id", "columns"):
            raise InputError(f"in a table of memberships, {listing(given)} cannot apply")
        return read_memberships(table, parts, unused)
    columns, id = dict(table.columns), options.id
    if id is not None:
        ids, positions = encode_column(table, id := find_column(columns, id))
        if ids.dtype != object and (positions >= 0).all():
            columns[id] = from_numpy(ids[positions])
    kinds = options.columns
    if isinstance(kinds, Mapping) and None in kinds:
        named = {find_column(columns, name): kinds[name] for name in kinds if name is not None}
        kinds = dict.fromkeys(columns, kinds[None]) | named
    hypergraph = Hypergraph.from_table(
        columns, ignore=unused, id=id, columns=kinds, keep_case=options.keep_case
    )
    notes = table.notes + hypergraph.notes
    if {"vertex", "edge"} <= {name.casefold() for name in columns}:
        notes += ("Each row is a vertex. If rows are memberships, say --vertex and --edge.",)
    return replace(hypergraph, notes=notes)


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Let errors name the file."""
    try:
        yield
    except FormatError:
        raise
    except InputError as error:
        raise FormatError(path, str(error)) from None
