"""Edges that are listed more than once."""

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.operators.laplacian import Laplacian


def without_repeats(hypergraph: Hypergraph) -> Hypergraph:
    """Each edge once, with the weights added, for methods whose path depends on the listing."""
    backend = Laplacian.of(hypergraph).backend
    # Sums of random numbers tell different sets apart, to about 100 bits.
    sums = backend.edge_sums(np.random.default_rng(0).random((hypergraph.n_vertices, 2)))
    if np.diff(np.sort(sums[:, 0])).all():
        return hypergraph
    keys = sums[:, 0] + 1j * sums[:, 1]
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) == hypergraph.n_edges:
        return hypergraph
    weights = np.bincount(firsts[groups], hypergraph.weights, hypergraph.n_edges)
    return hypergraph.with_weights(weights).subhypergraph(
        edges=firsts[groups] == np.arange(len(keys))
    )
