"""What the solvers need of a convex energy S, and what they return.

They minimise S(x) + μ‖x − y‖². That is 2μ-strongly convex, so a duality gap G proves that x is
within √(G/μ) of the minimiser. Every solver stops on this distance, relative to ‖x − y‖.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from hyperweft.basics.errors import ConvergenceError

# Rounding error hides a move from y that is smaller than this share of y.
LEAST_MOVE = 1e-9


class Measure(NamedTuple):
    """A smoothed energy at one point.

    Attributes:
        slack: What the smoothing adds to the duality gap, at most.
        diagonal: About the diagonal of the Hessian, if it was asked for.
    """

    value: float
    slack: float
    gradient: np.ndarray
    diagonal: np.ndarray | None


class SmoothEnergy(Protocol):
    """An energy with a gradient, once its corners are rounded off over a width `smoothing`."""

    @property
    def p(self) -> float:
        """Its degree: scaling the point and the smoothing by t scales it by t^p."""

    @property
    def precisions(self) -> tuple[type, ...]:
        """The float types to work in, one after the other."""

    def batch(self, dtype: type) -> int:
        """How many points to measure at once."""

    def level(self, point: np.ndarray) -> np.ndarray:
        """The projection on the directions along which the energy never changes."""

    def measure(
        self, points: Sequence[np.ndarray], smoothings: Sequence[float], diagonals: bool
    ) -> list[Measure]:
        """Evaluate at several points, in one pass."""


class SplitEnergy(Protocol):
    """An energy F(K·x), known through its dual: flows φ, which move y to x = y − Kᵀφ.

    With λ = 1/(2μ), the flows minimise ‖x‖²/2 + (λF)*(φ).
    """

    @property
    def n_flows(self) -> int: ...

    def improve(self, flows: np.ndarray, point: np.ndarray, weight: float) -> float:
        """Step the flows and their point, in place, for λ = `weight`. Returns (λF)*(φ)."""

    def gap(self, flows: np.ndarray, point: np.ndarray, weight: float) -> float:
        """λF(K·x) + (λF)*(φ) − φ·K·x."""


@dataclass(frozen=True)
class Minimisers:
    """A row of `points` for each y, with a bound on its distance, and that relative to ‖x − y‖."""

    points: np.ndarray
    distances: np.ndarray
    residuals: np.ndarray
    solver: str
    passes: int


def distance_bounds(gap: float, mu: float, moved: float, size: float) -> tuple[float, float]:
    """The distance and the relative distance, from the gap, ‖x − y‖² and ‖y‖²."""
    distance = math.sqrt(max(gap, 0.0) / mu)
    # A gap that rounds to zero still leaves the rounding error of x itself.
    least = LEAST_MOVE * math.sqrt(size)
    return max(distance, least / 1e3), distance / max(math.sqrt(moved), least, 1e-300)


def unconverged(passes: int, residual: float, tolerance: float) -> ConvergenceError:
    return ConvergenceError(
        f"the energy was not minimised: after {passes:,} passes the relative distance to the "
        f"minimiser may be {residual:.1e}, and the tolerance is {tolerance:.1e}"
    )
