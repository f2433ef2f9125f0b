"""Values on the vertices, carried over to new vertices by way of the edges that they join."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.operators.laplacian import KINDS, Laplacian
from hyperweft.operators.pin_operator import PinOperator
from hyperweft.solvers.linear import conjugate_gradients
from hyperweft.solvers.operator import Block
from hyperweft.tables.table import EncodedTable

# Against eigenvalues of the walk, which are at most 1.
RIDGE = 0.01
TOLERANCE = 1e-3


class _Walk(PinOperator):
    """With a zero diagonal, B·Bᵀ = I − L. The ridge keeps it too tame to need a preconditioner."""

    def apply[B: Block](
        self, block: B, out: B | None = None, *, scale: float = 1.0, **rest: Any
    ) -> B:
        return super().apply(block, out, scale=-scale, **rest)


@dataclass(frozen=True, eq=False)
class EdgeVotes:
    """Each edge's vote for each class. A new vertex takes the weighted mean over its edges.

    An edge's plain share of each class would favour large classes and count twice what two edges
    both say. So the votes are fitted, by ridge regression, to give the old vertices their classes.
    """

    weights: np.ndarray
    votes: np.ndarray
    uses_neighbours = True

    @classmethod
    def fit(cls, hypergraph: Hypergraph, codes: np.ndarray, count: int) -> "EdgeVotes":
        """`codes` numbers each vertex's class below `count`, or is -1."""
        votes = _votes(hypergraph, codes[:, None] == np.arange(count), codes >= 0)
        return cls(np.array(hypergraph.weights), votes)

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """Each class's share of the votes, or all zeros."""
        totals = (rows.incidence() @ (self.votes * self.weights[:, None])).clip(min=0)
        return totals / totals.sum(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)


@dataclass(frozen=True, eq=False)
class EdgeValues:
    """As `EdgeVotes`, for real values. They are kept within the old vertices' `bounds`."""

    votes: np.ndarray
    centre: np.ndarray
    bounds: np.ndarray
    uses_neighbours = True

    @classmethod
    def fit(cls, hypergraph: Hypergraph, values: np.ndarray, kept: np.ndarray) -> "EdgeValues":
        centre, bounds = values[kept].mean(axis=0), np.quantile(values[kept], [0, 1], axis=0)
        votes = _votes(hypergraph, np.column_stack([values - centre, kept]), kept)
        return cls(votes * hypergraph.weights[:, None], centre, bounds)

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """The values, and then 1 for a row that has any."""
        totals = rows.incidence() @ self.votes
        heard = totals[:, -1:] > 0
        values = self.centre + totals[:, :-1] / np.where(heard, totals[:, -1:], 1)
        return np.hstack([values.clip(*self.bounds), heard]) * heard


def _votes(hypergraph: Hypergraph, values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    whole = Laplacian.of(hypergraph)
    laplacian = replace(whole, degrees=np.where(kept, whole.degrees, 0))
    operator, backend = laplacian.operator(), laplacian.backend
    walk = _Walk(backend, 0 * operator.diagonal, operator.scales, operator.weights)
    # Columns of one length, so that a small class is solved as finely as a large one.
    targets = values * np.sqrt(laplacian.degrees / (laplacian.degrees.max() or 1))[:, None]
    lengths = np.linalg.norm(targets, axis=0).clip(min=1e-30)
    solved = conjugate_gradients(walk, RIDGE, targets / lengths, TOLERANCE).values * lengths
    sums = backend.edge_sums(solved * operator.scales[:, None])
    return (sums / np.maximum(backend.edge_sizes(), 1)[:, None]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Nystrom:
    """Eigenvectors at new vertices: the eigenvalue equation, solved for one vertex's own entry.

    With the symbols of `Laplacian` and u = ψ/√d, that is
    u(v) = Σ_e (c/δ) Σ_{x∈e} u(x) / (Σ_e c − λ d(v)), over the edges of v. It is exact for old ones.
    """

    eigenvalues: np.ndarray
    inflows: np.ndarray
    conductances: np.ndarray
    shares: np.ndarray
    uses_neighbours = True

    @classmethod
    def fit(
        cls, hypergraph: Hypergraph, kind: str, eigenvalues: np.ndarray, vectors: np.ndarray
    ) -> "Nystrom":
        laplacian = Laplacian.of(hypergraph, kind)
        backend, roots = laplacian.backend, np.sqrt(laplacian.degrees)
        sums = backend.edge_sums(vectors / np.where(roots > 0, roots, np.inf)[:, None])
        shares, rule = np.array(hypergraph.weights), KINDS[kind][1]
        shares = rule(shares, backend.edge_sizes()) if rule else shares
        return cls(eigenvalues, laplacian.couplings[:, None] * sums, laplacian.conductances, shares)

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """0 where the edges say nothing: for a vertex in none, and for the eigenvalue 1."""
        incidence = rows.incidence()
        degrees = (incidence @ self.shares)[:, None]
        gaps = (incidence @ self.conductances)[:, None] - self.eigenvalues * degrees
        defined = np.abs(gaps) > 1e-6 * degrees
        return np.sqrt(degrees) * (incidence @ self.inflows) / np.where(defined, gaps, np.inf)
