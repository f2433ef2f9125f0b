"""Tables in CSV, TSV and .data files. Every cell is read as text."""

import re
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError
from hyperweft.io.files import FilePath, extension, read_text
from hyperweft.io.layout import SEPARATORS, Layout, find_layout, records
from hyperweft.tables.arrow import from_numpy, to_numpy


@dataclass(frozen=True)
class TextTable:
    columns: dict[str, pa.ChunkedArray]
    notes: tuple[str, ...] = ()


def read_delimited(path: FilePath, header: bool | None = None) -> TextTable:
    """Without a header, the default for .data, the columns are named 1, 2, ..."""
    text, is_data = read_text(path), extension(path) == ".data"
    if is_data and not any(mark in text for mark in SEPARATORS):
        text = re.sub(" +", "\t", re.sub("(?m)^ +| +$", "", text))
    return parse_delimited(path, text, not is_data if header is None else header)


def parse_delimited(path: FilePath, text: str, header: bool) -> TextTable:
    layout = find_layout(path, text, header)
    notes = [
        f"Skipped line {title.line} as a title: {' '.join(title.cells).strip()[:60]!r}."
        for title in layout.titles
    ]
    cells = [pc.utf8_trim_whitespace(column) for column in _parse(path, text, layout).columns]
    titles = [column[0].as_py() if header else "" for column in cells]
    cells = [column[int(header) :] for column in cells]

    lengths = [to_numpy(pc.binary_length(column)) for column in cells]
    filled = reduce(np.logical_or, lengths, np.zeros(len(cells[0]), bool))
    if not filled.any():
        raise FormatError(path, "there are no rows under the header")
    if not filled.all():
        cells = [column.filter(from_numpy(filled)) for column in cells]
        notes.append(f"Skipped {counted(np.count_nonzero(~filled), 'empty row')}.")

    columns: dict[str, pa.ChunkedArray] = {}
    for number, (title, column) in enumerate(zip(titles, cells, strict=True), 1):
        # A spreadsheet pads its rows with empty columns; elsewhere they hold a place in the count.
        if not title and not lengths[number - 1].any() and (header or number == len(cells)):
            continue
        name = title or str(number)
        while name in columns or (name != title and name in titles):
            name = f"{name} ({number})"
        if title and name != title:
            notes.append(f"Named the second column {title!r} {name!r}.")
        columns[name] = column
    return TextTable(columns, tuple(notes))


def _parse(path: FilePath, text: str, layout: Layout) -> pa.Table:
    """The rows from `layout.first` on."""
    names = [str(number) for number in range(len(layout.first.cells))]
    body = text.split("\n", layout.first.line - 1)[-1]
    quoted = '"' in body

    def skip_if_blank(row: csv.InvalidRow) -> str:
        return "error" if row.text.replace(layout.separator, "").strip() else "skip"

    try:
        table = csv.read_csv(
            pa.py_buffer(f"{body}\n".encode()),
            csv.ReadOptions(column_names=names, block_size=2**24, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=quoted,
                invalid_row_handler=skip_if_blank,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        _check_rows(path, text, layout)
        raise FormatError(path, str(error)[:200]) from None
    # A quotation mark left open would swallow the rows after it.
    if quoted and any(pc.any(pc.match_substring(each, "\n")).as_py() for each in table.columns):
        _check_rows(path, text, layout)
    return table


def _check_rows(path: FilePath, text: str, layout: Layout) -> None:
    """Raise for the first faulty row. Arrow is fast, but does not know line numbers."""
    first = layout.first
    for record in records(path, text, layout.separator, strict=True):
        if record.line > first.line and record.filled and len(record.cells) != len(first.cells):
            cause = f"{counted(len(record.cells), 'cell')}, but line {first.line} has"
            raise FormatError(path, f"this row has {cause} {len(first.cells)}", record.line)
