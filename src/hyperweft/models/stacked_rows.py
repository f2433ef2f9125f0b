"""Stacked models of rows, with their calibration: p(x) = link(mean + Σ_m w_m·s_m(x))."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel, thread_count
from hyperweft.models.algebra import squared_distances
from hyperweft.models.ard_gaussian_process import ArdGaussianProcess, matern
from hyperweft.models.conformal_interval import ConformalInterval
from hyperweft.models.gaussian_field import GaussianField
from hyperweft.models.layout import Layout, Rows
from hyperweft.models.linear_svm import LinearSvm
from hyperweft.models.nearest_centroid import NearestCentroid
from hyperweft.models.novelty import Novelty
from hyperweft.models.platt_scaling import PlattScaling
from hyperweft.models.random_forest import RandomForest
from hyperweft.models.ridge_regression import RidgeRegression
from hyperweft.models.temperature_scaling import TemperatureScaling
from hyperweft.models.tfidf_ridge import TfidfRidge
from hyperweft.tables.table import EncodedTable

RowModel = (
    ArdGaussianProcess
    | GaussianField
    | RidgeRegression
    | RandomForest
    | TfidfRidge
    | NearestCentroid
    | LinearSvm
)
Link = TemperatureScaling | PlattScaling | ConformalInterval
CHUNK_ROWS = 1_024


@dataclass(frozen=True, eq=False)
class StackedRows:
    """A `Predictor`. Each model has a weight for each of its variants."""

    uses_neighbours = False

    layout: Layout
    models: tuple[RowModel, ...]
    weights: tuple[np.ndarray, ...]
    mean: np.ndarray
    link: Link
    novelty: Novelty

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """What the link predicts, and then each row's familiarity: 0 if all its cells are empty."""
        # In double precision, or the last digits would depend on which rows come together.
        scores, distances = self.scores(rows, precision=np.float64)
        filled = (np.diff(rows.incidence().indptr) > 0) | rows.has_text
        return (
            np.column_stack([self.link.predict(scores), self.novelty.familiarity(distances)])
            * filled[:, None]
        )

    def scores(
        self,
        table: EncodedTable,
        features: np.ndarray | None = None,
        precision: type[np.floating] = np.float32,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows by outputs, before calibration; and each row's distance to the nearest label."""
        scores, distances, labelled = (
            np.tile(self.mean.astype(precision), (len(table), 1)),
            np.zeros(len(table)),
            self.labelled,
        )

        stretch = self.novelty.stretch

        def add(start: int) -> None:
            chunk = slice(start, start + CHUNK_ROWS)
            rows = self.layout.rows(table[chunk], None if features is None else features[chunk])
            rows = rows._replace(points=rows.points.astype(precision, copy=False))
            distances[chunk] = np.sqrt(
                squared_distances(labelled * stretch, rows.points * stretch).min(axis=0)
            )
            for model, weights in zip(self.models, self.weights, strict=True):
                scores[chunk] += np.tensordot(weights, model.predict(rows), 1)

        starts = range(0, len(scores), CHUNK_ROWS)
        for done in range(0, len(starts), batch := 16 * thread_count()):
            report("Labelling", done / len(starts))
            in_parallel(add, starts[done : done + batch])
        return scores, distances

    @property
    def process(self) -> ArdGaussianProcess:
        return next(each for each in self.models if isinstance(each, ArdGaussianProcess))

    @property
    def labelled(self) -> np.ndarray:
        """The points of the labelled rows that the Gaussian process keeps."""
        return self.process.points / self.process.scales

    def likeness(self, rows: Rows) -> np.ndarray:
        """Prior covariances: mostly by the weighted columns, and partly along the anchor graph."""
        field = next(each for each in self.models if isinstance(each, GaussianField))
        points, directions = rows.points * self.process.scales, field.directions(rows)
        return 0.8 * matern(points, points)[0] + 0.2 * directions @ directions.T

    def __repr__(self) -> str:
        return f"StackedRows({', '.join(each.name for each in self.models)})"
