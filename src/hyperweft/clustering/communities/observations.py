"""How many observations each edge is worth.

A likelihood needs weights on an absolute scale, while results must depend neither on the unit of
weight nor on whether an edge is listed twice or once with twice the weight. So copies are merged,
and the unit is the dispersion φ at which weights vary as Poisson counts of φ would.

An edge that counted twice would pass for a community by itself. So a heavier one counts once, but
for the copies that chance gives it in a dense network. A lighter one counts by the square root of
its weight: that two vertices met at all says something.
"""

import numpy as np
from scipy.special import gammaln

from hyperweft.backends.interface import Backend

# An edge sways the unit, or counts for its copies, up to this many times what is usual.
HEAVIEST = 4
SAMPLE = 20_000
STEPS = 20


def observations(backend: Backend, weights: np.ndarray) -> np.ndarray:
    """0 for an edge of one member, and for each copy after the first."""
    sizes = backend.edge_sizes()
    weights = weights * (sizes > 1) / (weights.max(initial=0) or 1)
    merged = merged_copies(backend, weights)
    counted = np.flatnonzero(merged)
    if not len(counted):
        return merged
    least = merged[counted].min()
    if np.count_nonzero(merged > least) < 1e-3 * len(counted):
        return np.sign(merged)

    degrees = backend.vertex_sums(merged)
    logs = backend.edge_sums(np.log((degrees / degrees.sum()).clip(min=1e-300)))
    by_size = np.bincount(sizes, merged)
    orderings = gammaln(np.arange(len(by_size)) + 1)
    by_chance = by_size[sizes] * np.exp((logs + orderings[sizes]).clip(-700, 0))
    sample = counted[:: 1 + len(counted) // SAMPLE]
    unit, seen, expected = least, merged[sample], by_chance[sample]
    for _ in range(STEPS):
        capped = np.minimum(seen, HEAVIEST * (unit + expected))
        unit = max(least, unit * np.average(capped / (unit + expected), weights=capped))
    counts = merged / unit
    return np.minimum(np.maximum(counts, np.sqrt(counts)), 1 + HEAVIEST * by_chance / unit)


def merged_copies(
    backend: Backend, weights: np.ndarray, layers: np.ndarray | int = 0
) -> np.ndarray:
    """The weights, with those of equal edges in one layer moved to the first of them."""
    counted = np.flatnonzero(weights)
    marks = backend.edge_sums(fingerprints(backend.n_vertices)) + layers
    return np.bincount(counted[first_copies(marks[counted])], weights[counted], len(weights)) * 1.0


def fingerprints(count: int) -> np.ndarray:
    """Random numbers whose sums, taken in one order, tell different sets apart."""
    return np.random.default_rng(0).random(count)


def first_copies(marks: np.ndarray) -> np.ndarray:
    """For each number, the first position that holds it. Quick where few repeat."""
    firsts, ordered = np.arange(len(marks)), np.sort(marks)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeated):
        suspected = np.zeros(2**20, bool)
        suspected[repeated.view(np.int64) >> 12 & 2**20 - 1] = True
        suspects = np.flatnonzero(suspected[marks.view(np.int64) >> 12 & 2**20 - 1])
        _, leaders, groups = np.unique(marks[suspects], return_index=True, return_inverse=True)
        firsts[suspects] = suspects[leaders][groups]
    return firsts
