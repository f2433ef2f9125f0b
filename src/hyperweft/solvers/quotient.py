"""A local minimum of R(x) = S(x) / min_t ‖x − t·null‖_p^p, for an energy S of degree p.

There ∇S(x) = R·p·|x|^(p−1)·sign(x): it is a p-eigenvector. For p < 2 both sides have corners,
which are rounded off over a thousandth of a typical entry.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.solvers.energy import SmoothEnergy
from hyperweft.solvers.quasi_newton import QuasiNewton, dot

SMOOTHING = 1e-3
MEMORY = 8
# A finer tolerance is lost in the rounding of single precision.
SINGLE_PRECISION_REACH = 1e-4


@dataclass(frozen=True)
class Critical:
    """The vector, with the relative residual of its equation."""

    vector: np.ndarray
    passes: int
    residual: float


def centred(point: np.ndarray, null: np.ndarray, p: float, smoothing: float = 0.0) -> np.ndarray:
    """The `point − t·null` of least p-norm."""
    from scipy.optimize import brentq

    ratios = point[null > 0] / null[null > 0]
    if not len(ratios) or (width := float(np.ptp(ratios))) <= 1e-14 * np.abs(ratios).max():
        return np.where(null > 0, 0.0, point)

    # The root is mostly very near 0, so the bracket starts there and grows.
    unit, reach = float(np.abs(point).max() + width * null.max()), 1e-4 * width
    lowest, highest = ratios.min() - 0.1 * width, ratios.max() + 0.1 * width

    @cache
    def slope(t: float) -> float:
        def part(rows: slice) -> float:
            rest = point[rows] - t * null[rows]
            return dot(null[rows], rest * _gains(rest / unit, p, smoothing / unit))

        return sum(by_chunks(part, point))

    near = far = min(max(0.0, lowest), highest)
    side = np.sign(slope(near))
    while side and np.sign(slope(far)) == side:
        near, far, reach = far, min(max(far + side * reach, lowest), highest), 10 * reach
    root = brentq(slope, near, far, xtol=1e-13 * width, maxiter=500) if side else near
    return point - root * null


def minimise_quotient(
    energy: SmoothEnergy,
    null: np.ndarray,
    start: np.ndarray,
    tolerance: float,
    max_passes: int,
) -> Critical:
    """Descend from `start`, which is zero wherever `null` is. It may stop short: see `residual`."""
    passes = 0
    for dtype in energy.precisions if tolerance >= SINGLE_PRECISION_REACH else (np.float64,):
        found = _descend(energy, null, start, tolerance, max_passes - passes, dtype)
        start, passes = found.vector, passes + found.passes
        if found.residual <= tolerance or passes >= max_passes:
            break
    return Critical(start, passes, found.residual)


def _descend(
    energy: SmoothEnergy,
    null: np.ndarray,
    start: np.ndarray,
    tolerance: float,
    max_passes: int,
    dtype: type,
) -> Critical:
    """The search and the passes over the pins are in `dtype`; the quotient is in float64."""
    p = energy.p
    size, smoothing = np.count_nonzero(null), SMOOTHING if p < 2 else 0.0
    start = start - energy.level(start)
    search = QuasiNewton((start / math.sqrt(dot(start, start) / size)).astype(dtype), MEMORY)
    lowest, best = math.inf, Critical(start, 0, math.inf)
    inverse: np.ndarray = np.zeros(len(start), dtype)

    def precondition(vector: np.ndarray) -> np.ndarray:
        scaled = vector * inverse
        return scaled - energy.level(scaled)

    for passes in range(1, max_passes + 1):
        # R is taken at the point of unit size, so that smoothing does not favour a scale.
        scale = math.sqrt(dot(search.trial, search.trial) / size)
        point = search.trial / scale
        (measure,) = energy.measure([point], [smoothing], diagonals=passes % 4 == 1)
        point = point.astype(float, copy=False)
        rest = centred(point, null, p, smoothing)
        gains = rowwise(lambda x, d: _gains(x, p, smoothing) * (d > 0), rest, null)
        norm = dot(gains, np.square(rest) + smoothing**2)
        value = measure.value / norm
        excess = measure.gradient - value * p * gains * rest
        excess -= point * (dot(excess, point) / size)
        residual = math.sqrt(dot(excess, excess) / dot(measure.gradient, measure.gradient))
        if value <= lowest or residual <= tolerance:
            lowest, best = value, Critical(rest, passes, residual)
        if measure.diagonal is not None and math.isfinite(value):
            inverse[:] = (null > 0) * norm / (measure.diagonal + 1e-3 * measure.diagonal.mean())
        search.tell(value, (excess / (norm * scale)).astype(dtype), precondition)
        if residual <= tolerance or search.stalled:
            break
    return Critical(best.vector, passes, best.residual)


def _gains(values: np.ndarray, p: float, smoothing: float) -> np.ndarray:
    """|x|^(p − 2), smoothed."""
    return (np.square(values) + max(smoothing**2, 1e-300)) ** (p / 2 - 1)
