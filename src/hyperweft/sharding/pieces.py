"""A large input as pieces that workers read for themselves."""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import methodcaller
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from hyperweft.backends.pool import Handle, Pool
from hyperweft.basics.errors import FormatError, InputError, NotDistributedError
from hyperweft.io.delimited import parse_delimited
from hyperweft.io.encoding import decode
from hyperweft.io.files import parsing
from hyperweft.io.layout import find_layout
from hyperweft.io.parquet import STORED_INDEX, check_same_columns, parquet_files, partition_notes

PIECE_CELLS = 2**22
PIECE_BYTES = 2**25


@dataclass(frozen=True)
class Pieces:
    """The rows of a table, in order, in pieces that `on_table` turns into Arrow tables.

    Attributes:
        cells: Roughly how many there are in all.
        open: Gives a handle, or a function that reads, for each piece.
    """

    names: list[str]
    count: int
    cells: int
    is_typed: bool
    open: Callable[[], Sequence[Any]]
    notes: tuple[str, ...] = ()

    def map(self, pool: Pool, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """`function(table, *arguments)` for each piece, fetched."""
        return pool.fetch([pool.submit(on_table, function, p, *arguments) for p in self.open()])

    def in_turn(self, pool: Pool) -> Iterator[pa.Table]:
        """Each piece, brought to this process one at a time."""
        for piece in self.open():
            yield pool.fetch([pool.submit(on_table, methodcaller("slice"), piece)])[0]

    def column(self, pool: Pool, name: str) -> pa.ChunkedArray:
        """One whole column, brought to this process."""
        tables = self.map(pool, methodcaller("select", [name]))
        return pa.concat_tables(tables, promote_options="permissive")[name]


def on_table(function: Callable[..., Any], piece: Handle, *arguments: Any) -> Any:
    if callable(piece):
        return function(piece(), *arguments)
    return function(pa.Table.from_pandas(piece, preserve_index=False), *arguments)


def pieces_of(source: Any, pool: Pool, header: bool | None) -> Pieces:
    if hasattr(source, "to_delayed") and hasattr(source, "columns"):
        if (client := getattr(pool, "client", None)) is None:
            raise InputError("a Dask data frame needs an active Client, and no memory_limit")
        names = list(map(str, source.columns))
        return Pieces(
            names, source.npartitions, 0, True, lambda: client.compute(source.to_delayed())
        )
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"shards come from a file, a folder or a Dask data frame, not a {kind}")
    path = Path(source).absolute()
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(source))
    if path.suffix.lower() in (".csv", ".tsv") and path.is_file():
        return _text_pieces(path, header is not False)
    if path.is_file() and path.suffix.lower() != ".parquet":
        raise NotDistributedError(f"reading {path.name}, which is not Parquet or plain CSV,")
    return _parquet_pieces(path)


def _parquet_pieces(path: Path) -> Pieces:
    """Every footer is read now, so that a broken file is named before any work is done."""
    names: list[str] = []
    groups: list[list[tuple[Path, int]]] = []
    cells = room = 0
    for file in (files := parquet_files(path)):
        with parsing(file, "Parquet"):
            footer = parquet.read_metadata(file)
            columns = footer.schema.to_arrow_schema().names
        names = names or columns
        check_same_columns(file, columns, names)
        for number in range(footer.num_row_groups):
            size = footer.row_group(number).num_rows * len(names)
            if size > room or not groups:
                groups.append([])
                room = PIECE_CELLS
            groups[-1].append((file, number))
            cells, room = cells + size, room - size
    names = [name for name in names if not STORED_INDEX.fullmatch(name)]
    readers = [partial(_read_groups, each, names) for each in groups]
    return Pieces(names, len(readers), cells, True, lambda: readers, partition_notes(path, files))


def _read_groups(groups: list[tuple[Path, int]], names: list[str]) -> pa.Table:
    tables = []
    for file, number in groups:
        with parsing(file, "Parquet"), parquet.ParquetFile(file) as reader:
            tables.append(reader.read_row_group(number, names, use_threads=False))
    with parsing(groups[0][0].parent, "a set of Parquet files with matching columns"):
        return pa.concat_tables(tables, promote_options="permissive")


def _text_pieces(path: Path, header: bool) -> Pieces:
    """Ranges of whole lines. A cell that holds a line break cannot span two."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(2**20) + file.readline()
        if b"\0" in head:
            raise FormatError(path, "to be read in pieces it must be UTF-8 or Windows-1252")
        text = decode(path, head)
        layout = find_layout(path, text, header)
        top = parse_delimited(path, text, header)
        names = list(top.columns)
        above = head.splitlines(keepends=True)[: layout.first.next_line - 1 if header else 0]
        ends = [sum(map(len, above))]
        while ends[-1] < size:
            file.seek(ends[-1] + PIECE_BYTES)
            ends.append(min(size, file.tell() + len(file.readline())))
    read = partial(_read_lines, path, b"".join(above), layout.separator, names)
    cells = size * (head.count(b"\n") + 1) * len(names) // len(head)
    readers = [partial(read, *span) for span in pairwise(ends)]
    return Pieces(names, len(readers), cells, False, lambda: readers, top.notes)


def _read_lines(
    path: Path, above: bytes, separator: str, names: list[str], start: int, stop: int
) -> pa.Table:
    with path.open("rb") as file:
        file.seek(start)
        data = above + file.read(stop - start)
    where = f"{path} (lines counted from byte {start:,})" if start > len(above) else path
    columns = parse_delimited(where, decode(path, data), bool(above), separator).columns
    empty = pa.nulls(len(next(iter(columns.values()))), pa.large_string())
    return pa.table({name: columns.get(name, empty) for name in names})
