"""Gaussian fields on an anchor graph, which follows thin, curved or small groups of rows.

Each row joins the edges of its nearest anchors, which are rough k-means centres, and its score is
the mean of theirs (Liu, He and Chang 2010, Large graph construction for scalable semi-supervised
learning). The graph is H·Δ⁻¹·Hᵀ, with H that incidence and Δ its edge sizes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.algebra import by_distances, lengths_of
from hyperweft.models.edge_spectrum import EdgeSpectrum
from hyperweft.models.folds import linear_fit
from hyperweft.models.gaussian_field import LEVEL
from hyperweft.models.layout import Rows

# A row joins two anchors, or three where their edges would else hold fewer rows than this.
MAX_ANCHORS, LEAST_ROWS = 500, 6
# For each variant, an eigenvector's prior variance is λ / (1 − λ)^power; and the noise on a label.
FILTERS = ((1, 0.05), (2, 0.3))


@dataclass(frozen=True, eq=False)
class AnchorGraph:
    """A row joins `count` anchors. `values` are variants by anchors by outputs."""

    name = "Gaussian field on the anchor graph"

    scales: np.ndarray
    anchors: np.ndarray
    count: int
    values: np.ndarray

    @classmethod
    def fit(
        cls,
        sample: Rows,
        known: Rows,
        scales: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """Also the anchors' directions, whose products are their prior covariances."""
        points = sample.points[rng.permutation(len(sample.points))[: 16 * MAX_ANCHORS]] * scales
        anchors, some = points[: min(MAX_ANCHORS, -(-len(points) // 2))], points[: 8 * MAX_ANCHORS]
        for _ in range(2):
            members = _joined(some, anchors, 1).T
            sizes = members.sum(axis=1)
            anchors = (members @ some)[sizes > 0] / sizes[sizes > 0, None]
        # Categories make many distances equal, and rounding must not be what chooses among them.
        anchors += 1e-3 * scales * rng.standard_normal(anchors.shape, np.float32)
        count = 2 if 2 * len(points) >= LEAST_ROWS * len(anchors) else 3
        spectrum = EdgeSpectrum.fit(_joined(points, anchors, count), np.ones(len(anchors)))
        shares, found = _joined(known.points * scales, anchors, count) / count, []
        for power, noise in FILTERS:
            variances = spectrum.eigenvalues / (1.002 - spectrum.eigenvalues) ** power
            axes = spectrum.axes * np.sqrt(variances)
            axes = np.pad(axes / lengths_of(axes), [(0, 0), (0, 1)])
            axes[:, -1] = LEVEL
            coefficients, held_out = linear_fit(shares @ axes, targets, noise, groups)
            found.append((axes @ coefficients / count, held_out, axes[:, :-1]))
        values, held_out, directions = (np.array(each, "f") for each in zip(*found, strict=True))
        return cls(scales, anchors, count, values), held_out, directions[0]

    def incidence(self, rows: Rows) -> sp.csr_array:
        return _joined(rows.points * self.scales, self.anchors, self.count)

    def predict(self, rows: Rows) -> np.ndarray:
        incidence = self.incidence(rows).astype(rows.points.dtype, copy=False)
        return np.array([incidence @ each for each in self.values])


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
