"""The edges that a search explains, each worth some number of observations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.choice import backend_for
from hyperweft.backends.interface import Backend
from hyperweft.basics.chunks import group_totals, rowwise
from hyperweft.clustering.communities.observations import merged_copies, observations
from hyperweft.clustering.communities.patterns import mapped, rows_of
from hyperweft.core.pins import Pattern, Pins

# Edges of one kind share a concentration. Each size to `EXACT` is a kind, and then each octave.
EXACT, KINDS = 12, 18
# So many edges for each cluster show how the clusters relate as well as all the edges would.
EDGES_PER_CLUSTER = 2_000
# Further layers partly restate a network, whose own edges then count this much.
BESIDE = 0.7


@dataclass(frozen=True, eq=False)
class Network:
    """An edge of weight 0 is ignored. Each layer of edges has degrees of its own."""

    pins: Pins
    weights: np.ndarray
    edge_layers: np.ndarray

    @classmethod
    def of(cls, pins: Pins, weights: np.ndarray) -> Self:
        """From weights in any unit."""
        return cls(pins, observations(backend_for(pins), weights), np.zeros(pins.n_edges, np.int8))

    @cached_property
    def backend(self) -> Backend:
        return backend_for(self.pins)

    @property
    def n(self) -> int:
        return self.pins.n_vertices

    @cached_property
    def layers(self) -> np.ndarray:
        """The layer of each kind of edge."""
        return np.repeat(np.arange(self.edge_layers.max(initial=0) + 1, dtype=np.int32), KINDS)

    @cached_property
    def kinds(self) -> np.ndarray:
        by_size = _kind_of(np.arange(self.pins.edge_sizes.max(initial=0) + 1))
        own = self.pins.edge_sizes, self.edge_layers
        return rowwise(lambda size, layer: by_size[size] + np.int32(KINDS) * layer, *own)

    @cached_property
    def degrees(self) -> np.ndarray:
        """Vertices by layers."""
        inside = self.edge_layers[:, None] == np.arange(self.layers[-1] + 1)
        return self.backend.vertex_sums(self.weights[:, None] * inside, np.float32)

    @cached_property
    def appeal(self) -> np.ndarray:
        totals = self.degrees.sum(axis=0, dtype=float).clip(min=1e-30)
        return self.degrees / totals.astype(np.float32)

    @cached_property
    def census(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each kind and size of edge that occurs, and the total weight of those edges."""
        count = self.layers[-1] + 1
        own = self.pins.edge_sizes, self.edge_layers
        totals = group_totals(rowwise(lambda a, b: a * np.int64(count) + b, *own), self.weights)
        sizes, layers = np.divmod(np.flatnonzero(totals), count)
        return _kind_of(sizes) + KINDS * layers, sizes, totals[totals > 0]

    def restricted(self, vertices: np.ndarray) -> "Network":
        """On the vertices of a mask, which no counted edge leaves."""
        if vertices.all():
            return self
        pins = self.pins.restricted(np.flatnonzero(vertices))
        return Network(pins, self.weights * (backend_for(pins).edge_sizes() > 1), self.edge_layers)

    def beside(self, other: "Network | None") -> "Network":
        """With the edges of another network on the same vertices, as further layers."""
        if other is None:
            return self
        edges = sp.vstack([each.pins.by_edge.matrix(bool) for each in (self, other)], format="csr")
        layers = np.append(self.edge_layers, other.edge_layers + np.int8(self.layers[-1] + 1))
        weights = np.append(np.float32(BESIDE) * self.weights, other.weights)
        return Network(Pins(by_edge=Pattern.of_matrix(edges)), weights, layers)

    def quotient(self, labels: np.ndarray, rng: np.random.Generator) -> "Network":
        """The network whose vertices are the clusters: each edge joins those of its members."""
        k, counted, edges = int(labels.max()) + 1, self.weights > 0, self.pins.by_edge
        weights, layers = self.weights, self.edge_layers
        if np.count_nonzero(counted) > EDGES_PER_CLUSTER * k:
            some = np.sort(rng.choice(np.flatnonzero(counted), EDGES_PER_CLUSTER * k, False))
            edges, weights, layers = edges.take(some), weights[some], layers[some]
        labels = labels.astype(np.int32)
        joined = mapped(edges, lambda members, _: labels[members], k)
        weights = (weights * (joined.lengths > 1)).astype(float)
        between = weights > 0
        joined, layers = rows_of(joined, between), layers[between]
        weights = merged_copies(backend_for(Pins(by_edge=joined)), weights[between], layers)
        pins = Pins(by_edge=rows_of(joined, weights > 0))
        return Network(pins, weights[weights > 0].astype(np.float32), layers[weights > 0])

    def shuffled(self, rng: np.random.Generator) -> "Network":
        """With each layer's members dealt out at random, which keeps degrees and sizes."""
        counted = np.flatnonzero(self.weights)
        edges, layers = self.pins.by_edge.take(counted), self.edge_layers[counted]
        members, of_pins = edges.indices.copy(), np.repeat(layers, edges.lengths)
        for layer in np.unique(layers):
            members[of_pins == layer] = rng.permutation(members[of_pins == layer])
        pins = Pins(by_edge=Pattern.of_rows(edges.starts, members, self.n))
        return Network(pins, self.weights[counted] * (pins.edge_sizes > 1), layers)


def _kind_of(sizes: np.ndarray) -> np.ndarray:
    octaves = EXACT - 2 + np.ceil(np.log2(sizes.clip(min=EXACT) / EXACT))
    return np.where(sizes <= EXACT, sizes - 2, octaves).clip(0, KINDS - 1).astype(np.int32)
