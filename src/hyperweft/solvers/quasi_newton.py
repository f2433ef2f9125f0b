"""Limited-memory BFGS with a preconditioner, driven from outside.

The caller evaluates `trial` and hands the result to `tell`. So several searches can share one
pass over the data, and the caller decides when to stop.
"""

from collections.abc import Callable

import numpy as np

Preconditioner = Callable[[np.ndarray], np.ndarray]

SUFFICIENT_DECREASE = 1e-4
MAX_BACKTRACKS = 60


def dot(left: np.ndarray, right: np.ndarray) -> float:
    """In float64, and without waking the threads of BLAS."""
    if left.dtype == np.float64:
        return float(np.einsum("i,i->", left, right))
    return float((left * right).sum())  # A pairwise sum keeps float32 accurate.


class QuasiNewton:
    """A descent from `start` that remembers `memory` steps; with none, it is steepest descent.

    Attributes:
        trial: The point to evaluate next.
        stalled: Whether rounding error has ended all progress.
    """

    def __init__(self, start: np.ndarray, memory: int) -> None:
        self.trial, self.stalled = start, False
        self._point = self._direction = start
        self._gradient: np.ndarray | None = None
        self._value = self._slope = self._step = 0.0
        self._backtracks = 0
        self._noise = 64 * float(np.finfo(start.dtype).eps)
        # Rings of the steps s and the changes y of the gradient, with s·y for each pair.
        self._steps, self._changes = np.empty((2, memory, len(start)), start.dtype)
        self._products = np.zeros((memory, memory))
        self._ages: list[int] = []
        self._scale = 1.0

    def tell(self, value: float, gradient: np.ndarray, precondition: Preconditioner) -> None:
        """Take the function's value and gradient at `trial`, and choose the next trial."""
        if self._gradient is not None:
            slope = dot(gradient, self._direction)
            if not self._is_progress(value, slope):
                self._backtrack(value, slope)
                return
            self._remember(gradient - self._gradient, precondition)
        self._point, self._value, self._gradient = self.trial, value, gradient
        self._direction = self._descent(gradient, precondition)
        self._slope = dot(gradient, self._direction)
        self._step, self._backtracks = 1.0, 0
        self.stalled = not self._slope < 0
        self.trial = self._point + self._direction

    def _is_progress(self, value: float, slope: float) -> bool:
        gain = self._value - value
        if abs(gain) <= self._noise * abs(self._value):
            # Values this close say nothing, but slopes still do.
            return slope <= -0.8 * self._slope
        return gain >= -SUFFICIENT_DECREASE * self._step * self._slope

    def _backtrack(self, value: float, slope: float) -> None:
        """Shorten the step to about where the slope is zero."""
        share = self._slope / (self._slope - slope) if slope > 0 and np.isfinite(value) else 0.0
        self._step *= min(max(share, 0.1), 0.6)
        self._backtracks += 1
        self.stalled = self._backtracks > MAX_BACKTRACKS
        self.trial = self._point + self._step * self._direction

    def _remember(self, change: np.ndarray, precondition: Preconditioner) -> None:
        memory, curvature = len(self._steps), self._step * dot(self._direction, change)
        if not memory or not curvature > 0:
            return
        slot = self._ages.pop(0) if len(self._ages) == memory else len(self._ages)
        self._ages.append(slot)
        np.multiply(self._direction, self._step, out=self._steps[slot])
        self._changes[slot] = change
        count = len(self._ages)
        self._products[:count, slot] = np.einsum("ij,j->i", self._steps[:count], change)
        self._products[slot, slot] = curvature
        self._scale = curvature / (dot(change, precondition(change)) or curvature)

    def _descent(self, gradient: np.ndarray, precondition: Preconditioner) -> np.ndarray:
        """The two-loop recursion, as triangular solves: it reads each ring only twice."""
        if not (ages := self._ages):
            return -precondition(gradient)
        steps, changes = self._steps[: len(ages)], self._changes[: len(ages)]
        ranks = np.argsort(ages)
        products = self._products[: len(ages), : len(ages)] * (ranks[:, None] <= ranks)
        first = np.linalg.solve(products, np.einsum("ij,j->i", steps, gradient))
        rest = np.einsum("i,ij->j", first.astype(gradient.dtype), changes)
        rest -= gradient
        direction = precondition(rest)
        direction *= self._scale
        wanted = products.diagonal() * first + np.einsum("ij,j->i", changes, direction)
        second = np.linalg.solve(products.T, wanted)
        direction -= np.einsum("i,ij->j", second.astype(gradient.dtype), steps)
        return direction
