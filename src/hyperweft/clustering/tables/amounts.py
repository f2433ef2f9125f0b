"""How to score a column of numbers: its atoms, its transform and its wild cells."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np

from hyperweft.models.cells import Amount

# Neither a value's odds nor a cluster can be learned from fewer rows.
LEAST_ROWS = 5
# No component is narrower than this share of its column's variance, or of the variance in clusters.
LEAST_VARIANCE, LEAST_WITHIN = 0.003, 0.05
# The share of the cells, at each end, that may be mistakes.
TAIL = 0.02
# A value is a spike if it is this many times as common as its neighbours, among many values.
SPIKE, MANY_VALUES = 8, 20
# So few values are the points of a scale, which no transform improves.
SCALE_POINTS = 7
# A transform must gain this many nats, and this many more a row, over none.
BEND_PRICE, BEND_PRICE_A_ROW = 3.0, 0.01


def atoms_of(numbers: np.ndarray) -> np.ndarray:
    """Much-used values that are no amounts: a spike of zeros, or a code far from the rest."""
    values, counts = np.unique(numbers[~np.isnan(numbers)] / 2, return_counts=True)
    if len(values) < 4:
        return np.zeros(0)
    atoms = np.zeros(len(values), bool)
    atoms[[0, -1]] = np.diff(values)[[0, -1]] > 3 * (values[-2] - values[1] + np.diff(values).min())
    common = counts[0] >= max(SPIKE * counts[1:4].max(), counts.sum() / 10)
    atoms[0] |= common and len(values) > MANY_VALUES and values[0] == 0
    return 2 * values[atoms & (counts >= LEAST_ROWS)]


def scaled(amount: Amount, amounts: np.ndarray, labels: np.ndarray) -> Amount:
    """With the transform under which the amounts are likeliest to be normal in each cluster.

    That is Box and Cox's (1964) choice, among shifted logarithms. The extremes have no say.
    """
    seen = ~np.isnan(amounts)
    values, labels = amounts[seen], np.unique(labels[seen], return_inverse=True)[1]
    ordered = np.sort(values)
    cut = int(np.ceil(TAIL * len(values)))
    if ordered[cut] >= ordered[-1 - cut]:
        cut = 0
    values, low, high = (
        values.clip(ordered[cut], ordered[-1 - cut]),
        ordered[cut],
        ordered[-1 - cut],
    )
    ties = np.unique(ordered, return_counts=True)[1] / len(ordered)
    rounding, sizes = 2 * np.sum(ties**3), np.bincount(labels)

    def tried(option: Amount) -> tuple[float, Amount]:
        curve = option.scores(values)
        option = replace(option, centre=float(curve.mean()), spread=float(curve.std()))
        scores = (curve - option.centre) / option.spread
        scatter = np.bincount(labels, scores**2) - np.bincount(labels, scores) ** 2 / sizes
        within = max(scatter.sum() / len(values), 0)
        blur = max(min(LEAST_VARIANCE, LEAST_WITHIN * within), 1e-4) + rounding
        slopes = -np.log(abs(option.bend) * option.spread) - option.curved * np.abs(curve).mean()
        merit = slopes - sizes @ np.log((scatter + within) / (sizes + 1) + blur) / 2 / len(values)
        merit -= option.curved * (BEND_PRICE / len(values) + BEND_PRICE_A_ROW)
        if len(sizes) == 1 and not option.curved:  # Two lumps must not pass for a long tail.
            merit += max(lumpiness(np.sort(scores), blur), 0)
        span = np.ptp(scores)
        fences = float(scores.min() - span), float(scores.max() + span)
        return merit, replace(option, blur=float(blur), fences=fences)

    options = list(
        map(tried, _transforms(replace(amount, centre=0.0, spread=1.0), values, low, high))
    )
    most, best = max(options, key=itemgetter(0))
    if not best.curved:
        return best
    # Many bends fit nearly alike. Their mean moves less with the sample than the best does.
    alike = [
        (m, each.bend / best.bend)
        for m, each in options
        if each.curved and each.origin == best.origin
    ]
    merits, ratios = np.array(alike).T
    ratio = np.exp(np.average(np.log(ratios), weights=np.exp((merits - most) / BEND_PRICE_A_ROW)))
    return tried(replace(best, bend=float(best.bend * ratio), centre=0.0, spread=1.0))[1]


def lumpiness(ordered: np.ndarray, blur: float) -> float:
    """The nats a row saved by the best cut into two bell curves, less those that name the side."""
    if (n := len(ordered)) < 2 * LEAST_ROWS:
        return 0.0
    counts = np.arange(1, n + 1)

    def costs(values: np.ndarray) -> np.ndarray:
        variances = np.cumsum(values * values) / counts - (np.cumsum(values) / counts) ** 2
        return counts * (np.log(variances + blur + ordered.var() / counts) / 2 - np.log(counts / n))

    below, above = costs(ordered), costs(ordered[::-1])
    return float(below[-1] - (below[:-1] + above[-2::-1]).min() - LEAST_ROWS) / n


def _transforms(amount: Amount, values: np.ndarray, low: float, high: float) -> Iterator[Amount]:
    half = float(high / 2 - low / 2) or float(high - low)
    straight = replace(amount, origin=float(low), bend=half, curved=False)
    yield straight
    if len(np.unique(values)) <= SCALE_POINTS:
        return
    for origin, unit in ((float(low), half), (float(high), -half)):
        # A bend inside the gap to the nearest values would only stretch that gap.
        reach = replace(straight, origin=origin, bend=unit).scores(values)
        sharpest = max(np.sort(reach[reach > 0])[np.count_nonzero(reach) // 20], 1e-6)
        for share in 2 * sharpest * 3.0 ** np.arange(-np.log(sharpest) / np.log(3)):
            yield replace(straight, origin=origin, bend=float(unit * share), curved=True)
