"""The p-Dirichlet sum for p < 2 through its dual, which needs no smoothing.

There is a flow on each pin. At a vertex their norm r is at most λ for p = 1, and otherwise costs
λ·(p − 1)·(r/λp)^(p/(p − 1)). A pass is one proximal gradient step on all flows.
"""

import numpy as np
from numba import uint64

from hyperweft.backends.jit import kernel
from hyperweft.backends.kernels import Array
from hyperweft.core.pins import Pins
from hyperweft.operators.laplacian import Laplacian


class DirichletDual:
    """S_p. It is a `solvers.energy.SplitEnergy`."""

    def __init__(self, pins: Pins, laplacian: Laplacian, p: float) -> None:
        operator, sizes = laplacian.operator(), pins.by_edge.lengths
        self.p, self.n_flows = p, pins.count
        self._step = 1 / (operator.upper_bound or 1.0)
        self._pattern = pins.by_vertex.starts, pins.by_vertex.indices
        self._scales = operator.scales
        self._roots, self._shares = np.sqrt(operator.weights * sizes), 1 / np.maximum(sizes, 1)

    def improve(self, flows: np.ndarray, point: np.ndarray, weight: float) -> float:
        return _step(*self._terms(flows, point), self._shares, weight, self.p, self._step)

    def gap(self, flows: np.ndarray, point: np.ndarray, weight: float) -> float:
        return _gap(*self._terms(flows, point), weight, self.p)

    def _terms(self, flows: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, ...]:
        if flows.shape != (self.n_flows,) or point.shape != self._scales.shape:
            raise ValueError("a flow is needed for each pin, and a value for each vertex")
        means = _edge_means(*self._pattern, self._scales, self._shares, point)
        return *self._pattern, self._scales, self._roots, means, flows, point


@kernel
def _edge_means(starts: Array, edges: Array, scales: Array, shares: Array, point: Array) -> Array:
    sums = np.zeros(len(shares))
    for vertex in range(len(point)):
        height = point[vertex] * scales[vertex]
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + 1])):
            sums[uint64(edges[pin])] += height
    for edge in range(len(sums)):
        sums[edge] *= shares[edge]
    return sums


@kernel
def _step(
    starts: Array,
    edges: Array,
    scales: Array,
    roots: Array,
    means: Array,
    flows: Array,
    point: Array,
    shares: Array,
    weight: float,
    p: float,
    step: float,
) -> float:
    inflows, cost = np.zeros(len(means)), 0.0
    for vertex in range(len(point)):
        first, stop = uint64(starts[vertex]), uint64(starts[vertex + 1])
        height, square, outflow = point[vertex] * scales[vertex], 0.0, 0.0
        for pin in range(first, stop):
            edge = uint64(edges[pin])
            square += (flows[pin] + step * roots[edge] * (height - means[edge])) ** 2
        if square == 0:
            share = 1.0
        else:
            wanted = np.sqrt(square)
            norm = _shrunk(wanted, weight, p, step)
            share, cost = norm / wanted, cost + (1 - 1 / p) * norm * (wanted - norm) / step
        for pin in range(first, stop):
            edge = uint64(edges[pin])
            flow = share * (flows[pin] + step * roots[edge] * (height - means[edge]))
            change, flows[pin] = roots[edge] * (flow - flows[pin]), flow
            outflow += change
            inflows[edge] += change * shares[edge]
        point[vertex] -= outflow * scales[vertex]
    for vertex in range(len(point)):
        inflow = 0.0
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + 1])):
            inflow += inflows[uint64(edges[pin])]
        point[vertex] += inflow * scales[vertex]
    return cost


@kernel
def _shrunk(wanted: float, weight: float, p: float, step: float) -> float:
    """The r with r + step·(r/λp)^(1/(p − 1)) = wanted, by Newton's method from above."""
    if p == 1:
        return min(wanted, weight)
    norm = min(wanted, weight * p * (wanted / step) ** (p - 1))
    for _ in range(60):
        slope = step * (norm / (weight * p)) ** (1 / (p - 1))
        change = (norm + slope - wanted) / (1 + slope / ((p - 1) * norm))
        if not change > 0:
            break
        norm -= change
        if change <= 1e-8 * (p - 1) * norm:
            break
    return norm


@kernel
def _gap(
    starts: Array,
    edges: Array,
    scales: Array,
    roots: Array,
    means: Array,
    flows: Array,
    point: Array,
    weight: float,
    p: float,
) -> float:
    total = 0.0
    for vertex in range(len(point)):
        height, slopes, square, work = point[vertex] * scales[vertex], 0.0, 0.0, 0.0
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + 1])):
            edge = uint64(edges[pin])
            slope = roots[edge] * (height - means[edge])
            slopes, square = slopes + slope * slope, square + flows[pin] ** 2
            work += slope * flows[pin]
        total += weight * slopes ** (p / 2) - work
        if p > 1:
            total += weight * (p - 1) * (np.sqrt(square) / (weight * p)) ** (p / (p - 1))
    return total
