"""k-means: restarts on a weighted sample, then Lloyd's iteration on every point."""

import math

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.basics.progress import report
from hyperweft.solvers import blocks

RESTARTS = 12
# Restarts end early once the best solution has turned up this often.
AGREEING_RESTARTS = 3
MAX_ITERATIONS = 300
# Lloyd's iteration ends when moving the centres gains less than this share of the inertia.
TOLERANCE = 1e-5


def kmeans(
    points: np.ndarray, k: int, rng: np.random.Generator, importance: np.ndarray | None = None
) -> np.ndarray:
    """A cluster for each point. None is empty, unless there are fewer than k distinct points.

    Half of the sample is drawn by `importance`, so that a small cluster is not overlooked.
    """
    sample, weights = _sample(points, max(2_500, 50 * k), rng, importance)
    inertias, candidates = [], []
    for restart in range(RESTARTS):
        report("Running k-means", restart / (RESTARTS + 1))
        labels, centres, inertia = _lloyd(sample, weights, seed_centres(sample, weights, k, rng))
        inertias.append(inertia)
        candidates.append(centres)
        agreeing = np.isclose(inertias, min(inertias), rtol=1e-4).sum()
        if agreeing >= AGREEING_RESTARTS or inertia < _cheapest_merge(centres, labels, weights):
            break
    ones = np.ones(len(points), points.dtype)
    labels = _lloyd(points, ones, candidates[int(np.argmin(inertias))])[0]
    report("Running k-means", 1.0)
    return labels


def _cheapest_merge(centres: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """The least that joining two clusters adds. Above the inertia, no split can repay it."""
    sizes, products = np.bincount(labels, weights, len(centres)), centres @ centres.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    costs = distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes).clip(min=1e-30)
    return float(costs[np.triu_indices(len(costs), 1)].min(initial=np.inf))


def _sample(
    points: np.ndarray, size: int, rng: np.random.Generator, importance: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    n = len(points)
    if n <= 2 * size:
        return points.astype(float), np.ones(n)
    total, seed = None if importance is None else importance.sum(), int(rng.integers(2**63))

    def draw(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        part = points[rows]
        shares = np.full(len(part), 1 / n) if importance is None else importance[rows] / total
        chances = np.minimum((shares + 1 / n) * (size / 2), 1)
        chosen = np.random.default_rng([seed, rows.start]).random(len(part)) < chances
        return part[chosen], chances[chosen]

    chosen, chances = zip(*by_chunks(draw, points), strict=True)
    return np.concatenate(chosen, dtype=float), 1 / np.concatenate(chances, dtype=float)


def seed_centres(
    points: np.ndarray, weights: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++: of a few candidates for each centre, keep the one that helps most."""
    squares = np.einsum("ij,ij->i", points, points)
    distances, chosen = np.full(len(points), 4 * squares.max()), []
    for _ in range(k):
        odds = np.cumsum(weights * distances)
        candidates = np.searchsorted(odds, odds[-1] * rng.random(2 + int(math.log(k))))
        cross = blocks.multiply(points, points[candidates].T).T
        trials = np.clip(squares[candidates, None] + squares - 2 * cross, 0, distances)
        best = np.einsum("ij,j->i", trials, weights).argmin()
        chosen.append(candidates[best])
        distances = trials[best]
    return points[chosen]


def _lloyd(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Labels, centres and inertia."""
    k, labels = len(centres), np.empty(len(points), np.intp)
    squares = rowwise(lambda rows: np.einsum("ij,ij->i", rows, rows), points)
    total = blocks.inner(weights, squares)

    def assign(rows: slice) -> np.ndarray:
        closeness = blocks.multiply(points[rows], centres.T)
        closeness -= (np.square(centres).sum(axis=1) / 2).astype(points.dtype)
        labels[rows] = found = closeness.argmax(axis=1)
        members = sp.csc_array((weights[rows], found, np.arange(len(found) + 1)), (k, len(found)))
        return np.column_stack([members @ points[rows], np.bincount(found, weights[rows], k)])

    for _ in range(MAX_ITERATIONS):
        totals = np.sum(by_chunks(assign, points), axis=0, dtype=float)
        sizes = totals[:, -1]
        before, centres = centres, totals[:, :-1] / np.maximum(sizes, 1e-30)[:, None]
        inertia = max(total - sizes @ np.square(centres).sum(axis=1), 0.0)
        if not sizes.all():
            misfit = np.square(points - centres[labels]).sum(axis=1)
            if misfit.max() > 1e-10 * squares.max():
                centres[sizes.argmin()] = points[misfit.argmax()]
                continue
        if sizes @ np.square(centres - before).sum(axis=1) <= TOLERANCE * inertia + 1e-9 * total:
            break
    return labels, centres, inertia
