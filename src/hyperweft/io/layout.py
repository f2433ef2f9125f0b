"""What parts the cells of a delimited text file, and on which line its table starts."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hyperweft.basics.errors import FormatError
from hyperweft.io.files import FilePath
from hyperweft.io.grid import Grid, split_rows

# In a tie the earlier wins: commas also occur inside numbers and phrases.
SEPARATORS = "\t;,|"
SAMPLE_LINES = 500
SAMPLE_CHARACTERS = 2**21


@dataclass(frozen=True)
class Row:
    """Some cells, on the lines from `line` up to `next_line`. Those and `number` count from 1."""

    cells: list[str]
    number: int
    line: int
    next_line: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Layout:
    """The first rows that are not empty: `titles`, and then `rows` of usually `width` cells."""

    separator: str
    width: int
    titles: list[Row]
    rows: list[Row]

    @property
    def first(self) -> Row:
        return self.rows[0]


def find_layout(path: FilePath, text: str, header: bool, marks: str = SEPARATORS) -> Layout:
    """Spaces part the cells if they are among the `marks`, or stand between quoted cells."""
    head = "".join(
        line[0] for line in islice(re.finditer(".*\n|.+", text[:SAMPLE_CHARACTERS]), SAMPLE_LINES)
    )
    if len(head) == SAMPLE_CHARACTERS:  # The last line was cut short.
        head = text[: text.find("\n", len(head)) + 1 or None]
    if declared := re.match(r'"?sep=([\t !#-/:-@^|~])"?(?=\n)', head):  # As Excel has it.
        head, marks = head[declared.end() :], declared[1]
    elif len(marks) > 1 and re.match('"[^"]*" "', head):
        marks += " "
    present = [mark for mark in marks if mark in head or mark == ","] or [marks[0]]
    grids = {mark: split_rows(path, head, mark, lenient=True) for mark in present}
    shares = {mark: _regularity(grid)[0] for mark, grid in grids.items()}
    separator = max(shares, key=shares.__getitem__)
    if not shares[separator] and "," in grids:
        separator = ","
    grid = grids[separator]
    rows = [
        Row(grid.row(i), i + 1 - bool(declared), *grid.lines[i : i + 2].tolist())
        for i in np.flatnonzero(grid.filled).tolist()
    ]
    if not rows:
        raise FormatError(path, "the file is empty")
    width, count = _regularity(grid)[1], 0
    while count < len(rows) - 1 and _is_title(rows[count], rows[count + 1], width, header):
        count += 1
    return Layout(separator, width, rows[:count], rows[count:])


def from_line(text: str, line: int) -> str:
    """With the lines above this one made blank, so that the others keep their numbers."""
    return text if line == 1 else "\n" * (line - 1) + text.split("\n", line - 1)[-1]


def title_notes(titles: list[Row]) -> list[str]:
    return [f"Skipped line {t.line} as a title: {' '.join(t.filled)[:60]!r}." for t in titles]


def _regularity(grid: Grid) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, if that is several; and the number."""
    widths, counts = np.unique(grid.widths[grid.filled > 0], return_counts=True)
    if not len(widths):
        return 0, 1
    best = np.lexsort((widths, counts * widths.clip(max=2)))[-1]
    return (counts[best] / counts.sum(), int(widths[best])) if widths[best] > 1 else (0, 1)


def _is_title(row: Row, following: Row, width: int, header: bool) -> bool:
    """A lone cell, a half-empty row, or a few cells over a blank line, where a full row is due."""
    set_apart, count = following.line > row.next_line, len(row.filled)
    if width == 1 or (len(row.cells) == width and not header and not set_apart):
        return False
    if len(row.cells) >= width and not set_apart:
        # Names that span columns, or that the next row leaves out, are a part of the header.
        pairs = zip(row.cells, following.cells, strict=False)
        is_completed = any(own and not below for own, below in pairs)
        if "" in row.cells[:count] or (count > 1 and is_completed):
            return False
    if count == 1:
        return bool(row.cells[0]) or width > 2
    if header and 2 * count <= width and count <= len(following.filled):
        return True
    return set_apart and count < len(following.filled)
