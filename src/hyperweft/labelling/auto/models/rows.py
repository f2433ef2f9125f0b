"""Vertices as rows of a table: what the models that can score any row look at."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.labelling.auto.models.base import Model

# The large edges each get a coordinate. Dense matrices of this order are factorised.
MAX_LARGE_EDGES = 1_000
LEAST_LARGE_SIZE = 10
# Two rows then differ about as much in a numeric column as in an even yes-or-no column.
NUMBER_SCALE, EDGE_SCALE = 0.5, 0.5**0.5
LEAST_COHESION = 0.02


@dataclass(frozen=True)
class Rows:
    """Some rows: their edges, their large edges alone, and their places in space."""

    incidence: sp.csr_array
    large: sp.csr_array
    points: np.ndarray

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> "Rows":
        return Rows(self.incidence[rows], self.large[rows], self.points[rows])


class RowModel(Model, Protocol):
    def scores(self, rows: Rows) -> np.ndarray:
        """Variants by rows by classes."""

    def influence(self, row: Rows) -> np.ndarray:
        """Variants by known labels: how much of each label's target is in one row's scores."""


@dataclass(frozen=True)
class Layout:
    """How edges and numbers become coordinates, and to which column each belongs.

    Outside a table, each large edge is a column of its own; so is each vertex feature.

    Attributes:
        large: The large edges.
        weights, edge_columns: The weight and the column of each large edge.
        axes: Which large edges are coordinates. Ranges of numbers are not: the numbers are.
        columns: The column of each coordinate; those of the numbers come last.
        cohesion: For each column, from near 0 if it is independent of all others, to 1.
    """

    large: np.ndarray
    weights: np.ndarray
    edge_columns: np.ndarray
    axes: np.ndarray
    columns: np.ndarray
    cohesion: np.ndarray

    @classmethod
    def of(cls, hypergraph: Hypergraph, large: np.ndarray, numbers: np.ndarray | None) -> Self:
        if (table := hypergraph.table) is None:
            count, edge_columns = len(large), np.arange(len(large))
            axes, numeric = edge_columns, []
        else:
            count, edge_columns = len(table.columns), table.encoder.edge_columns[large]
            numeric = list(table.encoder.number_columns)
            axes = np.flatnonzero(~np.isin(edge_columns, numeric))
        n_features = 0 if numbers is None else numbers.shape[1] - len(numeric)
        columns = np.array([*edge_columns[axes], *numeric, *range(count, count + n_features)], int)
        weights = hypergraph.weights[large]
        weights = weights / (np.median(weights[axes]) if len(axes) else 1)
        return cls(large, weights, edge_columns, axes, columns, np.ones(count + n_features))

    def rows(self, incidence: sp.csr_array, numbers: np.ndarray | None, chosen: Any) -> Rows:
        incidence = sp.csr_array(incidence[chosen], dtype=np.float32)
        large = incidence[:, self.large]
        points = large[:, self.axes].toarray()
        points *= EDGE_SCALE * np.sqrt(self.weights[self.axes])
        if numbers is not None:
            points = np.hstack([points, NUMBER_SCALE * numbers[chosen]], dtype=np.float32)
        return Rows(incidence, large, points)

    def with_cohesion(self, sample: Rows) -> Self:
        """Learn from the data alone which columns share in its structure.

        A column's cohesion is the part of its squared covariance with the other columns that
        chance would not give, squared.
        """
        centred = sample.points - sample.points.mean(axis=0)
        covariances = (centred.T @ centred).astype(float) / len(sample)
        apart, count = self.columns[:, None] != self.columns, len(self.cohesion)
        variances = covariances.diagonal()
        seen = np.bincount(self.columns, (covariances**2 * apart).sum(axis=1), count)
        chance = np.bincount(self.columns, variances * (apart @ variances), count) / len(sample)
        cohesion = (1 - chance / seen.clip(min=1e-30)).clip(min=0) ** 2 * (seen > 0)
        return replace(self, cohesion=cohesion.clip(min=LEAST_COHESION))


def large_edges(hypergraph: Hypergraph) -> tuple[np.ndarray, bool]:
    """The largest edges, and whether they hold most of the pins."""
    sizes, table = hypergraph.edge_sizes * (hypergraph.weights > 0), hypergraph.table
    if table is not None:
        sizes = sizes * ~table.encoder.edges_of_kind("neighbours")
    large = np.flatnonzero(sizes >= (LEAST_LARGE_SIZE if table is None else 1))
    if len(large) > MAX_LARGE_EDGES:
        large = np.sort(large[np.argpartition(-sizes[large], MAX_LARGE_EDGES)[:MAX_LARGE_EDGES]])
    return large, bool(2 * sizes[large].sum() > sizes.sum())
