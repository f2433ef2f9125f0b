"""Clusters that are each one or more components of a mixture, and so can have any shape.

    P(cluster g | row) ∝ (Σ_{c ∈ g} P(component c | row))^(1/T)

The temperature T is 1 unless refits disagree more often than the mixture itself expects.

Baudry, Raftery, Celeux, Lo and Gottardo (2010), Combining mixture components for clustering.
Journal of Computational and Graphical Statistics 19.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.basics.threads import in_parallel
from hyperweft.models.cells import Cells, Variables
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
        """Rows by clusters; all zero for an empty row."""
        width = len(self.mixture) * (1 + len(self.variables.amounts))
        step = max(CHUNK_ENTRIES // width, 1_000)

        def part(start: int) -> np.ndarray:
            some = rows[start : start + step]
            return (self.probabilities(self.variables.cells(some)) * _filled(some)).T

        return np.vstack(in_parallel(part, range(0, max(len(rows), 1), step)))

    def probabilities(self, cells: Cells) -> np.ndarray:
        """Clusters by rows."""
        members = self.clusters == np.arange(self.n_clusters)[:, None]
        odds = (members @ self.mixture.predict(cells)) ** (1 / self.temperature)
        return odds / odds.sum(axis=0)

    def labels(self, cells: Cells) -> np.ndarray:
        return self.probabilities(cells).argmax(axis=0)


def _filled(rows: EncodedTable) -> np.ndarray:
    filled = np.zeros(len(rows), bool)
    for column, cells in zip(rows.columns, rows.cells, strict=True):
        if cells is None or not column.values or column.kind == "neighbours":
            continue
        if isinstance(cells, sp.csr_array):
            filled |= np.diff(cells.indptr) > 0
        else:
            filled |= ~np.isnan(cells) if cells.ndim == 1 else cells[:, 0] >= 0
    return filled
