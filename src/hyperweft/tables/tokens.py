"""A column whose cells each hold several tags, or a piece of text."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from hyperweft.basics.arrow import from_strings, to_numpy
from hyperweft.basics.checks import counted
from hyperweft.tables.categories import CategoryColumn, categorise, merge_notes
from hyperweft.tables.column import Read
from hyperweft.tables.lists import likeliest_mark, split_lists
from hyperweft.tables.text import as_arrow, replaced, trimmed

BETWEEN_WORDS = r"[^\pL\pN\pM]+"
# Scripts with no spaces between words. Each character counts as one.
UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"


@dataclass(frozen=True, eq=False, kw_only=True)
class Tokens(CategoryColumn):
    """Each tag or word is an edge."""

    separator: str = field(repr=False)

    def parse(self, cells: Any) -> tuple[Any, list[Any]]:
        rows, tokens = _split(as_arrow(cells), self.kind, self.separator, self.keep_case)
        codes, unseen = super().parse(tokens)
        matrix = _matrix(rows, codes[:, 0], (len(cells), len(self.values)))
        return matrix, unseen if self.kind == "tags" else []


def is_list(array: pa.Array) -> bool:
    return isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def read_tokens(
    name: Any, kind: str, array: pa.Array, keep_case: bool, mark: str | None = None
) -> Read:
    """A word that only one row uses joins nothing, and one in most rows tells nothing."""
    separator = ","
    if kind == "tags" and not is_list(array):
        separator = mark or likeliest_mark(trimmed(array))
    rows, tokens = _split(array, kind, separator, keep_case)
    categories = categorise(tokens, keep_case)
    matrix = _matrix(rows, categories.codes, (len(array), len(categories.values)))
    values = categories.values
    if kind == "words":
        counts = np.bincount(matrix.indices, minlength=len(values))
        kept = np.flatnonzero((counts > 1) & (counts <= max(len(array) / 2, 10)))
        matrix, values = matrix[:, kept], [values[code] for code in kept.tolist()]
    each = matrix.nnz / max(np.count_nonzero(np.diff(matrix.indptr)), 1)
    column = Tokens(
        name=name,
        kind=kind,
        reading=f"{counted(len(values), kind[:-1])}, {each:.1f} to a cell",
        values=values,
        notes=merge_notes(name, categories),
        keep_case=keep_case,
        separator=separator,
    )
    return column, matrix


def as_sentences(cells: Any) -> pa.Array:
    """Plain text for each cell of a column of words, even if they came as lists."""
    if is_list(array := as_arrow(cells)):
        array = from_strings([" ".join(map(str, words or ())) for words in array.to_pylist()])
    return trimmed(array)


def split_words(text: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = replaced(text, UNSPACED, r" \1 ")
    return pc.split_pattern_regex(text, BETWEEN_WORDS)


def _split(array: pa.Array, kind: str, separator: str, keep_case: bool) -> tuple[np.ndarray, Any]:
    """Every token, and the row that it is in."""
    if not is_list(array):
        text = trimmed(array)
        if kind == "tags":
            array = split_lists(text, separator)
        else:
            array = split_words(text if keep_case else pc.utf8_lower(text))
    lengths = pc.list_value_length(array)
    filled = np.flatnonzero(to_numpy(lengths.is_valid()))
    return np.repeat(filled, to_numpy(lengths.drop_null())), pc.list_flatten(array)


def _matrix(rows: np.ndarray, codes: np.ndarray, shape: tuple[int, int]) -> sp.csr_array:
    known = codes >= 0
    return sp.csr_array((np.ones(known.sum(), bool), (rows[known], codes[known])), shape)
