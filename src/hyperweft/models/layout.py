"""Rows as labelling models see them: a point, large edges, and a bag of rarer values."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.text_vectors import TextVectors
from hyperweft.tables.encoder import ORDERED, TOKENS
from hyperweft.tables.table import EncodedTable

KINDS = ("category", *ORDERED, *TOKENS)
# The largest edges each get a coordinate. Dense matrices of this order are factorised.
MAX_LARGE = 1_000
# Two rows then differ about as much in a numeric column as in an even yes-or-no column.
NUMBER_SCALE, EDGE_SCALE = 0.5, 0.5**0.5
# And in a text as in four.
TEXT_SCALE = 1.0
LEAST_COHESION = 0.02


class Rows(NamedTuple):
    """`edges` and `bag` are incidences: of the large edges, and of rarer values and text."""

    points: np.ndarray
    edges: sp.csr_array
    bag: sp.csr_array

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.points[chosen], self.edges[chosen], self.bag[chosen])


@dataclass(frozen=True, eq=False)
class Layout:
    """Coordinates are indicators of `axes`, standard scores, indicators of `gaps`, and `texts`.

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
    texts: tuple[TextVectors, ...]
    scales: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    cohesion: np.ndarray

    @classmethod
    def fit(
        cls,
        sample: EncodedTable,
        weights: np.ndarray,
        features: np.ndarray | None,
        rng: np.random.Generator,
        *,
        apart: bool = False,
    ) -> Self:
        """`weights` are the edges'. Each feature is a column; so is each edge, if `apart`."""
        encoder = sample.encoder.without_neighbours()
        weights, unordered = weights[: len(encoder.edge_columns)], ~encoder.edges_of_kind(*ORDERED)
        sizes = (
            sample.incidence(*KINDS).sum(axis=0) * (weights > 0) * ~encoder.edges_of_kind("words")
        )
        large = np.argsort(-sizes, kind="stable")[: min(MAX_LARGE, np.count_nonzero(sizes))]
        large.sort()
        rare = np.setdiff1d(np.flatnonzero(weights * unordered), large, assume_unique=True)
        axes, gaps = np.flatnonzero(unordered[large]), np.flatnonzero(sample.missing.any(axis=0))
        texts = tuple(
            TextVectors.fit(column, sample.cells[column], text, rng)
            for column, text in sample.texts.items()
            if weights[encoder.edge_columns == column].any()
        )

        owners = np.arange(len(large)) if apart else encoder.edge_columns[large]
        numeric, count = encoder.number_columns, len(large) if apart else len(sample.columns)
        added = count + np.arange(0 if features is None else features.shape[1])
        of_texts = [each.column for each in texts for _ in each.centre]
        columns = np.array([*owners[axes], *numeric, *numeric[gaps], *added, *of_texts], int)
        weights = weights[large] / np.median([*weights[large[axes]]] or 1)
        scales = np.where(np.isin(columns, of_texts), TEXT_SCALE, NUMBER_SCALE).astype(np.float32)
        scales[: len(axes)] = EDGE_SCALE * np.sqrt(weights[axes])
        even = np.ones(count + len(added))
        layout = cls(large, rare, axes, gaps, texts, scales, columns, weights, even)
        cohesion = layout._cohesion(layout.points(sample, features)[0])
        return replace(layout, weights=weights * cohesion[owners], cohesion=cohesion)

    def rows(self, table: EncodedTable, features: np.ndarray | None = None) -> Rows:
        points, incidence = self.points(table, features)
        bags = [
            incidence[:, self.rare],
            *(each.bag(table.texts[each.column]) for each in self.texts),
        ]
        return Rows(points, incidence[:, self.large], sp.hstack(bags, "csr", np.float32))

    def points(
        self, table: EncodedTable, features: np.ndarray | None
    ) -> tuple[np.ndarray, sp.csr_array]:
        """The rows' coordinates, and their incidence on the edges of all columns."""
        incidence = table.incidence(*KINDS).astype(np.float32)
        parts = [incidence[:, self.large[self.axes]].toarray(), table.scores]
        parts += [table.missing[:, self.gaps], *([] if features is None else [features])]
        parts += [each.points(table.cells[each.column]) for each in self.texts]
        return np.hstack(parts, dtype=np.float32) * self.scales, incidence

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
