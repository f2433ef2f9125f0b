"""Stacked models of rows, with their calibration: p(x) = link(mean + Σ_m w_m·s_m(x))."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.basics.threads import in_parallel, slices, thread_count
from hyperweft.models.algebra import nearest_distances
from hyperweft.models.anchor_graph import AnchorGraph
from hyperweft.models.ard_gaussian_process import ArdGaussianProcess
from hyperweft.models.conformal_interval import ConformalInterval
from hyperweft.models.gaussian_field import GaussianField
from hyperweft.models.hot_deck import HotDeck
from hyperweft.models.layout import Layout, Rows
from hyperweft.models.linear_svm import LinearSvm
from hyperweft.models.nearest_centroid import NearestCentroid
from hyperweft.models.novelty import Novelty, Trend
from hyperweft.models.platt_scaling import PlattScaling
from hyperweft.models.random_forest import RandomForest
from hyperweft.models.recursive_feature_machine import RecursiveFeatureMachine
from hyperweft.models.ridge_regression import RidgeRegression
from hyperweft.models.temperature_scaling import TemperatureScaling
from hyperweft.models.tfidf_ridge import TfidfRidge
from hyperweft.tables.table import EncodedTable

RowModel = (
    ArdGaussianProcess
    | RecursiveFeatureMachine
    | AnchorGraph
    | GaussianField
    | RidgeRegression
    | RandomForest
    | TfidfRidge
    | NearestCentroid
    | LinearSvm
)
Link = TemperatureScaling | PlattScaling | ConformalInterval
CHUNK_ROWS, GAP_ROWS = (1_024, 4_096), 512
# Up to here predictions are in double precision, or their last digits would depend on which rows
# come together. Beyond, that is not worth twice the time.
EXACT_ROWS = 2**14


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
    deck: HotDeck | None = None
    trend: Trend | None = None

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """What the link predicts, and then each row's familiarity: 0 if all its cells are empty."""
        precision = np.float64 if len(rows) <= EXACT_ROWS else np.float32
        scores, hidden, familiarity = self.scores(rows, precision=precision)
        filled = (rows.memberships > 0) | rows.has_text
        values = np.column_stack([calibrated(self.link, scores, hidden), familiarity])
        return values * filled[:, None]

    def scores(
        self,
        table: EncodedTable,
        features: np.ndarray | None = None,
        precision: type[np.floating] = np.float32,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows by outputs, before calibration; the variance that gaps hide; and familiarity."""
        scores = np.empty((len(table), len(self.mean)), precision)
        hidden, usual = np.zeros(len(table)), np.zeros(len(table))
        stretch, deck, trend = self.novelty.stretch, self.deck, self.trend
        labelled = self.labelled * stretch
        edge_columns = table.encoder.edge_columns[self.layout.large]

        step = int(np.clip(len(table) // 8, *CHUNK_ROWS))

        def scored(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
            total = np.tile(self.mean.astype(precision), (len(rows.points), 1))
            for model, weights in zip(self.models, self.weights, strict=True):
                if weights.any():
                    total += np.tensordot(weights, model.predict(rows), 1)
            usual = self.novelty.familiarity(nearest_distances(rows.points * stretch, labelled))
            return total, np.minimum(usual, trend.familiarity(rows.points)) if trend else usual

        def add(chunk: slice) -> None:
            cells, start = table[chunk], chunk.start
            rows = self.layout.rows(cells, None if features is None else features[chunk])
            rows = rows._replace(points=rows.points.astype(precision, copy=False))
            scores[chunk], usual[chunk] = scored(rows)
            if deck is None:
                return
            lacking = np.flatnonzero(draws := deck.draws(gaps := deck.gaps(cells)))
            for first in range(0, len(lacking), GAP_ROWS):
                at = lacking[first : first + GAP_ROWS]
                masks, counts = (
                    (gaps[at][:, self.layout.columns], gaps[at][:, edge_columns]),
                    draws[at],
                )
                drawn, known = scored(deck.completed(rows.take(at), *masks, counts))
                firsts = np.cumsum(counts) - counts
                scores[start + at] = means = np.add.reduceat(drawn, firsts) / counts[:, None]
                usual[start + at] = np.maximum.reduceat(known, firsts)
                squares = np.square(drawn - means.repeat(counts, axis=0)).sum(axis=1)
                # A few draws understate how far the truth may lie from their mean.
                hidden[start + at] = np.add.reduceat(squares, firsts) / counts * (1 + 3 / counts)

        chunks = slices(len(table), max(len(table) // step, 1)) if len(table) else []
        with serial_algebra():
            for done in range(0, len(chunks), batch := 16 * thread_count()):
                report("Labelling", done / len(chunks))
                in_parallel(add, chunks[done : done + batch])
        return scores, hidden, np.minimum(usual, deck.familiarity(hidden)) if deck else usual

    @property
    def process(self) -> ArdGaussianProcess:
        return next(each for each in self.models if isinstance(each, ArdGaussianProcess))

    @property
    def labelled(self) -> np.ndarray:
        """The points of the labelled rows that the Gaussian process keeps."""
        return self.process.points / self.process.scales

    def __repr__(self) -> str:
        return f"StackedRows({', '.join(each.name for each in self.models)})"


def calibrated(link: Link, scores: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """The `hidden` variance widens an interval. For classes and tags it is in the mean score."""
    if isinstance(link, ConformalInterval):
        return link.predict(scores, hidden[:, None])
    return link.predict(scores)
