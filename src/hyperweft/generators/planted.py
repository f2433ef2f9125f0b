"""A hypergraph with communities."""

from typing import NamedTuple

import numpy as np

from hyperweft.basics.checks import RandomState, check_count, check_random_state
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins
from hyperweft.generators.limit import check_size


class Planted(NamedTuple):
    hypergraph: Hypergraph
    labels: np.ndarray


def planted_partition(
    n_vertices: int,
    n_edges: int,
    n_clusters: int = 2,
    *,
    edge_sizes: tuple[int, int] = (2, 12),
    purity: float = 0.8,
    random_state: RandomState = 0,
) -> Planted:
    """Clusters of equal size. A share `purity` of the edges lie inside one; the rest anywhere.

    Sizes are uniform on `edge_sizes`, ends included. Members are drawn with replacement, so an
    edge may come out smaller.

    Returns:
        A named tuple: the `hypergraph`, and the true `labels`.

    Example:
        >>> h, truth = hw.generators.planted_partition(90, 300, 3)
        >>> h.n_edges, np.bincount(truth).tolist()
        (300, [30, 30, 30])
    """
    k = check_count("n_clusters", n_clusters)
    n, m = check_count("n_vertices", n_vertices, k), check_count("n_edges", n_edges)
    smallest = check_count("the smallest edge size", edge_sizes[0])
    largest = check_count("the largest edge size", edge_sizes[1], smallest)
    if not 0 <= purity <= 1:
        raise InputError(f"purity must be from 0 to 1, not {purity!r}")
    check_size(n + m * (smallest + largest) // 2, "the hypergraph")
    rng = check_random_state(random_state)

    # Cluster c holds the places from bounds[c] up to bounds[c + 1] of a shuffled order.
    order, bounds = rng.permutation(n), np.arange(k + 1) * n // k
    sizes = rng.integers(smallest, largest + 1, m)
    homes, pure = rng.integers(0, k, m), rng.random(m) < purity
    lows, highs = np.where(pure, bounds[homes], 0), np.where(pure, bounds[homes + 1], n)
    members = order[rng.integers(np.repeat(lows, sizes), np.repeat(highs, sizes))]
    labels = np.empty(n, int)
    labels[order] = np.repeat(np.arange(k), np.diff(bounds))
    edges = Pattern.of_rows(np.append(0, np.cumsum(sizes)), members, n)
    return Planted(Hypergraph(Pins(by_edge=edges)), labels)
