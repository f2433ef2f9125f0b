"""Noise levels. A report x is wrong with probability 1 / (1 + exp(scale · |x|)).

One scale serves all edges and another all hints. For reports of ±1 it is log((1 − p) / p).
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.basics.chunks import extremes
from hyperweft.basics.errors import InputError
from hyperweft.recovery.sum_product import NEARLY_ONE, ONE, mean_of, single

# The scale of reports that are never wrong, and the most that one report can then count.
NOISELESS = 1e12
CERTAIN = 1e4
# Reports on a smaller scale are wrong more than 35% of the time.
FEEBLE = 0.62
# The prior: as if we had seen this many right and wrong reports. It matters where data is scarce.
PRIOR_RIGHT, PRIOR_WRONG = 2.0, 0.25
# Scales are fitted to this many reports at most, which finds a noise level to about 0.001.
SAMPLE_SIZE = 2**16
MAX_RANGE = 1e15


class Repeats(NamedTuple):
    """What is lost in adding up repeated reports: how far they agree tells of the noise.

    `counts` says how many more reports had each size before adding up than after.
    """

    sizes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, before: np.ndarray, after: np.ndarray) -> Self:
        # Half precision keeps the sizes few.
        rounded = np.abs(np.concatenate([before, after])).clip(max=2**15).astype(np.float16)
        sizes, which = np.unique(rounded, return_inverse=True)
        counts = np.bincount(which, np.repeat([1, -1], [len(before), len(after)]), len(sizes))
        return cls(sizes.astype(single), counts.astype(single))


NO_REPEATS = Repeats(np.zeros(0, single), np.zeros(0, single))


def normalised(name: str, reports: np.ndarray) -> np.ndarray:
    """The reports divided by their median size."""
    sizes = np.abs(reports[sample(len(reports), 2**10)])
    if not sizes.all():
        sizes = np.abs(reports[reports != 0])
    if not len(sizes):
        return reports
    unit = float(np.quantile(sizes, 0.5, method="higher"))
    if max(map(abs, extremes(reports))) / MAX_RANGE > unit:
        raise InputError(
            f"one of the {name} is over {MAX_RANGE:g} times their median size; scale it down"
        )
    return reports if unit == 1 else reports / unit


def sample(count: int, size: int = SAMPLE_SIZE) -> np.ndarray | slice:
    """At most `size` positions, one from each stretch, at no regular step."""
    if count <= size:
        return slice(None)
    return (_jittered_steps(size) * (count / size)).astype(np.intp)


@cache
def _jittered_steps(size: int) -> np.ndarray:
    return np.arange(size) + np.arange(size) * 0.6180339887 % 0.999


def ratios(reports: np.ndarray, scale: float) -> np.ndarray:
    return np.clip(reports * scale, -CERTAIN, CERTAIN)


def noise_at(reports: np.ndarray, scale: float) -> float | None:
    """The share of the reports that is expected to be wrong; `None` if there are none."""
    reports = reports[reports != 0] if not reports.all() else reports
    if not len(reports):
        return None
    return float(1 - np.tanh(np.abs(reports[sample(len(reports))]) * (scale / 2)).mean()) / 2


def scale_for(reports: np.ndarray, noise: float | None) -> float | None:
    """The inverse of `noise_at`."""
    if noise is None or not reports.any():
        return None
    if noise == 0:
        return NOISELESS
    reports = reports[reports != 0]
    sizes = np.abs(reports[sample(len(reports))])
    if (sizes == sizes[0]).all():
        return float(np.log((1 - noise) / noise) / sizes[0])
    low, high = -30.0, float(np.log(NOISELESS))
    while high - low > 1e-6:
        middle = (low + high) / 2
        too_noisy = (noise_at(sizes, np.exp(middle)) or 0) > noise
        low, high = (middle, high) if too_noisy else (low, middle)
    return float(np.exp(high))


def log_prior(scale: np.ndarray) -> np.ndarray:
    return -PRIOR_RIGHT * np.logaddexp(0, -scale) - PRIOR_WRONG * np.logaddexp(0, scale)


def log_cosh_half(ratio: np.ndarray) -> np.ndarray:
    size = np.abs(ratio)
    return size / 2 + np.log1p(np.exp(-size)) - np.log(2)


def fit_scale(
    reports: np.ndarray, expected: np.ndarray, repeats: Repeats = NO_REPEATS, total: int = 0
) -> float:
    """The likeliest scale, given the mean that all other evidence expects of each report.

    The reports may be a sample of `total`.
    """
    share = len(reports) / total if total else 1
    reports, expected = np.asarray(reports, single), np.asarray(expected, single)
    return _bisect(reports, expected, repeats.sizes, repeats.counts * share)


@kernel
def _bisect(
    reports: np.ndarray, expected: np.ndarray, sizes: np.ndarray, counts: np.ndarray
) -> float:
    """Find where the slope of Σ log(1 + tanh(scale · report / 2) · expected) + prior is 0."""
    low, high = -7.0, 7.0
    for _ in range(13):
        scale, slope = single(np.exp((low + high) / 2)), single(0)
        for i in range(len(reports)):
            mean = mean_of(scale * reports[i]) * NEARLY_ONE
            fit = max(ONE + mean * expected[i], single(1e-7))
            slope += reports[i] * expected[i] * (ONE - mean * mean) / fit
        for i in range(len(sizes)):
            slope -= counts[i] * sizes[i] * mean_of(scale * sizes[i])
        wrong = 1 / (1 + np.exp(float(scale)))
        if slope / 2 + PRIOR_RIGHT * wrong - PRIOR_WRONG * (1 - wrong) > 0:
            low = (low + high) / 2
        else:
            high = (low + high) / 2
    return np.exp((low + high) / 2)
