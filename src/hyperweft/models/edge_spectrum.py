"""The leading eigenvectors of a hypergraph with few edges, at any row.

With B = D^-1/2·H·(W/Δ)^1/2, the eigenvectors of I − L = BBᵀ are B·v/√λ for those of the small BᵀB
(Zhou, Huang and Schölkopf 2006, Learning with hypergraphs). On a table's own edges this is multiple
correspondence analysis, which sees the broad groups that many columns agree on.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.layout import Rows

MAX_VECTORS = 256


@dataclass(frozen=True, eq=False)
class EdgeSpectrum:
    """A row's edges times `axes` are its entries in the eigenvectors, up to its own scale."""

    axes: np.ndarray
    eigenvalues: np.ndarray

    @classmethod
    def fit(cls, incidence: sp.csr_array, weights: np.ndarray) -> Self:
        from scipy.linalg import eigh

        sizes = incidence.sum(axis=0)
        scales = np.sqrt(weights / sizes.clip(min=1))
        half = sp.diags_array((incidence @ weights).clip(min=1e-30) ** -0.5) @ incidence
        if half.nnz > 0.03 * half.shape[0] * half.shape[1]:
            half = half.astype(np.float32).toarray()
        trivial = np.sqrt(weights * sizes / max(weights @ sizes, 1e-30))
        gram = np.outer(scales, scales) * sp.csr_array(half.T @ half) - np.outer(trivial, trivial)
        values, vectors = eigh(np.asarray(gram, np.float32), driver="evd")
        top = np.flatnonzero(values > 1e-4)[-MAX_VECTORS:]
        axes = scales[:, None] * vectors[:, top] / np.sqrt(values[top])
        return cls(np.ascontiguousarray(axes, np.float32), values[top].clip(max=1))

    def transform(self, rows: Rows) -> np.ndarray:
        return rows.edges @ self.axes
