"""φ: the least |∂S| / |S| over the sets S of at most half of the hypervertices."""

from itertools import combinations

import numpy as np

from hyperweft.basics.checks import RandomState, check_between, check_random_state
from hyperweft.basics.errors import InputError
from hyperweft.structure.bounds import Bounds
from hyperweft.structure.halves import Halves, regular_degree
from hyperweft.structure.quotients import fiedler, links, smallest_component
from hyperweft.structure.uniform import Edges, Uniform, as_hypergraph

MAX_EXHAUSTIVE = 28


def expansion(edges: Edges, *, random_state: RandomState = 0) -> Bounds:
    """Bounds on φ, with a set of hypervertices as witness.

    They meet when φ = 0, and up to `MAX_EXHAUSTIVE` hypervertices. Otherwise both come from the
    graph that links the two sides of every split. An edge has P = C(m, m/2)/2 splits, so with μ
    that graph's second eigenvalue, |∂S| ≥ μ |S| (N − |S|) / (N P).

    Returns:
        `Bounds`, whose `value` is φ if they meet.

    Example:
        >>> hw.structure.expansion([[0, 1], [1, 2], [0, 2]]).value
        2.0

    References:
        Ke and Honorio (2023), Exact inference in high-order structured prediction. ICML 40.
    """
    graph, rng = Uniform(edges), check_random_state(random_state)
    halves, count = Halves(graph), graph.n_hypervertices
    if len(halves.rows) < count:
        return Bounds(0.0, 0.0, graph.vertices[_first_missing(halves.rows, graph.n)][None])

    def attained(lower: float, subset: np.ndarray) -> Bounds:
        upper = graph.weights[halves.crossing(subset)].sum() / len(subset)
        return Bounds.between(lower, upper, graph.vertices[halves.rows[np.sort(subset)]])

    adjacency = links(halves.splits, graph.weights, count)
    if (part := smallest_component(adjacency)) is not None:
        return attained(0.0, part)
    eigenvalue, vector = fiedler(adjacency, rng)
    spectral = eigenvalue * (count - count // 2) / count / halves.splits.shape[1]
    lower = max(spectral, graph.weights.min() / (count // 2))
    rankings = vector, adjacency.sum(axis=1)
    found = [attained(lower, _best_prefix(halves, graph.weights, key)) for key in rankings]
    best = min(found, key=lambda bounds: bounds.upper)
    if best.exact or count > MAX_EXHAUSTIVE:
        return best

    from hyperweft.structure.exhaustive import best_subset

    return attained(np.inf, best_subset(halves.splits, graph.weights, count))


def is_expander(edges: Edges, c: float, d: float | None = None) -> bool | None:
    """Whether |∂S| ≥ c d |S| for all S of at most N/2 hypervertices; `None` if bounds cannot tell.

    `d` defaults to the number of edges that every hypervertex lies in.

    Returns:
        `True`, `False` or `None`.

    Example:
        >>> hw.structure.is_expander([[0, 1], [1, 2], [0, 2]], c=1)
        True
    """
    hypergraph, c = as_hypergraph(edges), check_between("c", c, 0)
    if d is None and (d := regular_degree(hypergraph)) is None:
        raise InputError("the hypervertices do not all lie in the same number of edges; give d")
    needed, phi = c * check_between("d", d, 0) * (1 - 1e-12), expansion(hypergraph)
    return None if phi.lower < needed <= phi.upper else phi.lower >= needed


def _first_missing(rows: np.ndarray, n: int) -> list[int]:
    """The first hypervertex that is not among the sorted rows."""
    candidates = map(list, combinations(range(n), rows.shape[1]))
    return next(c for i, c in enumerate(candidates) if i == len(rows) or c != rows[i].tolist())


def _best_prefix(halves: Halves, weights: np.ndarray, key: np.ndarray) -> np.ndarray:
    """The smaller side of the best cut between low and high keys."""
    order, count = np.argsort(key, kind="stable"), len(key)
    ranks = np.argsort(order)[halves.splits]
    # A split crosses the cuts from its lower rank to its higher; an edge, the union of those spans.
    lows, highs = np.sort(ranks.min(axis=2)), np.sort(ranks.max(axis=2))
    lows[:, 1:] = np.maximum(lows[:, 1:], highs[:, :-1])
    each = np.repeat(weights, lows.shape[1])
    changes = np.bincount(lows.ravel(), each, count) - np.bincount(highs.ravel(), each, count)
    sizes = np.arange(1, count)
    size = 1 + np.argmin(np.cumsum(changes)[:-1] / np.minimum(sizes, count - sizes))
    return order[:size] if 2 * size <= count else order[size:]
