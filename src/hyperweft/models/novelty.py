"""Novelty by the distance d from a row to the nearest labelled one.

    familiarity = 1 / (1 + exp((d − limit) / width))

The limit lies a margin beyond the distances that held-out labels have. It comes nearer if many more
rows lie beyond some distance than those labels would have it: that is a test of conformal p-values
at a false discovery rate (Bates, Candès, Lei, Romano and Sesia 2023, Testing for outliers with
conformal p-values).

A number is also in doubt where a row lies further along its linear trend than any label does.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

FALSE_DISCOVERY_RATE = 0.3


@dataclass(frozen=True, eq=False)
class Novelty:
    """`floor` is the share of the rows past the limit that may be ordinary all the same.

    Between rows, d is measured with each coordinate times its `stretch`.
    """

    limit: float = np.inf
    width: float = 1.0
    floor: float = FALSE_DISCOVERY_RATE
    stretch: np.ndarray | float = 1.0

    @classmethod
    def fit(cls, held_out: np.ndarray, others: np.ndarray, least_margin: float) -> Self:
        """From the distances of labels that are held out, and of unlabelled rows."""
        if (count := len(held_out := np.sort(held_out[np.isfinite(held_out)]))) < 2:
            return cls()
        margin = max(held_out.std() * (1 + 4 / count), least_margin, 1e-6)
        limit, width = np.quantile(held_out, 0.99) + margin, margin / 4
        edges = held_out + width  # Equal distances must not be told apart by rounding.
        beyond = len(others) - np.searchsorted(np.sort(others), edges, "right")
        expected = np.arange(count, 0, -1) / (count + 1) * len(others)
        if (excess := FALSE_DISCOVERY_RATE * beyond - expected).max() >= 1:
            best = excess.argmax()
            return cls(
                float(min(limit, edges[best])),
                float(width / 2),
                float(expected[best] / beyond[best]),
            )
        return cls(float(limit), float(width))

    def familiarity(self, distances: np.ndarray) -> np.ndarray:
        return expit((self.limit - distances) / self.width).clip(min=self.floor)


@dataclass(frozen=True, eq=False)
class Trend:
    """Novelty by how far a linear fit puts a row from the `middle` of the labelled rows."""

    slopes: np.ndarray
    middle: float
    novelty: Novelty

    @classmethod
    def fit(cls, slopes: np.ndarray, labelled: np.ndarray, others: np.ndarray) -> Self:
        along = labelled @ slopes
        middle = float(along.min() + along.max()) / 2
        distances = np.abs(along - middle), np.abs(others @ slopes - middle)
        return cls(slopes, middle, Novelty.fit(*distances, float(np.ptp(along)) / 4))

    def familiarity(self, points: np.ndarray) -> np.ndarray:
        return self.novelty.familiarity(np.abs(points @ self.slopes - self.middle))
