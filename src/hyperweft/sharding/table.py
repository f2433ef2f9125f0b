"""A table too long for memory. A model is fitted to a sample of it, and applied piece by piece."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from hyperweft.backends.pool import Pool
from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.basics.memory import check_fits
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import distinct_ids
from hyperweft.io.memberships import encode_column
from hyperweft.io.options import ReadOptions
from hyperweft.io.rows import hypergraph_of_rows, id_column
from hyperweft.io.table import FileTable, Skipped
from hyperweft.sharding.pieces import Pieces

SAMPLE_ROWS, FEWEST_ROWS = 50_000, 2_000
# About what a fit takes for each cell of its rows.
CELL_BYTES = 400


@dataclass(frozen=True, eq=False, repr=False)
class ShardedTable:
    """A table whose rows stay on disk or on workers. `hyperweft.shard` makes one.

    `cluster`, `label` and `embed` learn from a sample and all the labelled rows, and then give
    every row its result. The result's `sample` is that of the rows which were learned from.

    Example:
        >>> import pandas as pd
        >>> pd.DataFrame({"x": np.arange(60_000) % 7}).to_parquet("long.parquet")
        >>> hw.shard("long.parquet", memory_limit="1GB")
        ShardedTable(60,000 rows, 1 piece)
    """

    pool: Pool
    pieces: Pieces
    options: ReadOptions
    # Where each piece starts, and where the last ends.
    firsts: np.ndarray
    # How many of the file's rows, empty ones too, lie between the header and each piece.
    above: np.ndarray
    # The rows at hand, their ascending positions, and their numbers in the file.
    rows: pa.Table
    positions: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, pool: Pool, pieces: Pieces, options: ReadOptions) -> Self:
        """With a uniform sample: the rows that draw the lowest of some random numbers."""
        room = (pool.memory_limit or np.inf) / (2 * CELL_BYTES * len(pieces.head.columns))
        count = int(np.clip(room, min(FEWEST_ROWS, SAMPLE_ROWS), SAMPLE_ROWS))
        firsts, above, draws, parts = [0], [0], np.empty(0), list[Chosen]()
        arguments, skipped = ((number, count) for number in range(pieces.count)), Skipped()
        for length, span, left, own, part in pieces.in_turn(pool, _lowest_draws, arguments):
            draws, skipped = np.append(draws, own), skipped + left
            kept = np.sort(np.argsort(draws)[:count])
            draws, parts = draws[kept], [_joined([*parts, part.after(firsts[-1], above[-1])], kept)]
            firsts.append(firsts[-1] + length)
            above.append(above[-1] + span)
        if not len(draws):
            raise InputError("there are no rows")
        head = replace(pieces.head, notes=pieces.head.notes_with(skipped), skipped=skipped)
        return cls(
            pool, replace(pieces, head=head), options, np.array(firsts), np.array(above), *parts[0]
        )

    @property
    def n_vertices(self) -> int:
        return int(self.firsts[-1])

    @property
    def is_at_hand(self) -> bool:
        return len(self.positions) == self.n_vertices

    @cached_property
    def vertices(self) -> np.ndarray:
        """The ids of all the rows, which come to this process."""
        if (name := id_column(self.cells, self.options)) is None:
            return np.arange(self.n_vertices)
        whole = replace(self.cells, columns={name: self.pieces.column(self.pool, name)})
        ids, rows = encode_column(whole, name)
        return distinct_ids(ids[rows] if rows.min() >= 0 else [None], "vertex")

    @property
    def cells(self) -> FileTable:
        """The rows at hand."""
        columns = {name: self.rows[name] for name in self.pieces.head.columns}
        return replace(self.pieces.head, columns=columns, aside=None, numbers=self.numbers)

    def including(self, choose: Callable[[pa.Table, np.ndarray], np.ndarray]) -> Self:
        """With the rows at hand too that `choose(rows, their positions)` marks, in any piece."""
        if self.is_at_hand:
            return self
        parts = [Chosen(self.rows, self.positions, self.numbers)]
        arguments = ((choose, first) for first in self.firsts[:-1].tolist())
        for number, part in enumerate(self.pieces.in_turn(self.pool, _chosen, arguments)):
            parts.append(part.after(self.firsts[number], self.above[number]))
            needed = CELL_BYTES * self.rows.num_columns * sum(len(each.rows) for each in parts[1:])
            check_fits(
                needed,
                "a fit to all the labelled rows",
                self.pool.memory_limit,
                "give fewer labels",
            )
        positions = np.concatenate([each.positions for each in parts])
        rows, positions, numbers = _joined(parts, np.unique(positions, return_index=True)[1])
        return replace(self, rows=rows, positions=positions, numbers=numbers)

    def hypergraph(self, held_out: Collection[str] = ()) -> Hypergraph:
        """That of the rows at hand, each under the id that it has in the whole."""
        h = hypergraph_of_rows(self.cells, {}, self.options, held_out)
        h = h.unweighted() if self.options.unweighted else h
        if self.is_at_hand:
            return h
        note = (
            f"The figures here are of a sample: {len(self.positions):,} of the {self.n_vertices:,} "
            "rows. The others get their results from a model of it."
        )
        return replace(
            h, _vertices=h.vertices if h.has_ids else self.positions, notes=(note, *h.notes)
        )

    def runs(self, function: Callable[..., Any], *shared: Any) -> Iterator[tuple[slice, Any]]:
        """For each piece, which of the rows at hand it holds, and `function(piece, *shared)`."""
        bounds = np.searchsorted(self.positions, self.firsts).tolist()
        found = self.pieces.in_turn(self.pool, function, shared=shared)
        for number, each in enumerate(found):
            yield slice(*bounds[number : number + 2]), each

    def __repr__(self) -> str:
        rows, pieces = counted(self.n_vertices, "row"), counted(self.pieces.count, "piece")
        return f"ShardedTable({rows}, {pieces})"


class Chosen(NamedTuple):
    """Some rows, their positions among the records, and their numbers in the file."""

    rows: pa.Table
    positions: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, piece: FileTable, places: np.ndarray) -> Self:
        numbers = places + 1 if piece.numbers is None else piece.numbers[places]
        return cls(piece.arrow.take(from_numpy(places)), places, numbers)

    def after(self, records: int, rows: int) -> Self:
        return self._replace(positions=self.positions + records, numbers=self.numbers + rows)


def _lowest_draws(
    piece: FileTable, number: int, count: int
) -> tuple[int, int, Skipped, np.ndarray, Chosen]:
    draws = np.random.default_rng(number).random(len(piece))
    places = np.arange(len(draws))
    if len(draws) > count:
        places = np.sort(np.argpartition(draws, count - 1)[:count])
    return (
        len(piece),
        piece.span or len(piece),
        piece.skipped,
        draws[places],
        Chosen.of(piece, places),
    )


def _chosen(piece: FileTable, choose: Callable[..., np.ndarray], first: int) -> Chosen:
    return Chosen.of(piece, np.flatnonzero(choose(piece.arrow, first + np.arange(len(piece)))))


def _joined(parts: list[Chosen], kept: np.ndarray) -> Chosen:
    tables, positions, numbers = zip(*parts, strict=True)
    rows = pa.concat_tables(tables, promote_options="permissive").take(from_numpy(kept))
    return Chosen(rows, np.concatenate(positions)[kept], np.concatenate(numbers)[kept])
