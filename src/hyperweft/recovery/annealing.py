"""A search without hints, for problems below the spectral threshold that have few vertices.

Many chains of Metropolis moves run just above the temperature at which they would freeze. The true
labels lie behind a barrier that grows with the vertices; a chain that crosses it falls to a score
that chance cannot explain. Each chain is one bit of a word.
"""

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.basics.progress import report
from hyperweft.recovery.problem import Problem

CHAINS = 32
MASKS = np.uint32(1) << np.arange(CHAINS, dtype=np.uint32)
# A search ends after visiting this many pins; 10⁹ take about five seconds.
QUICK_WORK, MAX_WORK = 3 * 10**8, 3 * 10**9
MAX_VERTICES = 2000
SWEEPS_A_ROUND = 32
# In units that put the glass transition of a random problem near 1.45, whatever its order.
COLDNESS = 1.15


def search(problem: Problem, rng: np.random.Generator, work: int) -> np.ndarray:
    """The best labels that were met."""
    n, by_vertex = problem.n_vertices, problem.pins.by_vertex
    spread = float(np.linalg.norm(problem.signs))
    weights = (np.abs(problem.signs) * COLDNESS * np.sqrt(n / 2) / spread).astype(np.float32)
    # No labelling scores this much on pure noise, except once in e¹⁰ problems.
    beyond_chance = spread * np.sqrt(2 * (n * np.log(2) + 10))

    labels = rng.integers(2**CHAINS, size=n, dtype=np.uint32)
    violated = np.concatenate([np.bitwise_xor.reduce(labels[g.members]) for g in problem.groups])
    violated[problem.signs < 0] ^= np.uint32(2**CHAINS - 1)
    slack = rng.standard_exponential(2**16 + CHAINS, np.float32)
    every_edge = np.arange(len(weights), dtype=by_vertex.indices.dtype)
    losses = np.empty(CHAINS, np.float32)
    rounds = max(min(work // problem.n_pins, 4 * n * n) // SWEEPS_A_ROUND, 1)
    best, best_score = labels, -np.inf
    for done in range(rounds):
        draws = rng.integers(2**16, size=(SWEEPS_A_ROUND, n))
        _walk(by_vertex.starts, by_vertex.indices, weights, slack, draws, labels, violated)
        _add_up(every_edge, weights, violated, losses)
        leader = np.where(labels & MASKS[losses.argmin()], -1, 1)
        if (score := problem.score(leader)) > best_score:
            best, best_score = leader, score
        if score > beyond_chance:
            break
        report("Searching", done / rounds)
    return best


@kernel
def _walk(
    starts: np.ndarray,
    edges: np.ndarray,
    weights: np.ndarray,
    slack: np.ndarray,
    draws: np.ndarray,
    labels: np.ndarray,
    violated: np.ndarray,
) -> None:
    losses = np.empty(CHAINS, np.float32)
    for sweep in range(len(draws)):
        for vertex in range(len(labels)):
            own = edges[starts[vertex] : starts[vertex + 1]]
            total = _add_up(own, weights, violated, losses)
            allowed, flips = slack[draws[sweep, vertex] :], np.uint32(0)
            for chain in range(CHAINS):
                cost = np.float32(2) * total - np.float32(4) * losses[chain]
                flips |= np.uint32(cost < allowed[chain]) << np.uint32(chain)
            labels[vertex] ^= flips
            for i in range(len(own)):
                violated[np.uint32(own[i])] ^= flips


@kernel
def _add_up(
    edges: np.ndarray, weights: np.ndarray, violated: np.ndarray, losses: np.ndarray
) -> np.float32:
    """The weight of the edges; and in `losses`, the weight of those that each chain violates."""
    total = np.float32(0)
    losses[:] = 0
    for i in range(len(edges)):
        weight, word = weights[np.uint32(edges[i])], violated[np.uint32(edges[i])]
        total += weight
        for chain in range(len(losses)):
            losses[chain] += weight if word & MASKS[chain] else np.float32(0)
    return total
