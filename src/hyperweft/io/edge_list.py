"""Edge lists: one edge a line, its members parted by tabs, semicolons, commas or spaces."""

import csv
import re
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError
from hyperweft.core.construction import pins_of_members
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.files import FilePath, read_text
from hyperweft.io.ids import parse_ids
from hyperweft.tables.arrow import from_numpy, from_strings, to_numpy

# "#tag" may be a member, so a comment is a mark that stands alone.
COMMENT = r"^[#%]+(\s|$)"
NUMBERS = r'^[-\d\s,;"]*$'
SAMPLE_LINES = 1_000


def read_edge_list(path: FilePath) -> Hypergraph:
    lines = pc.utf8_trim_whitespace(pc.split_pattern(from_strings([read_text(path)]), "\n").values)
    comments = to_numpy(pc.match_substring_regex(lines, COMMENT))
    numbers = np.flatnonzero(~comments & (to_numpy(pc.binary_length(lines)) > 0))
    lines = lines.take(from_numpy(numbers))
    sample = lines[:SAMPLE_LINES].to_pylist()
    _refuse_title(path, sample, numbers + 1)
    starts, tokens = _split(path, lines, sample, numbers + 1)
    if not len(tokens):
        raise FormatError(path, "there are no edges")
    skipped = int(comments.sum())
    return Hypergraph(
        *pins_of_members(starts, parse_ids(tokens), None),
        notes=(f"Skipped {counted(skipped, 'comment line')}.",) if skipped else (),
    )


def _refuse_title(path: FilePath, sample: list[str], numbers: np.ndarray) -> None:
    """Words above lines of numbers would become an edge, and turn every id into text."""
    worded = [i for i, line in enumerate(sample) if not re.match(NUMBERS, line)]
    if worded and worded[-1] == len(worded) - 1 and len(sample) > 3 * len(worded):
        raise FormatError(
            path,
            f"{sample[0][:40]!r} looks like a title or a header, since the lines below hold only "
            "numbers; delete it, or start it with '# '",
            numbers[0],
        )


def _split(
    path: FilePath, lines: pa.Array, sample: list[str], numbers: np.ndarray
) -> tuple[np.ndarray, pa.Array]:
    """Where each edge starts, and the members of all. Empty cells and lines are dropped."""
    unquoted = [re.sub('"[^"]*"', "", line) for line in sample]
    separator = next((mark for mark in "\t;," if any(mark in line for line in unquoted)), " ")
    if pc.any(pc.match_substring(lines, '"')).as_py():
        rows = [
            _split_quoted(path, line, separator, number)
            for line, number in zip(lines.to_pylist(), numbers, strict=True)
        ]
        offsets, tokens = np.cumsum([0, *map(len, rows)]), from_strings(list(chain(*rows)))
    else:
        if all(re.match(NUMBERS, line) for line in sample) and _only_numbers(lines):
            # No number holds a separator, so any mixture of them is unambiguous.
            for mark in "\t;, ".replace(separator, ""):
                lines = pc.replace_substring(lines, mark, separator)
        lists = pc.split_pattern(lines, separator)
        offsets, tokens = to_numpy(lists.offsets), lists.values
    tokens = pc.utf8_trim_whitespace(tokens)
    filled = to_numpy(pc.binary_length(tokens)) > 0
    if not filled.all():
        offsets, tokens = np.append(0, filled.cumsum())[offsets], tokens.filter(from_numpy(filled))
    return offsets[np.append(True, np.diff(offsets) > 0)], tokens


def _only_numbers(lines: pa.Array) -> bool:
    return bool(pc.all(pc.match_substring_regex(lines, NUMBERS)).as_py())


def _split_quoted(path: FilePath, line: str, separator: str, number: int) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise FormatError(path, f"the quotation marks do not pair up ({error})", number) from None
