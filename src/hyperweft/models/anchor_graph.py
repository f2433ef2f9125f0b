"""The spectrum of an anchor graph, which follows thin, curved or small groups of rows.

Each row joins the edges of its nearest anchors, which are rough k-means centres (Liu, He and Chang
2010, Large graph construction for scalable semi-supervised learning). The graph is H·Δ⁻¹·Hᵀ, with H
that incidence and Δ its edge sizes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.algebra import by_distances
from hyperweft.models.edge_spectrum import EdgeSpectrum
from hyperweft.models.layout import Rows

MAX_ANCHORS, ANCHORS_PER_ROW = 1_000, 3


@dataclass(frozen=True, eq=False)
class AnchorGraph:
    name = "anchor graph"

    scales: np.ndarray
    anchors: np.ndarray
    spectrum: EdgeSpectrum

    @classmethod
    def fit(cls, points: np.ndarray, scales: np.ndarray, rng: np.random.Generator) -> Self:
        points = points[rng.permutation(len(points))] * scales
        anchors, some = points[: min(MAX_ANCHORS, -(-len(points) // 2))], points[: 8 * MAX_ANCHORS]
        for _ in range(2):
            members = _joined(some, anchors, 1).T
            sizes = members.sum(axis=1)
            anchors = (members @ some)[sizes > 0] / sizes[sizes > 0, None]
        # Categories make many distances equal, and rounding must not be what chooses among them.
        anchors += 1e-3 * scales * rng.standard_normal(anchors.shape, np.float32)
        incidence = _joined(points, anchors, ANCHORS_PER_ROW)
        return cls(scales, anchors, EdgeSpectrum.fit(incidence, np.ones(len(anchors))))

    def transform(self, rows: Rows) -> np.ndarray:
        return (
            _joined(rows.points * self.scales, self.anchors, ANCHORS_PER_ROW) @ self.spectrum.axes
        )


def _joined(points: np.ndarray, anchors: np.ndarray, count: int) -> sp.csr_array:
    """For so few nearest, repeated minima are twice as fast as a general search."""
    count = min(count, len(anchors))

    def nearest(squares: np.ndarray) -> np.ndarray:
        found = np.empty((len(squares), count), np.int32)
        for rank in range(count):
            found[:, rank] = best = squares.argmin(axis=1)
            squares[np.arange(len(best)), best] = np.inf
        return found

    found = by_distances(nearest, points, anchors)
    entries = np.ones(found.size, np.float32), found.ravel(), np.arange(len(found) + 1) * count
    return sp.csr_array(entries, (len(found), len(anchors)))
