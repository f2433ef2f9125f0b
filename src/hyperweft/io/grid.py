"""Delimited text to cells. Arrow is the only parser, for tables and for ragged lines alike."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hyperweft.basics.arrow import from_bytes, from_numpy, from_strings, to_numpy, whole
from hyperweft.basics.errors import FormatError
from hyperweft.basics.threads import in_parallel
from hyperweft.io.files import FilePath, parsing
from hyperweft.tables.text import is_filled, matches

QUOTED = '"(?:[^"]++|"")*+"'
# No text holds a zero, so that can stand for the end of a row.
END = "\0"
PIECE_CHARACTERS = 2**21
# From inside a quoted cell, if another row follows.
REST_OF_ROW = re.compile(r'[^"]*+"(?:[^"\n]++|"[^"]*+")*+\n(?!\Z)')


@dataclass(frozen=True)
class Grid:
    """Row i is `cells[starts[i]:starts[i + 1]]`, on the lines from `lines[i]` to `lines[i + 1]`."""

    starts: np.ndarray
    cells: pa.Array
    lines: np.ndarray

    @property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def filled(self) -> np.ndarray:
        """How many cells of each row are not empty."""
        return np.diff(np.append(0, is_filled(self.cells).cumsum())[self.starts])

    def row(self, number: int) -> list[str]:
        return self.cells[self.starts[number] : self.starts[number + 1]].to_pylist()

    def column(self, number: int) -> pa.Array:
        """Empty in the rows that are too short."""
        present = self.widths > number
        places = from_numpy(np.where(present, self.starts[:-1] + number, 0), present)
        return self.cells.take(places).fill_null(from_strings([""])[0])


def split_rows(path: FilePath, text: str, separator: str, lenient: bool = False) -> Grid:
    """Rows of any lengths. If `lenient`, a quotation mark that is left open is only a character."""
    # With a line for each cell, all rows are one cell long, as Arrow needs them to be.
    text = _tidied(path, text, separator, lenient).replace("\n", f"\n{END}\n")
    with parsing(path, "delimited text"):
        cells = whole(_parse(text.replace(separator, "\n").encode(), separator, 1)[0])
    is_end = to_numpy(pc.equal(cells, from_strings([END])[0]))
    ends = np.flatnonzero(is_end)
    lines = np.arange(1, len(ends) + 1)
    if '"' in text:
        lines = to_numpy(pc.count_substring(cells, END)).cumsum()[ends]
        for old, new in ((f"\n{END}\n", END), ("\n", separator), (END, "\n")):
            cells = pc.replace_substring(cells, old, new)
    cells = pc.utf8_trim_whitespace(cells.filter(from_numpy(~is_end)))
    return Grid(np.append(0, ends - np.arange(len(ends))), cells, np.append(0, lines) + 1)


def split_columns(path: FilePath, text: str, separator: str, width: int) -> list[Any] | None:
    """The quick way, if every row has this many cells. A blank line is a row of empty ones."""

    def parse(piece: slice) -> list[pa.ChunkedArray]:
        data = text[piece].encode()
        if separator == " " or not data.endswith(b"\n") or not _is_sound(data, separator):
            data = _tidied(path, text[piece], separator, False).encode()
        return _parse(data, separator, width)

    columns, pieces = None, line_runs(text, '"' in text)
    # A stray quotation mark may put a cut inside a cell, which is then left open.
    for attempt in [pieces, [slice(None)]][: 1 + (len(pieces) > 1 and '"' in text)]:
        with suppress(pa.ArrowInvalid, FormatError):
            parts = zip(*in_parallel(parse, attempt), strict=True)
            columns = [
                pa.chunked_array([c for each in part for c in each.chunks]) for part in parts
            ]
            break
    if '"' not in text or (columns is None and separator != "\t"):
        return columns
    # Some programs never quote. A cell that merely starts with a mark then seems to span rows.
    if columns is None or (width > 1 and len(columns[0]) < text.count("\n", 0, -1) + 1):
        with suppress(pa.ArrowInvalid):
            return _parse(text.encode(), separator, width, quoting=False)
    return columns


def line_runs(text: str, has_quotes: bool = False) -> list[slice]:
    """Runs of whole lines or, if the text `has_quotes` around cells, of whole rows."""
    cuts = [0]
    while 0 < (cut := text.find("\n", cuts[-1] + PIECE_CHARACTERS) + 1) < len(text):
        if has_quotes and text.count('"', cuts[-1], cut) % 2:
            if not (rest := REST_OF_ROW.match(text, cut, cut + PIECE_CHARACTERS)):
                break
            cut = rest.end()
        cuts.append(cut)
    return list(map(slice, cuts, [*cuts[1:], None]))


def _parse(data: bytes, separator: str, width: int, quoting: bool = True) -> list[pa.ChunkedArray]:
    names = list(map(str, range(width)))
    return csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(column_names=names, block_size=2**24, use_threads=False),
        csv.ParseOptions(
            delimiter=separator,
            quote_char=quoting and '"',
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).columns


def _is_sound(data: bytes, separator: str, then: str = "") -> bool:
    """Whether Arrow would read the quotation marks as they were meant."""
    ends = f"\n{re.escape(separator)}"
    rows = f'^(("([^"]|"")*"| *([^" {ends}][^{ends}]*)?)[{ends}])*{then}$'
    return b'"' not in data or bool(matches(from_bytes(data), rows)[0])


def _tidied(path: FilePath, text: str, separator: str, lenient: bool) -> str:
    """Arrow would let an open quotation mark swallow the rows after it, and drop stray ones."""
    text = text if text.endswith("\n") else f"{text}\n"
    if separator == " ":
        text = re.sub(rf"(?m)({QUOTED})|^ +| +(?= |$)", r"\1", text)
    if '"' not in text or _is_sound(text.encode(), separator):
        return text
    # Spark and R put a backslash before a quotation mark inside a cell.
    if '\\"' in text:
        doubled = text.replace('\\"', '""')
        text = doubled if _is_sound(doubled.encode(), separator, '("[^"]*)?') else text
    inner = f"[^\n{re.escape(separator)}]"
    if separator != " ":
        text = re.sub(f"(?<!{inner}) *+({QUOTED}) *+(?!{inner})", r"\1", text)
    run = re.compile(f'(?:[^"]++|(?<!{inner}){QUOTED}(?!{inner})|(?<={inner})")*+({inner}*)')
    parts, start = [], 0
    while (match := run.match(text, start)) and (cell := match[1]):
        if cell.count('"') % 2 and not lenient:
            line = text.count("\n", 0, match.end()) + 1
            raise FormatError(path, "the quotation marks do not pair up", line)
        parts += [text[start : match.start(1)], '"', cell.replace('"', '""'), '"']
        start = match.end()
    return "".join([*parts, text[start:]])
