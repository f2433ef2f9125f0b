"""The back end for small jobs, and the reference for the others. It never imports Numba."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.interface import Product
from hyperweft.backends.local import LocalBackend

# Above this share of non-zeros, BLAS on a dense copy beats a sparse product.
DENSE_SHARE = 0.05


class ScipyBackend(LocalBackend):
    name = "scipy"
    precision: type = np.float64

    @cached_property
    def _incidence(self) -> sp.csr_array:
        return self.pins.by_vertex.matrix()

    @cached_property
    def _transpose(self) -> sp.csr_array:
        return self.pins.by_edge.matrix()

    def edge_sums(self, values: np.ndarray) -> np.ndarray:
        return self._transpose @ values

    def vertex_sums(self, values: np.ndarray) -> np.ndarray:
        return self._incidence @ values

    def product(self, diagonal: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> Product:
        half = self._scaled(scales, weights)
        back = half.T

        def multiply(
            block: np.ndarray, out: np.ndarray, scale: float, shift: float, carry: float
        ) -> None:
            result = half @ (back @ block)
            result *= -scale
            result += (scale * diagonal + shift)[:, None] * block
            out[...] = result + carry * out if carry else result

        return multiply

    def gram(self, weights: np.ndarray) -> np.ndarray:
        half = self._scaled(np.ones(self.n_vertices), weights)
        if self.n_pins < DENSE_SHARE * self.n_vertices * self.n_edges:
            return (half @ half.T).toarray()
        dense = half.toarray()
        return dense @ dense.T

    def components(self, usable_edges: np.ndarray) -> np.ndarray:
        return self.pins.components(usable_edges)

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        assigned = np.flatnonzero(labels >= 0)
        classes = sp.csr_array(
            (np.ones(len(assigned)), (assigned, labels[assigned])), (self.n_vertices, count)
        )
        inside = (self._transpose @ classes).tocoo()
        outside = self.edge_sizes()[inside.row] - inside.data
        return np.bincount(inside.col, weights[inside.row] * inside.data * outside, count)

    def _scaled(self, scales: np.ndarray, weights: np.ndarray) -> sp.csr_array:
        """diag(scales)·H·diag(√weights)."""
        rows = self.pins.by_vertex
        entries = np.repeat(scales, rows.lengths) * np.sqrt(weights)[rows.indices]
        return sp.csr_array((entries, rows.indices, rows.starts), self._incidence.shape)
