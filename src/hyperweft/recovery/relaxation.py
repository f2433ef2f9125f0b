"""Stage one of Ke and Honorio: max ⟨X, Y⟩ over Y ⪰ 0 with unit diagonal, on hypervertices.

Y is kept as V Vᵀ with few columns, and each row of V in turn is set to its best direction.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.jit import kernel
from hyperweft.basics.progress import report_residual
from hyperweft.recovery.hypervertices import HypervertexGraph
from hyperweft.recovery.problem import Problem

MAX_RANK = 32
MAX_SWEEPS = 5000
# Sweeps times pins, when the solution is only a start: about a second.
QUICK_WORK = 3 * 10**7
# The gain of the last sweep, as a share of the objective.
TOLERANCE = 1e-6


class Factor(NamedTuple):
    rows: np.ndarray
    sweeps: int
    residual: float


def relax(
    problem: Problem, rng: np.random.Generator, max_sweeps: int = MAX_SWEEPS
) -> tuple[np.ndarray, Factor]:
    """The labels to which the relaxation rounds, and its solution."""
    graph = HypervertexGraph.of_edges(problem.groups, problem.n_vertices)
    factor = maximise(graph.matrix, rng, max_sweeps)
    direction = np.linalg.eigh(factor.rows.T @ factor.rows)[1][:, -1]
    labels = np.where(graph.fold(factor.rows @ direction, rng) < 0, -1, 1)
    return max(labels, -labels, key=problem.score), factor


def maximise(
    matrix: sp.csr_array, rng: np.random.Generator, max_sweeps: int = MAX_SWEEPS
) -> Factor:
    # Past a rank of √(2N) every local maximum is global, for almost every X.
    size = matrix.shape[0]
    rows = rng.standard_normal((size, min(int(np.sqrt(2 * size)) + 2, MAX_RANK)), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    weights, sweeps, residual = matrix.data.astype(np.float32), 0, np.inf
    while sweeps < max_sweeps and residual > TOLERANCE:
        residual, sweeps = _sweep(matrix.indptr, matrix.indices, weights, rows), sweeps + 1
        report_residual("Solving the relaxation", residual, TOLERANCE)
    return Factor(rows, sweeps, residual)


@kernel
def _sweep(starts: np.ndarray, others: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> float:
    rank, gain, total = rows.shape[1], 0.0, 1e-300
    pull = np.empty(rank, np.float32)
    for i in range(len(rows)):
        pull[:] = 0
        for link in range(starts[i], starts[i + 1]):
            weight, other = weights[link], rows[others[link]]
            for k in range(rank):
                pull[k] += weight * other[k]
        length = 0.0
        for k in range(rank):
            length += float(pull[k]) ** 2
        length = np.sqrt(length)
        if length > 0:
            total += length
            for k in range(rank):
                gain += length * (pull[k] / length - rows[i, k]) ** 2
                rows[i, k] = pull[k] / length
    return gain / total
