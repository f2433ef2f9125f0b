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
    """For each class, in ascending order, the edges with the largest `inside - outside`."""
    classes = class_numbers(hypergraph, labels)
    assigned, n = np.flatnonzero(classes >= 0), hypergraph.n_vertices
    sizes = np.bincount(classes[assigned])
    members = sp.csr_array((np.ones(len(assigned)), (classes[assigned], assigned)), (len(sizes), n))
    counts = members @ hypergraph.incidence
    profiles = []
    for size, start, stop in zip(sizes, counts.indptr, counts.indptr[1:], strict=False):
        edges, held = counts.indices[start:stop], counts.data[start:stop]
        inside, outside = held / size, (hypergraph.edge_sizes[edges] - held) / max(n - size, 1)
        best = np.lexsort((edges, outside - inside))[:count]
        best = best[inside[best] > outside[best]]
        found = hypergraph.edges[edges[best]], inside[best], outside[best]
        profiles.append(list(map(Trait, *(each.tolist() for each in found))))
    return profiles
