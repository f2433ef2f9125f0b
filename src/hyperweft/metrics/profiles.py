"""What sets each class apart."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.metrics.cuts import class_numbers


class Trait(NamedTuple):
    """An edge, with the share of a class that it holds and the share of all other vertices."""

    edge: Any
    inside: float
    outside: float


def traits(hypergraph: Hypergraph, labels: Any, count: int = 3) -> list[list[Trait]]:
    """For each class, in ascending order, the edges with the largest `inside - outside`.

    A table's neighbour edges are passed over, and its overlapping ranges give one trait a column.
    """
    classes = class_numbers(hypergraph, labels)
    assigned, n = np.flatnonzero(classes >= 0), hypergraph.n_vertices
    sizes = np.bincount(classes[assigned])
    members = sp.csr_array((np.ones(len(assigned)), (classes[assigned], assigned)), (len(sizes), n))
    counts = members @ hypergraph.incidence
    topics, profiles = _topics(hypergraph), []
    for size, start, stop in zip(sizes, counts.indptr, counts.indptr[1:], strict=False):
        edges, held = counts.indices[start:stop], counts.data[start:stop]
        inside, outside = held / size, (hypergraph.edge_sizes[edges] - held) / max(n - size, 1)
        best = np.flatnonzero((inside > outside) & (topics[edges] >= 0))
        best = best[np.lexsort((edges[best], (outside - inside)[best]))]
        best = best[np.sort(np.unique(topics[edges[best]], return_index=True)[1])[:count]]
        found = hypergraph.edges[edges[best]], inside[best], outside[best]
        profiles.append(list(map(Trait, *(each.tolist() for each in found))))
    return profiles


def _topics(hypergraph: Hypergraph) -> np.ndarray:
    """A number for each edge, shared by the ranges of one column; -1 for a neighbour edge."""
    topics, table = np.arange(hypergraph.n_edges), hypergraph.table
    if table is not None:
        ordered = table.edges_of_kind("number", "date")
        topics[ordered] = hypergraph.n_edges + table.edge_columns[ordered]
        topics[table.edges_of_kind("neighbours")] = -1
    return topics
