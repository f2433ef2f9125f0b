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
    def _transpose(self) -> sp.sparray:
        return self._incidence.T

    def edge_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return (self._transpose @ values).astype(dtype, copy=False)

    def vertex_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return (self._incidence @ values).astype(dtype, copy=False)

    def product(self, diagonal: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> Product:
        left, right = self._factors(scales, weights)
        back = right.T
        # NumPy is slow to spread a column over a narrow block.
        own = diagonal[:1] if (diagonal == diagonal[:1]).all() else diagonal[:, None]

        def multiply(
            block: np.ndarray,
            out: np.ndarray,
            scale: float,
            shift: float,
            carry: float,
            rough: bool,
        ) -> None:
            result = left @ (back @ block)
            result *= -scale
            if carry:
                result += carry * out
            np.add(result, (scale * own + shift) * block, out=out)

        return multiply

    def gram(self, weights: np.ndarray) -> np.ndarray:
        left, right = self._factors(np.ones(self.n_vertices), weights)
        if self.n_pins < DENSE_SHARE * self.n_vertices * self.n_edges:
            return (left @ right.T).toarray()
        dense = left.toarray()
        return dense @ (dense if right is left else right.toarray()).T

    def components(self, usable_edges: np.ndarray) -> np.ndarray:
        return self.pins.components(usable_edges)

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        inside = class_matrix(labels, count).T.tocsr() @ self._incidence
        inside.data *= self.edge_sizes()[inside.indices] - inside.data
        return inside @ weights

    def tally(self, labels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        counts = (self.pins.by_edge.matrix() @ class_matrix(labels, len(offsets) - 1)).tocoo()
        slots = offsets[counts.col] + counts.data.astype(int)
        return np.bincount(slots, weights[counts.row], offsets[-1])

    def _factors(
        self, scales: np.ndarray, weights: np.ndarray
    ) -> tuple[sp.csr_array, sp.csr_array]:
        """A and B with A·Bᵀ = S·H·diag(weights)·Hᵀ·S."""
        rows = self.pins.by_vertex
        entries = np.repeat(scales, rows.lengths) * np.sqrt(weights).take(rows.indices)
        half = sp.csr_array((entries, rows.indices, rows.starts), (rows.n_rows, rows.n_columns))
        return half, half


def class_matrix(labels: np.ndarray, count: int) -> sp.csr_array:
    """A 0/1 column for each class. The label -1 is in none."""
    assigned = labels >= 0
    starts = np.append(0, assigned.cumsum())
    return sp.csr_array((np.ones(starts[-1]), labels[assigned], starts), (len(labels), count))
