"""Multiple imputation from a hot deck, for gaps that the labelled rows did not teach.

Such a row is completed several times, each from one of the labelled rows nearest to it in the
cells that it has. Its score is the mean of theirs, and their variance is what the gap hides
(Rubin 1987, Multiple Imputation for Nonresponse in Surveys).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.layout import Layout, Rows
from hyperweft.tables.encoder import ORDERED
from hyperweft.tables.table import EncodedTable

MAX_DONORS, MAX_DRAWS = 300, 12
# The models and their calibration know a gap that this share of the labelled rows have.
TAUGHT_SHARE = 0.05
# Gaps in columns with less of the weight get one draw, which keeps the row familiar.
LEAST_SHARE = 0.03
# Enough to flag a row, and no less: the draws have already lowered its confidence.
LEAST_FAMILIARITY = 0.45


@dataclass(frozen=True, eq=False)
class HotDeck:
    """`points` and `edges` are the donors'.

    Attributes:
        scales: Each coordinate's weight in the distance to a donor.
        shares: Each column's part of those weights; 0 if its gaps were taught.
        error: The mean squared error of held-out scores.
    """

    points: np.ndarray
    edges: sp.csr_array
    scales: np.ndarray
    shares: np.ndarray
    error: float

    @classmethod
    def fit(
        cls, layout: Layout, table: EncodedTable, donors: Rows, scales: np.ndarray, error: float
    ) -> Self:
        """`table` holds the cells of the `donors`."""
        count, variances = len(layout.cohesion), (donors.points * scales).var(axis=0)
        shares = np.bincount(layout.columns, variances, count) / (variances.sum() or 1)
        untaught = _empty_cells(table, count).mean(axis=0) < TAUGHT_SHARE
        shares = shares.clip(min=1e-9) * untaught
        return cls(donors.points, donors.edges, scales, shares, max(error, 1e-6))

    def gaps(self, table: EncodedTable) -> np.ndarray:
        """Rows by columns: the cells to fill."""
        return _empty_cells(table, len(self.shares)) & (self.shares > 0)

    def draws(self, gaps: np.ndarray) -> np.ndarray:
        """How many times each row is to be completed."""
        most = min(int(len(self.points) ** 0.5) + 2, MAX_DRAWS, len(self.points))
        return np.where(gaps @ self.shares < LEAST_SHARE, gaps.any(axis=1), most)

    def completed(
        self, rows: Rows, in_points: np.ndarray, in_edges: np.ndarray, draws: np.ndarray
    ) -> Rows:
        """Each row `draws` times. The masks mark the coordinates and edges to fill."""
        weights, points = np.square(self.scales, dtype=float) * ~in_points, self.points
        squares = weights @ np.square(points, dtype=float).T - 2 * weights * rows.points @ points.T
        squares += 1e-9 * np.arange(len(points))  # Rounding must not decide ties.
        copies, ranks = np.nonzero(np.arange(draws.max()) < draws[:, None])
        donors, rows = np.argsort(squares, axis=1)[copies, ranks], rows.take(copies)
        return rows._replace(
            points=np.where(in_points[copies], points[donors], rows.points),
            edges=sp.csr_array(rows.edges + self.edges[donors].multiply(in_edges[copies])),
        )

    def familiarity(self, hidden: np.ndarray) -> np.ndarray:
        """Under a half where gaps hide more variance than the models get wrong anyway."""
        return (1 / (1 + np.square(hidden / self.error))).clip(min=LEAST_FAMILIARITY)


def _empty_cells(table: EncodedTable, count: int) -> np.ndarray:
    """Rows by columns. No tag is an answer, and a text's pieces count where its words do not."""
    empty = np.zeros((len(table), count), bool)
    for position, column in enumerate(table.columns):
        if column.values and column.kind in ORDERED:
            empty[:, position] = np.isnan(np.asarray(table.cells[position]))
        elif column.values and column.kind == "category":
            empty[:, position] = table.codes_of(position) < 0
    return empty
