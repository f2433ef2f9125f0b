"""The pins of a table. Its models read the columns, so these are listed only when first needed."""

from functools import cached_property

import numpy as np

from hyperweft.core.pins import Pattern, Pins, read_only
from hyperweft.tables.table import EncodedTable

SAMPLE_ROWS = 20_000


class TablePins(Pins):
    def __init__(self, table: EncodedTable) -> None:
        self._table, self._by_edge = table, None
        self.n_vertices, self.n_edges = len(table), len(table.encoder.edge_columns)
        self.count = int(table.memberships.sum())

    @cached_property
    def given(self) -> Pattern:  # type: ignore[override]
        return Pattern.of_matrix(self._table.incidence())

    @cached_property
    def _by_vertex(self) -> Pattern:  # type: ignore[override]
        return self.given

    @property
    def memberships(self) -> np.ndarray:
        return read_only(self._table.memberships)

    def components(self, usable_edges: np.ndarray | None = None) -> np.ndarray:
        """A sample of the rows usually links all the columns' edges, and so all the rows."""
        if usable_edges is None or usable_edges.all():
            table = self._table.without_neighbours()
            sample = table[:: len(table) // SAMPLE_ROWS + 1].incidence()
            of_edges = Pins(by_edge=Pattern.of_matrix(sample)).components()
            if np.ptp(of_edges[self._table.edge_sizes > 0]) == 0:
                return np.cumsum(isolated := self.memberships == 0) * isolated
        return super().components(usable_edges)
