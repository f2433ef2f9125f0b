"""MacKay's alist format for the parity-check matrix of a code."""

from dataclasses import replace

import numpy as np

from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.files import FilePath, read_text

HEADER_LINES = 4


def read_alist(path: FilePath, n_bits: int | None = None) -> Hypergraph:
    """Read the check matrix of a code.

    MacKay lists the bits first, and the `ldpc` package the checks. The file does not say which.

    Args:
        n_bits: The length of a word, which settles it. By default it is the larger count.

    Returns:
        A vertex for each bit and an edge for each check, both numbered from 0. `decode` and
        `recover` take it.

    Example:
        >>> with open("two.alist", "w") as file:
        ...     print("2 1", "1 2", "1 1", "2", "1", "1", "1 2", sep="\\n", file=file)
        >>> hw.read_alist("two.alist")
        Hypergraph(2 vertices, 1 edge, 2 pins)
    """
    rows = _rows(path)
    if not rows or len(rows[0][1]) != 2:
        raise FormatError(
            path, "expected the numbers of bits and checks", rows[0][0] if rows else 1
        )
    bits, checks = rows[0][1]
    if len(rows) != HEADER_LINES + bits + checks:
        cause = f"{bits:,} bits and {checks:,} checks need {HEADER_LINES + bits + checks:,} lines"
        raise FormatError(path, f"{cause}, but there are {len(rows):,}", rows[0][0])
    by_bit = _lists(path, rows[2], rows[HEADER_LINES : HEADER_LINES + bits], checks)
    by_check = _lists(path, rows[3], rows[HEADER_LINES + bits :], bits)
    pins = {(bit, check) for check, members in enumerate(by_check) for bit in members}
    if odd := pins ^ {(bit, check) for bit, own in enumerate(by_bit) for check in own}:
        bit, check = min(odd)
        cause = f"the lists of bit {bit + 1} and check {check + 1} disagree"
        raise FormatError(path, cause, rows[HEADER_LINES + bit][0])
    if n_bits not in (None, bits, checks):
        raise FormatError(path, f"its matrix is {bits:,} by {checks:,}, so not of {n_bits} bits")
    if (n_bits or max(bits, checks)) == bits:
        return Hypergraph.from_edges(by_check, vertices=np.arange(bits))
    note = f"The file lists its {bits:,} checks first, and then its {checks:,} bits."
    return replace(Hypergraph.from_edges(by_bit, vertices=np.arange(checks)), notes=(note,))


def _rows(path: FilePath) -> list[tuple[int, list[int]]]:
    """The number and the numbers of each line that is not blank or a comment."""
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = line.partition("#")[0].split()
        for word in words:
            if not word.isdecimal() or len(word) > 18:
                raise FormatError(path, f"{word[:40]!r} is not a count or an index", number)
        if words:
            rows.append((number, list(map(int, words))))
    return rows


def _lists(
    path: FilePath, sizes: tuple[int, list[int]], rows: list[tuple[int, list[int]]], top: int
) -> list[list[int]]:
    """Indices count from 1, and short lists may be padded with zeros."""
    if len(sizes[1]) != len(rows):
        raise FormatError(path, f"expected {len(rows):,} sizes, not {len(sizes[1]):,}", sizes[0])
    lists = [[index - 1 for index in row if index] for _, row in rows]
    for (number, _), size, indices in zip(rows, sizes[1], lists, strict=True):
        if not size == len(indices) == len(set(indices)) or max(indices, default=-1) >= top:
            raise FormatError(path, f"expected {size} different indices from 1 to {top:,}", number)
    return lists
