"""Cells by their form, which is their text with each digit but 0 as 1.

A million amounts have a few thousand forms, and a pattern need only be tried on those.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import from_numpy, text_buffers, to_numpy
from hyperweft.tables.text import matches

ONES = bytes.maketrans(b"23456789", b"1" * 8)


@dataclass(frozen=True)
class Forms:
    """Cell i has the form `texts[codes[i]]`. `digits` are those of all the cells, in order."""

    texts: pa.Array
    codes: np.ndarray
    digits: np.ndarray

    @classmethod
    def of(cls, text: pa.Array) -> Self:
        starts, characters = text_buffers(text)
        ones = np.frombuffer(ONES, np.uint8).take(characters)
        encoded = _texts(starts, ones).dictionary_encode()
        digits = characters.compress(_are_digits(characters))
        return cls(encoded.dictionary, to_numpy(encoded.indices), digits)

    def matches(self, pattern: str) -> np.ndarray:
        """For each cell."""
        return matches(self.texts, pattern)[self.codes]

    def cells(self) -> pa.Array:
        """The `texts` may have been rewritten, if their digits were left alone."""
        starts, characters = text_buffers(self.texts.take(from_numpy(self.codes)))
        characters = characters.copy()
        characters[np.flatnonzero(_are_digits(characters))] = self.digits
        return _texts(starts, characters)


def _are_digits(characters: np.ndarray) -> np.ndarray:
    return characters - ord("0") < 10


def _texts(starts: np.ndarray, characters: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(characters)]
    return pa.Array.from_buffers(pa.large_string(), len(starts) - 1, buffers)
