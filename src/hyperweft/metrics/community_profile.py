"""What each community of a network is like, and how the communities are tied."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.core.hypergraph import Hypergraph


@dataclass(frozen=True, eq=False)
class Ties:
    """An edge of weight w ties each member to its other members, by w in all.

    Attributes:
        codes: The community of each vertex, or -1.
        inside: For each vertex, the weight of its ties within its community.
        total: And that of all its ties.
        counts: How many members each edge has in each community.
        couplings: For each edge, the tie between two of its members.
    """

    codes: np.ndarray
    inside: np.ndarray
    total: np.ndarray
    counts: sp.csr_array
    couplings: np.ndarray

    @classmethod
    def of(cls, hypergraph: Hypergraph, codes: np.ndarray, count: int) -> "Ties":
        pins, sizes = hypergraph.pins.by_edge, hypergraph.edge_sizes
        # Vertices with no community go in a last column.
        owners = np.where(codes < 0, count, codes).astype(pins.indices.dtype)[pins.indices]
        entries = np.ones(len(owners), np.int32), owners.copy(), pins.starts.copy()
        counts = sp.csr_array(entries, (len(sizes), count + 1))
        counts.sum_duplicates()
        couplings = hypergraph.weights * (sizes > 1) / (sizes - 1).clip(min=1)
        edges = np.repeat(np.arange(len(sizes), dtype=owners.dtype), sizes)
        fellows = (counts[edges, owners] - 1) * couplings[edges]
        inside = np.bincount(pins.indices, fellows, len(codes))
        total = np.bincount(pins.indices, (couplings * (sizes - 1))[edges], len(codes))
        return cls(codes, inside, total, counts[:, :count], couplings)

    @property
    def kept(self) -> np.ndarray:
        """For each community, the share of its ties that stay inside it."""
        inside, total = (self._sums(each) for each in (self.inside, self.total))
        return inside / np.where(total > 0, total, 1)

    def between(self, chosen: np.ndarray) -> np.ndarray:
        """Of the ties of each of a few communities, the share that goes to each of them."""
        counts = self.counts[:, chosen]
        ties = (counts.T @ (sp.diags_array(self.couplings) @ counts)).toarray()
        ties[np.diag_indices(len(chosen))] = self._sums(self.inside)[chosen]
        total = self._sums(self.total)[chosen, None]
        return ties / np.where(total > 0, total, 1)

    def typical(self, count: int, confidence: np.ndarray | None = None) -> list[np.ndarray]:
        """For each community, the vertices with many ties inside it and few outside."""
        merit = self.inside**2 / np.where(self.total > 0, self.total, 1)
        if confidence is not None:
            merit = merit * confidence**4
        return best_of_each(self.codes, merit, self.counts.shape[1], count)

    def marking(self, sizes: np.ndarray, count: int) -> list[np.ndarray]:
        """For each community, the edges that hold many of its members and few others."""
        entries = self.counts.tocoo()
        share = entries.data / sizes[entries.row]
        merit = self.couplings[entries.row] * entries.data * (entries.data - 1.0) * share**3
        groups = np.where((share > 0.5) & (merit > 0), entries.col, -1)
        return [entries.row[each] for each in best_of_each(groups, merit, entries.shape[1], count)]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes + 1, values, self.counts.shape[1] + 1)[1:]


def best_of_each(codes: np.ndarray, merit: np.ndarray, groups: int, count: int) -> list[np.ndarray]:
    """For each group, the positions of the `count` highest merits."""
    order = np.lexsort((-merit, codes))
    starts = np.searchsorted(codes[order], np.arange(groups + 1)).tolist()
    return [order[start : min(start + count, stop)] for start, stop in pairwise(starts)]


def typical_members(
    hypergraph: Hypergraph,
    codes: np.ndarray,
    groups: int,
    count: int,
    confidence: np.ndarray | None,
) -> list[list[Any]]:
    """The ids of `count` members of each community. On shards, those in the most edges."""
    if hypergraph.is_sharded:
        found = best_of_each(codes, hypergraph.memberships, groups, count)
    else:
        found = Ties.of(hypergraph, codes, groups).typical(count, confidence)
    return [hypergraph.vertices[each].tolist() for each in found]
