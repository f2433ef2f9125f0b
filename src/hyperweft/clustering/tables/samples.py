"""A table of any length is searched and fitted on samples of its rows, and searched again."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hyperweft.basics.chunks import rowwise
from hyperweft.basics.processes import Processes
from hyperweft.basics.progress import on_progress, report
from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.clustering.stability import agreement, stability_of
from hyperweft.clustering.tables.resampling import Division, resample
from hyperweft.clustering.tables.segmentation import segmentation
from hyperweft.clustering.tables.variables import Weights
from hyperweft.core.results.clustering import Stability
from hyperweft.models.algebra import highest, some
from hyperweft.models.cells import Variables
from hyperweft.models.merged_mixture import MergedMixture
from hyperweft.models.student_mixture import TOLERANCE, fit_mixture, one_component
from hyperweft.tables.table import EncodedTable

# The search sees a sample of the rows, larger for a large given k, and the last fit a larger one.
SEARCH_ROWS, ROWS_A_CLUSTER, FIT_ROWS = 3_000, 20, 20_000
LAST_STEPS = 300
# Refits go on while the standard error of their mean agreement is above this.
LEAST_REFITS, MOST_REFITS, PRECISION = 6, 12, 0.035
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
        rng, refits = np.random.default_rng(seed), list[np.ndarray]()
        judged = self.to_fit(rng)
        labels = likeliest(model.predict(judged))

        def sampled() -> tuple[EncodedTable, EncodedTable, np.random.Generator]:
            part = replace(self, rows=self.rows[resample(len(self.rows), rng)])
            return part.to_search(rng), part.to_fit(rng), rng.spawn(1)[0]

        work = partial(_refit, self.weights, self.k, None if is_default else model.n_clusters)
        with Processes(work) as processes:
            while count := _more_needed([agreement(labels, each) for each in refits]):
                report("Measuring stability", len(refits) / MOST_REFITS)
                models = processes.map([sampled() for _ in range(count)])
                refits += [likeliest(each.predict(judged)) for each in models]
        return stability_of(labels, refits)

    def _some(self, count: int, rng: np.random.Generator) -> EncodedTable:
        return self.table.without_neighbours()[self.rows[some(len(self.rows), count, rng)]]


@serial_algebra()
def _refit(
    weights: Weights,
    k: int | None,
    near: int | None,
    samples: tuple[EncodedTable, EncodedTable, np.random.Generator],
) -> MergedMixture:
    """The model of the default level, or of the level whose k is nearest to `near`."""
    searched, fitted, rng = samples
    with on_progress(None):
        found = segmentation(searched, weights, k, rng)
    division = found.choice.chosen if found.choice else None
    if found.choice and near:
        division = min(found.choice.levels, key=lambda each: abs(each.k - near))
    return finished(found.variables, division, fitted).model


def finished(variables: Variables, division: Division | None, table: EncodedTable) -> Finished:
    """Components that were merged stay as they are, since more steps could move one over a gap."""
    if division is None:
        return Finished(MergedMixture(Variables((), ()), one_component(), np.zeros(1, int)), 0, 0.0)
    fit = division.fit
    if len(division.clusters) == division.k and len(table) > len(division.labels):
        fit = fit_mixture(
            variables.cells(table), fit.model, fit.covariance, LAST_STEPS, TOLERANCE / 5
        )
    model = MergedMixture(variables, fit.model, division.clusters, division.temperature)
    return Finished(model, fit.steps, fit.gain)


def likeliest(chances: np.ndarray) -> np.ndarray:
    """Each row's cluster, or -1 if it has no chances."""
    return rowwise(lambda part: np.where(part.T.any(axis=0), highest(part.T), -1), chances)


def _more_needed(scores: list[float]) -> int:
    if not scores or (len(scores) < LEAST_REFITS and min(scores) < BEYOND_DOUBT):
        return LEAST_REFITS // 2
    enough = min(math.ceil(np.var(scores, ddof=1) / PRECISION**2), MOST_REFITS)
    return max(enough - len(scores), 0)
