"""Clustering by total variation (Hein, Setzer, Jost and Rangapuram).

Here an edge costs its whole weight once it is cut. The ratio of the total variation to the Lovász
extension B of vol(A)·vol(V∖A)/vol(V) has the same minimum as that normalised cut. From f with the
ratio λ and a subgradient s of B, the minimiser of TV(x) + ‖x − λs‖²/2 has a lower ratio, unless
it is zero.
"""

import numpy as np

from hyperweft.basics.checks import check_count
from hyperweft.basics.progress import on_progress, report
from hyperweft.clustering.bisection import Part, Split, bisected, linear_start, with_labels
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering
from hyperweft.operators.energies.range import RangeSum
from hyperweft.operators.repeats import without_repeats
from hyperweft.solvers.dual_ascent import dual_ascent
from hyperweft.solvers.quasi_newton import dot

# A descent ends when a step lowers the ratio by less than this share.
LEAST_GAIN = 1e-3
STEP_TOLERANCE = 1e-2


def total_variation(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator, *, restarts: int = 4
) -> Clustering:
    """See `hyperweft.cluster` for the options."""
    restarts = check_count("restarts", restarts, least=0)
    hypergraph = without_repeats(hypergraph)
    whole, linear, second = linear_start(hypergraph, k, rng, "zhou")
    steps: list[tuple[int, float]] = []

    def whole_edges(edges: np.ndarray, sizes: np.ndarray, inside: np.ndarray) -> np.ndarray:
        return hypergraph.weights[edges] * ((inside > 0) & (inside < sizes))

    def split(part: Part) -> Split:
        energy, splits = RangeSum(part.inner, 1), []
        start = part.heights(part.second_vector(rng))
        for restart in range(restarts + 1):
            report("Lowering the total variation", restart / (restarts + 1))
            splits.append(part.best_split(start))
            with on_progress(None):
                values = _descend(energy, part.degrees * part.laplacian.active, start, steps)
            splits.append(part.best_split(values))
            start = rng.standard_normal(len(start))
        return min(splits, key=lambda found: found.cost)

    labels = bisected(hypergraph, linear, second, whole, whole_edges, split)
    energy = RangeSum(hypergraph, 1)
    sides = (np.equal(labels, cluster).astype(float) for cluster in range(labels.max() + 1))
    return with_labels(
        linear,
        whole,
        labels,
        method="total-variation",
        parameters={
            "n_clusters": linear.parameters["n_clusters"],
            "restarts": restarts,
            "edge_ncut": sum(energy.value(side) / dot(side, whole.degrees) for side in sides),
        },
        iterations=sum(passes for passes, _ in steps),
        residual=max((residual for _, residual in steps), default=0.0),
    )


def _descend(
    energy: RangeSum, volumes: np.ndarray, values: np.ndarray, steps: list[tuple[int, float]]
) -> np.ndarray:
    """Values with a ratio that no step lowers. Adds each step's passes and residual to `steps`."""
    ratio, slope = _ratio(energy, volumes, values)
    while ratio > 0:
        step = dual_ascent(energy, ratio * slope[None], 0.5, STEP_TOLERANCE)
        steps.append((step.passes, float(step.residuals[0])))
        lower, slope = _ratio(energy, volumes, step.points[0])
        if lower < ratio:
            values = step.points[0]
        if lower > (1 - LEAST_GAIN) * ratio:
            break
        ratio = lower
    return values


def _ratio(energy: RangeSum, volumes: np.ndarray, values: np.ndarray) -> tuple[float, np.ndarray]:
    """TV/B and a subgradient of B: each vertex's volume times that below it less that above."""
    ranks = np.unique(values, return_inverse=True)[1]
    levels = np.bincount(ranks, volumes) / volumes.sum()
    slope = volumes * (2 * np.cumsum(levels) - levels - 1)[ranks]
    balance = dot(slope, values - np.median(values))
    return (energy.value(values) / balance if balance > 0 else np.inf), slope
