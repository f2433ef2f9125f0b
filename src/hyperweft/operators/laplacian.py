"""The three Laplacians.

With H the incidence, w an edge's weight and δ its size, each is a choice of c and d in

    L = D^-1/2 (diag(H c) − H diag(c/δ) Hᵀ) D^-1/2,    D = diag(d)

    kind      c(e)        d(v), summed over the edges of v
    zhou      w           w
    saito     wδ/(δ−1)    w
    clique    wδ          w(δ−1)

One-member edges count only for `zhou`. A vertex with d = 0 has a zero row and column.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hyperweft.backends.choice import backend_for
from hyperweft.backends.interface import Backend
from hyperweft.basics.checks import check_choice, plain
from hyperweft.basics.chunks import extremes, group_totals, rowwise
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size, read_only
from hyperweft.operators.pin_operator import PinOperator

# From weights and sizes, each kind gives c/δ; and what an edge adds to the degree of a member, if
# that is not its weight.
Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]
KINDS: dict[str, tuple[Rule, Rule | None]] = {
    "zhou": (lambda w, size: w / np.maximum(size, 1), None),
    "saito": (
        lambda w, size: w * (size > 1) / np.maximum(size - 1, 1),
        lambda w, size: w * (size > 1),
    ),
    "clique": (lambda w, size: w * (size > 1), lambda w, size: w * (size - 1).clip(min=0)),
}


@dataclass(frozen=True, eq=False)
class Laplacian:
    """One Laplacian of one hypergraph, on a back end.

    Attributes:
        couplings: c/δ for each edge: the weight with which it joins each two of its members.
        degrees: d for each vertex.
    """

    kind: str
    backend: Backend
    couplings: np.ndarray
    degrees: np.ndarray
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, hypergraph: Hypergraph, kind: str = "zhou") -> Self:
        check_laplacian(hypergraph, kind)
        backend, (coupling, share) = backend_for(hypergraph.pins), KINDS[kind]
        weights, sizes = hypergraph.weights, backend.edge_sizes()
        degrees = backend.vertex_sums(rowwise(share, weights, sizes) if share else weights)
        return cls(kind, backend, rowwise(coupling, weights, sizes), degrees)

    @property
    def conductances(self) -> np.ndarray:
        """c for each edge."""
        return rowwise(np.multiply, self.couplings, self.backend.edge_sizes())

    @cached_property
    def active(self) -> np.ndarray:
        """A mask of the vertices that are in an edge that counts."""
        return read_only(self.degrees > 0)

    @cached_property
    def components(self) -> np.ndarray:
        """The component of each vertex, largest first; -1 where it is not active."""
        return number_by_size(rowwise(lambda a, b: np.where(a, b, -1), self.active, self._links))

    @cached_property
    def n_components(self) -> int:
        return int(extremes(self.components)[1]) + 1

    @cached_property
    def _links(self) -> np.ndarray:
        return self.backend.components(rowwise(lambda part: part > 0, self.couplings))

    def on_components(self, count: int) -> Self:
        """The Laplacian in which only the `count` largest components take part."""
        if count >= self.n_components:
            return self
        part = replace(self, degrees=np.where(self.components < count, self.degrees, 0))
        vars(part)["_links"] = self._links  # Spares a second pass over the pins.
        return part

    def operator(self) -> PinOperator:
        # L does not change with the unit of weight, and float32 blocks need one not far from 1.
        largest = self.degrees.max(initial=0) or 1.0
        unit = 1.0 if 1e-6 < largest < 1e9 else largest
        scales = rowwise(lambda d: np.sqrt(unit / np.where(d > 0, d, np.inf)), self.degrees)
        if self.kind == "zhou":
            diagonal = rowwise(np.float64, self.active)
        else:
            diagonal = self.backend.vertex_sums(self.conductances) / unit * np.square(scales)
        weights = self.couplings if unit == 1 else self.couplings / unit
        return PinOperator(self.backend, diagonal, scales, weights)

    def null_vectors(self, count: int) -> np.ndarray:
        """Orthonormal columns: √d on each of the `count` largest components."""
        volumes = group_totals(self.components, self.degrees)[:count]
        return rowwise(
            lambda d, own: np.sqrt(d[:, None] * (own[:, None] == np.arange(count)) / volumes),
            self.degrees,
            self.components,
        )


def check_laplacian(hypergraph: Hypergraph, kind: str) -> None:
    check_choice("laplacian", kind, KINDS)
    if not hypergraph.is_plain:
        raise InputError(
            "only 'spectral', 'spread' and the embedding use directions and pin weights; "
            "choose one of those, or drop them with undirected() and unweighted()"
        )
    check_weights(hypergraph)


def check_weights(hypergraph: Hypergraph) -> None:
    """A hypergraph may hold any weight that a file does; a Laplacian may not."""
    of_pins = hypergraph.pin_attributes.get("weight", np.ones(0))
    for weights, where in ((hypergraph.weights, ""), (of_pins, " on a member")):
        least, most = extremes(weights) if len(weights) else (0, 0)
        if 0 <= least <= most < np.inf:
            continue
        bad = int(np.argmin((weights >= 0) & np.isfinite(weights)))
        edge = np.searchsorted(hypergraph.pins.by_edge.starts, bad, "right") - 1 if where else bad
        raise InputError(
            f"edge {plain(hypergraph.edges[edge])!r} has the weight {weights[bad]}{where}, but "
            "weights must be finite and not negative; to ignore them, pass --unweighted, or use "
            "unweighted() in Python"
        )
