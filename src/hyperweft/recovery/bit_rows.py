"""Gauss–Jordan elimination over GF(2), on rows of bits packed into 64-bit words.

A *tableau* has a row for each unknown. `add_rows` rewrites a sparse sum of unknowns in the terms of
those rows, and `substitute` eliminates one term from all of them.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from hyperweft.backends.jit import subroutine

BIT = np.uint64(1)


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest 1 in a word that has one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), build


@subroutine
def has(row: np.ndarray, bit: int) -> bool:
    return (row[bit >> 6] >> np.uint64(bit & 63)) & BIT != 0


@subroutine
def flip(row: np.ndarray, bit: int) -> None:
    row[bit >> 6] ^= BIT << np.uint64(bit & 63)


@subroutine
def add_rows(total: np.ndarray, tableau: np.ndarray, chosen: np.ndarray, words: int) -> None:
    for row in chosen:
        for word in range(words):
            total[word] ^= tableau[np.uint64(row), word]


@subroutine
def substitute(tableau: np.ndarray, bit: int, change: np.ndarray, words: int) -> None:
    """Add `change` to each row that has `bit`."""
    column, mask = np.uint64(bit >> 6), BIT << np.uint64(bit & 63)
    for row in range(len(tableau)):
        if tableau[row, column] & mask:
            for word in range(words):
                tableau[row, word] ^= change[word]
