"""Labelling with the p-Laplacian (Saito, Mandic and Suzuki): minimise S_p(ψ) + μ‖ψ − y‖²."""

from functools import lru_cache

import numpy as np

from hyperweft.backends.budget import check_job
from hyperweft.basics.checks import check_choice
from hyperweft.basics.errors import ConvergenceError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling
from hyperweft.labelling.regularisation import Candidates, Regularisation, settings
from hyperweft.operators.energies import check_power
from hyperweft.operators.energies.dirichlet import DirichletSum
from hyperweft.operators.energies.dirichlet_dual import DirichletDual
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.dual_ascent import dual_ascent
from hyperweft.solvers.energy import Minimisers
from hyperweft.solvers.smoothing import SOLVERS, smoothed_descent

USUAL_POWERS = (2.0, 2.5, 1.5, 3.0)
USUAL_MUS = (0.1, 1.0, 0.01, 10.0, 100.0)
# Descent holds about this many times the vectors of a linear solver.
MEMORY_FACTOR = 4


def p_laplacian(
    hypergraph: Hypergraph,
    known: KnownLabels,
    rng: np.random.Generator,
    *,
    p: Candidates = None,
    mu: Candidates = None,
    laplacian: str = "zhou",
    decision: str = "mass",
    solver: str = "quasi-newton",
    tolerance: float = 1e-3,
) -> Labelling:
    """See `hyperweft.label` for the options."""
    candidates = settings(p, mu, (USUAL_POWERS, USUAL_MUS), check_power)
    check_choice("solver", solver, SOLVERS)
    check_job(hypergraph.pins, MEMORY_FACTOR * len(known.classes))
    whole = Laplacian.of(hypergraph, laplacian)
    backend = whole.backend
    energy = lru_cache(1)(lambda p: DirichletSum(whole, p))

    def solve(
        p: float, mu: float, targets: np.ndarray, tolerance: float, starts: np.ndarray | None
    ) -> Minimisers:
        problem = targets, mu, tolerance
        if p >= 2 or hypergraph.is_sharded:
            return smoothed_descent(energy(p), *problem, starts, solver)
        try:
            return smoothed_descent(energy(p), *problem, starts, solver, _patience(p))
        except ConvergenceError:
            return dual_ascent(DirichletDual(hypergraph.pins, whole, p), *problem)

    method = Regularisation(hypergraph, whole, whole.degrees, solve, decision, tolerance)
    return method.label(
        known, candidates, rng, "p-laplacian", laplacian=laplacian, backend=backend.name
    )


def _patience(p: float) -> int:
    """The passes that descent gets. Near p = 1 plateaus slow it down, but not the dual."""
    return round(100 + 2_000 * (p - 1))
