"""Divisions of a table's rows, each with what repeats of its search on resampled rows gave."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hyperweft.clustering.stability import agreement
from hyperweft.clustering.tables.gaps import groups_of
from hyperweft.clustering.tables.search import (
    MISSED,
    POLISHING_STEPS,
    SCORE,
    STEPS,
    Descent,
    k_means,
)
from hyperweft.models.student_mixture import Fit, StudentMixture, fit_mixture

RESAMPLES, RESAMPLED_SHARE = 3, 0.8
# Fits that save within this share of each other are ranked by how well the rest agree with them.
NEARLY = 0.05
TEMPERATURES = 1.15 ** np.arange(30)


@dataclass(frozen=True, eq=False)
class Division:
    """A fit, the cluster of each of its components, and the rows' labels by it and by refits.

    The `rivals` are the labels of the refits that would have had another number of clusters.
    """

    fit: Fit
    clusters: np.ndarray
    labels: np.ndarray
    refits: list[np.ndarray]
    rivals: tuple[np.ndarray, ...] = ()

    @property
    def k(self) -> int:
        return int(self.clusters.max()) + 1

    @cached_property
    def stability(self) -> float:
        return float(np.mean([agreement(self.labels, each) for each in self.refits]))

    @cached_property
    def temperature(self) -> float:
        """The least at which the mean confidence is within the share of rows that refits keep."""
        own = np.mean([share_kept(self.labels, each) for each in self.refits])
        pairs = ((share_kept(self.labels, r), share_kept(r, self.labels)) for r in self.rivals)
        kept = own * (1 - sum(1 - min(pair) for pair in pairs) / RESAMPLES)
        chances = (self.clusters == np.arange(self.k)[:, None]) @ self.fit.responsibilities
        for temperature in TEMPERATURES:
            odds = chances ** (1 / temperature)
            if np.mean(odds.max(axis=0) / odds.sum(axis=0)) <= kept + 0.01:
                break
        return float(temperature)


class Resampled:
    """A descent, and its repeats on resampled rows."""

    def __init__(self, descent: Descent, least: int, rng: np.random.Generator) -> None:
        self.cells, self.covariance, self.rng = descent.cells, descent.covariance, rng
        self.savings, rows = descent.savings, len(descent.cells)
        top = min(max(descent.fits), 3 * max(len(descent.best.model), least) // 2 + 3)
        parts = (resample(rows, rng) for _ in range(RESAMPLES))
        self.runs = [descent, *(descent.repeated(p, top, rng) for p in parts)]
        self._cuts: dict[int, Division] = {}

    @cached_property
    def merits(self) -> dict[int, float]:
        """The mean of the runs' merits for a row."""
        counts = list(self.runs[0].merits)
        curves = [
            np.interp(counts, list(run.merits), list(run.merits.values())) / len(run.cells)
            for run in self.runs
            if run.merits
        ]
        return dict(zip(counts, np.mean(curves, axis=0), strict=True)) if counts else {}

    def cut(self, k: int, *hints: StudentMixture) -> Division:
        """Into k components. The first call may give `hints` to start from."""
        if k not in self._cuts:
            fits = [run.restarted(k, list(hints), self.rng) for run in self.runs]
            chances = [each.model.predict(self.cells) for each in fits]
            # Of many nearly equal optima the likeliest is an accident; what they share is not.
            rivals = [fits[0], self._polished(k_means(np.vstack(chances).T, k, self.rng))]
            rivals += [self._polished(each.model) for each in fits[1:]]
            rivals = [each for each in rivals if len(each.model) == len(fits[0].model)]
            best = max(rivals, key=SCORE)
            margin = NEARLY * abs(best.score - self.runs[0].fits[1].score)
            # A repeat that stuck at a much worse optimum would doubt the search, not the data.
            guided = [
                fit_mixture(run.cells, best.model, self.covariance, STEPS) for run in self.runs
            ]
            fits = [
                b if b.score > a.score + max(margin, MISSED) else a
                for a, b in zip(fits, guided, strict=True)
            ]
            refits = [each.model.predict(self.cells).argmax(axis=0) for each in fits[1:]]
            options = [Division(f, np.arange(len(f.model)), f.labels, refits) for f in rivals]
            self._cuts[k] = max(options, key=lambda each: each.fit.score + margin * each.stability)
        return self._cuts[k]

    @cached_property
    def groups(self) -> Division:
        """The components that fit best, merged wherever no gap parts them: the most typical run."""
        options = []
        for run in self.runs:
            fit = run.polished(len(run.best.model))
            groups = groups_of(run.cells, fit.model, self.rng)
            mixture, clusters = fit.model.keeping(groups >= 0), groups[groups >= 0]
            fit = replace(fit, model=mixture, responsibilities=mixture.predict(self.cells))
            options.append(Division(fit, clusters, clusters[fit.labels], []))
        options = [replace(a, refits=[b.labels for b in options if b is not a]) for a in options]
        return max(options, key=lambda each: round(each.stability, 2))

    def _polished(self, start: StudentMixture | np.ndarray) -> Fit:
        return fit_mixture(self.cells, start, self.covariance, POLISHING_STEPS)


def share_kept(labels: np.ndarray, refit: np.ndarray) -> float:
    """The share of the rows that are in the commonest cluster of their cluster in the refit."""
    overlaps = np.zeros((labels.max() + 1, refit.max() + 1))
    np.add.at(overlaps, (labels, refit), 1)
    return float(overlaps.max(axis=0).sum() / len(labels))


def resample(rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.choice(rows, int(np.ceil(RESAMPLED_SHARE * rows)), replace=False))
