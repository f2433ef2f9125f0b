"""Which components of a mixture a gap parts, and so which of them make one group.

Two neighbours are seen along the axis that tells them apart best. In one population the rows thin
out from a single peak, whatever its shape; between groups there is a valley (Hennig 2010, Methods
for merging Gaussian mixture components).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from hyperweft.clustering.tables.amounts import LEAST_ROWS
from hyperweft.models.cells import Cells
from hyperweft.models.student_mixture import StudentMixture


class Valley(NamedTuple):
    """It has at most `depth` of the lower peak's density, and this `deviance` from a plain."""

    depth: float
    deviance: float


GAP = Valley(0.4, 11.0)
# A few large components can leave a gap in a curved population, but not one this deep.
DEEP = Valley(0.2, 11.0)
# Overlapping clusters show this much, and the tiles of one shape do not.
DIP = Valley(0.75, 4.0)
# The widths at which density is measured, as shares of the distance between the two medians.
WINDOWS = np.array([0.25, 0.4, 0.6])[:, None]
# A component is a fringe of another if it has under this share of that one's density, or is this
# many times as wide.
HAZE, WIDER = 0.2, 2.0
# A row is passed over if its missing cells hold more than this share of the difference.
MOST_MISSING = 0.3


def groups_of(
    cells: Cells, model: StudentMixture, rng: np.random.Generator, least: Valley = GAP
) -> np.ndarray:
    """Each component's group, or -1 for one that is only stray rows, or a haze around groups."""
    scores = model.expect(cells).scores
    k, sizes = len(scores), np.bincount(scores.argmax(axis=0), minlength=len(scores))
    kept = sizes >= min(LEAST_ROWS, int(sizes.max()))
    scores[~kept] = -np.inf
    labels = scores.argmax(axis=0)
    scores[labels, np.arange(len(labels))] = -np.inf
    neighbours, uphill = np.zeros((2, k, k), bool)
    neighbours[labels, scores.argmax(axis=0)] = True
    neighbours &= kept & kept[:, None]
    groups, spreads = np.arange(k), model.spreads
    for a, b in np.argwhere(np.triu(neighbours | neighbours.T, 1)):
        if groups[a] != groups[b]:
            rows = np.flatnonzero((labels == a) | (labels == b))
            deviance, ratio = _valley(
                *_discriminant(cells[rows], labels[rows] == a, rng), least.depth
            )
            # Many components give chance many places to make a valley.
            parted = deviance > least.deviance + 2.5 * np.log(k - 1)
            wider = spreads[a] / spreads[b]
            uphill[a, b] = not parted and (ratio < HAZE or wider > WIDER)
            uphill[b, a] = not parted and (1 / ratio < HAZE or 1 / wider > WIDER)
            if not (parted or uphill[a, b] or uphill[b, a]):
                groups[groups == groups[a]] = groups[b]
    # A thin fringe belongs to the groups that it touches, but must not join them.
    for fringe in np.unique(groups):
        inside = groups == fringe
        above = np.setdiff1d(groups[uphill[inside].any(axis=0)], [fringe, -1])
        if len(above) and sizes[inside].sum() < max(sizes[groups == each].sum() for each in above):
            groups[inside] = above[0] if len(above) == 1 else -1
    groups[~kept] = -1
    return np.unique(np.append(groups, -1), return_inverse=True)[1][:-1] - 1


def _valley(places: np.ndarray, side: np.ndarray, depth: float) -> tuple[float, float]:
    """The deviance of the clearest one between the two sides, and the ratio of their peaks."""
    if side.all() or not side.any():
        return 0.0, 1.0
    low, high = np.median(places[~side]), np.median(places[side])
    if high <= low:
        return 0.0, 1.0
    ordered, centres = np.sort((places - low) / (high - low)), np.linspace(0, 1, 21)
    counts = np.searchsorted(ordered, centres + WINDOWS / 2)
    counts -= np.searchsorted(ordered, centres - WINDOWS / 2)
    before = np.maximum.accumulate(counts, axis=1)
    peaks = np.minimum(before, np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1])
    means = (peaks + counts) / 2 + 1e-9
    deviance = 2 * (xlogy(peaks, peaks / means) + xlogy(counts, counts / means))
    ratio = (counts[0, centres > 0.75].max() + 1) / (counts[0, centres < 0.25].max() + 1)
    return float(deviance[counts <= depth * peaks].max(initial=0)), ratio


def _discriminant(
    cells: Cells, side: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place on Fisher's axis, and its side.

    The axis is fitted without the row itself, or many columns would part any two sets. The places
    are dithered by the largest step that a discrete variable makes, or any step would be a gap.
    """
    sides = np.array([~side, side], np.float32)
    means = sides @ cells.numbers.T / (sides @ cells.observed.T).clip(min=1)
    numbers = np.where(cells.observed, cells.numbers, means.mean(axis=0)[:, None])
    odds, steps = _log_odds(cells, sides)
    features = np.vstack([numbers, odds]).astype(float)
    features -= features.mean(axis=1, keepdims=True)
    steps = np.append(
        [_step(x[seen]) for x, seen in zip(numbers, cells.observed, strict=True)], steps
    )
    gram = features @ features.T
    # Rounding is noise on the axis too, so a coarse variable cannot decide it alone.
    ridge = len(side) * (steps**2 / 12 + 1e-6) + gram.diagonal() * len(gram) / len(side) / 10
    solved, target = np.linalg.inv(gram + np.diag(ridge)) @ features, side - side.mean()
    axis, leverage = solved @ target, np.einsum("dn,dn->n", solved, features)
    places = (axis @ features - leverage * target) / (1 - leverage)
    places += np.abs(axis * steps).max() * (rng.random(len(side)) - 0.5)
    told = np.abs(axis * (features @ target))
    whole = told[: len(numbers)] @ ~cells.observed <= MOST_MISSING * told.sum()
    return places[whole], side[whole]


def _step(values: np.ndarray) -> float:
    """The distance from the commonest value to the next, if that value is much tied."""
    values, counts = np.unique(values, return_counts=True)
    if len(values) < 2 or 10 * counts.max() < counts.sum() + 20:
        return 0.0
    return float(np.diff(values)[max(counts.argmax() - 1, 0) :][:2].min())


def _log_odds(cells: Cells, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each nominal says of each row's side, by the other rows; and its widest step."""
    counts = (cells.values.T @ sides.T).T + 1
    totals, values = cells.by_variable(counts), cells.values
    rows, columns = (
        np.repeat(np.arange(len(cells)), np.diff(values.indptr)),
        values.indices.astype(int),
    )
    own = sides.take(rows, 1) * values.data
    logs = np.log(np.maximum(counts.take(columns, 1) - own, 1) / totals.take(columns, 1))
    shape = cells.owners.max(initial=-1) + 1, len(cells)
    places = cells.owners.take(columns) * len(cells) + rows
    odds = np.bincount(places, (logs[1] - logs[0]) * values.data, shape[0] * shape[1]).reshape(
        shape
    )
    used = counts.sum(axis=0) > 2
    by_value, owners = np.diff(np.log(counts / totals), axis=0)[0, used], cells.owners[used]
    order, steps = np.lexsort((by_value, owners)), np.zeros(shape[0])
    np.maximum.at(steps, owners[1:], np.diff(by_value[order]) * (np.diff(owners) == 0))
    return odds, steps
