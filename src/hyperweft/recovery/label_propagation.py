"""The baseline of Ke and Honorio: labels spread from the hints, a vertex at a time, for good.

A vertex takes the vote of the edges whose other members are all labelled. The paper samples those
edges 1,001 times; this adds up all of them.
"""

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.recovery.problem import Problem


def spread(problem: Problem) -> np.ndarray:
    """The hints' signs and what follows from them; 0 where nothing does."""
    by_vertex, by_edge = problem.pins.both()
    labels = np.sign(problem.hints)
    system = by_edge.starts, by_edge.indices, by_vertex.starts, by_vertex.indices
    _spread(*system, problem.signs.copy(), labels)
    return labels


@kernel
def _spread(
    edge_starts: np.ndarray,
    members: np.ndarray,
    vertex_starts: np.ndarray,
    edges: np.ndarray,
    votes: np.ndarray,
    labels: np.ndarray,
) -> None:
    unknowns = np.zeros(len(votes), np.int64)
    queue, head, tail = np.empty(len(votes), np.int64), 0, 0
    for edge in range(len(votes)):
        for pin in range(edge_starts[edge], edge_starts[edge + 1]):
            if labels[members[pin]] == 0:
                unknowns[edge] += 1
            else:
                votes[edge] *= labels[members[pin]]
        if unknowns[edge] == 1:
            queue[tail], tail = edge, tail + 1
    while head < tail:
        ready, head = queue[head], head + 1
        for pin in range(edge_starts[ready], edge_starts[ready + 1]):
            vertex = members[pin]
            if labels[vertex] != 0:
                continue
            own, total = edges[vertex_starts[vertex] : vertex_starts[vertex + 1]], 0.0
            for edge in own:
                total += votes[edge] if unknowns[edge] == 1 else 0.0
            labels[vertex] = 1 if total > 0 else -1
            for edge in own:
                votes[edge] *= labels[vertex]
                unknowns[edge] -= 1
                if unknowns[edge] == 1:
                    queue[tail], tail = edge, tail + 1
