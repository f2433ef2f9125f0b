"""Fields on the spectrum of a table's own edges, and on that of edges between similar rows.

The first sees the broad groups that many columns agree on. The second follows thin, curved or
small groups. Both have few edges, so their spectra come from a dense matrix on the edge side.
"""

import numpy as np
import scipy.sparse as sp

from hyperweft.labelling.auto.models.field import Field, Filter
from hyperweft.labelling.auto.models.rows import Layout, Rows

MAX_COORDINATES = 256
MAX_LANDMARKS = 1_000
LANDMARKS_PER_ROW = 3


class _OnSpectrum:
    def __init__(self, sample: Rows, known: Rows, targets: np.ndarray, weights: np.ndarray) -> None:
        values, self._axes = _spectrum(self._edges(sample), weights)
        self._field = Field(self._coordinates(known), targets, self._filters(values))
        self.held_out = self._field.held_out

    def scores(self, rows: Rows) -> np.ndarray:
        return self._field.scores(self._coordinates(rows))

    def influence(self, row: Rows) -> np.ndarray:
        return self._field.influence(self._coordinates(row))

    def directions(self, rows: Rows) -> np.ndarray:
        return self._field.directions(self._coordinates(rows))

    def _coordinates(self, rows: Rows) -> np.ndarray:
        return self._edges(rows) @ self._axes

    def _edges(self, rows: Rows) -> sp.csr_array:
        raise NotImplementedError

    def _filters(self, values: np.ndarray) -> list[Filter]:
        raise NotImplementedError


class Groups(_OnSpectrum):
    name = "groups"
    priors: tuple[float, ...] = (1.0, 1.0)

    def __init__(self, layout: Layout, sample: Rows, known: Rows, targets: np.ndarray) -> None:
        weights = layout.weights * layout.cohesion[layout.edge_columns]
        super().__init__(sample, known, targets, weights)

    def _edges(self, rows: Rows) -> sp.csr_array:
        return rows.large

    def _filters(self, values: np.ndarray) -> list[Filter]:
        return [Filter(values, 0.3), Filter(values**6, 3.0)]


class Neighbourhoods(_OnSpectrum):
    """Each row joins the edges of its nearest landmarks, which are rough k-means centres."""

    name = "neighbourhoods"
    priors: tuple[float, ...] = (1.0, 1.0)

    def __init__(
        self,
        layout: Layout,
        sample: Rows,
        known: Rows,
        targets: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._scales = np.sqrt(layout.cohesion[layout.columns]).astype(np.float32)
        points = sample.points[rng.permutation(len(sample))[: 8 * MAX_LANDMARKS]] * self._scales
        self._landmarks = points[: min(MAX_LANDMARKS, -(-len(points) // 2))]
        for _ in range(2):
            members = self._nearest(points, 1).T
            sizes = members.sum(axis=1)
            self._landmarks = (members @ points)[sizes > 0] / sizes[sizes > 0, None]
        super().__init__(sample, known, targets, np.ones(len(self._landmarks)))

    def _edges(self, rows: Rows) -> sp.csr_array:
        count = min(LANDMARKS_PER_ROW, len(self._landmarks))
        return self._nearest(rows.points * self._scales, count)

    def _filters(self, values: np.ndarray) -> list[Filter]:
        gaps = 1.002 - values
        return [Filter(values / gaps, 0.05), Filter(values / gaps**2, 0.3)]

    def _nearest(self, points: np.ndarray, count: int) -> sp.csr_array:
        landmarks, found = self._landmarks, np.empty((len(points), count), np.int32)
        halves = np.einsum("ij,ij->i", landmarks, landmarks) / 2
        for start in range(0, len(points), 256):  # So that the distances stay in the cache.
            closeness = points[start : start + 256] @ landmarks.T
            closeness -= halves
            for rank in range(count):
                found[start : start + 256, rank] = best = closeness.argmax(axis=1)
                closeness[np.arange(len(best)), best] = -np.inf
        entries = np.ones(found.size, np.float32), found.ravel(), np.arange(len(found) + 1) * count
        return sp.csr_array(entries, (len(found), len(landmarks)))


def _spectrum(incidence: sp.csr_array, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The top eigenvalues of I − L after the trivial one, and axes for their eigenvectors.

    A row's edges times the axes are its entries in those eigenvectors, up to the row's own scale.
    """
    from scipy.linalg import eigh

    sizes = incidence.sum(axis=0).astype(float)
    scales = np.sqrt(weights / sizes.clip(min=1))
    inverse_roots = (incidence @ weights).clip(min=1e-30) ** -0.5
    half = sp.diags_array(inverse_roots) @ incidence @ sp.diags_array(scales)
    if half.nnz > 0.03 * half.shape[0] * half.shape[1]:
        dense = half.astype(np.float32).toarray()
        gram = dense.T @ dense
    else:
        gram = (half.T @ half).toarray()
    trivial = np.sqrt(weights * sizes / max(weights @ sizes, 1e-30))
    values, vectors = eigh((gram - np.outer(trivial, trivial)).astype(np.float32), driver="evd")
    top = np.flatnonzero(values > 1e-4)[-MAX_COORDINATES:]
    axes = scales[:, None] * vectors[:, top] / np.sqrt(values[top])
    return values[top].astype(float).clip(max=1), np.ascontiguousarray(axes, np.float32)
