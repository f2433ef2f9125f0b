"""Labelling by Hein's regulariser: minimise Σ_e w·(max_e ψ − min_e ψ)^p + μ‖ψ − y‖²."""

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling
from hyperweft.labelling.regularisation import Candidates, Regularisation, settings
from hyperweft.operators.energies.range import RangeSum, check_range_power
from hyperweft.operators.laplacian import Laplacian
from hyperweft.operators.repeats import without_repeats
from hyperweft.solvers.dual_ascent import dual_ascent
from hyperweft.solvers.energy import Minimisers

USUAL_POWERS = (2.0, 1.0)
# In units of the mean weight, with which this energy grows.
USUAL_MUS = (1.0, 0.1, 10.0, 100.0, 0.01)


def range_labels(
    hypergraph: Hypergraph,
    known: KnownLabels,
    rng: np.random.Generator,
    *,
    p: Candidates = None,
    mu: Candidates = None,
    decision: str = "mass",
    tolerance: float = 1e-3,
) -> Labelling:
    """See `hyperweft.label` for the options."""
    hypergraph = without_repeats(hypergraph)
    whole = Laplacian.of(hypergraph)
    unit = float(hypergraph.weights.mean()) or 1.0
    usual = USUAL_POWERS, [unit * each for each in USUAL_MUS]
    candidates = settings(p, mu, usual, check_range_power)

    def solve(p: float, mu: float, targets: np.ndarray, tolerance: float, _: object) -> Minimisers:
        return dual_ascent(RangeSum(hypergraph, p), targets, mu, tolerance)

    uniform = whole.active.astype(float)
    method = Regularisation(hypergraph, whole, uniform, solve, decision, tolerance)
    return method.label(known, candidates, rng, "range")
