"""k clusters from two-way cuts: each time, make the one that adds least to Σ cut(A)/vol(A)."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hyperweft.basics.chunks import by_chunks
from hyperweft.basics.errors import NotDistributedError
from hyperweft.basics.progress import on_progress, report
from hyperweft.clustering.spectral import spectral_start
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pins, number_by_size
from hyperweft.core.results import Clustering
from hyperweft.embedding.components import major_components
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.operators.cuts import normalised_cut
from hyperweft.operators.laplacian import Laplacian

# What edges cost when some of their members are inside a set: from edges, sizes and those counts.
CutCost = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Split(NamedTuple):
    """A mask of one side, and by how much the split raises the objective."""

    side: np.ndarray
    cost: float


@dataclass(frozen=True, eq=False)
class Part:
    """One cluster of a hypergraph, at ascending positions `members`."""

    hypergraph: Hypergraph
    whole: Laplacian
    members: np.ndarray
    cut_cost: CutCost
    # The second eigenvector, where it has been found already.
    second: np.ndarray | None = None

    @cached_property
    def inner(self) -> Hypergraph:
        """The edges cut down to the members."""
        if len(self.members) == self.hypergraph.n_vertices:
            return self.hypergraph
        pins = Pins(by_vertex=self.hypergraph.pins.by_vertex.take(self.members))
        return Hypergraph(pins).with_weights(self.hypergraph.weights)

    @cached_property
    def laplacian(self) -> Laplacian:
        """That of the inner edges, without the fragments that earlier cuts left."""
        own = Laplacian.of(self.inner, self.whole.kind)
        return major_components(own, 2) if own.active.any() else own

    @property
    def degrees(self) -> np.ndarray:
        return self.whole.degrees[self.members]

    @property
    def is_in_one_piece(self) -> bool:
        return self.laplacian.n_components == 1 and self.laplacian.active.sum() > 1

    def second_vector(self, rng: np.random.Generator) -> np.ndarray:
        if self.second is not None:
            return self.second[self.members].astype(float)
        return eigenpairs(self.laplacian, 2, 1e-3, rng).vectors[:, 1].astype(float)

    def heights(self, vector: np.ndarray) -> np.ndarray:
        """ψ/√d."""
        return vector / np.sqrt(np.where(self.laplacian.active, self.laplacian.degrees, 1))

    def best_split(self, values: np.ndarray) -> Split:
        """The cheapest of the splits at a threshold. Equal values stay together, unless all are."""
        order = np.argsort(values, kind="stable")
        below, above = self._ratios(order), self._ratios(order[::-1])
        costs = below[:-1] + above[-2::-1] - below[-1]
        if (steps := np.diff(values[order]) != 0).any():
            costs[~steps] = np.inf
        side = np.zeros(len(order), bool)
        side[order[: costs.argmin() + 1]] = True
        return Split(side, float(costs.min()))

    def _ratios(self, order: np.ndarray) -> np.ndarray:
        """cut/vol in the whole hypergraph, for `order[:1]`, `order[:2]`, ..."""
        pins = self.hypergraph.pins
        entrants = pins.transpose(pins.by_vertex.take(self.members[order]))
        edges = np.repeat(np.arange(entrants.n_rows, dtype=entrants.starts.dtype), entrants.lengths)
        changes = np.empty(len(edges))

        def price(rows: slice) -> None:
            own = edges[rows]
            sizes = pins.by_edge.lengths[own]
            inside = np.arange(rows.start, rows.start + len(own)) - entrants.starts[own]
            changes[rows] = self.cut_cost(own, sizes, inside + 1) - self.cut_cost(
                own, sizes, inside
            )

        by_chunks(price, edges)
        cuts = np.cumsum(np.bincount(entrants.indices, changes, len(order)))
        return cuts / np.cumsum(self.degrees[order])


def linear_start(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator, kind: str
) -> tuple[Laplacian, Clustering, np.ndarray | None]:
    """The Laplacian, and the `spectral_start` that settles k and which vertices take part."""
    if hypergraph.is_sharded:
        raise NotDistributedError
    return Laplacian.of(hypergraph, kind), *spectral_start(hypergraph, k, rng, kind)


def bisected(
    hypergraph: Hypergraph,
    linear: Clustering,
    second: np.ndarray | None,
    whole: Laplacian,
    cut_cost: CutCost,
    split: Callable[[Part], Split],
) -> np.ndarray:
    """As many clusters as `linear` was asked for, on the same vertices, from their components."""
    k = linear.parameters["n_clusters"]
    labels = np.where(linear.labels >= 0, np.minimum(whole.components, k - 1), -1)
    first = int(labels.max()) + 1
    splits: dict[int, tuple[np.ndarray, float]] = {}
    for count in range(first, k):
        report("Bisecting", (count - first) / (k - first))
        for cluster in sorted(set(range(count)) - set(splits)):
            members = np.flatnonzero(labels == cluster)
            part = Part(hypergraph, whole, members, cut_cost, second if count == 1 else None)
            if len(part.members) < 2:
                splits[cluster] = part.members, np.inf
                continue
            with on_progress(None) if k > 2 else nullcontext():
                found = split(part) if part.is_in_one_piece else _between_pieces(part)
            splits[cluster] = part.members[found.side], found.cost
        cheapest = min(splits, key=lambda cluster: splits[cluster][1])
        labels[splits.pop(cheapest)[0]] = count
    return number_by_size(labels)


def with_labels(
    linear: Clustering, whole: Laplacian, labels: np.ndarray, **account: Any
) -> Clustering:
    return replace(linear, labels=labels, cut=normalised_cut(whole, labels), **account)


def _between_pieces(part: Part) -> Split:
    return part.best_split(part.laplacian.components)
