"""The record of how a table became edges, which can place new rows on the same edges."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel
from hyperweft.tables.anchors import Anchors
from hyperweft.tables.bins import Bins
from hyperweft.tables.column import Column, Memberships, Read
from hyperweft.tables.frames import columns_of, find_column, in_column

ORDERED = ("number", "date")
CHUNK_ROWS = 2**13


@dataclass(frozen=True, eq=False)
class Table:
    """How each column was read.

    Attributes:
        columns: In the table's order, those left out as ids included; then the neighbour edges,
            if there are any, as one more of the kind `"neighbours"`. Edges are in the same order.
        numbers: Standard scores, a column for each of the kind `"number"` or `"date"`, with 0 for
            a missing cell; `None` if there is no such column.
    """

    columns: tuple[Column, ...]
    numbers: np.ndarray | None = field(repr=False)

    @cached_property
    def edge_columns(self) -> np.ndarray:
        """For each edge, the position of its column in `columns`."""
        return np.repeat(np.arange(len(self.columns)), [len(each.values) for each in self.columns])

    @property
    def number_columns(self) -> np.ndarray:
        """For each column of `numbers`, its position in `columns`."""
        return np.flatnonzero([each.kind in ORDERED for each in self.columns])

    def edges_of_kind(self, *kinds: str) -> np.ndarray:
        """A mask of the edges whose column is of one of these kinds."""
        return np.array([each.kind in kinds for each in self.columns])[self.edge_columns]

    def encode(self, frame: Any) -> sp.csr_array:
        """The incidence of new rows on the same edges. A value not seen before is in no edge."""
        return self.place(frame)[0]

    def place(self, frame: Any) -> tuple[sp.csr_array, np.ndarray | None, tuple[str, ...]]:
        """`encode`, what `numbers` would hold for the new rows, and notes on unusable cells."""
        cells = columns_of(frame)
        used = [each for each in self.columns if each.values and not isinstance(each, Anchors)]

        def parse(column: Column) -> tuple[Any, list[Any]]:
            try:
                name = find_column(cells, column.name)
            except InputError:
                cause = f"the new rows have no column {column.name!r}"
                raise InputError(f"{cause}; theirs are {listing(cells, 25)}") from None
            with in_column(name):
                return column.parse(cells[name])

        parsed, strays = zip(*in_parallel(parse, used), strict=True)
        reads = list(zip(used, parsed, strict=True))
        incidence, numbers = incidence_of(reads), numbers_of(reads)
        if isinstance(last := self.columns[-1], Anchors) and numbers is not None:
            incidence = with_neighbours(incidence, numbers, last)
        notes = tuple(
            f"In column {column.name!r} of the new rows, passed over {listing(values, 4)}: "
            + (f"not a {column.kind}." if column.kind in ORDERED else "not seen before.")
            for column, values in zip(used, strays, strict=True)
            if values
        )
        return incidence.astype(float), numbers, notes


def incidence_of(reads: Sequence[Read]) -> sp.csr_array:
    """The Boolean incidence of these columns' edges, side by side."""
    used = [(column, parsed) for column, parsed in reads if column.values]
    blocks = in_parallel(lambda read: (read[0].memberships(read[1]), len(read[0].values)), used)
    parts = []
    for sparse, run in groupby(blocks, lambda block: sp.issparse(block[0])):
        alike = list(run)
        parts += [matrix for matrix, _ in alike] if sparse else [_matrix(alike)]
    return parts[0] if len(parts) == 1 else sp.hstack(parts, format="csr")


def numbers_of(reads: Sequence[Read]) -> np.ndarray | None:
    ordered = [(c, parsed) for c, parsed in reads if isinstance(c, Bins) and c.kind in ORDERED]
    if not ordered:
        return None
    scores = in_parallel(lambda read: read[0].scale.scores(read[1]), ordered)
    return _side_by_side([each[:, None] for each in scores], np.float32)


def with_neighbours(incidence: sp.csr_array, numbers: np.ndarray, anchors: Anchors) -> sp.csr_array:
    joined = _matrix([(anchors.join(numbers, incidence), len(anchors.values))])
    return sp.hstack([incidence, joined], format="csr")


def _matrix(blocks: list[tuple[Memberships, int]]) -> sp.csr_array:
    """Number the edges of several columns in one sequence, and list each row's numbers."""
    codes = _side_by_side([block for block, _ in blocks], np.int32)
    firsts = np.cumsum([0, *(count for _, count in blocks)])
    filled = codes >= 0 if codes.min(initial=0) < 0 else None
    codes += np.repeat(firsts[:-1], [block.shape[1] for block, _ in blocks]).astype(np.int32)
    if filled is None:
        starts, members = np.arange(len(codes) + 1) * codes.shape[1], codes.ravel()
    else:
        starts, members = np.append(0, np.count_nonzero(filled, axis=1).cumsum()), codes[filled]
    starts = starts.astype(np.int32 if len(members) < 2**31 else np.int64)
    return sp.csr_array((np.ones(len(members), bool), members, starts), (len(codes), firsts[-1]))


def _side_by_side(blocks: list[np.ndarray], dtype: type) -> np.ndarray:
    """`np.hstack`, a few rows at a time so that the strided writes stay in the cache."""
    joined: np.ndarray = np.empty((len(blocks[0]), sum(each.shape[1] for each in blocks)), dtype)

    def copy(start: int) -> None:
        rows = slice(start, start + CHUNK_ROWS)
        joined[rows] = np.concatenate([block[rows].T for block in blocks]).T

    in_parallel(copy, range(0, len(joined), CHUNK_ROWS))
    return joined
