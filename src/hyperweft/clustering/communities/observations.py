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
from hyperweft.basics.chunks import by_chunks, extremes, group_totals, rowwise

# An edge sways the unit, or counts for its copies, up to this many times what is usual.
HEAVIEST = 4
SAMPLE = 20_000
STEPS = 20


def observations(backend: Backend, weights: np.ndarray) -> np.ndarray:
    """0 for an edge of one member, and for each copy after the first."""
    sizes = backend.edge_sizes()
    if not len(weights):
        return np.zeros(0, np.float32)
    most = extremes(weights)[1] or 1
    merged = merged_copies(backend, rowwise(lambda w, size: w * (size > 1) / most, weights, sizes))
    least = min(by_chunks(lambda at: merged[at].min(initial=np.inf, where=merged[at] > 0), merged))
    if np.count_nonzero(merged > least) <= 1e-3 * np.count_nonzero(merged > 0):
        return rowwise(lambda part: np.float32(part > 0), merged)

    degrees = backend.vertex_sums(merged)
    logs = backend.edge_sums(np.log((degrees / degrees.sum()).clip(min=1e-300)))
    by_size = group_totals(sizes, merged)
    orderings = gammaln(np.arange(len(by_size)) + 1)
    by_chance = rowwise(
        lambda log, size: by_size[size] * np.exp((log + orderings[size]).clip(-700, 0)), logs, sizes
    )
    counted = np.flatnonzero(merged > 0)
    sample = counted[:: 1 + len(counted) // SAMPLE]
    unit, seen, expected = least, merged[sample], by_chance[sample]
    for _ in range(STEPS):
        capped = np.minimum(seen, HEAVIEST * (unit + expected))
        unit = max(least, unit * np.average(capped / (unit + expected), weights=capped))

    def worth(own: np.ndarray, expected: np.ndarray) -> np.ndarray:
        counts = np.maximum(own / unit, np.sqrt(own / unit))
        return np.minimum(counts, 1 + HEAVIEST * expected / unit).astype(np.float32)

    return rowwise(worth, merged, by_chance)


def merged_copies(
    backend: Backend, weights: np.ndarray, layers: np.ndarray | int = 0
) -> np.ndarray:
    """Move the weights of equal edges in one layer to the first of them, in place."""
    marks = backend.edge_sums(fingerprints(backend.n_vertices)) + layers
    later, firsts = copies(rowwise(lambda mark, w: mark * (w > 0), marks, weights))
    np.add.at(weights, firsts, weights[later])
    weights[later] = 0
    return weights


def fingerprints(count: int) -> np.ndarray:
    """Random numbers whose sums, taken in one order, tell different sets apart."""
    return np.random.default_rng(0).random(count)


def copies(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the numbers, 0 aside, that came before; and where each came first."""
    # Short keys sort faster, and few marks share one by chance.
    keys = rowwise(lambda part: (part.view(np.uint64) >> 8).astype(np.uint32), marks)
    ordered, suspected = np.sort(keys[marks > 0]), np.zeros(2**20, bool)
    suspected[ordered[1:][ordered[1:] == ordered[:-1]] >> 12] = True
    suspects = np.flatnonzero(rowwise(lambda a, b: suspected[a >> 12] & (b > 0), keys, marks))
    _, leaders, groups = np.unique(marks[suspects], return_index=True, return_inverse=True)
    firsts = suspects[leaders][groups]
    return suspects[firsts < suspects], firsts[firsts < suspects]
