"""A table of any length is searched and fitted on samples of its rows, and searched again."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hyperweft.basics.progress import on_progress, report
from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.clustering.stability import agreement, stability_of
from hyperweft.clustering.tables.resampling import Division, resample
from hyperweft.clustering.tables.segmentation import segmentation
from hyperweft.clustering.tables.variables import Weights
from hyperweft.core.results.clustering import Stability
from hyperweft.models.cells import Variables
from hyperweft.models.merged_mixture import MergedMixture
from hyperweft.models.student_mixture import fit_mixture, one_component
from hyperweft.tables.table import EncodedTable

# The search sees a sample of the rows, larger for a large given k, and the last fit a larger one.
SEARCH_ROWS, ROWS_A_CLUSTER, FIT_ROWS = 3_000, 20, 20_000
LAST_STEPS = 300
# Refits go on while the standard error of their mean agreement is above this.
LEAST_REFITS, MOST_REFITS, PRECISION = 6, 12, 0.045
# Fewer will do if they all agree this well.
BEYOND_DOUBT = 0.97


class Finished(NamedTuple):
    """A model, and the steps and last gain of its last fit."""

    model: MergedMixture
    steps: int
    gain: float


@dataclass(frozen=True, eq=False)
class Samples:
    """Of these `rows` of a table, which is to be divided into `k` clusters."""

    table: EncodedTable
    rows: np.ndarray
    weights: Weights
    k: int | None

    def to_search(self, rng: np.random.Generator) -> EncodedTable:
        return self._some(max(SEARCH_ROWS, ROWS_A_CLUSTER * (self.k or 0)), rng)

    def to_fit(self, rng: np.random.Generator) -> EncodedTable:
        return self._some(FIT_ROWS, rng)

    @serial_algebra()
    def stability(self, model: MergedMixture, is_default: bool, seed: int) -> Stability:
        """Run the whole search again on 80% of the rows, so that every choice in it is at risk.

        If the model is not of the default level, it is compared with each refit's nearest level.
        """
        rng = np.random.default_rng(seed)
        judged = self.to_fit(rng)

        def refit() -> np.ndarray:
            part = replace(self, rows=self.rows[resample(len(self.rows), rng)])
            with on_progress(None):
                found = segmentation(part.to_search(rng), self.weights, self.k, rng)
            division = found.choice.chosen if found.choice else None
            if found.choice and not is_default:
                division = min(found.choice.levels, key=lambda each: abs(each.k - model.n_clusters))
            again = finished(found.variables, division, part.to_fit(rng)).model
            return likeliest(again.predict(judged))

        labels, refits = likeliest(model.predict(judged)), list[np.ndarray]()
        while _needs_more([agreement(labels, each) for each in refits]):
            report("Measuring stability", len(refits) / MOST_REFITS)
            refits.append(refit())
        return stability_of(labels, refits)

    def _some(self, count: int, rng: np.random.Generator) -> EncodedTable:
        if len(self.rows) <= count:
            return self.table[self.rows]
        return self.table[np.sort(rng.choice(self.rows, count, replace=False))]


def finished(variables: Variables, division: Division | None, table: EncodedTable) -> Finished:
    """Components that were merged stay as they are, since more steps could move one over a gap."""
    if division is None:
        return Finished(MergedMixture(Variables((), ()), one_component(), np.zeros(1, int)), 0, 0.0)
    fit = division.fit
    if len(division.clusters) == division.k and len(table) > len(division.labels):
        fit = fit_mixture(variables.cells(table), fit.model, fit.covariance, LAST_STEPS)
    model = MergedMixture(variables, fit.model, division.clusters, division.temperature)
    return Finished(model, fit.steps, fit.gain)


def likeliest(chances: np.ndarray) -> np.ndarray:
    """Each row's cluster, or -1 if it has no chances."""
    columns = chances.argmax(axis=1)
    return np.where(chances[np.arange(len(chances)), columns] > 0, columns, -1)


def _needs_more(scores: list[float]) -> bool:
    if len(scores) < LEAST_REFITS:
        return len(scores) < LEAST_REFITS / 2 or min(scores) < BEYOND_DOUBT
    return len(scores) < MOST_REFITS and np.std(scores, ddof=1) > PRECISION * len(scores) ** 0.5
