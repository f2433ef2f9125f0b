"""What the methods share: the best labels so far, a bound on the optimum, and the clock."""

import math
import time

import numpy as np

from hyperweft.inference.factors import Factors


class Search:
    """Methods raise `score` with `offer` and lower `bound` with `bound_by`, until the two meet."""

    def __init__(self, factors: Factors, rng: np.random.Generator, deadline: float) -> None:
        self.factors, self.rng, self.deadline = factors, rng, deadline
        self.labels = np.zeros(len(factors.sizes), np.int32)
        self.score = factors.score(self.labels)
        self.bound = float(factors.maxima().sum())
        # A label for each variable, and the highest score that is possible without that label.
        self.favourites: tuple[np.ndarray, np.ndarray] | None = None
        self.sweeps = 0
        self.notes: list[str] = []
        spreads = factors.spreads()
        self._finest = float(spreads[spreads > 0].min(initial=1.0))

    def offer(self, labels: np.ndarray) -> None:
        """Keep a copy of the labels, unless better ones are known."""
        if (score := self.factors.score(labels)) >= self.score:
            self.labels, self.score = labels.copy(), score

    def bound_by(self, bound: float) -> None:
        self.bound = min(self.bound, bound)

    @property
    def feasible(self) -> bool:
        return self.score > -math.inf

    @property
    def tolerance(self) -> float:
        """Differences of score below this are rounding. It shrinks with the finest table."""
        return 1e-9 * self._finest + (1e-14 * abs(self.score) if self.feasible else 0.0)

    @property
    def proved(self) -> bool:
        """Whether `labels` are optimal, or no labels are feasible."""
        return self.score + self.tolerance >= self.bound

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def over(self) -> bool:
        return self.proved or self.seconds_left <= 0
