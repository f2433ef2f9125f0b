"""The set of least expansion, by visiting every subset of the hypervertices."""

import numpy as np

from hyperweft.backends.jit import kernel


def best_subset(splits: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """`splits` holds the two sides, from 0 to `count` − 1, of each split of each edge."""
    sides = splits.ravel()
    order = np.argsort(sides, kind="stable")
    starts = np.searchsorted(sides[order], np.arange(count + 1))
    bits = _visit_all(starts, sides[order ^ 1], order // splits[0].size, weights.copy())
    inside = (bits >> np.arange(count)) & 1 == 1
    return np.flatnonzero(inside if 2 * inside.sum() <= count else ~inside)


@kernel
def _visit_all(
    starts: np.ndarray, partners: np.ndarray, edges: np.ndarray, weights: np.ndarray
) -> int:
    """Gray code order moves one hypervertex a step. The last stays out, as ∂S = ∂(not S)."""
    count, cut_splits = len(starts) - 1, np.zeros(len(weights), np.int64)
    bits, size, boundary, best, best_bits = 0, 0, 0.0, np.inf, 1
    for step in range(1, 1 << (count - 1)):
        moved = 0
        while not (step >> moved) & 1:
            moved += 1
        bits ^= 1 << moved
        inside = (bits >> moved) & 1
        size += 2 * inside - 1
        for link in range(np.uint64(starts[moved]), np.uint64(starts[moved + 1])):
            edge = np.uint64(edges[link])
            before = cut_splits[edge]
            cut_splits[edge] = after = before + 2 * (inside ^ ((bits >> partners[link]) & 1)) - 1
            boundary += weights[edge] * (min(after, 1) - min(before, 1))
        if boundary < best * min(size, count - size):
            best, best_bits = boundary / min(size, count - size), bits
    return best_bits
