"""Clusters that are each one or more components of a mixture, and so can have any shape.

    P(cluster g | row) ∝ (Σ_{c ∈ g} P(component c | row))^(1/T)

The temperature T is 1 unless refits disagree more often than the mixture itself expects.

Baudry, Raftery, Celeux, Lo and Gottardo (2010), Combining mixture components for clustering.
Journal of Computational and Graphical Statistics 19.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.basics.threads import in_parallel
from hyperweft.models.cells import Amount, Cells, Variables
from hyperweft.models.student_mixture import StudentMixture
from hyperweft.tables.table import EncodedTable

CHUNK_ENTRIES = 2**20


@dataclass(frozen=True, eq=False)
class MergedMixture:
    """`clusters` has the cluster of each of the `mixture`'s components."""

    variables: Variables
    mixture: StudentMixture
    clusters: np.ndarray
    temperature: float = 1.0

    uses_neighbours = False

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @serial_algebra()
    def predict(self, rows: EncodedTable) -> np.ndarray:
        """Rows by clusters; all zero for a row that is empty in every column that counts."""
        # With no variables there is one cluster, and any cell puts a row in it.
        columns = np.unique(self.variables.columns).tolist() or range(len(rows.columns))

        def chances(some: EncodedTable) -> np.ndarray:
            return (self.probabilities(self.variables.cells(some)) * _filled(some, columns)).T

        return self._in_parts(chances, rows)

    @serial_algebra()
    def distances(self, rows: EncodedTable) -> np.ndarray:
        """From each row to the component that it suits best. Here a wild cell counts."""
        amounts = tuple(replace(each, fences=Amount.fences) for each in self.variables.amounts)
        variables = replace(self.variables, amounts=amounts)
        misfits = self._in_parts(lambda some: self.mixture.misfits(variables.cells(some)), rows)
        return np.arcsinh(misfits)  # A few wild rows must not set the scale.

    def probabilities(self, cells: Cells) -> np.ndarray:
        """Clusters by rows."""
        members = self.clusters == np.arange(self.n_clusters)[:, None]
        odds = members @ self.mixture.predict(cells)
        if self.temperature != 1:
            odds = np.exp(np.log(odds) / np.float32(self.temperature))
        return odds / odds.sum(axis=0)

    def labels(self, cells: Cells) -> np.ndarray:
        return self.probabilities(cells).argmax(axis=0)

    def _in_parts(
        self, measure: Callable[[EncodedTable], np.ndarray], rows: EncodedTable
    ) -> np.ndarray:
        width = len(self.mixture) * (1 + len(self.variables.amounts))
        step = max(CHUNK_ENTRIES // width, 1_000)
        starts = range(0, max(len(rows), 1), step)
        return np.concatenate(in_parallel(lambda at: measure(rows[at : at + step]).T, starts), -1).T


def _filled(rows: EncodedTable, columns: Iterable[int]) -> np.ndarray:
    filled = np.zeros(len(rows), bool)
    for position in columns:
        column, cells = rows.columns[position], rows.cells[position]
        if cells is None or not column.values or column.kind == "neighbours":
            continue
        if isinstance(cells, sp.csr_array):
            filled |= np.diff(cells.indptr) > 0
        else:
            filled |= ~np.isnan(cells) if cells.ndim == 1 else cells[:, 0] >= 0
    return filled
