"""Stacked models of rows, with their calibration: p(x) = link(mean + Σ_m w_m·s_m(x))."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel, thread_count
from hyperweft.models.ard_gaussian_process import ArdGaussianProcess, matern
from hyperweft.models.extra_trees import ExtraTrees
from hyperweft.models.gaussian_field import GaussianField
from hyperweft.models.layout import Layout, Rows
from hyperweft.models.temperature_scaling import TemperatureScaling
from hyperweft.models.tfidf_ridge import TfidfRidge
from hyperweft.tables.table import EncodedTable

RowModel = ArdGaussianProcess | GaussianField | ExtraTrees | TfidfRidge
CHUNK_ROWS = 1_024


@dataclass(frozen=True, eq=False)
class StackedRows:
    """A `Predictor`. Each model has a weight for each of its variants."""

    uses_neighbours = False

    layout: Layout
    models: tuple[RowModel, ...]
    weights: tuple[np.ndarray, ...]
    mean: np.ndarray
    link: TemperatureScaling

    def predict(self, rows: EncodedTable) -> np.ndarray:
        filled = np.diff(rows.incidence().indptr) > 0
        return self.link.predict(self.scores(rows)) * filled[:, None]

    def scores(self, table: EncodedTable, features: np.ndarray | None = None) -> np.ndarray:
        """Rows by outputs, before calibration."""
        scores = np.tile(self.mean, (len(table), 1))

        def add(start: int) -> None:
            chunk = slice(start, start + CHUNK_ROWS)
            rows = self.layout.rows(table[chunk], None if features is None else features[chunk])
            for model, weights in zip(self.models, self.weights, strict=True):
                scores[chunk] += np.tensordot(weights, model.predict(rows), 1)

        starts = range(0, len(scores), CHUNK_ROWS)
        for done in range(0, len(starts), batch := 16 * thread_count()):
            report("Labelling", done / len(starts))
            in_parallel(add, starts[done : done + batch])
        return scores

    @property
    def process(self) -> ArdGaussianProcess:
        return next(each for each in self.models if isinstance(each, ArdGaussianProcess))

    def likeness(self, rows: Rows) -> np.ndarray:
        """Prior covariances: mostly by the weighted columns, and partly along the anchor graph."""
        field = next(each for each in self.models if isinstance(each, GaussianField))
        points, directions = rows.points * self.process.scales, field.directions(rows)
        return 0.8 * matern(points, points)[0] + 0.2 * directions @ directions.T

    def __repr__(self) -> str:
        return f"StackedRows({', '.join(each.name for each in self.models)})"
