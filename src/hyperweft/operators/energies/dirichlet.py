"""The p-Dirichlet sum of Saito, Mandic and Suzuki, for any of the three Laplacians.

With u = ψ/√d, and m(e) the mean of u over an edge:

    g(v) = Σ_{e∋v} c(e)·(u(v) − m(e))²                S_p(ψ) = Σ_v g(v)^(p/2)
    r(v, e) = c(e)·a(v)·(u(v) − m(e))                 a(v) = g(v)^(p/2 − 1)
    Δ_p ψ(v) = Σ_{e∋v} (r(v, e) − mean of r over e) / √d(v)

and the gradient of S_p is p·Δ_p ψ. For p < 2 it has a corner where g = 0. Smoothing by ε replaces
each term with √g < ε by the parabola that meets it there, which caps a(v) at ε^(p − 2).

One evaluation is four gathers over the pins, which serve up to eight functions at once.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numba import uint64

from hyperweft.backends.jit import kernel, prefetch
from hyperweft.backends.kernels import AHEAD, ROWS_AHEAD, Array, Lanes, gather
from hyperweft.backends.lanes import aligned_zeros, lanes_for, load, store, zero
from hyperweft.backends.row_ranges import over_rows
from hyperweft.basics.chunks import by_chunks
from hyperweft.core.pins import read_only
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.energy import Measure
from hyperweft.solvers.quasi_newton import dot

# From this many pins on, time goes to cache misses, so rows are kept to 32 bytes.
LARGE = 2_000_000
# A slope under this share of ψ(v) cannot be told from zero.
ROUNDING = 1e-14


class DirichletSum:
    """S_p. It is a `solvers.energy.SmoothEnergy`."""

    def __init__(self, laplacian: Laplacian, p: float) -> None:
        self.laplacian, self.p = laplacian, p
        self._large = laplacian.backend.n_pins >= LARGE
        self.precisions = (np.float32, np.float64) if self._large else (np.float64,)
        # S_p does not change with the unit of weight, and float32 needs one near 1.
        unit = laplacian.degrees.max(initial=0) or 1.0
        self._roots = np.sqrt(laplacian.degrees / unit)
        self._scales = np.divide(1, self._roots, np.zeros(len(self._roots)), where=laplacian.active)
        self._shares = read_only(1 / np.maximum(laplacian.backend.edge_sizes(), 1))
        self._couplings = read_only(laplacian.couplings / unit)
        self._conductances = {
            np.dtype(dtype): (self._couplings / self._shares).astype(dtype)
            for dtype in self.precisions
        }

    def batch(self, dtype: type) -> int:
        return 4 if self._large and dtype == np.float64 else 8

    def level(self, point: np.ndarray) -> np.ndarray:
        """The nearest multiple of √d on each component, and the point itself off them."""
        null = self._null[point.dtype]
        if self._is_connected:
            return null * dot(null, point)
        groups = self.laplacian.components + 1
        heights = np.bincount(groups, null * point).astype(point.dtype)
        return np.where(groups > 0, null * heights[groups], point)

    def measure(
        self, points: Sequence[np.ndarray], smoothings: Sequence[float], diagonals: bool = False
    ) -> list[Measure]:
        count, p = len(points), self.p
        heights = self._interleaved(points)
        squares, pulls = self._slopes(heights)
        gains, values, slacks = _weighed(squares, smoothings, p)
        del squares
        gradients = self._outflows(heights, gains, pulls, p, count)
        del heights, pulls
        curvatures = self._diagonals(gains, count) if diagonals else [None] * count
        return list(map(Measure, values.tolist(), slacks.tolist(), gradients, curvatures))

    def exact(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """g, a and Δ_p ψ without smoothing. For p < 2, a is 0 where g is only rounding error."""
        heights = self._interleaved([point])
        squares, pulls = self._slopes(heights)
        steep = (squares > np.square(ROUNDING * point)[:, None]) | (self.p >= 2)
        gains = np.power(squares, self.p / 2 - 1, out=np.zeros_like(squares), where=steep)
        return squares[:, 0], gains[:, 0], self._outflows(heights, gains, pulls, 1.0, 1)[0]

    def quotient(self, point: np.ndarray) -> float:
        """S_p(ψ)/‖ψ‖_p^p."""
        point = point / np.abs(point).max()
        squares, gains, _ = self.exact(point)
        return dot(gains, squares) / float((np.abs(point) ** self.p).sum())

    def linearised(self, gains: np.ndarray, point: np.ndarray) -> np.ndarray:
        """L_p·point, for the L_p whose a is `gains`."""
        heights = self._interleaved([point])
        column = gains.reshape(heights.shape)
        return self._outflows(heights, column, self._slopes(heights)[1], 1.0, 1)[0]

    def _outflows(
        self, heights: Array, gains: Array, pulls: Array, factor: float, count: int
    ) -> list[np.ndarray]:
        pushes = self._on_shards(_mean_flows, (self._shares, self._couplings), heights, gains)
        return self._separated(gains, pulls, pushes, factor * self._scales, count)

    def _slopes(self, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        edge_arrays = self._shares, self._conductances[heights.dtype]
        return self._on_shards(_deviations, edge_arrays, heights)

    def _diagonals(self, gains: np.ndarray, count: int) -> Any:
        """p times the diagonal of L_p: Σ_e c·(a(v)·(1 − 2/δ) + the mean of a over e / δ) / d."""
        shared = self._on_shards(_shared_gains, (self._shares, self._couplings), gains)
        own = np.broadcast_to(self._own_weights[:, None], gains.shape)
        return self._separated(gains, own, shared, self.p * np.square(self._scales), count)

    @cached_property
    def _own_weights(self) -> np.ndarray:
        return self.laplacian.backend.vertex_sums(self._couplings * (1 / self._shares - 2))

    @cached_property
    def _is_connected(self) -> bool:
        return not self.laplacian.components.any()

    @cached_property
    def _null(self) -> dict[np.dtype, np.ndarray]:
        groups = self.laplacian.components + 1
        lengths = np.sqrt(np.bincount(groups, np.square(self._roots)))
        lengths[0] = 1
        return {
            dtype: (self._roots / lengths[groups]).astype(dtype) for dtype in self._conductances
        }

    def _on_shards(self, function: Any, edge_arrays: tuple[Array, ...], *blocks: Array) -> Any:
        return self.laplacian.backend.sum_over_shards(function, edge_arrays, *blocks)

    def _interleaved(self, points: Sequence[np.ndarray]) -> np.ndarray:
        """u, with a column for each point, padded to a whole number of lanes."""
        if any(point.shape != self._scales.shape for point in points):
            raise ValueError(f"a point needs {len(self._scales)} entries")
        dtype = points[0].dtype
        heights = aligned_zeros((len(self._scales), len(lanes_for(len(points), dtype))), dtype)

        def fill(rows: slice) -> None:
            for column, point in enumerate(points):
                np.multiply(point[rows], self._scales[rows], out=heights[rows, column])

        by_chunks(fill, heights)
        return heights

    @staticmethod
    def _separated(gains: Array, own: Array, rest: Array, scales: Array, count: int) -> Any:
        """(gains·own + rest)·scales, as a vector for each of `count` columns."""
        vectors = [np.empty(len(gains), gains.dtype) for _ in range(count)]

        def fill(rows: slice) -> None:
            for column, vector in enumerate(vectors):
                _combine(gains[rows], own[rows], rest[rows], scales[rows], column, vector[rows])

        by_chunks(fill, gains)
        return vectors


def _weighed(squares: Array, smoothings: Sequence[float], p: float) -> tuple[Array, ...]:
    """The smoothed a from g, with the sum and the slack of each column."""
    floors = np.full(squares.shape[1], np.finfo(squares.dtype).tiny, squares.dtype)
    floors[: len(smoothings)] += np.square(smoothings) if p < 2 else 0
    gains = aligned_zeros(squares.shape, squares.dtype)

    def weigh(rows: slice) -> np.ndarray:
        np.maximum(squares[rows], floors, out=gains[rows])
        with np.errstate(over="ignore"):  # A trial step may overshoot.
            np.power(gains[rows], p / 2 - 1, out=gains[rows])
        return _totals(squares[rows], gains[rows], floors, p)

    return gains, *np.sum(by_chunks(weigh, squares), axis=0)


def _deviations(shard: Any, shares: Array, conductances: Array, heights: Array) -> tuple[Any, ...]:
    """Σ c·(u − m)² and Σ c·(u − m), over each vertex's edges."""
    lanes, (means, squares, pulls) = _workspace(shard, heights, 2)
    over_rows(gather, shard.pins.by_edge, heights, shares, means, lanes)
    terms = heights, means, conductances
    over_rows(_gather_deviations, shard.pins.by_vertex, *terms, squares, pulls, lanes)
    return squares, pulls


def _mean_flows(shard: Any, shares: Array, couplings: Array, heights: Array, gains: Array) -> Array:
    """Minus the mean of r over an edge, summed over each vertex's edges."""
    lanes, (means, sums) = _workspace(shard, heights, 1)
    over_rows(_gather_flows, shard.pins.by_edge, heights, gains, shares, couplings, means, lanes)
    over_rows(gather, shard.pins.by_vertex, means, None, sums, lanes)
    return sums


def _shared_gains(shard: Any, shares: Array, couplings: Array, gains: Array) -> Array:
    lanes, (means, sums) = _workspace(shard, gains, 1)
    over_rows(gather, shard.pins.by_edge, gains, read_only(shares * couplings), means, lanes)
    over_rows(gather, shard.pins.by_vertex, means, None, sums, lanes)
    return sums


def _workspace(shard: Any, like: Array, count: int) -> tuple[Lanes, list[Array]]:
    """The lanes of a block, a block on the edges, and `count` on the vertices."""
    width, lengths = like.shape[1], [shard.n_edges] + [len(like)] * count
    return (0,) * width, [aligned_zeros((length, width), like.dtype) for length in lengths]


@kernel
def _gather_deviations(
    starts: Array,
    edges: Array,
    first: int,
    stop: int,
    heights: Array,
    means: Array,
    conductances: Array,
    squares: Array,
    pulls: Array,
    lanes: Lanes,
) -> None:
    last = uint64(len(edges) - 1)
    for vertex in range(first, stop):
        prefetch(edges, starts[vertex] + 3 * AHEAD)
        prefetch(heights, vertex + ROWS_AHEAD)
        prefetch(squares, vertex + ROWS_AHEAD)
        prefetch(pulls, vertex + ROWS_AHEAD)
        height, square, pull = load(heights, vertex, lanes), zero(lanes), zero(lanes)
        for pin in range(uint64(starts[vertex]), uint64(starts[vertex + 1])):
            coming = edges[min(pin + uint64(AHEAD // 2), last)]
            prefetch(means, coming)
            prefetch(conductances, coming)
            deviation = height - load(means, edges[pin], lanes)
            weighted = deviation * conductances[uint64(edges[pin])]
            square, pull = square + weighted * deviation, pull + weighted
        store(squares, vertex, square)
        store(pulls, vertex, pull)


@kernel
def _gather_flows(
    starts: Array,
    members: Array,
    first: int,
    stop: int,
    heights: Array,
    gains: Array,
    shares: Array,
    couplings: Array,
    means: Array,
    lanes: Lanes,
) -> None:
    last = uint64(len(members) - 1)
    for edge in range(first, stop):
        prefetch(members, starts[edge] + 3 * AHEAD)
        prefetch(means, edge + ROWS_AHEAD)
        prefetch(shares, edge + 4 * ROWS_AHEAD)
        prefetch(couplings, edge + 4 * ROWS_AHEAD)
        height_sum, gain_sum, product_sum = zero(lanes), zero(lanes), zero(lanes)
        for pin in range(uint64(starts[edge]), uint64(starts[edge + 1])):
            coming = members[min(pin + uint64(AHEAD // 2), last)]
            prefetch(heights, coming)
            prefetch(gains, coming)
            height, gain = load(heights, members[pin], lanes), load(gains, members[pin], lanes)
            height_sum, gain_sum = height_sum + height, gain_sum + gain
            product_sum = product_sum + height * gain
        store(means, edge, (height_sum * shares[edge] * gain_sum - product_sum) * couplings[edge])


@kernel
def _totals(squares: Array, gains: Array, floors: Array, p: float) -> Array:
    """The smoothed sum of each column, and its slack.

    A term with τ = √g/ε < 1 has a Fenchel-Young gap of at most (2 − p)·ε^p·(τ − τ²).
    """
    totals = np.zeros((2, len(floors)))
    for vertex in range(len(squares)):
        for column in range(len(floors)):
            square, gain, floor = squares[vertex, column], gains[vertex, column], floors[column]
            if square >= floor or p >= 2:
                totals[0, column] += gain * square
            else:
                corner, share = gain * floor, square / floor
                totals[0, column] += corner * (1 + p / 2 * (share - 1))
                totals[1, column] += corner * (2 - p) * (np.sqrt(share) - share)
    return totals


@kernel
def _combine(gains: Array, own: Array, rest: Array, scales: Array, column: int, out: Array) -> None:
    for row in range(len(out)):
        out[row] = (gains[row, column] * own[row, column] + rest[row, column]) * scales[row]
