"""Minimise S(x) + μ‖x − y‖² by descent on a smoothed S, with less smoothing as it goes.

The smoothed gradient gives a dual point. Its gap is ‖gradient‖²/(4μ), which descent removes,
plus a slack, which less smoothing removes; each step works on the larger.
"""

import math

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel
from hyperweft.solvers.energy import (
    Measure,
    Minimisers,
    SmoothEnergy,
    distance_bounds,
    unconverged,
)
from hyperweft.solvers.quasi_newton import QuasiNewton, dot

# How many steps each solver remembers.
SOLVERS = {"quasi-newton": 4, "gauss-jacobi": 0}
MAX_PASSES = 20_000
# Single precision gets this many passes, and this much less smoothing than it began with.
ROUGH_PASSES = 150
ROUGH_SMOOTHING = 1e-6
# The first smoothing is this share of a typical entry of y, and each next this share of the last.
FIRST_SMOOTHING = 1e-4
SHRINK = 0.1
# A search with no start of its own starts at the best of these multiples of y.
MULTIPLES = np.geomspace(1, 1e-3, 61)
# The preconditioner is renewed once in this many passes.
REFRESH = 4
# Shorter vectors do not repay a hand-over to another thread.
THREADED_LENGTH = 50_000


def smoothed_descent(
    energy: SmoothEnergy,
    targets: np.ndarray,
    mu: float,
    tolerance: float,
    starts: np.ndarray | None = None,
    solver: str = "quasi-newton",
    max_passes: int = MAX_PASSES,
) -> Minimisers:
    """The minimiser for each row y of `targets`.

    A Gauss-Jacobi step divides the gradient by the Hessian's diagonal. Here it is safeguarded: it
    keeps the level of y, and is shortened until the objective falls.
    """
    points = np.array(targets if starts is None else starts, float)
    fits = [_Fit(energy, y, x, mu, tolerance) for y, x in zip(targets, points, strict=True)]
    for fit in fits:
        fit.is_cold = starts is None
    passes = 0
    for dtype in energy.precisions:
        waiting = fits[::-1]
        running: list[_Fit] = []
        while waiting or running:
            while waiting and len(running) < energy.batch(dtype):
                running.append(waiting.pop())
                running[-1].begin(dtype, SOLVERS[solver], max_passes)
            _advance(energy, running)
            passes += 1
            digits = sum(fit.progress for fit in fits)
            report("Minimising", digits / len(fits))
            running = [fit for fit in running if fit.search is not None]
    for fit in fits:
        fit.point += energy.level(fit.given.astype(float))
    distances, residuals = np.array([(fit.distance, fit.residual) for fit in fits]).T
    return Minimisers(points, distances, residuals, solver, passes)


def _advance(energy: SmoothEnergy, fits: list["_Fit"]) -> None:
    measures = energy.measure(
        [fit.trial for fit in fits],
        [fit.smoothing for fit in fits],
        any(fit.wants_diagonal for fit in fits),
    )
    pairs = list(zip(fits, measures, strict=True))
    if len(fits[0].point) >= THREADED_LENGTH:
        in_parallel(lambda pair: pair[0].step(pair[1]), pairs)
    else:
        for fit, measure in pairs:
            fit.step(measure)


class _Fit:
    """One problem. The minimiser has the level of y, so it is solved with the level taken out."""

    def __init__(
        self,
        energy: SmoothEnergy,
        given: np.ndarray,
        point: np.ndarray,
        mu: float,
        tolerance: float,
    ) -> None:
        self.energy, self.given, self.point = energy, given, point
        self.mu, self.tolerance = mu, tolerance
        self.size = float(np.square(given, dtype=float).sum())
        self.smoothing = self.first_smoothing = FIRST_SMOOTHING * math.sqrt(self.size / len(given))
        self.distance, self.residual, self.passes = math.inf, math.inf, 0
        self.is_cold = False
        self.search: QuasiNewton | None = None
        self.inverse: np.ndarray | None = None

    @property
    def trial(self) -> np.ndarray:
        assert self.search is not None
        return self.search.trial

    @property
    def progress(self) -> float:
        """The share of its digits that the residual has gained."""
        return math.log(min(max(self.residual, self.tolerance), 1.0)) / math.log(self.tolerance)

    @property
    def wants_diagonal(self) -> bool:
        return self.inverse is None or self.passes % REFRESH == 0

    def begin(self, dtype: type, memory: int, max_passes: int) -> None:
        self.memory, self.max_passes, self.passes = memory, max_passes, 0
        self.target = self._centred(self.given.astype(dtype))
        self._restart(self._centred(self.point).astype(dtype))

    def step(self, measure: Measure) -> None:
        assert self.search is not None
        if self.is_cold:
            measure, self.is_cold = self._at_best_multiple(measure), False
        self.passes += 1
        misfit = self.trial - self.target
        moved = dot(misfit, misfit)
        misfit *= 2 * self.mu
        gradient = np.add(misfit, measure.gradient, out=misfit)
        defect = dot(gradient, gradient) / (4 * self.mu)
        gap = defect + measure.slack
        self.distance, self.residual = distance_bounds(gap, self.mu, moved, self.size)
        if self.residual <= self.tolerance:
            self._end()
            return
        if defect < measure.slack < math.inf:
            self.smoothing *= SHRINK
            self._restart(self._centred(self.trial))
        else:
            if measure.diagonal is not None and np.isfinite(measure.value):
                self.inverse = 1 / (measure.diagonal + 2 * self.mu)
            self.search.tell(measure.value + self.mu * moved, gradient, self._precondition)
        if gradient.dtype != np.float64:
            too_fine = self.smoothing < ROUGH_SMOOTHING * self.first_smoothing
            if self.search.stalled or self.passes >= ROUGH_PASSES or too_fine:
                self._end()
        elif self.search.stalled or self.passes >= self.max_passes:
            raise unconverged(self.passes, self.residual, self.tolerance)

    def _at_best_multiple(self, measure: Measure) -> Measure:
        """Move from y along its ray, where the energy's degree gives the measure without a pass."""
        value, slack, gradient, diagonal = measure
        if diagonal is None or not math.isfinite(value):
            return measure
        p, pull = self.energy.p, self.mu * dot(self.target, self.target)
        t = float(MULTIPLES[np.argmin(value * MULTIPLES**p + pull * (1 - MULTIPLES) ** 2)])
        self.smoothing *= t
        self._restart(t * self.trial)
        return Measure(value * t**p, slack * t**p, gradient * t ** (p - 1), diagonal * t ** (p - 2))

    def _restart(self, start: np.ndarray) -> None:
        self.search, self.inverse = QuasiNewton(start, self.memory), None

    def _end(self) -> None:
        self.point[:] = self.trial
        self.search = self.inverse = None
        del self.target

    def _precondition(self, vector: np.ndarray) -> np.ndarray:
        return self._centred(vector * self.inverse)

    def _centred(self, vector: np.ndarray) -> np.ndarray:
        return vector - self.energy.level(vector)
