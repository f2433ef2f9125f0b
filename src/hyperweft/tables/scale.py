"""Standard scores, which make the numbers of different columns comparable."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

# Scores are cut off here, so that one wild cell cannot decide a distance.
MAX_SCORE = 3.0
# A longer tail than this, as prices and counts have, is drawn in by a logarithm.
MAX_SKEW = 0.5
# A sharper bend could overflow.
SHARPEST_BEND = 1e-100
SAMPLE = 10_000


@dataclass(frozen=True)
class Scale:
    """A score is (asinh((x − origin) / bend) − centre) / spread; with no `bend`, no asinh.

    `origin` is the short end of the column. The curve is straight up to about `bend` from there,
    and a logarithm beyond.
    """

    origin: float
    unit: float
    bend: float | None = None
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, ordered: np.ndarray) -> Self:
        """From ascending numbers. The wildest hundredth on each side has no say."""
        sample = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), SAMPLE)).astype(int)]
        low, high = sample[len(sample) // 100], sample[-1 - len(sample) // 100]
        low, high = (low, high) if low < high else (ordered[0], ordered[-1])
        if low == high:
            return cls(float(low), 1.0)
        sample = sample.clip(low, high)
        scale = cls(float(low), float(high / 2 - low / 2) or float(high - low))
        skew = _skew(scale._curve(sample))
        if skew < 0:
            scale = replace(scale, origin=float(high))
        # A bend inside the gap to the nearest values would only stretch that gap.
        reach = np.abs(scale._curve(sample))
        sharpest, bend = max(np.quantile(reach[reach > 0], 0.1), SHARPEST_BEND), 1.0
        while abs(skew) > MAX_SKEW and bend >= sharpest:
            scale, bend = replace(scale, bend=bend), bend / 2
            skew = _skew(scale._curve(sample))
        curved = scale._curve(sample)
        return replace(scale, centre=float(curved.mean()), spread=float(curved.std()) or 1.0)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """In single precision, and 0 where a value is NaN."""
        scores = self._curve(values)
        scores -= self.centre
        scores /= self.spread
        scores[np.isnan(scores)] = 0
        return scores.clip(-MAX_SCORE, MAX_SCORE, out=scores).astype(np.float32)

    def _curve(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            relative = values / self.unit - self.origin / self.unit
            return relative if self.bend is None else np.arcsinh(relative / self.bend)


def _skew(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float(np.mean(centred * centred * centred) / (centred.std() ** 3 or 1.0))
