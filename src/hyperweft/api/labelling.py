"""`label`."""

from typing import Any

from hyperweft.api.data import as_hypergraph, run_method
from hyperweft.basics.checks import RandomState, check_random_state
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling

METHODS = {
    "auto": "labelling.auto:auto",
    "spread": "labelling.spread:spread",
    "p-laplacian": "labelling.p_laplacian:p_laplacian",
    "range": "labelling.range:range_labels",
}


def label(
    data: Any,
    known: Any,
    features: Any = None,
    method: str = "auto",
    *,
    random_state: RandomState = 0,
    **options: Any,
) -> Labelling:
    """Label every vertex, from a few known labels.

    Args:
        data: A `Hypergraph`, a sparse incidence matrix, a data frame or a 2-D array.
        known: Labels by vertex id, or one for each vertex with `None` or NaN for unknown.
        features: A row of features for each vertex, for a method that takes them.
        method: `"auto"` or `"spread"`.
        **options: Those of the method, below.

    Options of `"spread"`:
        alpha: How far labels spread, above 0 and below 1; 0.9 by default.
        laplacian: `"zhou"` (the default), `"saito"` or `"clique"`.
        decision: `"mass"` (the default) divides each class's scores by their total before the
            largest wins; `"raw"` does not, as in the papers.
        tolerance: The relative residual allowed in the linear system.
    """
    hypergraph = as_hypergraph(data)
    labels, rng = KnownLabels.of(known, hypergraph.vertices), check_random_state(random_state)
    return run_method(METHODS, method, hypergraph, labels, rng, features=features, **options)
