"""Text files that hold a list of words on each line."""

import re
from dataclasses import dataclass
from typing import IO, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.basics.errors import FormatError
from hyperweft.io.files import FilePath
from hyperweft.io.grid import split_rows
from hyperweft.io.table import as_text
from hyperweft.tables.text import is_filled

NUMBERS = r'^[-\d\s,;"]*$'
MARKS = "\t;, "
ORDINARY = bytes(set(range(33, 127)) - set(b'",;'))
# Below this, loading the compiled scanner takes longer than it saves.
SCANNED_BYTES = 2**22
BATCH_LINES = 2**16


def scan_if_large(data: bytes) -> tuple[np.ndarray, np.ndarray, int] | None:
    """See `scan_integers`. Where it gives a result, `Lines` gives the same."""
    if len(data) < SCANNED_BYTES or re.search(rb'(?m)^[^#%\n]*[A-Za-z"]', data[:4096]):
        return None
    from hyperweft.io.scan import scan_integers

    return scan_integers(data)


@dataclass(frozen=True)
class Lines:
    """The lines that are neither blank nor comments, and their numbers in the file."""

    path: FilePath
    texts: pa.Array
    numbers: np.ndarray
    comments: int = 0

    @classmethod
    def of(cls, path: FilePath, text: str, comment: str | None = None) -> Self:
        """By default "#tag" is a word among words, and a comment only among numbers."""
        texts = pc.utf8_trim_whitespace(pc.split_pattern(from_strings([text]), "\n").values)
        skipped = to_numpy(pc.match_substring_regex(texts, comment or "^[#%]"))
        if comment is None and skipped.any():
            others = texts.filter(from_numpy(~skipped & is_filled(texts)))
            if not (len(others) and _only_numbers(others)):
                skipped = to_numpy(pc.match_substring_regex(texts, r"^[#%]+(\s|$)"))
        kept = np.flatnonzero(~skipped & is_filled(pc.ascii_ltrim(texts, MARKS)))
        return cls(path, texts.take(from_numpy(kept)), kept + 1, int(skipped.sum()))

    def split(self, separator: str | None = None) -> tuple[np.ndarray, pa.Array]:
        """Where each line starts, and the words of all. Empty cells are dropped."""
        texts = self.texts
        signs = _signs(texts)
        quoted = b'"' in signs
        if separator is None:
            bare = pc.replace_substring_regex(texts, '"[^"]*"', "") if quoted else texts
            outside = _signs(bare) if quoted else signs
            marks = [mark for mark in MARKS if mark.encode() in outside] or [","]
            separator = _separator(bare, marks)
            if len(marks) > 1 and not quoted and _only_numbers(texts):
                # No number holds a separator, so any mixture of them is unambiguous.
                for mark in set(marks) - {separator}:
                    texts = pc.replace_substring(texts, mark, separator)
        if quoted:
            starts, words = self._quoted_cells(texts, separator)
        else:
            lists = pc.split_pattern(texts, separator)
            starts, words = to_numpy(lists.offsets), lists.values
        if signs.replace(separator.encode(), b""):
            words = pc.utf8_trim_whitespace(words)
        if not (filled := is_filled(words)).all():
            starts, words = np.append(0, filled.cumsum())[starts], words.filter(from_numpy(filled))
        return starts, words

    def error(self, index: int | np.integer, cause: str) -> FormatError:
        return FormatError(self.path, cause, int(self.numbers[index]))

    def _quoted_cells(self, texts: pa.Array, separator: str) -> tuple[np.ndarray, pa.Array]:
        try:
            grid = split_rows(self.path, "\n".join(texts.to_pylist()), separator)
        except FormatError as error:
            raise self.error((error.line or 1) - 1, error.cause) from None
        if (spans := np.diff(grid.lines) > 1).any():
            raise self.error(spans.argmax(), "the quotation marks do not pair up")
        return grid.starts, grid.cells


def write_lines(
    stream: IO[bytes], starts: np.ndarray, words: pa.Array, indices: np.ndarray, separator: str
) -> None:
    """Line i is the `words` at `indices[starts[i]:starts[i + 1]]`."""
    words = as_text(words)
    mark, newline, nothing = from_strings([separator, "\n", ""])
    for first in range(0, len(starts) - 1, BATCH_LINES):
        part = starts[first : first + BATCH_LINES + 1].astype(np.int64)
        members = words.take(from_numpy(indices[part[0] : part[-1]]))
        lists = pa.LargeListArray.from_arrays(from_numpy(part - part[0]), members)
        lines = pc.binary_join_element_wise(pc.binary_join(lists, mark), newline, nothing)
        _, offsets, data = lines.buffers()
        stream.write(data[: np.frombuffer(offsets, np.int64)[len(lines)]])


def _separator(texts: pa.Array, marks: list[str]) -> str:
    """The first mark, unless it is a rare one, as in a single name. Names are full of spaces."""
    marks = [mark for mark in marks if mark != " "] or marks
    if len(marks) == 1:
        return marks[0]
    counts = {mark: to_numpy(pc.match_substring(texts, mark)).sum() for mark in marks}
    return next(mark for mark in marks if 4 * counts[mark] >= max(counts.values()))


def _signs(texts: pa.Array) -> bytes:
    """The bytes of all texts that may be separators, quotation marks or spaces."""
    if not len(texts):
        return b""
    _, offsets, data = texts.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[texts.offset, texts.offset + len(texts)]]
    return data[start:stop].to_pybytes().translate(None, ORDINARY)


def _only_numbers(texts: pa.Array) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part, NUMBERS)).as_py() for part in (texts[:100], texts)
    )
