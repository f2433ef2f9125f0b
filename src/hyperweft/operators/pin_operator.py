"""The one matrix form behind every Laplacian and its sub-problems."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyperweft.backends.choice import suits_direct_solve
from hyperweft.backends.interface import Backend, Product
from hyperweft.solvers.operator import Block, Blocks, Preconditioner

# Added to the diagonal before factorising, so that a singular operator has a rough inverse too.
REGULARISATION = 1e-13


@dataclass(frozen=True, eq=False)
class PinOperator:
    """A = diag(diagonal) − B·Bᵀ, with B = diag(scales)·H·diag(√weights).

    It is a `solvers.operator.Operator`. A vertex whose scale is zero takes no part.
    """

    backend: Backend
    diagonal: np.ndarray
    scales: np.ndarray
    weights: np.ndarray

    @cached_property
    def support(self) -> np.ndarray:
        return self.scales > 0

    @cached_property
    def upper_bound(self) -> float:
        return float(self.diagonal.max(initial=0)) * (1 + self.backend.skew)

    @property
    def suits_edge_side(self) -> bool:
        backend = self.backend
        fewer = backend.n_edges < np.count_nonzero(self.support)
        return (
            backend.local
            and backend.factored
            and bool(fewer)
            and suits_direct_solve(backend.n_edges, backend.n_pins)
        )

    @property
    def blocks(self) -> Blocks:
        return self.backend.blocks

    @property
    def precision(self) -> type:
        return self.backend.precision

    @cached_property
    def _product(self) -> Product:
        return self.backend.product(self.diagonal, self.scales, self.weights)

    def apply[B: Block](
        self,
        block: B,
        out: B | None = None,
        *,
        scale: float = 1.0,
        shift: float = 0.0,
        carry: float = 0.0,
        rough: bool = False,
    ) -> B:
        out = self.blocks.zeros(block.shape, block.dtype) if out is None else out
        self._product(block, out, scale, shift, carry, rough)
        return out

    def dot(self, array: np.ndarray, *, scale: float = 1.0, shift: float = 0.0) -> np.ndarray:
        """(scale·A + shift·I)·array, from NumPy to NumPy."""
        block = self.blocks.put(array, array.dtype)
        return self.blocks.get(self.apply(block, scale=scale, shift=shift))

    def preconditioner(self, shift: float = 0.0) -> Preconditioner:
        unscale = np.divide(1, self.scales, out=np.zeros_like(self.scales), where=self.support)
        conductances = self.weights * self.backend.edge_sizes()
        masses = np.square(unscale)
        excess = self.diagonal * masses - self.backend.vertex_sums(conductances)
        ground = excess.clip(min=0) + (shift + REGULARISATION) * masses
        solve = self.backend.approximate_inverse(conductances, ground)
        blocks, column = self.blocks, self.blocks.put(unscale[:, None], float)
        return lambda block: blocks.join(
            [blocks.scaled(solve(blocks.scaled(block, column)), column)], block.dtype
        )

    def restricted(self, vertices: np.ndarray) -> "PinOperator":
        """The principal submatrix on ascending vertex positions."""
        if len(vertices) == self.backend.n_vertices:
            return self
        backend = self.backend.restricted(vertices)
        return PinOperator(backend, self.diagonal[vertices], self.scales[vertices], self.weights)

    def dense(self) -> np.ndarray:
        coupling = self.backend.gram(self.weights) * np.outer(self.scales, self.scales)
        return np.diag(self.diagonal) - coupling

    def edge_gram(self, middle: np.ndarray | float = 1.0) -> np.ndarray:
        """Bᵀ·diag(middle)·B, dense: small when edges are few."""
        roots = np.sqrt(self.weights)
        return self.backend.dual().gram(np.square(self.scales) * middle) * np.outer(roots, roots)

    def to_edges(self, block: np.ndarray) -> np.ndarray:
        """Bᵀ·block."""
        return np.sqrt(self.weights)[:, None] * self.backend.edge_sums(self.scales[:, None] * block)

    def from_edges(self, block: np.ndarray) -> np.ndarray:
        """B·block."""
        result = self.backend.vertex_sums(np.sqrt(self.weights)[:, None] * block)
        result *= self.scales[:, None]
        return result
