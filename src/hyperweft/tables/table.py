"""A table, encoded once. Models read its numbers, codes and tokens; edges are one more view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel, slices
from hyperweft.tables.anchors import Anchors
from hyperweft.tables.bins import Bins
from hyperweft.tables.column import Column, Memberships
from hyperweft.tables.encoder import ORDERED, TOKENS, Encoder
from hyperweft.tables.frames import columns_of, find_column, in_column
from hyperweft.tables.text import matches
from hyperweft.tables.tokens import as_sentences
from hyperweft.tables.vectors import coordinates_of

CHUNK_ROWS, RUN_ROWS = 2**13, 2**16


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """Some rows, as an encoder reads them. `table[rows]` selects by slice, mask or positions.

    Attributes:
        cells: For each of the encoder's columns, what its `parse` gave; `None` if it is left out,
            and for the neighbours, which are searched for when their edges are first read.
        notes: Sentences about cells of new rows that could not be used.
        texts: For the position of each column of words, its cells as they were written.
    """

    encoder: Encoder
    cells: tuple[np.ndarray | sp.csr_array | None, ...] = field(repr=False)
    notes: tuple[str, ...] = ()
    texts: dict[int, pa.Array] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, frame: Any, encoder: Encoder) -> Self:
        """New rows. A value not seen before counts as missing."""
        named = columns_of(frame)
        wanted = {str(each.name) for each in encoder.columns}
        for name in [name for name in named if f"{name}[0]" in wanted]:
            named |= coordinates_of(name, named[name])

        def parse(column: Column) -> tuple[Any, list[Any]]:
            if not column.values:
                return None, []
            try:
                name = find_column(named, column.name)
            except InputError:
                cause = f"the new rows have no column {column.name!r}"
                raise InputError(f"{cause}; theirs are {listing(named, 25)}") from None
            with in_column(name):
                return column.parse(named[name])

        own = encoder.without_neighbours()
        cells, strays = zip(*in_parallel(parse, own.columns), strict=True)
        notes = tuple(
            f"In column {column.name!r} of the new rows, passed over {listing(values, 4)}: "
            + (f"not a {column.kind}." if column.kind in ORDERED else "not seen before.")
            for column, values in zip(own.columns, strays, strict=True)
            if values
        )
        table, last = cls(own, cells, notes, texts_of(own, named)), encoder.columns[-1]
        return table.joined_to(last) if isinstance(last, Anchors) else table

    @classmethod
    def of_incidence(cls, incidence: sp.csr_array) -> Self:
        """Vertices outside a table, as one column whose tags are their edges."""
        edges = Column(name="edges", kind="tags", reading="", values=range(incidence.shape[1]))
        return cls(Encoder((edges,)), (incidence,))

    def joined_to(self, anchors: Anchors) -> Self:
        """With neighbour edges."""
        return replace(self, encoder=Encoder((*self.columns, anchors)), cells=(*self.cells, None))

    def without_neighbours(self) -> Self:
        encoder = self.encoder.without_neighbours()
        return replace(self, encoder=encoder, cells=self.cells[: len(encoder.columns)])

    @property
    def columns(self) -> tuple[Column, ...]:
        """How each column was read."""
        return self.encoder.columns

    def __len__(self) -> int:
        return next(each.shape[0] for each in self.cells if each is not None)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        cells = tuple(None if each is None else each[rows] for each in self.cells)
        if not self.texts:
            return replace(self, cells=cells)
        chosen = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        chosen = from_numpy(np.flatnonzero(chosen) if chosen.dtype == bool else chosen)
        texts = {column: text.take(chosen) for column, text in self.texts.items()}
        return replace(self, cells=cells, texts=texts)

    @property
    def numbers(self) -> np.ndarray:
        """Rows by `encoder.number_columns`, as written; dates in seconds; NaN where missing."""
        return self._stacked([cells[:, None] for _, cells in self._of_kind(*ORDERED)], float)

    @property
    def missing(self) -> np.ndarray:
        """Which of `numbers` are missing."""
        return self._stacked([np.isnan(c)[:, None] for _, c in self._of_kind(*ORDERED)], bool)

    @cached_property
    def scores(self) -> np.ndarray:
        """`numbers` as standard scores, in single precision; 0 where missing."""
        scaled = [(c.scale, cells) for c, cells in self._of_kind(*ORDERED) if isinstance(c, Bins)]
        scores = in_parallel(lambda each: each[0].scores(each[1])[:, None], scaled)
        return self._stacked(scores, np.float32)

    @cached_property
    def codes(self) -> np.ndarray:
        """Rows by `encoder.category_columns`: positions in a column's `values`, or -1."""
        blocks = [column.memberships(cells) for column, cells in self._of_kind("category")]
        return self._stacked(blocks, np.int32)

    def codes_of(self, position: int) -> np.ndarray:
        """The `codes` of the category at this position in `columns`."""
        return np.asarray(self.columns[position].memberships(self.cells[position]))[:, 0]

    @property
    def tokens(self) -> tuple[sp.csr_array, ...]:
        """For each of `encoder.token_columns`, a Boolean matrix of rows by its tags or words."""
        return tuple(cells for _, cells in self._of_kind(*TOKENS))

    @property
    def has_text(self) -> np.ndarray:
        """A mask of the rows that have a letter or a digit in some column of words."""
        found = [matches(text, r"[\pL\pN]") for text in self.texts.values()]
        return np.any([np.zeros(len(self), bool), *found], axis=0)

    @cached_property
    def memberships(self) -> np.ndarray:
        """How many edges hold each row."""
        counts = np.concatenate(self.without_neighbours()._in_runs(EncodedTable._memberships))
        last = self.columns[-1]
        return counts + (counts > 0) * np.int32(last.count) if isinstance(last, Anchors) else counts

    @cached_property
    def edge_sizes(self) -> np.ndarray:
        """Those of the columns' own edges, which come before the neighbour edges."""
        return self.counts(np.zeros(len(self), np.int8), 1).toarray()[0]

    def counts(self, classes: np.ndarray, count: int) -> sp.csr_array:
        """How many rows of each class are in each of the columns' own edges. -1 is no class."""

        def of_column(read: tuple[Column, Any]) -> sp.csr_array:
            members, width = read[0].memberships(read[1]), len(read[0].values) + 1
            if not isinstance(members, np.ndarray):
                keys = np.repeat(shifted, np.diff(members.indptr)) * width + members.indices + 1
            else:
                keys = (members.T + (shifted * width + 1)).ravel()
            if (count + 1) * width <= len(keys):
                found = np.bincount(keys, minlength=(count + 1) * width).reshape(-1, width)
                return sp.csr_array(found[1:, 1:])
            entries = np.ones(len(keys), int), np.divmod(keys, width)
            return sp.csr_array(entries, (count + 1, width))[1:, 1:]

        shifted = classes.astype(np.intp) + 1
        return sp.hstack(in_parallel(of_column, self.without_neighbours()._of_kind()), "csr")

    def incidence(self, *kinds: str) -> sp.csr_array:
        """A Boolean matrix of rows by edges: all of them, or `encoder.edges_of_kind(*kinds)`."""
        columns = self._of_kind(*kinds)
        parts = in_parallel(
            lambda rows: _incidence([(c, cells[rows]) for c, cells in columns], rows),
            _runs(len(self)),
        )
        return sp.vstack(parts, format="csr") if len(parts) > 1 else parts[0]

    def _of_kind(self, *kinds: str) -> list[tuple[Column, Any]]:
        return [
            (column, self._neighbours if isinstance(column, Anchors) else cells)
            for column, cells in zip(self.columns, self.cells, strict=True)
            if column.values and (column.kind in kinds or not kinds)
        ]

    @cached_property
    def _neighbours(self) -> np.ndarray:
        anchors, own = self.columns[-1], self.without_neighbours()
        assert isinstance(anchors, Anchors)
        points = own._in_runs(lambda run: anchors.place(run.scores, run.incidence()))
        return anchors.join(np.concatenate(points), self.memberships > 0)

    def _memberships(self) -> np.ndarray:
        counts = np.zeros(len(self), np.int32)
        for column, cells in self._of_kind():
            members = column.memberships(cells)
            if not isinstance(members, np.ndarray):
                counts += np.diff(members.indptr)
            else:
                for each in members.T:
                    counts += each >= 0
        return counts

    def _in_runs(self, work: Callable[[Self], np.ndarray]) -> list[np.ndarray]:
        return in_parallel(lambda rows: work(self[rows]), _runs(len(self)))

    def _stacked(self, blocks: Sequence[np.ndarray], dtype: type) -> np.ndarray:
        """`np.hstack`, a few rows at a time so that the strided writes stay in the cache."""
        joined: np.ndarray = np.empty((len(self), sum(each.shape[1] for each in blocks)), dtype)

        def copy(start: int) -> None:
            rows = slice(start, start + CHUNK_ROWS)
            joined[rows] = np.concatenate([block[rows].T for block in blocks]).T

        if blocks:
            in_parallel(copy, range(0, len(joined), CHUNK_ROWS))
        return joined


def _runs(count: int) -> list[slice]:
    """Of rows that fit in the cache. There is one even if there are no rows."""
    return slices(count, count // RUN_ROWS + 1)


def _incidence(columns: list[tuple[Column, Any]], rows: slice) -> sp.csr_array:
    blocks = ((column.memberships(cells), len(column.values)) for column, cells in columns)
    parts = []
    for sparse, run in groupby(blocks, lambda block: sp.issparse(block[0])):
        alike = list(run)
        parts += [matrix for matrix, _ in alike] if sparse else [_matrix(alike)]
    if len(parts) > 1:
        return sp.hstack(parts, format="csr")
    return parts[0] if parts else sp.csr_array((rows.stop - rows.start, 0), dtype=bool)


def _matrix(blocks: list[tuple[Memberships, int]]) -> sp.csr_array:
    """Number the edges of several columns in one sequence, and list each row's numbers."""
    codes = np.concatenate([block.T for block, _ in blocks], dtype=np.int32)
    firsts = np.cumsum([0, *(count for _, count in blocks)], dtype=np.int32)
    offsets = np.repeat(firsts[:-1], [block.shape[1] for block, _ in blocks])
    filled = codes >= 0
    codes += offsets[:, None]
    if codes.max(initial=-1) >= firsts[-1]:  # SciPy would not check, and a file may be at fault.
        raise InputError("the model is damaged: a column names more edges than it has")
    starts = np.append(np.int32(0), filled.sum(axis=0, dtype=np.int32).cumsum())
    members = codes.T.ravel() if filled.all() else codes.T.ravel()[filled.T.ravel()]
    starts = starts.astype(np.int32 if len(members) < 2**31 else np.int64)
    shape = (codes.shape[1], int(firsts[-1]))
    return sp.csr_array((np.ones(len(members), bool), members, starts), shape)


def texts_of(encoder: Encoder, named: Mapping[Any, Any]) -> dict[int, pa.Array]:
    return {
        position: as_sentences(named[find_column(named, each.name)])
        for position, each in enumerate(encoder.columns)
        if each.kind == "words" and each.values
    }
