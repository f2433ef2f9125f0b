"""Mixtures of every size, by backward elimination from too many components.

EM cannot move a component across a gap, but it can close ranks when one is taken away. So a
descent from many finds small and unequal clusters that restarts at the right number miss
(Figueiredo and Jain 2002, Unsupervised learning of finite mixture models).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Self

import numpy as np

from hyperweft.models.algebra import highest
from hyperweft.models.cells import Cells
from hyperweft.models.student_mixture import (
    DIAGONAL,
    FULL,
    TIED,
    TIED_DIAGONAL,
    Covariance,
    Fit,
    StudentMixture,
    continued,
    fit_mixture,
)
from hyperweft.solvers.kmeans import seed_centres

FIRST_STEPS, STEPS, POLISHING_STEPS = 8, 4, 100
RESTARTS, ALTERNATIVES = 3, 3
# A repeat has failed if it saves under half as much as the original's model, less this.
MISSED = 50
# The first descent starts from this many, doubled while that adds such a share of the saving.
TOP, GROWTH = 16, 0.15
CROWDED_WIDTH, ROWS_IN_A_CROWD = 3, 20
# The multiplications that the first step with correlations may take.
MOST_WORK = 10**9
# With no elbow, a saving is weighed against this power of the number of clusters.
PARSIMONY = 0.4
SCORE = attrgetter("score")


@dataclass(frozen=True, eq=False)
class Descent:
    """Rough `fits` to some cells by their number of components. Large numbers may be skipped."""

    cells: Cells
    covariance: Covariance
    whitening: float
    fits: dict[int, Fit]
    _polished: dict[int, Fit] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        cells: Cells,
        covariance: Covariance,
        whitening: float,
        top: int,
        rng: np.random.Generator,
    ) -> Self:
        return cls._down_from(started(cells, covariance, top, rng, whitening), cells, whitening)

    @classmethod
    def _down_from(cls, fit: Fit, cells: Cells, whitening: float) -> Self:
        covariance, fits, expected = fit.covariance, {len(fit.model): fit}, fit.model.expect(cells)
        while len(fit.model) > 1:
            kept = _strongest(
                expected.scores, fit.model, 1 + len(fit.model) // 12, stops_short=True
            )
            fit, expected = continued(cells, expected.keeping(kept), covariance, STEPS)
            fits[len(kept)] = fit
        return cls(cells, covariance, whitening, fits)

    @property
    def best(self) -> Fit:
        return max(self.fits.values(), key=SCORE)

    @property
    def savings(self) -> dict[int, float]:
        """By how many nats each number of components beats one."""
        return {k: self.fits[k].score - self.fits[1].score for k in sorted(self.fits)}

    @property
    def merits(self) -> dict[int, float]:
        """The savings from two components up, weighed against their number."""
        return {k: max(saving, 1) / k**PARSIMONY for k, saving in self.savings.items() if k > 1}

    def repeated(self, rows: np.ndarray, top: int, rng: np.random.Generator) -> Self:
        """On some rows. A repeat that misses most of what this found says nothing of the data."""
        cells = self.cells[rows]
        repeat = self.of(cells, self.covariance, self.whitening, top, rng)
        guided, one = fit_mixture(cells, self.best.model, self.covariance, 1), repeat.fits[1].score
        if guided.score - one > 2 * (repeat.best.score - one) + MISSED:
            return self._down_from(guided, cells, self.whitening)
        return repeat

    def polished(self, k: int) -> Fit:
        """With k components, or all that there are."""
        if k not in self._polished:
            above = min((each for each in self.fits if each >= k), default=max(self.fits))
            model = self.fits[above].model
            start = model.expect(self.cells)
            if above > k:
                start = start.keeping(_strongest(start.scores, model, above - k))
            self._polished[k] = continued(self.cells, start, self.covariance, POLISHING_STEPS)[0]
        return self._polished[k]

    def restarted(self, k: int, hints: list[StudentMixture], rng: np.random.Generator) -> Fit:
        """Also from the `hints` and, where a long descent merged greedily, from other starts."""
        if 3 * k <= 2 * len(self.best.model):
            fresh = (started(self.cells, self.covariance, k, rng) for _ in range(RESTARTS))
            others = [*fresh, *self._without_each(k + 1)]
            hints = [*hints, max(others, key=SCORE).model]
        starts = (each for each in hints if len(each) == k)
        rivals = [fit_mixture(self.cells, s, self.covariance, POLISHING_STEPS) for s in starts]
        return max([self.polished(k), *rivals], key=SCORE)

    def _without_each(self, k: int) -> Iterator[Fit]:
        """From k components, less one of those that are next to the weakest."""
        if k in self.fits:
            expected = (model := self.fits[k].model).expect(self.cells)
            for dropped in np.argsort(_losses(expected.scores, model.shares))[1 : 1 + ALTERNATIVES]:
                start = expected.keeping(np.delete(np.arange(k), dropped))
                yield continued(self.cells, start, self.covariance, FIRST_STEPS)[0]


def enough_components(cells: Cells, rng: np.random.Generator) -> int:
    """More than the cells can use."""
    count = min(TOP, max(len(cells) // 4, 2))
    one, fewer, score = (started(cells, DIAGONAL, k, rng).score for k in (1, count // 2, count))
    while score - fewer > GROWTH * abs(score - one) and 8 * count <= len(cells):
        count, fewer, score = 2 * count, score, started(cells, DIAGONAL, 2 * count, rng).score
    # In a plane, a crowd of groups gains nothing until there is a component for nearly each.
    width, crowd = (
        len(cells.blur) + len(np.unique(cells.owners)) // 2,
        len(cells) // ROWS_IN_A_CROWD,
    )
    if len(cells.blur) and width <= CROWDED_WIDTH and crowd > 2 * count:
        gain = started(cells, DIAGONAL, crowd, rng).score - max(score, fewer)
        return crowd if gain > GROWTH * abs(score - one) else count
    return count


def pilots(cells: Cells, top: int, rng: np.random.Generator) -> list[Descent]:
    """A descent without correlations and, if it can be afforded, one that no scale can mislead."""
    found = [Descent.of(cells, DIAGONAL, 0.0, top, rng)]
    if (most := _affordable(cells, TIED, top)) > 1:
        found.append(Descent.of(cells, TIED, 1.0, most, rng))
    return found


def completed(
    piloted: list[Descent], top: int, k: int | None, rng: np.random.Generator
) -> list[Descent]:
    """With the other covariances; those with correlations only if there is a sign of any."""
    plain, cells = piloted[0], piloted[0].cells
    kinds = [(TIED_DIAGONAL, 0.0)] if len(cells.blur) else []
    fit = plain.polished(k or max(plain.merits, key=plain.merits.__getitem__, default=1))
    trials = (fit_mixture(cells, fit.model, each, STEPS) for each in (TIED, FULL))
    if len(piloted) > 1 and (
        piloted[1].best.score > plain.best.score or any(each.score > fit.score for each in trials)
    ):
        kinds += [(TIED, 0.5), (FULL, 0.0)]
    sized = [(*kind, _affordable(cells, kind[0], top)) for kind in kinds]
    return piloted + [Descent.of(cells, *each, rng) for each in sized if each[2] >= (k or 2)]


def _affordable(cells: Cells, covariance: Covariance, top: int) -> int:
    """The most components, up to `top`, that there are rows and time for."""
    rows, width = len(cells), len(cells.blur)
    if not covariance.correlated:
        return top
    if not 1 < width <= rows / 3:
        return 0
    most = MOST_WORK // (rows * width**2)
    if covariance.tied:
        return min(top, most) if len(cells.incomplete) > rows / 10 else top
    return min(top, most // 4, 2 * rows // (width + 20))


def started(
    cells: Cells, covariance: Covariance, k: int, rng: np.random.Generator, whitening: float = 0.0
) -> Fit:
    """From one short run of k-means. With a `whitening` of 1, no direction is favoured."""
    numbers = cells.numbers.T * cells.weight**0.5
    if whitening:
        variances, axes = np.linalg.eigh(numbers.T @ numbers / len(cells) + np.diag(cells.blur))
        numbers = numbers @ (axes / variances ** (whitening / 2))
    points = np.hstack([numbers, cells.common_values])
    return fit_mixture(cells, k_means(points, k, rng), covariance, FIRST_STEPS)


def k_means(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """One short run, as responsibilities. An empty cluster is left out."""
    centres = seed_centres(points, np.ones(len(points), np.float32), k, rng)
    for _ in range(STEPS):
        labels = highest(centres @ points.T - np.square(centres).sum(axis=1)[:, None] / 2)
        members = (labels == np.flatnonzero(np.bincount(labels))[:, None]).astype(np.float32)
        centres = members @ points / members.sum(axis=1)[:, None]
    return members


def _strongest(
    scores: np.ndarray, model: StudentMixture, count: int, stops_short: bool = False
) -> np.ndarray:
    """The components less `count`, dropped one by one: those whose rows the others explain best.

    It `stops_short` of one that is much stronger than the first, so that a descent skips no elbow.
    """
    kept, rows, limit = np.arange(len(model)), scores.shape[1], np.inf
    for _ in range(count):
        losses = _losses(scores[kept], model.shares[kept])
        if stops_short and losses.min() > limit:
            break
        limit = min(limit, 2 * abs(losses.min()) + np.log(rows))
        kept = np.delete(kept, losses.argmin())
    return kept


def _losses(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The nats lost without each component, if its rows go to their second choice."""
    labels, best, others = highest(scores), scores.max(axis=0), scores.copy()
    others[labels, np.arange(len(labels))] = -np.inf
    margins = best - others.max(axis=0)
    losses = np.bincount(labels, margins + np.log(1 + np.exp(-margins)), len(shares))
    return losses + len(labels) * np.log1p(-shares.clip(max=1 - 1e-6))
