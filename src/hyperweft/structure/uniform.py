"""A hypergraph whose edges all have the same even size m, and the ways to halve such an edge."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from hyperweft.basics.checks import listing, plain
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import read_only

MAX_ORDER = 20

Edges = Hypergraph | Iterable[Iterable[Any]]


class Uniform:
    """The edges of positive weight, as rows of ascending vertex positions."""

    def __init__(self, edges: Edges) -> None:
        h = as_hypergraph(edges)
        sizes = np.unique(h.edge_sizes)
        if len(sizes) != 1:
            found = f"sizes {listing(sizes)}" if len(sizes) else "no edges"
            raise InputError(f"all edges must have one size, but this hypergraph has {found}")
        if not (usable := (h.weights >= 0) & (h.weights < np.inf)).all():
            culprit = plain(h.edges[usable.argmin()])
            raise InputError(f"edge {culprit!r} has a negative, NaN or infinite weight")
        self.order = check_order(int(sizes[0]))
        self.vertices, self.n = h.vertices, h.n_vertices
        present = h.weights > 0
        self.edges, self.weights = h.edges[present], h.weights[present]
        self.members = h.pins.by_edge.indices.reshape(-1, self.order)[present]

    @property
    def n_hypervertices(self) -> int:
        return comb(self.n, self.order // 2)


def as_hypergraph(edges: Edges) -> Hypergraph:
    return edges if isinstance(edges, Hypergraph) else Hypergraph.from_edges(edges)


def check_order(order: int) -> int:
    if order % 2 or not 2 <= order <= MAX_ORDER:
        raise InputError(f"edges must have an even size from 2 to {MAX_ORDER}, not {order:,}")
    return order


@cache
def split_signs(order: int) -> np.ndarray:
    """A row for each of the C(m, m/2)/2 ways to halve m places: +1 on the first place's half."""
    others = np.array(list(combinations(range(1, order), order // 2)))
    signs = np.ones((len(others), order))
    np.put_along_axis(signs, others, -1, axis=1)
    return read_only(signs)
