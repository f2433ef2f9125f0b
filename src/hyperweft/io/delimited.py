"""Tables in delimited text. Every cell is read as text."""

from functools import reduce
from typing import Any

import numpy as np
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, to_numpy
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError
from hyperweft.basics.threads import in_parallel
from hyperweft.io.files import FilePath, check_room
from hyperweft.io.formulas import restore
from hyperweft.io.grid import split_columns, split_rows
from hyperweft.io.header import count_header_rows, is_record, joined_titles, name_columns
from hyperweft.io.layout import SEPARATORS, Layout, find_layout, title_notes
from hyperweft.io.limits import MAX_COLUMNS
from hyperweft.io.table import Aside, FileTable, Skipped
from hyperweft.io.totals import non_records
from hyperweft.tables.kinds import ROW_NAMES
from hyperweft.tables.text import is_filled, matches, trimmed

# The least memory that a character takes, in all its copies, and that a cell takes beside them.
CHARACTER_BYTES, CELL_BYTES = 3, 16


def parse_delimited(
    path: FilePath, text: str, header: bool | None, marks: str = SEPARATORS
) -> FileTable:
    """Without a header the columns are named 1, 2, ... `None` finds where the header ends."""
    return table_in(path, text, find_layout(path, text, header is not False, marks), header)


def table_in(
    path: FilePath, text: str, layout: Layout, header: bool | None, height: int | None = None
) -> FileTable:
    """`height` is the number of header rows, if that is known."""
    if len(layout.first.cells) > MAX_COLUMNS:
        raise FormatError(path, f"there are over {MAX_COLUMNS:,} columns", layout.first.line)
    check_room(path, CHARACTER_BYTES * len(text) + CELL_BYTES * text.count(layout.separator))
    cells, short = _columns(path, text, layout, header is not False)
    if "'" in text:
        cells = list(map(restore, cells))
    notes, rows = (
        title_notes(layout.titles),
        np.flatnonzero(reduce(np.logical_or, map(is_filled, cells))),
    )
    skipped = Skipped(empty=int(rows[-1]) + 1 - len(rows))
    if header is None and height is None:
        top = _taken(cells, rows[:1000])
        height = count_header_rows(top)
        if is_record(top):
            cause = "this looks like a row of data, not a header; say --no-header or --header"
            advice = "or if each line is a group or a link, --shape baskets or --shape pairs"
            raise FormatError(path, f"{cause}, {advice}", layout.first.line)
    height = int(bool(header)) if height is None else height
    heading = [tuple(each.to_pylist()) for each in _taken(cells, rows[:height])]
    if height > 1:
        notes.append(f"Named the columns from the first {height} rows, which are no records.")
    if header is None and len(repeats := _repeats(cells, rows[:height])):
        skipped += Skipped(headers=len(repeats) // height)
        rows = rows[~np.isin(rows, repeats)]
    span, rows = len(cells[0]) - int(rows[:height].max(initial=-1)) - 1, rows[height:]
    cells = _taken(cells, rows)

    # A spreadsheet pads its rows with empty columns; elsewhere they hold a place in the count.
    used = [i for i, titles in enumerate(heading) if any(titles) or is_filled(cells[i]).any()]
    used = list(range(used[-1] + 1)) if header is False else used
    titles = joined_titles(heading)
    names, renamed = name_columns(titles)
    columns = {names[i]: cells[i] for i in used}
    others = non_records(list(columns.values())) if header is None else np.zeros(len(rows), bool)
    for row, error in short.items():
        if row in rows[~others]:
            raise error
    aside = None
    if others.any():
        places = np.flatnonzero(others)
        aside = Aside(places, dict(zip(columns, _taken([*columns.values()], places), strict=True)))
        columns = dict(
            zip(columns, _taken([*columns.values()], np.flatnonzero(~others)), strict=True)
        )
        first = next(cell for each in aside.columns.values() if (cell := each[0].as_py()))
        skipped += Skipped(totals=len(places), first_total=first[:40])
    is_indexed = (
        height > 0 and len(used) > 1 and _names_rows(titles[used[0]], columns[names[used[0]]])
    )
    return FileTable(
        columns,
        (*notes, *skipped.notes, *renamed),
        row_names=(names[used[0]],) * is_indexed,
        heading={names[i]: heading[i] for i in used if height},
        aside=aside,
        numbers=layout.first.number + rows[~others],
        span=span,
        skipped=skipped,
    )


def _columns(
    path: FilePath, text: str, layout: Layout, has_header: bool
) -> tuple[list[Any], dict[int, FormatError]]:
    """From the row `layout.first` on. Short rows are padded, and each gets its error ready."""
    first, mark = layout.first, layout.separator
    body, width = text.split("\n", first.line - 1)[-1], len(first.cells)
    if has_header and lacks_a_title(layout):
        body, width = f'""{mark}{body}', width + 1
    elif mark == "\t" and layout.width == width + 1 and first.next_line == first.line + 1:
        # Web of Science ends every row with a tab, but not the header.
        columns = split_columns(path, body.replace("\n", "\t\n", 1), mark, width + 1)
        if columns is not None and not is_filled(columns[-1]).any():
            return in_parallel(trimmed, columns[:-1]), {}
    if (columns := split_columns(path, body, mark, width)) is not None:
        return in_parallel(trimmed, columns), {}
    grid = split_rows(path, "\n" * (first.line - 1) + body, mark)
    if width == len(first.cells):  # A header may end in spare separators.
        width = max(
            len("".join(c[:1] or " " for c in first.cells).rstrip()), min(width, layout.width)
        )
    check_room(path, CELL_BYTES * width * len(grid.filled))
    columns, skipped = [grid.column(i) for i in range(width)], first.line - 1

    def misfit(row: int) -> FormatError:
        cause = f"{counted(grid.widths[row], 'cell')}, but line {first.line} has {width}"
        advice = "if each line is a group of any size, say --shape baskets"
        return FormatError(path, f"this row has {cause}; {advice}", int(grid.lines[row]))

    for row in np.flatnonzero(grid.filled > sum(map(is_filled, columns)))[:1]:
        raise misfit(row)
    short = np.flatnonzero((grid.widths < width) & (grid.filled > 0))[:10_000]
    return [each[skipped:] for each in columns], {row - skipped: misfit(row) for row in short}


def lacks_a_title(layout: Layout) -> bool:
    """R writes none over the names of the rows."""
    first, *others = (row.cells for row in layout.rows)
    return (
        len(others) > 1
        and all(len(cells) == len(first) + 1 for cells in others[:-1] + others[:1])
        and len({cells[0] for cells in others}) == len(others)
        and any(cells[-1] for cells in others)
        and (len(first) > 1 or all(cells[0].isdecimal() for cells in others))
    )


def _taken(columns: list[Any], rows: np.ndarray) -> list[Any]:
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return [each[rows[0] : rows[-1] + 1] for each in columns]
    return [each.take(from_numpy(rows)) for each in columns]


def _repeats(columns: list[Any], heading: np.ndarray) -> np.ndarray:
    """The later rows that equal a header row, as they do in files that were joined."""
    found = []
    for own in heading if len(columns) > 1 else ():
        rows = np.flatnonzero(to_numpy(pc.equal(columns[0], columns[0][own])))
        rows = rows[rows > heading[-1]]
        for column in columns[1:]:
            if len(rows):
                rows = rows[to_numpy(pc.equal(column.take(from_numpy(rows)), column[own]))]
        found += rows.tolist()
    return np.unique(np.array(found, int))


def _names_rows(title: str, cells: Any) -> bool:
    """Whether a first column is the index that pandas or R wrote, with no title."""
    if (title and not ROW_NAMES.fullmatch(title)) or not len(cells):
        return False
    return len(pc.unique(cells)) == len(cells) or bool(matches(cells, r"^\d+$").all())
