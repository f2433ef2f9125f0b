"""The regulariser of Hein, Setzer, Jost and Rangapuram: Σ_e w(e)·(max_e ψ − min_e ψ)^p.

Its dual has a flow on each pin. In an edge the flows carry an amount t from the highest members to
the lowest: at most λw for p = 1, and at a cost of t²/(4λw) for p = 2. The best flows of one edge
clip its members to an interval, so a pass solves each edge exactly, in turn.
"""

from numbers import Real

import numpy as np
from numba import uint64

from hyperweft.backends.jit import kernel
from hyperweft.backends.kernels import Array
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import read_only


def check_range_power(p: object) -> float:
    if isinstance(p, bool) or not isinstance(p, Real) or p not in (1, 2):
        raise InputError(f"for the range, p must be 1 or 2, not {p!r}")
    return float(p)


class RangeSum:
    """The sum for p = 1 or 2. It is a `solvers.energy.SplitEnergy`."""

    def __init__(self, hypergraph: Hypergraph, p: float) -> None:
        check_range_power(p)
        self.p, self.n_flows, self._n_vertices = p, hypergraph.n_pins, hypergraph.n_vertices
        edges = hypergraph.pins.by_edge
        weights = read_only(np.where(edges.lengths > 1, hypergraph.weights, 0.0))
        self._edges = edges.starts, edges.indices, weights

    def value(self, point: np.ndarray) -> float:
        return self.gap(np.zeros(self.n_flows), point, 1.0)

    def improve(self, flows: np.ndarray, point: np.ndarray, weight: float) -> float:
        self._check(flows, point)
        return _sweep(*self._edges, flows, point, weight, self.p == 2)

    def gap(self, flows: np.ndarray, point: np.ndarray, weight: float) -> float:
        self._check(flows, point)
        return _gap(*self._edges, flows, point, weight, self.p == 2)

    def _check(self, flows: np.ndarray, point: np.ndarray) -> None:
        if flows.shape != (self.n_flows,) or point.shape != (self._n_vertices,):
            raise ValueError("a flow is needed for each pin, and a value for each vertex")


@kernel
def _sweep(
    starts: Array,
    members: Array,
    weights: Array,
    flows: Array,
    point: Array,
    weight: float,
    squared: bool,
) -> float:
    """There and back: a symmetric pass is one that momentum can speed up."""
    count, cost = len(weights), 0.0
    for visit in range(2 * count):
        edge = min(visit, 2 * count - 1 - visit)
        capacity = weight * weights[edge]
        if capacity == 0:
            continue
        first, stop = uint64(starts[edge]), uint64(starts[edge + 1])
        # While an edge is solved, `flows` holds its members' values with its own flows undone.
        top, bottom = -np.inf, np.inf
        for pin in range(first, stop):
            flows[pin] += point[uint64(members[pin])]
            top, bottom = max(top, flows[pin]), min(bottom, flows[pin])
        low, high, amount = _interval(flows, first, stop, bottom, top, capacity, squared)
        for pin in range(first, stop):
            point[uint64(members[pin])] = clipped = min(max(flows[pin], low), high)
            flows[pin] -= clipped
        if squared and visit >= count:
            cost += amount * amount / (4 * capacity)
    return cost


@kernel
def _interval(
    values: Array, first: int, stop: int, bottom: float, top: float, capacity: float, squared: bool
) -> tuple[float, float, float]:
    """Where to clip, and the amount that this moves, by Newton's method on the clipped sets."""
    low, high, amount, before = bottom, top, 0.0, -1
    for _ in range(stop - first + uint64(8)):
        above, below, upper, lower = 0, 0, 0.0, 0.0
        for pin in range(first, stop):
            value = values[pin]
            above, upper = above + (value >= high), upper + (value - top if value >= high else 0.0)
            below, lower = below + (value <= low), lower + (value - bottom if value <= low else 0.0)
        if above * (1 << 31) + below == before:
            break
        before, amount = above * (1 << 31) + below, capacity
        if squared:
            width = top - bottom + upper / above - lower / below
            amount = width / (1 / (2 * capacity) + 1 / above + 1 / below)
        high, low = top + (upper - amount) / above, bottom + (lower + amount) / below
    if high < low and not squared:
        low = high = values[first:stop].mean()
    return low, high, amount


@kernel
def _gap(
    starts: Array,
    members: Array,
    weights: Array,
    flows: Array,
    point: Array,
    weight: float,
    squared: bool,
) -> float:
    total = 0.0
    for edge in range(len(weights)):
        capacity = weight * weights[edge]
        if capacity == 0:
            continue
        base = point[members[starts[edge]]]
        top = bottom = amount = work = 0.0
        for pin in range(uint64(starts[edge]), uint64(starts[edge + 1])):
            value = point[uint64(members[pin])] - base
            top, bottom = max(top, value), min(bottom, value)
            amount, work = amount + max(flows[pin], 0.0), work + flows[pin] * value
        width = top - bottom
        if squared:
            total += capacity * width * width + amount * amount / (4 * capacity) - work
        else:
            total += capacity * width - work
    return total
