"""What a result of the default method can be asked afterwards."""

from dataclasses import dataclass

import numpy as np

from hyperweft.core.results.labelling import Explanation
from hyperweft.labelling.auto.ensemble import Ensemble
from hyperweft.labelling.auto.explanation import explain
from hyperweft.labelling.auto.serial_algebra import serial_algebra
from hyperweft.labelling.auto.suggestion import suggest


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """An `Advisor`. It holds no operator, so a result can be pickled."""

    ensemble: Ensemble
    probabilities: np.ndarray
    seed: int

    def explain(self, position: int, limit: int) -> Explanation:
        return explain(self.ensemble, self.probabilities[position], position, limit)

    def suggest(self, count: int) -> np.ndarray:
        doubts = 1 - self.probabilities.max(axis=1)
        with serial_algebra():
            return suggest(self.ensemble, doubts, count, np.random.default_rng(self.seed))

    def __repr__(self) -> str:
        return "Advice()"
