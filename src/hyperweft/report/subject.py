"""What a page or a workbook is about: a result, and all that is known of its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import locate
from hyperweft.core.matching import rows_meant
from hyperweft.core.results import Embedding
from hyperweft.metrics.column_profile import ColumnProfile, profile_columns
from hyperweft.metrics.community_profile import Ties
from hyperweft.report.groups import Groups, Reportable
from hyperweft.tables.encoder import Encoder
from hyperweft.tables.frames import columns_of, find_column
from hyperweft.tables.hypergraph import column_ids
from hyperweft.tables.kinds import read_columns
from hyperweft.tables.table import EncodedTable


@dataclass(frozen=True, eq=False)
class Subject:
    """
    Attributes:
        cells: The table's columns as they were written.
        places: For each vertex, its row in those; `None` if they are in its order.
        shown: The columns that were asked for, though they were left out.
        described: The columns to profile, though they were not learned from; and their kinds.
        row_numbers: For each vertex, its row as a spreadsheet shows the file.
        shows_ids: Whether the vertex ids may appear.
        scores: Those against a truth.
    """

    result: Reportable
    cells: Mapping[Any, Any] = field(default_factory=dict)
    places: np.ndarray | None = None
    shown: tuple[Any, ...] = ()
    described: Mapping[Any, str | None] = field(default_factory=dict)
    row_numbers: np.ndarray | None = None
    shows_ids: bool = True
    scores: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.result, Reportable):
            raise InputError("this must be a result of cluster, label, embed, rank or recover")
        if self.result.data is None:
            raise InputError("this needs the data, which a result loses when it is pickled")

    @classmethod
    def of(
        cls, result: Any, table: Any = None, show: Iterable[Any] = (), describe: Iterable[Any] = ()
    ) -> Self:
        """With a table that has the result's rows, in any order that its ids or index tell."""
        bare = cls(result := getattr(result, "sample", None) or result)
        show, describe = ([each] if isinstance(each, str) else each for each in (show, describe))
        if table is None:
            if show or describe:
                raise InputError("to show or describe a column, pass the table too")
            return bare
        cells, data, places = columns_of(table), result.data, None
        if (id := getattr(data, "id_column", None)) is not None and id in cells:
            places = locate(column_ids(id, cells[id]), result.vertices)
        if places is None or (places < 0).any():
            count, named = len(next(iter(cells.values()))), getattr(data, "has_ids", True)
            places = rows_meant(table, count, result.vertices, "the table's cells", named=named)
        return replace(
            bare,
            cells=cells,
            places=places,
            shown=tuple(find_column(cells, name) for name in show),
            described=dict.fromkeys(find_column(cells, name) for name in describe),
        )

    @property
    def hypergraph(self) -> Hypergraph | None:
        return self.result.data if isinstance(self.result.data, Hypergraph) else None

    @property
    def table(self) -> EncodedTable | None:
        return None if self.hypergraph is None else self.hypergraph.table

    @property
    def is_table(self) -> bool:
        return self.hypergraph is not None and self.hypergraph.is_of_table

    @property
    def thing(self) -> str:
        """What the reader calls a vertex."""
        return "row" if self.is_table else "item"

    @cached_property
    def ids(self) -> np.ndarray:
        """What the reader knows each vertex by."""
        if self.shows_ids:
            return self.result.vertices
        return (
            np.arange(len(self.result.vertices)) if self.row_numbers is None else self.row_numbers
        )

    @cached_property
    def groups(self) -> Groups:
        if isinstance(self.result, Embedding):
            from hyperweft.report.embedding import clumps

            return clumps(self.result)
        return Groups.of(self.result)

    @cached_property
    def ties(self) -> Ties | None:
        """For a network whose pins are at hand."""
        if self.hypergraph is None or self.is_table or self.hypergraph.is_sharded:
            return None
        return Ties.of(self.hypergraph, self.groups.codes, len(self.groups.names))

    @cached_property
    def profile(self) -> list[ColumnProfile]:
        """The described columns, and then the others, the most telling first."""
        members, found = self.groups.matrix, []
        if self.described:
            columns, cells = zip(*read_columns(self.cells, self.described, False), strict=True)
            for each in (each for each in columns if not each.values):
                raise InputError(f"the column {each.name!r} cannot be described; {each.reading}")
            table = EncodedTable(Encoder(columns), cells)
            found = profile_columns(table if self.places is None else table[self.places], members)
        own = [] if self.table is None else profile_columns(self.table, members)
        return found + [each for each in own if each.name not in self.described]
