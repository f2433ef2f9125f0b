"""How many observations each edge is worth.

A likelihood needs weights on an absolute scale, while results must depend neither on the unit of
weight nor on whether an edge is listed twice or once with twice the weight.
"""

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.models.dirichlet_multinomial import DirichletMultinomial
from hyperweft.operators.laplacian import Laplacian


def likelihoods(
    hypergraph: Hypergraph, laplacian: Laplacian
) -> tuple[DirichletMultinomial, DirichletMultinomial]:
    """A model to fit, and a stricter one to judge by, in which nothing is counted twice."""
    backend, active = laplacian.backend, laplacian.active
    joining = (backend.edge_sizes() if active.all() else backend.edge_sums(active * 1.0)) > 1
    weights = hypergraph.weights * joining
    if not weights.any():
        fitted = judged = weights
    else:
        judged = _shares_among_copies(laplacian, weights)
        # The average distinct edge is one observation; to the judge, none is more than one.
        weights *= judged.sum() / weights.sum()
        fitted, judged = weights, np.minimum(weights, judged, out=judged)
    model = DirichletMultinomial(backend, fitted, active)
    same = fitted is judged or np.abs(fitted - judged).sum() <= 1e-3 * fitted.sum()
    return model, model if same else DirichletMultinomial(backend, judged, active)


def _shares_among_copies(laplacian: Laplacian, weights: np.ndarray) -> np.ndarray:
    """Each edge's share of the weight of all edges with the same members."""
    backend, shares = laplacian.backend, np.sign(weights)
    fingerprints = backend.edge_sums(np.random.default_rng(0).random(backend.n_vertices))
    ordered = np.sort(fingerprints[weights > 0])
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeated):
        groups = np.searchsorted(repeated[:-1], fingerprints)
        copies = np.flatnonzero((repeated[groups] == fingerprints) & (weights > 0))
        groups = groups[copies]
        shares[copies] = weights[copies] / np.bincount(groups, weights[copies])[groups]
    return shares
