"""A local minimum of R(x) = S(x) / min_t ‖x − t·null‖_p^p, for an energy S of degree p.

There ∇S(x) = R·p·|x|^(p−1)·sign(x): it is a p-eigenvector. For p < 2 both sides have corners,
which are rounded off over a thousandth of a typical entry.
"""

import math
from dataclasses import dataclass

import numpy as np

from hyperweft.solvers.energy import SmoothEnergy
from hyperweft.solvers.quasi_newton import QuasiNewton, dot

SMOOTHING = 1e-3
MEMORY = 8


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

    def slope(t: float) -> float:
        rest = point - t * null
        unit = np.abs(rest).max()
        return dot(null, rest * _gains(rest / unit, p, smoothing / unit))

    ends = ratios.min() - 0.1 * width, ratios.max() + 0.1 * width
    return point - brentq(slope, *ends, xtol=1e-13 * width, maxiter=500) * null


def minimise_quotient(
    energy: SmoothEnergy,
    null: np.ndarray,
    start: np.ndarray,
    tolerance: float,
    max_passes: int,
) -> Critical:
    """Descend from `start`, which is zero wherever `null` is. It may stop short: see `residual`."""
    p = energy.p
    size, smoothing = np.count_nonzero(null), SMOOTHING if p < 2 else 0.0
    start = start - energy.level(start)
    search = QuasiNewton(start / math.sqrt(dot(start, start) / size), MEMORY)
    lowest, best, inverse = math.inf, Critical(start, 0, math.inf), np.zeros(len(start))

    def precondition(vector: np.ndarray) -> np.ndarray:
        scaled = vector * inverse
        return scaled - energy.level(scaled)

    for passes in range(1, max_passes + 1):
        # R is taken at the point of unit size, so that smoothing does not favour a scale.
        scale = math.sqrt(dot(search.trial, search.trial) / size)
        point = search.trial / scale
        (measure,) = energy.measure([point], [smoothing], diagonals=passes % 4 == 1)
        rest = centred(point, null, p, smoothing)
        gains = _gains(rest, p, smoothing) * (null > 0)
        norm = dot(gains, np.square(rest) + smoothing**2)
        value = measure.value / norm
        excess = measure.gradient - value * p * gains * rest
        excess -= point * (dot(excess, point) / size)
        residual = math.sqrt(dot(excess, excess) / dot(measure.gradient, measure.gradient))
        if value <= lowest or residual <= tolerance:
            lowest, best = value, Critical(rest, passes, residual)
        if measure.diagonal is not None and math.isfinite(value):
            inverse[:] = (null > 0) * norm / (measure.diagonal + 1e-3 * measure.diagonal.mean())
        search.tell(value, excess / (norm * scale), precondition)
        if residual <= tolerance or search.stalled:
            break
    return Critical(best.vector, passes, best.residual)


def _gains(values: np.ndarray, p: float, smoothing: float) -> np.ndarray:
    """|x|^(p − 2), smoothed."""
    return (np.square(values) + max(smoothing**2, 1e-300)) ** (p / 2 - 1)
