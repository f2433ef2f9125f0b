"""Solve (A + shift·I)·x = b by whichever way suits the shape of the hypergraph."""

import numpy as np

from hyperweft.backends.choice import suits_direct_solve
from hyperweft.operators.pin_operator import PinOperator
from hyperweft.solvers.linear import Solution, conjugate_gradients


def solve_shifted(
    operator: PinOperator,
    shift: float,
    sources: np.ndarray,
    tolerance: float,
    null: np.ndarray | None = None,
) -> Solution:
    backend = operator.backend
    if operator.suits_edge_side:
        solver, values = "edge side", _woodbury(operator, shift, sources)
    elif suits_direct_solve(backend.n_vertices, backend.n_pins):
        matrix = operator.dense() + shift * np.eye(backend.n_vertices)
        solver, values = "dense", np.linalg.solve(matrix, sources)
    else:
        return conjugate_gradients(operator, shift, sources, tolerance, null)
    residuals = sources - operator.dot(values, shift=shift)
    error = float(np.linalg.norm(residuals) / (np.linalg.norm(sources) or 1))
    if not error <= tolerance:
        return conjugate_gradients(operator, shift, sources, tolerance)
    return Solution(values, residuals, solver, residual=error)


def _woodbury(operator: PinOperator, shift: float, sources: np.ndarray) -> np.ndarray:
    """(G − BBᵀ)⁻¹ = G⁻¹ + G⁻¹B (I − BᵀG⁻¹B)⁻¹ BᵀG⁻¹, for the diagonal G."""
    inverse = 1 / (operator.diagonal + shift)
    capacitance = np.eye(operator.backend.n_edges) - operator.edge_gram(inverse)
    on_edges = np.linalg.solve(capacitance, operator.to_edges(inverse[:, None] * sources))
    return inverse[:, None] * (sources + operator.from_edges(on_edges))
