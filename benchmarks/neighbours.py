"""The approximate neighbour search, beside PyNNDescent and usearch.

Each run is a fresh process, as a command is. It searches twice: the first time includes imports
and whatever compiling Numba's cache does not spare.
"""

import subprocess
import sys
import time

import numpy as np

from hyperweft.tables.anchors import MAX_ANCHORS, NEIGHBOURS

SHAPES = (20_000, 12), (20_000, 50), (200_000, 12)
TESTED = 500


def ours(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    from hyperweft.tables.neighbours import nearest_among

    return nearest_among(queries, points, NEIGHBOURS, np.random.default_rng(0))


def pynndescent(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    from pynndescent import NNDescent

    if len(queries) == len(points):
        return NNDescent(points, n_neighbors=NEIGHBOURS, n_jobs=-1).neighbor_graph[0]
    return NNDescent(points, n_jobs=-1, parallel_batch_queries=True).query(queries, NEIGHBOURS)[0]


def usearch(queries: np.ndarray, points: np.ndarray, **settings: int) -> np.ndarray:
    from usearch.index import Index

    index = Index(ndim=points.shape[1], metric="l2sq", dtype="f32", **settings)
    index.add(None, points)
    return index.search(queries, NEIGHBOURS).keys


def usearch_hasty(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Set for speed, to about our recall."""
    return usearch(queries, points, connectivity=8, expansion_add=32, expansion_search=16)


SEARCHES = {each.__name__: each for each in (ours, pynndescent, usearch, usearch_hasty)}


def measure(name: str, rows: int, width: int) -> None:
    rng = np.random.default_rng(0)
    centres = 3 * rng.standard_normal((8, width))
    noise = rng.standard_normal((rows, width)) / np.sqrt(1 + np.arange(width))
    queries = (centres[rng.integers(0, 8, rows)] + noise).astype(np.float32)
    points, seconds = queries[:MAX_ANCHORS], []
    for _ in range(2):
        start = time.perf_counter()
        found = SEARCHES[name](queries, points)[-TESTED:]
        seconds.append(time.perf_counter() - start)
    distances = (points**2).sum(axis=1) - 2 * queries[-TESTED:] @ points.T
    nearest = np.argpartition(distances, NEIGHBOURS)[:, :NEIGHBOURS]
    recall = (found[:, :, None] == nearest[:, None]).any(axis=2).mean()
    print(f"  {name:<15}first {seconds[0]:6.2f} s, again {seconds[1]:6.2f} s, recall {recall:.2f}")


def run() -> None:
    for rows, width in SHAPES:
        print(f"{rows:,} × {width}", flush=True)
        for name in SEARCHES:
            command = [sys.executable, "-m", __name__, name, str(rows), str(width)]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    measure(sys.argv[1], *map(int, sys.argv[2:]))
