"""How many observations each edge is worth.

A likelihood needs weights on an absolute scale, while results must depend neither on the unit of
weight nor on whether an edge is listed twice or once with twice the weight.
"""

from typing import Any

import numpy as np

from hyperweft.clustering.auto.likelihood import Likelihood
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.operators.laplacian import Laplacian


def likelihoods(hypergraph: Hypergraph, laplacian: Laplacian) -> tuple[Likelihood, Likelihood]:
    """A model to fit, and a stricter one to judge by, in which nothing is counted twice."""
    backend, active = laplacian.backend, laplacian.active
    joining = (backend.edge_sizes() if active.all() else backend.edge_sums(active * 1.0)) > 1
    weights = hypergraph.weights * joining
    if not weights.any():
        fitted = judged = weights
    elif (table := hypergraph.table) is not None:
        fitted = _by_columns(hypergraph, weights)
        # Neighbour edges repeat what the columns say, and would find clusters in any cloud.
        near = table.encoder.edges_of_kind("neighbours")
        fitted, judged = np.where(near, _share_of_numbers(table) * fitted, fitted), fitted * ~near
    else:
        judged = _shares_among_copies(laplacian, weights)
        # The average distinct edge is one observation; to the judge, none is more than one.
        weights *= judged.sum() / weights.sum()
        fitted, judged = weights, np.minimum(weights, judged, out=judged)
    model = Likelihood(backend, fitted, active)
    same = fitted is judged or np.abs(fitted - judged).sum() <= 1e-3 * fitted.sum()
    return model, model if same else Likelihood(backend, judged, active)


def _by_columns(hypergraph: Hypergraph, weights: np.ndarray) -> np.ndarray:
    """A table's own weights make each cell one observation; keep that scale."""
    assert hypergraph.table is not None
    own = hypergraph.table.encoder.edge_weights.sum()
    return weights * (own / hypergraph.weights.sum())


def _share_of_numbers(table: Any) -> float:
    """Neighbour edges add only the joint shape of numbers: nothing for one number among words."""
    others = sum(bool(column.values) for column in table.columns if column.kind != "neighbours") - 1
    return (len(table.encoder.number_columns) - 1) / others if others else 1.0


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
