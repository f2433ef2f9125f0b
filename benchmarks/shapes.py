"""`spectral` and `spread` beside the SciPy scripts, on inputs of many shapes."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp

import hyperweft as hw
from benchmarks.harness import SHARED, baselines, race

Shape = tuple[sp.csr_array, np.ndarray]
"""An incidence matrix, and a class for each vertex."""


def run() -> None:
    for name in SHAPES:
        compare(name)


def compare(name: str, repeats: int = 3) -> None:
    peers, (incidence, truth) = baselines(), SHAPES[name]()
    k, title = int(truth.max()) + 1, f"{name} ({incidence.nnz:,} pins)"
    h = hw.Hypergraph.from_incidence(incidence)
    race(
        f"cluster: {title}",
        lambda: hw.cluster(incidence, k, "spectral").labels,
        {"SciPy script": lambda: peers.scipy_cluster(incidence, k)},
        lambda labels: f"Ncut {hw.metrics.ncut(h, labels):.5f}",
        repeats,
    )
    chosen = np.random.default_rng(0).choice(len(truth), max(5 * k, len(truth) // 100), False)
    known = dict(zip(chosen.tolist(), truth[chosen].tolist(), strict=True))
    race(
        f"label: {title}",
        lambda: hw.label(incidence, known, method="spread").labels,
        {"SciPy script": lambda: peers.scipy_label(incidence, chosen, truth[chosen])},
        lambda labels: f"error {np.mean(labels != truth):.4f}",
        repeats,
    )


def planted(sizes: np.ndarray, n: int, k: int, tail: float = 0.0) -> Shape:
    """Edges of these sizes, 80% inside a class. With a `tail`, degrees follow a power law."""
    rng = np.random.default_rng(0)
    edge = np.repeat(np.arange(len(sizes)), sizes)
    inside = (rng.random(len(sizes)) < 0.8)[edge]
    group = np.where(
        inside, rng.integers(k, size=len(sizes))[edge], rng.integers(k, size=len(edge))
    )
    rank = (n // k * rng.random(len(edge)) ** (1 + tail)).astype(int)
    order = rng.permutation(n)
    return used(order[k * rank + group], edge, np.argsort(order) % k)


def used(vertices: np.ndarray, edges: np.ndarray, truth: np.ndarray) -> Shape:
    """The largest component, since the scripts go wrong on the others."""
    matrix = sp.csr_array((np.ones(len(edges), bool), (vertices, edges)))
    kept = np.flatnonzero(hw.Hypergraph.from_incidence(matrix).components() == 0)
    return matrix[kept].astype(float), truth[kept]


def sizes(count: int, low: int = 2, high: int = 12) -> np.ndarray:
    return np.random.default_rng(1).integers(low, high + 1, count)


def chain(n: int) -> Shape:
    edges = np.repeat(np.arange(n - 2), 3)
    return used(edges + np.tile([0, 1, 2], n - 2), edges, 4 * np.arange(n) // n)


def table(rows: int, columns: int, values: int, k: int) -> Shape:
    rng, truth = np.random.default_rng(0), np.arange(rows) % k
    cells = rng.integers(values, size=(k, columns))[truth]
    cells = np.where(rng.random(cells.shape) < 0.4, cells, rng.integers(values, size=cells.shape))
    return used(
        np.repeat(np.arange(rows), columns), (cells + values * np.arange(columns)).ravel(), truth
    )


def circuit(name: str) -> Shape:
    h = hw.read(next((SHARED / "data").rglob(f"{name}.hgr*"))).largest_component()
    return h.incidence, hw.cluster(h, 4, "spectral").labels


SHAPES: dict[str, Callable[[], Shape]] = {
    "tiny": lambda: planted(sizes(150), 60, 3),
    "small": lambda: planted(sizes(1_500), 600, 4),
    "medium": lambda: planted(sizes(30_000), 10_000, 4),
    "k = 2": lambda: planted(sizes(400_000), 150_000, 2),
    "k = 100": lambda: planted(sizes(150_000), 50_000, 100),
    "power-law degrees": lambda: planted(sizes(400_000), 200_000, 8, tail=2.0),
    "a few huge edges": lambda: planted(np.append(sizes(300_000), [50_000] * 10), 100_000, 8),
    "millions of pairs": lambda: planted(sizes(2_000_000, 2, 2), 200_000, 4),
    "a chain": partial(chain, 3_000),
    "circuit ibm01": partial(circuit, "ibm01"),
    "a tall table": partial(table, 200_000, 20, 6, 5),
    "a wide table": partial(table, 3_000, 1_000, 4, 5),
}
