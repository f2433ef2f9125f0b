"""λ₂: the least Rayleigh quotient of the Laplacian tensor over the vectors that sum to zero."""

from functools import partial
from itertools import combinations

import numpy as np

from hyperweft.basics.checks import RandomState, check_count, check_random_state
from hyperweft.structure.bounds import Bounds
from hyperweft.structure.forms import laplacian_with_gradient
from hyperweft.structure.quotients import descend, fiedler, links, smallest_component
from hyperweft.structure.uniform import Edges, Uniform


def lambda_2(edges: Edges, *, n_starts: int = 8, random_state: RandomState = 0) -> Bounds:
    """Bounds on λ₂, with a unit vector as witness. They meet for small graphs (m = 2), and at 0.

    The upper bound is the best of `n_starts` descents. For the lower one, the mean square of an
    edge's signed sums is Σ_{i<j} (v_i − v_j)² / (m − 1). So with μ the second eigenvalue of that
    quadratic form and W the total weight, Jensen's inequality gives λ₂ ≥ W (μ / W)^(m/2).

    Returns:
        `Bounds`, whose `value` is λ₂ if they meet.

    Example:
        >>> round(hw.structure.lambda_2([[0, 1], [1, 2], [0, 2]]).value, 6)
        3.0

    References:
        Ke and Honorio (2023), Exact inference in high-order structured prediction. ICML 40.
    """
    graph, rng = Uniform(edges), check_random_state(random_state)
    n_starts, order = check_count("n_starts", n_starts), graph.order
    pairs = graph.members[:, list(combinations(range(order), 2))]
    cliques = links(pairs, graph.weights / (order - 1), graph.n)
    if (part := smallest_component(cliques)) is not None:
        step = np.bincount(part, minlength=graph.n) - len(part) / graph.n
        return Bounds(0.0, 0.0, step / np.linalg.norm(step))

    quadratic, start = fiedler(cliques, rng)
    total = graph.weights.sum()
    lower = total * (quadratic / total) ** (order // 2)
    form = partial(laplacian_with_gradient, graph)
    best = Bounds.between(lower, form(start)[0], start)
    for _ in range(1 if order == 2 else n_starts):
        if not best.exact and (found := descend(form, order, start))[0] < best.upper:
            best = Bounds.between(lower, *found)
        start = rng.standard_normal(graph.n)
    return best
