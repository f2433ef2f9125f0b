"""Minimise S(x) + μ‖x − y‖² through its dual, which stays smooth where S has corners.

The energy takes each step; this adds Nesterov's momentum, and drops it when a step goes wrong.
"""

import math

import numpy as np

from hyperweft.basics.progress import report_residual
from hyperweft.basics.threads import in_parallel
from hyperweft.solvers.energy import Minimisers, SplitEnergy, distance_bounds, unconverged
from hyperweft.solvers.quasi_newton import dot

SOLVER = "dual ascent"
MAX_PASSES = 200_000


def dual_ascent(
    energy: SplitEnergy, targets: np.ndarray, mu: float, tolerance: float
) -> Minimisers:
    """The minimiser for each row y of `targets`."""
    found = in_parallel(lambda target: _minimise(energy, target, mu, tolerance), targets)
    points, distances, residuals, passes = map(np.array, zip(*found, strict=True))
    return Minimisers(points, distances, residuals, SOLVER, int(passes.max()))


def _minimise(
    energy: SplitEnergy, target: np.ndarray, mu: float, tolerance: float
) -> tuple[np.ndarray, float, float, int]:
    target = target.astype(float)
    weight, size = 1 / (2 * mu), dot(target, target)
    # The flows and their point lie in one vector, since both move by the same momentum.
    current = np.concatenate([target, np.zeros(energy.n_flows)])
    trial = current.copy()
    length, cost, streak, next_check = len(target), math.inf, 0, 1
    for passes in range(1, MAX_PASSES + 1):
        point, flows = trial[:length], trial[length:]
        conjugate = energy.improve(flows, point, weight)
        move = point - target
        moved = dot(move, move)
        new_cost = conjugate + moved / 2 + dot(move, target)  # Less the constant ‖y‖²/2.
        if passes >= next_check:
            gap = energy.gap(flows, point, weight) / weight
            distance, residual = distance_bounds(gap, mu, moved, size)
            report_residual("Minimising", residual, tolerance)
            if residual <= tolerance:
                return point.copy(), distance, residual, passes
            next_check += 1 + min(passes // 8, 20)
        streak = 0 if new_cost > cost else streak + 1
        cost = new_cost
        momentum = max(streak - 1, 0) / (streak + 2)
        current -= trial
        current *= -momentum
        current += trial
        current, trial = trial, current
    raise unconverged(MAX_PASSES, residual, tolerance)
