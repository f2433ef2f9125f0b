"""The back end for edges whose members are not alike: directions, or weights on pins.

An edge takes flow from its tail and hands it to its head. T and G hold each vertex's share of
the two, so their columns add up to 1. Where the other back ends have H·W·Hᵀ, this one has the
flow in both directions, (T·W·Gᵀ + G·W·Tᵀ)/2; and where they have H, it has (T + G)/2.
"""

from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.scipy_backend import ScipyBackend, class_matrix
from hyperweft.core.pins import Pattern, Pins


class FlowBackend(ScipyBackend):
    factored = False

    def __init__(self, tails: sp.csr_array, heads: sp.csr_array) -> None:
        self.tails, self.heads = tails, heads
        self._incidence = (tails + heads) / 2
        self._transpose = self._incidence.T.tocsr()
        super().__init__(Pins(by_edge=Pattern.of_matrix(self._transpose)))

    def edge_sizes(self) -> np.ndarray:
        return self._transpose.sum(axis=1)

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        classes = class_matrix(labels, count).T
        leaving = classes @ self.tails
        return (leaving - leaving * (classes @ self.heads)) @ weights

    def _on_pins(self, values: np.ndarray) -> np.ndarray:
        return super()._on_pins(values) * self._transpose.data

    def dual(self) -> Self:
        raise TypeError("a flow has no edge side")

    def restricted(self, vertices: np.ndarray) -> Self:
        return type(self)(self.tails[vertices], self.heads[vertices])

    def _factors(
        self, scales: np.ndarray, weights: np.ndarray
    ) -> tuple[sp.csr_array, sp.csr_array]:
        rows, columns = sp.diags_array(scales), sp.diags_array(np.sqrt(weights / 2))
        tails, heads = rows @ self.tails @ columns, rows @ self.heads @ columns
        return sp.hstack([tails, heads], format="csr"), sp.hstack([heads, tails], format="csr")
