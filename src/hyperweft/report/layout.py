"""Where to put the vertices in a picture. Every layout fills the unit square."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from hyperweft.backends.choice import backend_for
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.tables.pins import TablePins

CLASS_COLUMNS = 12
NOISE_COLUMNS = 6
# A longer table is walked on a sample, since its edges are just as well filled by that.
WALKED_ROWS = 50_000


def sample(codes: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """At most `limit` positions, shuffled. Small classes are favoured, so that they show."""
    if len(codes) <= limit:
        return rng.permutation(len(codes))
    sizes = np.bincount(codes + 1).clip(min=1)
    favour = np.maximum(1, len(codes) / (3 * len(sizes) * sizes))
    keys = rng.exponential(size=len(codes)) / favour[codes + 1]
    return rng.permutation(np.argpartition(keys, limit)[:limit])


def by_likeness(
    hypergraph: Hypergraph, codes: np.ndarray, chosen: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Places for the `chosen` vertices, near those with like surroundings.

    A vertex is described by where short random walks from it end: in which classes and, through
    random projections, on which vertices. That takes a few passes over the pins and no solver.
    """
    pins, weights = hypergraph.pins, hypergraph.weights
    if hypergraph.table is not None and len(codes) > WALKED_ROWS:
        rows = np.union1d(chosen, rng.choice(len(codes), WALKED_ROWS, replace=False))
        pins, codes = TablePins(hypergraph.table[rows]), codes[rows]
        chosen = rows.searchsorted(chosen)
    backend = backend_for(pins)
    couplings = (weights / backend.edge_sizes().clip(min=1))[:, None]
    degrees = backend.vertex_sums(np.array(weights))[:, None]
    degrees[degrees == 0] = 1
    # One step goes far where edges are large; a sparse network needs several.
    steps = 1 if hypergraph.n_pins > 20 * hypergraph.n_edges else 3

    def ends(values: np.ndarray) -> np.ndarray:
        for _ in range(steps):
            values = backend.vertex_sums(backend.edge_sums(values) * couplings)
            values /= degrees
        return values[chosen]

    count = int(codes.max()) + 1
    marks = np.eye(count) if count <= CLASS_COLUMNS else rng.normal(size=(count, CLASS_COLUMNS))
    marks = np.pad(marks, ((0, 1), (0, 0)))
    parts = np.array_split(marks, -(-marks.shape[1] // NOISE_COLUMNS), axis=1)
    classes = np.hstack([ends(part[codes]) for part in parts])
    noise = ends(rng.random((len(codes), NOISE_COLUMNS)))
    features = np.hstack([_standard(classes), 0.6 * _standard(noise)])
    return _fitted(_t_sne(features, int(np.clip(len(chosen) / (4 * count + 1), 5, 20)), rng))


def _standard(block: np.ndarray) -> np.ndarray:
    """Centred, with a typical row of length 1. Outliers do not set the scale."""
    block = block - block.mean(axis=0)
    return block / max(np.median(np.linalg.norm(block, axis=1)), 1e-12)


def _t_sne(features: np.ndarray, neighbours: int, rng: np.random.Generator) -> np.ndarray:
    """Exact t-SNE on a graph of nearest neighbours, which is quick for a sample."""
    n = len(features)
    features = features + rng.normal(0, 1e-3, features.shape)  # Equal rows choose at random.
    count = min(neighbours, n - 1)
    nearest = np.argpartition(cdist(features, features), count)[:, : count + 1]
    starts = np.arange(n + 1) * (count + 1)
    pull = sp.csr_array((np.ones(nearest.size), nearest.ravel(), starts), (n, n))
    pull = (pull + pull.T) / (2 * nearest.size)
    rows, strength = pull.tocoo().row, pull.data.copy()
    start = _principal(features)
    places, speed = (0.01 * start / start.std()).astype(np.float32), np.zeros((n, 2))
    ones, push = np.ones((n, 1), np.float32), np.empty((n, n), np.float32)
    for exaggeration in np.geomspace(6, 0.6, 160):
        squares = np.square(places).sum(axis=1, keepdims=True)
        left, right = [-2 * places, squares + 1, ones], [places, ones, squares]
        np.reciprocal(np.matmul(np.hstack(left), np.hstack(right).T, out=push), out=push)
        pull.data = exaggeration * strength * push[rows, pull.indices]
        total, extended = push.sum() - n, np.hstack([places, ones])
        force = pull @ extended - np.square(push, out=push) @ extended / total
        speed = 0.8 * speed + n / (2 * max(exaggeration, 2)) * (
            force[:, :2] - force[:, 2:] * places
        )
        places += speed
    return _principal(places)


def by_distance(hypergraph: Hypergraph, rng: np.random.Generator) -> np.ndarray:
    """Places for all the vertices and then the edges of a small hypergraph, by least stress."""
    hops = shortest_path(hypergraph.pins.star(), directed=False, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    weights = 1 / np.square(hops.clip(min=1)) - np.eye(len(hops))
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    places = _principal(hops) + rng.normal(0, 0.1, (len(hops), 2))
    for _ in range(200):
        ratios = weights * hops / cdist(places, places).clip(min=1e-9)
        places = inverse @ (ratios.sum(axis=1, keepdims=True) * places - ratios @ places)
    return _fitted(_principal(places))


def _principal(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T


def _fitted(places: np.ndarray) -> np.ndarray:
    low, high = places.min(axis=0), places.max(axis=0)
    return (places - (low + high) / 2) / np.maximum(high - low, 1e-12) + 0.5
