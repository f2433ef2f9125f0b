"""A first guess without hints: the lowest vector of the Bethe Hessian on hypervertices."""

from collections.abc import Iterator
from math import comb

import numpy as np
import scipy.sparse as sp

from hyperweft.recovery.hypervertices import (
    MAX_LINKS,
    HypervertexGraph,
    Links,
    count_links,
    halvings,
)
from hyperweft.recovery.problem import Parities, Problem

# Odd edges are multiplied in pairs; more pairs than this add time and little else.
ODD_LINKS = 2 * 10**6
MAX_ODD_ORDER = 9


def guesses(problem: Problem, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """A value for each vertex, up to sign, from each order that has enough edges to give one."""
    for group in problem.groups:
        if group.order % 2 == 0 and count_links([group]) <= MAX_LINKS:
            graph = HypervertexGraph.of_edges([group], problem.n_vertices)
        elif group.order % 2 and (links := _paired(group, rng)):
            graph = HypervertexGraph.of_links(links, problem.n_vertices)
        else:
            continue
        if (vector := _lowest_vector(graph.matrix, rng)) is not None:
            yield graph.fold(vector, rng)


def _lowest_vector(matrix: sp.csr_array, rng: np.random.Generator) -> np.ndarray | None:
    """Of (r² − 1) I − r X + D. None if the graph is too thin to carry a signal."""
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    if matrix.shape[0] < 3 or not matrix.nnz:
        return None
    matrix = matrix / np.abs(matrix.data).mean()
    matrix.data = matrix.data.clip(-3, 3)  # The vector would gather on an outlier.
    degrees = abs(matrix).sum(axis=1)
    branching = (degrees @ degrees - matrix.data @ matrix.data) / degrees.sum()
    if branching <= 1:
        return None
    # Shifted away from 0, where a relative tolerance could never be met.
    hessian = sp.diags_array(degrees + 2 * branching) - np.sqrt(branching) * matrix
    start = rng.standard_normal(len(degrees))
    try:
        return eigsh(hessian, 1, which="SA", v0=start, tol=1e-3, maxiter=50)[1][:, 0]
    except ArpackNoConvergence:
        return None


def _paired(group: Parities, rng: np.random.Generator) -> list[Links]:
    """Products of two odd edges that share a vertex, which cancels.

    Each hypervertex takes half of either edge. Splitting the product back into the two edges would
    make a clique at every vertex that is consistent whatever the signs are.
    """
    rest = group.order - 1
    if not 0 < rest < MAX_ODD_ORDER:
        return []
    splits = comb(rest, rest // 2) ** 2 // 2
    if group.members.size * splits > MAX_LINKS:
        return []
    shared = group.members.ravel()
    order = np.lexsort((rng.random(len(shared)), shared))
    others = np.concatenate([np.delete(group.members, j, axis=0).T for j in range(group.order)])
    shared, others, signs = shared[order], others[order], np.tile(group.signs, group.order)[order]

    links, count = [], 0
    for gap in range(1, len(shared)):
        first = np.flatnonzero(shared[gap:] == shared[:-gap])
        if count >= ODD_LINKS or not len(first):
            break
        one, other = others[first], others[first + gap]
        apart = (one[:, :, None] != other[:, None, :]).all(axis=(1, 2))
        links.append((one[apart], other[apart], (signs[first] * signs[first + gap])[apart]))
        count += len(first) * splits
    if not links:
        return []
    one, other, products = map(np.concatenate, zip(*links, strict=True))
    return [
        Links(np.hstack([one[:, a], other[:, b]]), np.hstack([one[:, c], other[:, d]]), products)
        for a, c in halvings(rest)
        for b, d in halvings(rest)
        if 0 in a and len(products)
    ]
