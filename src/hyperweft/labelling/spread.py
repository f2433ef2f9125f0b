"""Label spreading (Zhou, Huang and Schölkopf).

f = (1−α)(I − α(I−L))⁻¹y = μ(L + μI)⁻¹y minimises fᵀLf + μ‖f−y‖², with α = 1/(1+μ).
"""

import numpy as np

from hyperweft.basics.checks import check_between, check_choice
from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.basics.progress import on_progress
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling
from hyperweft.labelling.decision import DECISIONS, class_factors, decide, reached_by
from hyperweft.operators.pin_operator import PinOperator
from hyperweft.operators.shifted import solve_shifted
from hyperweft.operators.walk import laplacian_of
from hyperweft.solvers.linear import Solution

# Scores count as resolved when they are this many times the bound on their error.
CLEARANCE = 10
REFINEMENTS = 4


def spread(
    hypergraph: Hypergraph,
    known: KnownLabels,
    rng: np.random.Generator,
    *,
    laplacian: str = "zhou",
    alpha: float = 0.9,
    decision: str = "mass",
    tolerance: float = 1e-5,
) -> Labelling:
    """See `hyperweft.label` for the options."""
    alpha = check_between("alpha", alpha, 0, 1)
    tolerance = check_between("tolerance", tolerance, 0, 1)
    check_choice("decision", decision, DECISIONS)
    whole = laplacian_of(hypergraph, laplacian)
    operator, mu = whole.operator(), (1 - alpha) / alpha

    # Sources of unit length, so that a rare class is solved as finely as a common one.
    lengths = np.sqrt(np.bincount(known.codes))
    sources = known.indicators(operator.precision)
    sources[known.positions] /= lengths
    solution = solve_shifted(operator, mu, sources, tolerance, whole.null_vectors(1))
    scores = rowwise(lambda rows: rows.astype(float), solution.values)
    reached = reached_by(known, whole)
    faint = reached & whole.active & _unresolved(operator, mu, solution)
    faint[known.positions] = False
    faint = _refine(operator, mu, scores, np.flatnonzero(faint), tolerance)
    by_chunks(lambda rows: np.multiply(scores[rows], mu * lengths, out=scores[rows]), scores)

    evidence = scores
    if len(faint):
        resolved = np.setdiff1d(np.flatnonzero(reached), faint, assume_unique=True)
        nearest = whole.backend.nearest(resolved, whole.couplings > 0)
        evidence = scores.copy()
        evidence[faint] = scores[nearest[faint]]
    return decide(
        known,
        evidence,
        class_factors(known, whole, decision),
        reached,
        whole.notes,
        vertices=hypergraph.vertices,
        scores=scores,
        method="spread",
        parameters={
            "alpha": alpha,
            "laplacian": laplacian,
            "decision": decision,
            "solver": solution.solver,
            "backend": whole.backend.name,
        },
        iterations=solution.products,
        residual=solution.residual,
    )


def _unresolved(operator: PinOperator, mu: float, solution: Solution) -> np.ndarray:
    """Where the scores could be all error. In units of √d, error is at most max|residual|/μ."""

    def row_sums(block: np.ndarray, scales: np.ndarray) -> np.ndarray:
        return np.einsum("ij->i", block) * scales

    errors = rowwise(lambda r, s: row_sums(np.abs(r), s), solution.residuals, operator.scales)
    return rowwise(row_sums, solution.values, operator.scales) <= CLEARANCE * errors.max() / mu


def _refine(
    operator: PinOperator, mu: float, scores: np.ndarray, faint: np.ndarray, tolerance: float
) -> np.ndarray:
    """Solve again for the faint vertices alone, in place; returns those that stay faint.

    Scores fall off exponentially with distance from the known labels, below any tolerance. Each
    round holds the resolved scores fixed and so reaches several orders of magnitude further.
    """
    for _ in range(REFINEMENTS):
        if not len(faint):
            break
        part = operator.restricted(faint)
        scores[faint] = 0
        inflow = operator.dot(scores, scale=-1.0)[faint]
        unit = np.abs(inflow).max() or 1.0
        with on_progress(None):
            solution = solve_shifted(part, mu, inflow / unit, tolerance)
        scores[faint] = unit * solution.values.astype(float)
        faint = faint[_unresolved(part, mu, solution)]
    return faint
