"""Hypervertices, the sets of m/2 vertices, and the edges that lead out of a set of them."""

from collections.abc import Iterable
from itertools import chain, combinations
from typing import Any

import numpy as np

from hyperweft.basics.errors import InputError
from hyperweft.basics.rows import number_rows
from hyperweft.core.construction import flatten
from hyperweft.core.ids import require
from hyperweft.structure.uniform import Edges, Uniform, split_signs

# Vertices listed, over all hypervertices or all halves of edges.
MAX_LISTED = 10**8


def hypervertices(edges: Edges) -> np.ndarray:
    """All N = C(n, m/2) hypervertices, as rows of vertex ids in lexicographic order.

    Returns:
        An array with a row of m/2 ids for each.

    Example:
        >>> hw.structure.hypervertices([[0, 1, 2, 3]]).tolist()
        [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]
    """
    graph = Uniform(edges)
    half = graph.order // 2
    _check_size(graph.n_hypervertices * half, "the hypervertices")
    flat = chain.from_iterable(combinations(range(graph.n), half))
    return graph.vertices[np.fromiter(flat, np.int32).reshape(-1, half)]


def boundary(edges: Edges, subset: Iterable[Iterable[Any]]) -> np.ndarray:
    """∂S: the ids of the edges that split into one hypervertex in `subset` and one outside it.

    Returns:
        An array of edge ids.

    Example:
        >>> hw.structure.boundary([[0, 1], [1, 2], [0, 2]], [[0]]).tolist()
        [0, 2]
    """
    graph = Uniform(edges)
    return graph.edges[_crossing(graph, subset)[0]]


def set_expansion(edges: Edges, subset: Iterable[Iterable[Any]]) -> float:
    """φ_S = |∂S| / |S|, with each edge counted by its weight.

    Returns:
        A number, of which φ is the least over the sets of at most N/2.

    Example:
        >>> hw.structure.set_expansion([[0, 1], [1, 2], [0, 2]], [[0]])
        2.0
    """
    graph = Uniform(edges)
    crossing, size = _crossing(graph, subset)
    if size == 0:
        raise InputError("the expansion of an empty set is not defined")
    return float(graph.weights[crossing].sum() / size)


def regular_degree(edges: Edges) -> float | None:
    """The d such that every hypervertex lies in d edges, or `None` if there is none.

    Returns:
        The total weight of each hypervertex's edges, or `None`.

    Example:
        >>> hw.structure.regular_degree([[0, 1], [1, 2], [0, 2]])
        2.0
    """
    graph = Uniform(edges)
    halves = Halves(graph)
    if len(halves.rows) < graph.n_hypervertices:
        return None
    degrees = np.bincount(halves.splits.ravel(), np.repeat(graph.weights, halves.splits[0].size))
    return float(degrees[0]) if np.ptp(degrees) <= 1e-12 * degrees[0] else None


class Halves:
    """The hypervertices that lie in some edge, numbered in lexicographic order.

    Attributes:
        rows: The vertex positions of each.
        splits: The numbers of the two sides of each split of each edge: edges × splits × 2.
        extra: The numbers of the further hypervertices that were passed in.
    """

    def __init__(self, graph: Uniform, extra: np.ndarray | None = None) -> None:
        signs, half = split_signs(graph.order), graph.order // 2
        _check_size(graph.members.size * len(signs), "the halves of all edges")
        rows = graph.members[:, np.argsort(-signs, axis=1, kind="stable")].reshape(-1, half)
        count = len(rows)
        rows = rows if extra is None else np.concatenate([rows, extra])
        first, numbers = number_rows(rows)
        self.rows = rows[first]
        self.splits, self.extra = numbers[:count].reshape(-1, len(signs), 2), numbers[count:]

    def crossing(self, numbers: np.ndarray) -> np.ndarray:
        """Which edges are in the boundary of these hypervertices."""
        inside = np.zeros(len(self.rows), bool)
        inside[numbers] = True
        return (inside[self.splits[..., 0]] != inside[self.splits[..., 1]]).any(axis=1)


def _crossing(graph: Uniform, subset: Iterable[Iterable[Any]]) -> tuple[np.ndarray, int]:
    """Which edges are in the boundary, and how many hypervertices the subset has."""
    half = graph.order // 2
    starts, ids = flatten(subset)
    positions = require(graph.vertices, ids, "vertex")
    rows = np.sort(positions.reshape(-1, half)) if (np.diff(starts) == half).all() else None
    if rows is None or not np.diff(rows).all():
        raise InputError(f"a hypervertex is a list of m/2 = {half} different vertex ids")
    halves = Halves(graph, rows)
    return halves.crossing(halves.extra), len(np.unique(halves.extra))


def _check_size(count: int, what: str) -> None:
    if count > MAX_LISTED:
        raise InputError(f"{what} would list {count:,} vertices; the limit is {MAX_LISTED:,}")
