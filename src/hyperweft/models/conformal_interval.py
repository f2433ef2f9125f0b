"""Numbers with conformal intervals, on a Box–Cox scale.

Models predict z = (((y + shift)^λ − 1)/λ − centre)/spread. The interval is z ± the ⌈0.9·(n + 1)⌉-th
smallest of the n held-out errors, which holds 90% of new values whatever their distribution
(Barber, Candès, Ramdas and Tibshirani 2021, Predictive inference with the jackknife+).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import boxcox, inv_boxcox, ndtri, stdtrit

COVERAGE = 0.9
# A prediction may pass the known values by this share of their range, before a power magnifies it.
OVERSHOOT = 0.1


@dataclass(frozen=True, eq=False)
class BoxCox:
    """With no `power`, a plain standard score."""

    power: float | None
    shift: float
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray, power: float | None = None) -> Self:
        shift = 0.0 if power is None or values.min() > 0 else float(values[values > 0].min())
        curved = cls(power, shift).scores(values)
        unit = np.abs(curved).max() or 1.0  # Squares must not overflow.
        centre, spread = (curved / unit).mean() * unit, (curved / unit).std() * unit
        return cls(power, shift, float(centre), float(spread) or 1e-300)

    def scores(self, values: np.ndarray) -> np.ndarray:
        curved = values if self.power is None else boxcox(values + self.shift, self.power)
        return (curved - self.centre) / self.spread

    def values(self, scores: np.ndarray) -> np.ndarray:
        curved = scores.astype(float) * self.spread + self.centre
        if self.power is None:
            return curved
        return inv_boxcox(curved.clip(min=boxcox(self.shift, self.power)), self.power) - self.shift


@dataclass(frozen=True, eq=False)
class ConformalInterval:
    """`error` is the root-mean-square one. `least` is 0 for amounts that are never negative."""

    scale: BoxCox
    highest: float = np.inf
    least: float = -np.inf
    error: float = 0.0
    half_width: float = 0.0

    @classmethod
    def fit(
        cls, scale: BoxCox, held_out: np.ndarray, labels: np.ndarray, every: np.ndarray
    ) -> Self:
        """`labels` are the scores that were held out, and `every` is all the known values."""
        errors = np.sort(np.abs(held_out - labels), axis=None) if len(labels) > 1 else np.ones(2)
        count, error = len(errors), float(np.sqrt(np.square(errors).mean()))
        rank = COVERAGE * (count + 1) - 1
        # Too few errors have no such quantile, and are taken for normal.
        half_width = error * stdtrit(count - 1, (1 + COVERAGE) / 2)
        if rank <= count - 1:
            half_width = np.interp(rank, np.arange(count), errors)
        link = cls(scale, least=0.0 if every.min() >= 0 else -np.inf)
        if scale.power is not None:
            known = scale.scores(every)
            link = replace(link, highest=float(known.max() + OVERSHOOT * np.ptp(known)))
        return replace(link, error=error, half_width=float(half_width))

    def predict(self, scores: np.ndarray, hidden: np.ndarray | float = 0.0) -> np.ndarray:
        """Columns of the mean, and of the interval's two ends. `hidden` is a further variance."""
        # On a curved scale the mean is not the middle, so two points stand for the errors.
        error = min(self.error, self.half_width)
        half_width = np.hypot(self.half_width, ndtri((1 + COVERAGE) / 2) * np.sqrt(hidden))
        offsets = error * np.array([-1, 1, 0, 0]) + half_width * np.array([0, 0, -1, 1])
        values = self.scale.values(scores.clip(max=self.highest) + offsets).clip(min=self.least)
        return np.concatenate([values[..., :2].mean(axis=-1, keepdims=True), values[..., 2:]], -1)
