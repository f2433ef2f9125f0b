"""Rows as labelling models see them: a point, large edges, and a bag of rarer values."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.tables.encoder import ORDERED, TOKENS
from hyperweft.tables.table import EncodedTable

KINDS = ("category", *ORDERED, *TOKENS)
# The largest edges each get a coordinate. Dense matrices of this order are factorised.
MAX_LARGE = 1_000
# Two rows then differ about as much in a numeric column as in an even yes-or-no column.
NUMBER_SCALE, EDGE_SCALE = 0.5, 0.5**0.5
LEAST_COHESION = 0.02


class Rows(NamedTuple):
    """`edges` and `bag` are incidences: of the large edges, and of the rarer values."""

    points: np.ndarray
    edges: sp.csr_array
    bag: sp.csr_array

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.points[chosen], self.edges[chosen], self.bag[chosen])


@dataclass(frozen=True, eq=False)
class Layout:
    """The coordinates are indicators of `axes`, standard scores, and indicators of `gaps`.

    Attributes:
        large, rare: The largest edges, and the other categories, tags and words.
        axes: Which of `large` are coordinates. Ranges of numbers are not: the numbers are.
        gaps: The numeric columns that have missing cells.
        scales, columns: Each coordinate's unit, and its column.
        weights: For each large edge, its weight times its column's cohesion.
        cohesion: For each column, from near 0 if it is independent of all others, to 1.
    """

    large: np.ndarray
    rare: np.ndarray
    axes: np.ndarray
    gaps: np.ndarray
    scales: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    cohesion: np.ndarray

    @classmethod
    def fit(
        cls, sample: EncodedTable, weights: np.ndarray, features: np.ndarray | None, apart: bool
    ) -> Self:
        """`weights` are the edges'. Each feature is a column; so is each edge, if `apart`."""
        encoder = sample.encoder.without_neighbours()
        weights, unordered = weights[: len(encoder.edge_columns)], ~encoder.edges_of_kind(*ORDERED)
        sizes = sample.incidence(*KINDS).sum(axis=0) * (weights > 0)
        large = np.sort(
            np.argsort(-sizes, kind="stable")[: min(MAX_LARGE, np.count_nonzero(sizes))]
        )
        rare = np.setdiff1d(np.flatnonzero(weights * unordered), large, assume_unique=True)
        axes, gaps = np.flatnonzero(unordered[large]), np.flatnonzero(sample.missing.any(axis=0))

        owners = np.arange(len(large)) if apart else encoder.edge_columns[large]
        numeric, count = encoder.number_columns, len(large) if apart else len(sample.columns)
        added = count + np.arange(0 if features is None else features.shape[1])
        columns = np.concatenate([owners[axes], numeric, numeric[gaps], added])
        weights = weights[large] / np.median([*weights[large[axes]]] or 1)
        scales = np.full(len(columns), NUMBER_SCALE, np.float32)
        scales[: len(axes)] = EDGE_SCALE * np.sqrt(weights[axes])
        layout = cls(large, rare, axes, gaps, scales, columns, weights, np.ones(count + len(added)))
        cohesion = layout._cohesion(layout.rows(sample, features).points)
        return replace(layout, weights=weights * cohesion[owners], cohesion=cohesion)

    def rows(self, table: EncodedTable, features: np.ndarray | None = None) -> Rows:
        incidence = table.incidence(*KINDS).astype(np.float32)
        edges = incidence[:, self.large]
        parts = [edges[:, self.axes].toarray(), table.scores, table.missing[:, self.gaps]]
        points = np.hstack(parts if features is None else [*parts, features], dtype=np.float32)
        return Rows(points * self.scales, edges, incidence[:, self.rare])

    def _cohesion(self, points: np.ndarray) -> np.ndarray:
        """The part of a column's squared covariance with the others that is not chance, squared."""
        centred = points - points.mean(axis=0)
        covariances = (centred.T @ centred).astype(float) / len(points)
        apart, count = self.columns[:, None] != self.columns, len(self.cohesion)
        variances = covariances.diagonal()
        seen = np.bincount(self.columns, (covariances**2 * apart).sum(axis=1), count)
        chance = np.bincount(self.columns, variances * (apart @ variances), count) / len(points)
        cohesion = (1 - chance / seen.clip(min=1e-30)).clip(min=0) ** 2 * (seen > 0)
        return cohesion.clip(min=LEAST_COHESION)
