"""Text files that hold a list of words on each line."""

import re
from dataclasses import dataclass
from typing import IO, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import (
    from_numpy,
    from_strings,
    text_bytes,
    to_numpy,
)
from hyperweft.basics.chunks import by_chunks
from hyperweft.basics.errors import FormatError
from hyperweft.basics.threads import in_order, in_parallel
from hyperweft.io.files import FilePath
from hyperweft.io.grid import line_runs, split_rows
from hyperweft.io.table import as_text
from hyperweft.tables.text import by_runs, is_filled, matches

NUMBERS = r'^[-\d\s,;"]*$'
MARKS = "\t;, "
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

        def split(run: slice) -> pa.Array:
            lines = pc.split_pattern(from_strings([text[run]]), "\n").values
            return pc.utf8_trim_whitespace(lines[: len(lines) - (run.stop is not None)])

        texts = pa.concat_arrays(in_parallel(split, line_runs(text)))
        skipped = matches(texts, comment or "^[#%]")
        if comment is None and skipped.any():
            others = texts.filter(from_numpy(~skipped & is_filled(texts)))
            if not (len(others) and _only_numbers(others)):
                skipped = to_numpy(pc.match_substring_regex(texts, r"^[#%]+(\s|$)"))
        kept = np.flatnonzero(~skipped & matches(texts, f"[^{MARKS}]"))
        is_run = not len(kept) or kept[-1] - kept[0] == len(kept) - 1
        texts = texts.slice(kept[:1].sum(), len(kept)) if is_run else texts.take(from_numpy(kept))
        return cls(path, texts, kept + 1, int(skipped.sum()))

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
            lists = by_runs(lambda run: pc.split_pattern(run, separator), texts)
            starts, words = to_numpy(lists.offsets), lists.values
        if signs.replace(separator.encode(), b""):
            words = by_runs(pc.utf8_trim_whitespace, words)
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

    def lines(first: int) -> np.ndarray:
        part = starts[first : first + BATCH_LINES + 1].astype(np.int64)
        members = words.take(from_numpy(indices[part[0] : part[-1]]))
        lists = pa.LargeListArray.from_arrays(from_numpy(part - part[0]), members)
        return text_bytes(
            pc.binary_join_element_wise(pc.binary_join(lists, mark), newline, nothing)
        )

    stream.writelines(x.data for x in in_order(lines, range(0, len(starts) - 1, BATCH_LINES)))


def _separator(texts: pa.Array, marks: list[str]) -> str:
    """The first mark, unless it is a rare one, as in a single name. Names are full of spaces."""
    marks = [mark for mark in marks if mark != " "] or marks
    if len(marks) == 1:
        return marks[0]
    counts = {mark: to_numpy(pc.match_substring(texts, mark)).sum() for mark in marks}
    return next(mark for mark in marks if 4 * counts[mark] >= max(counts.values()))


def _signs(texts: pa.Array) -> bytes:
    """The different bytes of the texts that may be separators, quotation marks or spaces."""
    characters = text_bytes(texts)

    def counts(run: slice) -> np.ndarray:
        some = characters[run]
        is_sign = (some.view(np.int8) <= ord('"')) | (some == ord(",")) | (some == ord(";"))
        return np.bincount(some.compress(is_sign), minlength=256)

    return bytes(np.flatnonzero(sum(by_chunks(counts, characters))).tolist()).replace(b"!", b"")


def _only_numbers(texts: pa.Array) -> bool:
    return len(texts) > 0 and all(matches(part, NUMBERS).all() for part in (texts[:100], texts))
