"""Platt scaling: from a rough share q of each tag to the chance that a row has it.

    p = 1 / (1 + exp(−a·q − b·log(the tag's share of the labels) − c))

All tags share a, b and c, which are fitted to held-out labels under a normal prior (Platt 1999,
Probabilistic outputs for support vector machines).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, log_expit

PRIOR, SPREADS = np.array([6.0, 0.0, -3.0]), np.array([3.0, 1.0, 2.0])


@dataclass(frozen=True, eq=False)
class PlattScaling:
    slope: float
    biases: np.ndarray

    @classmethod
    def fit(cls, held_out: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> Self:
        from scipy.optimize import minimize

        design = np.stack(np.broadcast_arrays(held_out, np.log(shares), 1.0), -1).reshape(-1, 3)
        signed = design * (2 * labels.reshape(-1, 1) - 1)

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            margins, offsets = signed @ weights, (weights - PRIOR) / SPREADS
            value = offsets @ offsets / 2 - log_expit(margins).sum()
            return value, offsets / SPREADS - expit(-margins) @ signed

        bounds = (0, None), (None, None), (None, None)
        slope, by_share, level = minimize(cost, PRIOR, jac=True, bounds=bounds).x
        return cls(float(slope), (by_share * np.log(shares) + level).astype(np.float32))

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores + self.biases

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.logits(scores))
