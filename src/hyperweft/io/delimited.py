"""Tables in CSV, TSV and .data files. Every cell is read as text."""

import re
from collections import deque
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError
from hyperweft.basics.threads import in_parallel
from hyperweft.io.files import FilePath, check_room, read_text
from hyperweft.io.formulas import restore
from hyperweft.io.layout import SEPARATORS, Layout, find_layout, records
from hyperweft.io.limits import MAX_COLUMNS
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable, is_filled
from hyperweft.tables.arrow import from_numpy, from_strings, to_numpy

SAMPLE_ROWS = 1_000
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
# The least memory that a character takes, in all its copies, and that a cell takes beside them.
CHARACTER_BYTES, CELL_BYTES = 3, 16


def read_delimited(path: FilePath, options: ReadOptions) -> FileTable:
    return parse_delimited(path, read_text(path, CHARACTER_BYTES), options.header)


def read_data(path: FilePath, options: ReadOptions) -> FileTable:
    """The layout of the UCI repository: no header, and perhaps only spaces between cells."""
    text = read_text(path, CHARACTER_BYTES)
    if not any(mark in text for mark in SEPARATORS):
        text = "\n".join("\t".join(line.split()) for line in text.split("\n"))
    return parse_delimited(path, text, bool(options.header))


def parse_delimited(
    path: FilePath, text: str, header: bool | None, marks: str = SEPARATORS
) -> FileTable:
    """Without a header the columns are named 1, 2, ... `None` expects one, but makes sure."""
    layout = find_layout(path, text, header is not False, marks)
    if len(layout.first.cells) > MAX_COLUMNS:
        raise FormatError(path, f"there are over {MAX_COLUMNS:,} columns", layout.first.line)
    check_room(path, CHARACTER_BYTES * len(text) + CELL_BYTES * text.count(layout.separator))
    notes = [
        f"Skipped line {title.line} as a title: {' '.join(title.cells).strip()[:60]!r}."
        for title in layout.titles
    ]
    cells = in_parallel(pc.utf8_trim_whitespace, _parse(path, text, layout))
    if "'" in text:
        cells = list(map(restore, cells))
    kept = reduce(np.logical_or, map(is_filled, cells))
    if not kept.all():
        notes.append(f"Skipped {counted(np.count_nonzero(~kept), 'empty row')}.")

    titles = [""] * len(cells)
    if header is not False:
        titles, headers = [column[0].as_py() for column in cells], _like_first_row(cells)
        if header is None and _is_data(titles, cells, headers):
            cause = "this looks like a row of data, not a header; say --no-header or --header"
            raise FormatError(path, cause, layout.first.line)
        if len(headers) > 1 and header is None:
            notes.append(f"Skipped {counted(len(headers) - 1, 'repeat')} of the header.")
        kept[headers if header is None else 0] = False
    if kept[1:].all() and len(kept) > 1:
        cells = [column[int(not kept[0]) :] for column in cells]
    else:
        cells = [column.filter(from_numpy(kept)) for column in cells]

    last = [column[-1].as_py() for column in cells[:3] if len(column)]
    if total := next(filter(TOTAL.fullmatch, last), None):
        notes.append(f"Kept the last row, {total!r}; if it sums up the others, delete it.")

    # A spreadsheet pads its rows with empty columns; elsewhere they hold a place in the count.
    used = [i for i, title in enumerate(titles) if title or is_filled(cells[i]).any()]
    used = list(range(used[-1] + 1)) if header is False else used
    names, renamed = name_columns(titles)
    return FileTable({names[i]: cells[i] for i in used}, (*notes, *renamed))


def name_columns(titles: Sequence[str]) -> tuple[list[str], list[str]]:
    """A distinct name for each column, and notes on those that had to change."""
    names: dict[str, None] = {}
    notes, reserved = [], set(titles)
    for number, title in enumerate(titles, 1):
        name = title or str(number)
        while name in names or (name != title and name in reserved):
            name = f"{name} ({number})"
        if title and name != title:
            notes.append(f"Named the second column {title!r} {name!r}.")
        names[name] = None
    return list(names), notes


def _like_first_row(cells: list[pa.ChunkedArray]) -> np.ndarray:
    """The rows that equal the first, as the headers of files that were joined do."""
    rows = np.flatnonzero(to_numpy(pc.equal(cells[0], cells[0][0])))
    for column in cells[1:]:
        if len(rows) > 1:
            rows = rows[to_numpy(pc.equal(column.take(from_numpy(rows)), column[0]))]
    return rows if len(cells) > 1 else rows[:1]


def _is_data(titles: list[str], cells: list[pa.ChunkedArray], headers: np.ndarray) -> bool:
    """Whether most titles are decimal fractions, or come again as values in their own columns."""
    counts = [[str(first + i) for i in range(len(titles))] for first in (0, 1)]
    if len(titles) > 2 and titles in counts:
        return False
    rows = from_numpy(np.setdiff1d(np.arange(min(len(cells[0]), SAMPLE_ROWS)), headers))

    def is_value(title: str, column: pa.ChunkedArray) -> bool:
        again = pc.any(pc.equal(column[:SAMPLE_ROWS].take(rows), column[0])).as_py()
        return bool(again or re.fullmatch(r"-?\d*[.,]\d+", title))

    sample = [(title, column) for title, column in zip(titles, cells, strict=True) if title][:50]
    return 2 * sum(is_value(*each) for each in sample) > len(sample)


def _parse(path: FilePath, text: str, layout: Layout) -> list[pa.ChunkedArray]:
    """The columns, from the row `layout.first` on."""
    names, mark = list(map(str, range(len(layout.first.cells)))), layout.separator
    quoted = '"' in text
    if quoted and mark != " " and (' "' in text or '" ' in text):
        # Arrow sees quotation marks only right beside a separator.
        edge = f"[^\n{re.escape(mark)}]"
        text = re.sub(f'(?<!{edge}) *+("(?:[^"]++|"")*+") *+(?!{edge})', r"\1", text)
    body = text.split("\n", layout.first.line - 1)[-1]

    def skip_if_blank(row: csv.InvalidRow) -> str:
        return "error" if row.text.replace(mark, "").strip() else "skip"

    try:
        columns = csv.read_csv(
            pa.py_buffer((body if body.endswith("\n") else f"{body}\n").encode()),
            csv.ReadOptions(column_names=names, block_size=2**24, use_threads=False),
            csv.ParseOptions(
                delimiter=mark, newlines_in_values=quoted, invalid_row_handler=skip_if_blank
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).columns
    except pa.ArrowInvalid:
        return _parse_strictly(path, text, layout)
    # A quotation mark left open would swallow the rows after it. The strict reader refuses that.
    if quoted and any(pc.any(pc.match_substring(each, "\n")).as_py() for each in columns):
        deque(records(path, text, mark, strict=True), maxlen=0)
    return columns


def _parse_strictly(path: FilePath, text: str, layout: Layout) -> list[pa.ChunkedArray]:
    """Slower than Arrow, but knows line numbers, and that a row may end in spare separators."""
    first, rows = layout.first, []
    width = max(number for number, cell in enumerate(first.cells, 1) if cell.strip())
    width = max(width, min(len(first.cells), layout.width))
    for record in records(path, text, layout.separator, strict=True):
        cells = record.cells
        if record.line < first.line or not "".join(cells).strip():
            continue
        if len(cells) < width or "".join(cells[width:]).strip():
            cause = f"{counted(len(cells), 'cell')}, but line {first.line} has {width}"
            raise FormatError(path, f"this row has {cause}", record.line)
        rows.append(cells)
    return [pa.chunked_array([from_strings([row[i] for row in rows])]) for i in range(width)]
