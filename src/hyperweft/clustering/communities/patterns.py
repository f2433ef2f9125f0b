"""New patterns from old, made piece by piece: on all threads, and with small temporaries."""

from collections.abc import Callable

import numpy as np

from hyperweft.backends.row_ranges import shards_of
from hyperweft.basics.threads import in_parallel
from hyperweft.core.pins import Pattern, read_only

PIECES = 128


def remade(pattern: Pattern, remake: Callable[[Pattern, slice, slice], Pattern]) -> Pattern:
    """`remake` gets a piece, and the ranges of its rows and of its pins."""

    def work(rows: tuple[int, int]) -> Pattern:
        starts = pattern.starts[rows[0] : rows[1] + 1]
        pins = slice(starts[0], starts[-1])
        piece = Pattern(starts - starts[0], pattern.indices[pins], pattern.n_columns)
        return remake(piece, slice(*rows), pins)

    return stacked(in_parallel(work, shards_of(pattern, PIECES)))


def stacked(pieces: list[Pattern]) -> Pattern:
    """One below another."""
    rows, pins = np.cumsum([(0, 0), *((each.n_rows, len(each.indices)) for each in pieces)], 0).T
    dtype = np.int32 if max(rows[-1], pins[-1], pieces[0].n_columns) < 2**31 else np.int64
    starts, indices = np.zeros(rows[-1] + 1, dtype), np.empty(pins[-1], dtype)

    def copy(i: int) -> None:
        starts[rows[i] + 1 : rows[i + 1] + 1] = pieces[i].starts[1:] + pins[i]
        indices[pins[i] : pins[i + 1]] = pieces[i].indices

    in_parallel(copy, range(len(pieces)))
    return Pattern(read_only(starts), read_only(indices), pieces[0].n_columns)


def rows_of(pattern: Pattern, kept: np.ndarray) -> Pattern:
    """The rows of a mask."""
    return remade(pattern, lambda piece, rows, _: piece.take(np.flatnonzero(kept[rows])))


def mapped(pattern: Pattern, replace: Callable[[np.ndarray, int], np.ndarray], n: int) -> Pattern:
    """With other indices, below n, or -1 for none. `replace` also gets a piece's first row."""

    def remake(piece: Pattern, rows: slice, _: slice) -> Pattern:
        piece = Pattern(piece.starts, replace(piece.indices, rows.start), n)
        if piece.indices.min(initial=0) < 0:
            piece = piece.keeping(piece.indices >= 0)
        return Pattern.of_rows(piece.starts, piece.indices, n)

    return remade(pattern, remake)
