"""Where the table lies in a delimited text file, and what parts its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from hyperweft.basics.errors import FormatError
from hyperweft.io.files import FilePath

# In a tie the earlier wins: commas also occur inside numbers and phrases.
SEPARATORS = "\t;,|"
SAMPLE_RECORDS = 200
SAMPLE_CHARACTERS = 2**22


@dataclass(frozen=True)
class Record:
    """A row of cells, on the lines from `line` up to `next_line`, counted from 1."""

    cells: list[str]
    line: int
    next_line: int

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - list(map(str.strip, self.cells)).count("")


@dataclass(frozen=True)
class Layout:
    """`width` is the usual number of cells in a row."""

    separator: str
    width: int
    titles: list[Record]
    first: Record


def find_layout(path: FilePath, text: str, header: bool, marks: str = SEPARATORS) -> Layout:
    head = text[:SAMPLE_CHARACTERS]
    declared = re.match(r'"?sep=([\t !#-/:-@^|~])"?\n', head)  # As Excel writes and reads it.
    samples = {
        mark: list(islice(records(path, head, mark), 1 if declared else 0, SAMPLE_RECORDS))
        for mark in (declared[1] if declared else marks)
        if declared or mark == "," or mark in head
    }
    separator = max(samples, key=lambda mark: _regularity(samples[mark])[0])
    if _regularity(samples[separator])[0] == 0 and "," in samples:
        separator = ","
    rows = [record for record in samples[separator] if record.filled]
    if not rows:
        raise FormatError(path, "the file is empty")
    width = _regularity(rows)[1]
    count = 0
    while count < len(rows) - 1 and _is_title(rows[count], rows[count + 1], width, header):
        count += 1
    return Layout(separator, width, rows[:count], rows[count])


def records(path: FilePath, text: str, separator: str, strict: bool = False) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * SAMPLE_CHARACTERS))
    lines = (match[0] for match in re.finditer(".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Record(cells, line, reader.line_num + 1)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(path, f"the quotation marks do not pair up ({error})", line) from None


def _regularity(sample: list[Record]) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, if that is several; and the number."""
    widths = Counter(len(record.cells) for record in sample if record.filled)
    width = max(widths, key=lambda each: (widths[each] * min(each, 2), each), default=1)
    return (widths[width] / widths.total(), width) if width > 1 else (0, 1)


def _is_title(record: Record, following: Record, width: int, header: bool) -> bool:
    """A lone cell, a half-empty row, or a few cells over a blank line, where a full row is due."""
    set_apart = following.line > record.next_line
    if width == 1 or (len(record.cells) == width and not header and not set_apart):
        return False
    if record.filled == 1:
        return bool(record.cells[0].strip()) or width > 2
    if header and 2 * record.filled <= width and record.filled <= following.filled:
        return True
    return following.line > record.next_line and record.filled < following.filled
