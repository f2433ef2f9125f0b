"""Which reader and which writer take which file."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from hyperweft.basics.checks import check_choice, listing
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.cuts import cut, reinterpret
from hyperweft.io.edge_list import write_edge_list
from hyperweft.io.encoding import decoding
from hyperweft.io.files import FilePath, extension, is_standard_stream, writing
from hyperweft.io.locations import located
from hyperweft.io.memberships import write_memberships
from hyperweft.io.options import ReadOptions
from hyperweft.io.output import WRITERS
from hyperweft.io.roles import roles_in
from hyperweft.io.rows import hypergraph_of_rows
from hyperweft.io.shape import TABLE_OPTIONS, read_data, read_delimited, read_lines
from hyperweft.io.table import FileTable

Content = Hypergraph | FileTable
Reader = Callable[[FilePath, ReadOptions], Content]
Writer = Callable[[Hypergraph, IO[bytes]], list[str]]
"""Writes a hypergraph, and returns what the format could not hold."""


@dataclass(frozen=True)
class Format:
    read: Reader
    write: Writer | None = None


def _late(name: str) -> Callable[..., Any]:
    """The "module:function", imported once it is called."""
    return lambda *given, **options: resolve_name(f"hyperweft.io.{name}")(*given, **options)


def _plain(read: Callable[[FilePath], Content]) -> Reader:
    return lambda path, _: read(path)


def _long(suffix: str, is_typed: bool = False) -> Writer:
    return partial(write_memberships, WRITERS[suffix], is_typed)


WORKBOOKS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
FORMATS = {
    "csv": Format(read_delimited, _long(".csv")),
    "tsv": Format(read_delimited, _long(".tsv")),
    "tab": Format(read_delimited),
    "data": Format(read_data),
    "arff": Format(_plain(_late("arff:read_arff"))),
    "parquet": Format(_plain(_late("parquet:read_parquet")), _long(".parquet", is_typed=True)),
    **dict.fromkeys(WORKBOOKS, Format(_late("workbook:read_workbook"))),
    **dict.fromkeys(
        ("jsonl", "ndjson"), Format(_plain(partial(_late("json_rows:read_json"), lines=True)))
    ),
    **dict.fromkeys(("txt", "edges", "edgelist"), Format(read_lines, write_edge_list)),
    **dict.fromkeys(("dat", "ncol", "sif"), Format(read_lines)),
    "gmt": Format(_plain(_late("gmt:read_gmt"))),
    **dict.fromkeys(
        ("json", "hif"), Format(_plain(_late("json_rows:read_json")), _late("hif_writer:write_hif"))
    ),
    "hgr": Format(_plain(_late("hmetis:read_hmetis")), _late("hmetis:write_hmetis")),
    "mtx": Format(
        _late("matrix_market:read_matrix_market"), _late("matrix_market:write_matrix_market")
    ),
    "npz": Format(_plain(_late("npz:read_npz")), _late("npz:write_npz")),
}
WRITABLE = [name for name, each in FORMATS.items() if each.write]


def read(path: FilePath, **options: Any) -> Hypergraph:
    """Read a file, packed or not, in the format that its extension names.

    Tables are delimited text, workbooks, Parquet files or folders, ARFF and JSON rows. Hypergraphs
    are edge lists (.txt), gene sets (.gmt), HIF (.json), hMETIS (.hgr), Matrix Market (.mtx) and
    SciPy's .npz. Whether lines are rows, baskets, links or memberships is told from the content.

    Args:
        format: An extension, such as "csv", to use in place of the file's own.
        encoding: That of a text file, such as "cp1251". By default it is detected.
        shape: `"table"`, `"baskets"` or `"pairs"`, to say what each line is.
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

    Returns:
        The hypergraph. Its `notes` say what was assumed.

    Example:
        >>> hw.read("examples/customers.csv", id="customer").vertices[:2].tolist()
        ['C0000', 'C0001']
    """
    chosen = ReadOptions(**options)
    with naming(path):
        content = read_content(path, chosen)
        if isinstance(content, FileTable):
            content = hypergraph_of_rows(content, roles_in(content, chosen), chosen)
        return cut(reinterpret(content, chosen), chosen)[0]


def write(hypergraph: Hypergraph, path: FilePath, *, format: str | None = None) -> None:
    """Replace `path`, whole or not at all, in the format that its extension names.

    CSV, TSV and Parquet get a row for each membership. HIF holds everything. Another format
    refuses weights or directions that it cannot hold, and warns of ids and attributes left out.

    Example:
        >>> hw.write(hw.Hypergraph.from_edges([["tea", "jam"], ["tea", "milk"]]), "baskets.json")
        >>> hw.read("baskets.json")
        Hypergraph(3 vertices, 2 edges, 4 pins)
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
    if not is_standard_stream(path) and located(path).is_dir():
        return "parquet"
    if (name := extension(path)[1:]) in names:
        return name
    if is_standard_stream(path) or Path(str(path)).is_fifo() or Path(str(path)).is_char_device():
        return "csv"
    endings = ", ".join(f".{each}" for each in names)
    raise FormatError(path, f"the name must end in one of {endings}, unless a format is given")


def read_content(path: FilePath, options: ReadOptions) -> Content:
    """A table, whatever its rows stand for, or else a hypergraph."""
    name = format_name(path, options.format)
    if options.sheet is not None and name not in WORKBOOKS:
        raise FormatError(path, "only a workbook has sheets")
    with decoding(options.encoding, path) as notes:
        content = FORMATS[name].read(path, options)
    if isinstance(content, FileTable):
        is_long = list(content.columns)[:2] == ["vertex", "edge"]  # A hypergraph may be empty.
        if not is_long and not len(content):
            raise FormatError(path, "there are no rows under the header")
        if options.shape == "baskets":
            raise FormatError(path, "this is a table; give a column of baskets the kind 'tags'")
    elif options.shape == "table":
        raise FormatError(path, "this is not a table")
    elif given := options.given(*TABLE_OPTIONS[options.shape is not None :]):
        raise FormatError(path, f"this is not a table, so {listing(given)} cannot apply")
    return replace(content, notes=(*notes, *content.notes)) if notes else content


def read_table(path: FilePath, options: ReadOptions | None = None) -> FileTable:
    """The columns of a table, with `format`, `header` and `sheet` applied."""
    content = read_content(path, replace(options or ReadOptions(), shape="table"))
    assert isinstance(content, FileTable)
    return content


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Let errors name the file."""
    try:
        yield
    except FormatError:
        raise
    except InputError as error:
        raise FormatError(path, str(error)) from None
