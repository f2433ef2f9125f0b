"""A large input as pieces that workers read for themselves."""

import errno
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise, repeat
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from hyperweft.backends.pool import Handle, Pool
from hyperweft.basics.errors import FormatError, InputError, NotDistributedError
from hyperweft.basics.progress import report
from hyperweft.io.delimited import table_in
from hyperweft.io.encoding import decode, decoding, encoding_of
from hyperweft.io.files import parsing
from hyperweft.io.layout import find_layout
from hyperweft.io.locations import located
from hyperweft.io.options import ReadOptions
from hyperweft.io.parquet import Part, joined
from hyperweft.io.shape import find_groups
from hyperweft.io.table import FileTable

PIECE_CELLS = 2**22
PIECE_BYTES = 2**24
HEAD_BYTES, HEAD_ROWS = 2**20, 20_000


@dataclass(frozen=True)
class Pieces:
    """The rows of a table, in order, in pieces that `on_table` turns into Arrow tables.

    Attributes:
        head: The first rows, with all that is known of the columns.
        cells: Roughly how many there are in all.
        open: Gives a handle, or a function that reads, for each piece.
    """

    head: FileTable
    count: int
    cells: int
    open: Callable[[], Sequence[Any]]

    def in_turn(
        self,
        pool: Pool,
        function: Callable[..., Any],
        arguments: Iterable[Sequence[Any]] = repeat(()),
        shared: Sequence[Any] = (),
    ) -> Iterator[Any]:
        """`function(piece, *its arguments, *shared)` for each piece. Few are under way at once."""
        sent = [pool.submit(_unchanged, each) for each in shared]
        waiting: deque[Handle] = deque()
        for number, (piece, own) in enumerate(zip(self.open(), arguments, strict=False), 1):
            waiting.append(pool.submit(_on_piece, function, piece, *own, *sent))
            while waiting and (len(waiting) >= pool.width or number == self.count):
                yield pool.fetch([waiting.popleft()])[0]
            report("reading", number / self.count)

    def column(self, pool: Pool, name: str) -> pa.ChunkedArray:
        """One whole column, brought to this process."""
        tables = list(self.in_turn(pool, _one_column, repeat((name,))))
        return pa.concat_tables(tables, promote_options="permissive")[name]


def on_table(function: Callable[..., Any], piece: Handle, *arguments: Any) -> Any:
    return function(_file_table(piece).arrow, *arguments)


def _on_piece(function: Callable[..., Any], piece: Handle, *arguments: Any) -> Any:
    return function(_file_table(piece), *arguments)


def _one_column(piece: FileTable, name: str) -> pa.Table:
    return piece.arrow.select([name])


def _unchanged(value: Any) -> Any:
    return value


def _file_table(piece: Any) -> FileTable:
    if callable(piece):
        return piece()
    # Dask's own index starts anew in each partition, and has no name.
    return Part(Path(), {}, False).completed(pa.Table.from_pandas(piece, preserve_index=True))


def pieces_of(source: Any, pool: Pool, options: ReadOptions) -> Pieces:
    if hasattr(source, "to_delayed") and hasattr(source, "columns"):
        if (client := getattr(pool, "client", None)) is None:
            raise InputError("a Dask data frame needs an active Client, and no memory_limit")
        head = _file_table(source.head(HEAD_ROWS, compute=False).compute())
        return Pieces(head, source.npartitions, 0, lambda: client.compute(source.to_delayed()))
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"shards come from a file, a folder or a Dask data frame, not a {kind}")
    path = located(source).absolute()
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(located(source)))
    if path.suffix.lower() in (".csv", ".tsv") and path.is_file():
        return _text_pieces(path, options)
    if path.is_file() and path.suffix.lower() != ".parquet":
        raise NotDistributedError(f"reading {path.name}, which is not Parquet or plain CSV,")
    return _parquet_pieces(path)


def _parquet_pieces(path: Path) -> Pieces:
    """Every footer is read now, so that a broken file is named before any work is done."""
    groups: list[list[tuple[Part, int, int]]] = []
    heads, cells, room = [], 0, 0
    for part in (parts := Part.all_in(path)):
        with parsing(part.path, "Parquet"), part.open() as reader:
            footer, top = reader.metadata, reader.iter_batches(HEAD_ROWS)
            batches = list(islice(top, 0 if groups else 1))
            heads.append(part.completed(pa.Table.from_batches(batches, reader.schema_arrow)))
        first = 0
        for number in range(footer.num_row_groups):
            rows = footer.row_group(number).num_rows
            if (size := rows * len(heads[0].columns)) > room or not groups:
                groups.append([])
                room = PIECE_CELLS
            groups[-1].append((part, number, first))
            cells, room, first = cells + size, room - size, first + rows
    readers = [partial(_read_groups, each) for each in groups]
    return Pieces(joined(path, parts, heads), len(readers), cells, lambda: readers)


def _read_groups(groups: list[tuple[Part, int, int]]) -> FileTable:
    tables = []
    for part, number, first in groups:
        with parsing(part.path, "Parquet"), part.open() as reader:
            tables.append(part.completed(reader.read_row_group(number, use_threads=False), first))
    return joined(groups[0][0].path.parent, [part for part, _, _ in groups], tables)


def _text_pieces(path: Path, options: ReadOptions) -> Pieces:
    """Ranges of whole rows."""
    with path.open("rb") as file, decoding(options.encoding, path) as notes:
        encoding = encoding_of(path, iter(partial(file.read, PIECE_BYTES), b""))
        if encoding.startswith(("utf-16", "utf-32")):
            raise FormatError(path, "to be read in pieces, it must first be saved as UTF-8")
        file.seek(0)
        top = _whole_rows(file, HEAD_BYTES)
        text = decode(path, top, encoding)
        layout = find_layout(path, text, options.header is not False)
        if find_groups(layout, options) is not None:
            raise NotDistributedError("reading baskets, or links with no header,")
        head = table_in(path, text, layout, options.header)
        height = len(next(iter(head.heading.values()), ()))
        line = layout.rows[height - 1].next_line if height else layout.first.line
        above = b"".join(top.splitlines(keepends=True)[: line - 1])
        ends = [file.seek(len(above))]
        while _whole_rows(file, PIECE_BYTES):
            ends.append(file.tell())
    blank = replace(
        head, columns={name: each[:0] for name, each in head.columns.items()}, aside=None
    )
    read = partial(_read_lines, path, above, encoding, layout.separator, options.header, blank)
    cells = ends[-1] * (top.count(b"\n") + 1) * len(head.columns) // len(top)
    readers = [partial(read, *span) for span in pairwise(ends)]
    return Pieces(replace(head, notes=(*notes, *head.notes)), len(readers), cells, lambda: readers)


def _whole_rows(file: IO[bytes], size: int) -> bytes:
    """About so many bytes, up to a line break that is outside quotation marks."""
    parts = [file.read(size) + file.readline()]
    is_open = parts[0].count(b'"') % 2
    while is_open and len(parts) < 1_000:  # Further on, it was a mark for inches.
        parts.append(file.readline())
        is_open ^= parts[-1].count(b'"') % 2
    return b"".join(parts)


def _read_lines(
    path: Path,
    above: bytes,
    encoding: str,
    separator: str,
    header: bool | None,
    blank: FileTable,
    start: int,
    stop: int,
) -> FileTable:
    """`blank` has the columns of the table, and no rows."""
    with path.open("rb") as file:
        file.seek(start)
        data = above + file.read(stop - start)
    where = f"{path} (lines counted from byte {start:,})" if start > len(above) else path
    text, height = decode(where, data, encoding), len(next(iter(blank.heading.values()), ()))
    layout = find_layout(where, text, bool(height), separator)
    table = table_in(where, text, layout, header, height)
    assert table.span is not None
    empty = pa.nulls(len(table), pa.large_string())
    columns = {name: table.columns.get(name, empty) for name in blank.columns}
    # With no header, the table starts at its first record, but the piece at its first line.
    span = table.span + (layout.first.number - 1 - above.count(b"\n")) * (not height)
    return replace(
        blank,
        columns=columns,
        aside=table.aside,
        numbers=table.numbers,
        span=span,
        skipped=table.skipped,
    )
