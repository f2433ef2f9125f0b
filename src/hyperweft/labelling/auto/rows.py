"""The models that take a vertex for a row of a table, and so can score new rows too."""

from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np

from hyperweft.basics.threads import in_parallel
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.models.algebra import some
from hyperweft.models.anchor_graph import AnchorGraph
from hyperweft.models.ard_gaussian_process import MAX_FITTED, ArdGaussianProcess
from hyperweft.models.conformal_interval import ConformalInterval
from hyperweft.models.edge_spectrum import EdgeSpectrum
from hyperweft.models.folds import Folds, distance_matched_groups
from hyperweft.models.gaussian_field import Filter, GaussianField
from hyperweft.models.layout import MAX_LARGE, Layout, Rows
from hyperweft.models.linear_svm import LinearSvm
from hyperweft.models.nearest_centroid import NearestCentroid
from hyperweft.models.random_forest import RandomForest
from hyperweft.models.recursive_feature_machine import MAX_WIDTH, RecursiveFeatureMachine
from hyperweft.models.ridge_regression import RidgeRegression
from hyperweft.models.stacked_rows import RowModel
from hyperweft.models.tfidf_ridge import TfidfRidge
from hyperweft.tables.table import EncodedTable

# The shape of the data is learned from this many rows, and fewer if they are wide.
SAMPLE_ROWS, SAMPLE_ENTRIES, SIZING_ROWS = 20_000, 4 * 10**6, 1_000
# A text's pieces take the room of this many coordinates.
TEXT_WIDTH = 400
POWERS, LEAST_TO_CURVE = (None, 0.5, 0.0), 10
FOLDS, MANY_TEXTS = 5, 3_000
# With fewer labels the other models do as well, and scikit-learn need not be imported.
FOREST_LABELS, FOREST_NUMBERS = 150, 30
# Mixtures of columns take this many labels to learn. They cost as much to predict with as the
# Gaussian process does, so their error must be within this factor of its error.
MIXTURE_LABELS, RIVAL = 50, 1.1


@dataclass(frozen=True, eq=False)
class RowView:
    """The vertices as rows, with any dense `features` as further numeric columns.

    `sample` is drawn from all rows, and `unlabelled` from those that are to be labelled.
    """

    table: EncodedTable
    features: np.ndarray | None
    layout: Layout
    sample: Rows
    known: Rows
    unlabelled: Rows

    @classmethod
    def of(cls, problem: Problem, features: np.ndarray | None) -> Self:
        hypergraph, rng = problem.hypergraph, problem.rng
        table = hypergraph.table or EncodedTable.of_incidence(hypergraph.incidence)
        unordered = table.encoder.edges_of_kind("category", "tags").sum()
        width = min(unordered, MAX_LARGE) + len(table.columns) + TEXT_WIDTH * len(table.texts)
        chosen = some(len(table), min(SAMPLE_ROWS, SAMPLE_ENTRIES // width), rng)
        rows, added = table[chosen], None if features is None else features[chosen]
        layout = Layout.fit(rows, hypergraph.weights, added, rng, apart=hypergraph.table is None)
        sample = layout.rows(rows, added)
        view = cls(table, features, layout, sample, sample, sample)
        unlabelled = problem.unknown[some(len(problem.unknown), SIZING_ROWS, rng)]
        return replace(view, known=view[problem.known.positions], unlabelled=view[unlabelled])

    def __getitem__(self, positions: np.ndarray) -> Rows:
        added = None if self.features is None else self.features[positions]
        return self.layout.rows(self.table[positions], added)


def fitted_to_rows(problem: Problem, view: RowView) -> Problem:
    """With the groups in which to hold labels out and, for numbers, the best scale."""
    rng, known = problem.rng, view.known
    groups = distance_matched_groups(known.points, view.unlabelled.points, problem.strata, rng)
    problem = replace(problem, groups=groups)
    values = problem.values
    if problem.kind != "number" or values.min() < 0 or len(problem.known.classes) < LEAST_TO_CURVE:
        return problem
    few = problem.folds(1).order[:MAX_FITTED]
    folds = Folds.deal(problem.strata[few], FOLDS, rng, groups[few])

    def error(trial: Problem) -> float:
        labels = trial.labels[few]
        held_out = ArdGaussianProcess.fit(view.layout, view.sample, known.take(few), labels, folds)[
            1
        ][0]
        link = ConformalInterval.fit(trial.scale, held_out, labels, values)
        return np.square((link.predict(held_out)[:, 0] - values[few]) / values.max()).sum()

    return min((replace(problem, power=power) for power in POWERS), key=error)


def row_candidates(problem: Problem, view: RowView) -> list[Candidate]:
    layout, sample, known, rng = view.layout, view.sample, view.known, problem.rng
    folds, targets, is_number = problem.folds(FOLDS), problem.targets, problem.kind == "number"
    few, found = sample.take(some(len(sample.points), SIZING_ROWS, rng)), []

    def add(fit: tuple[RowModel, np.ndarray], *priors: float) -> None:
        found.append(Candidate(fit[0].name, priors, fit[1], fit[0].predict(few), fit[0]))

    def error(held_out: np.ndarray) -> float:
        return float(np.square(held_out - targets, dtype=float).sum())

    add(ArdGaussianProcess.fit(layout, sample, known, targets, folds), 3)
    # The surer it is that the labels are mostly noise, the more the simplest model counts.
    noise = min(error(found[0].held_out) / (error(targets.mean(axis=0)) or 1), 1)
    noise *= problem.hypergraph.table is not None  # Elsewhere the walks may know better.
    simplest = 2 + 20 * noise**6 / (1 + (100 / len(targets)) ** 2)
    add(
        RidgeRegression.fit(sample, known, targets, folds.groups),
        *((0.3, 0.1, 0.01) if is_number else (0.7, simplest, 0.01)),
    )
    # Classes tend to follow the groups that the rows form. Amounts seldom do.
    grouped = 0.1 if is_number else 1
    scales = np.sqrt(layout.cohesion[layout.columns], dtype="f")
    graph, held_out, directions = AnchorGraph.fit(sample, known, scales, targets, folds.groups, rng)
    add((graph, held_out), grouped / 2, 1.5 * grouped)
    found[-1] = found[-1]._replace(directions=directions)
    if len(problem.known.classes) == 1:  # Those above say which rows are alike; no more is needed.
        return found
    if len(layout.large):
        own = EdgeSpectrum.fit(sample.edges, layout.weights)
        filters = Filter(own.eigenvalues, 0.3), Filter(own.eigenvalues**6, 3)
        # Outside a table, to be out of an edge says little, and only this model knows that.
        sparse = 6 if problem.hypergraph.table is None else 1
        field = GaussianField.fit(own, filters, own.transform(known), targets, folds.groups)
        add(field, 0.3 * sparse, grouped * sparse)
    if folds.leaders.sum() >= MIXTURE_LABELS and 1 < len(scales) <= MAX_WIDTH:
        machine = RecursiveFeatureMachine.fit(few, known, np.sqrt(scales), targets, folds)
        if error(machine[1]) < RIVAL * error(found[0].held_out):
            add(machine, 2)
    if len(targets) >= (FOREST_NUMBERS if is_number else FOREST_LABELS):
        add(RandomForest.fit(known, problem.labels, problem.mean, folds.groups, rng), 2)
    if known.bag.nnz and layout.texts and problem.kind == "category":
        # Each fold costs a fit, and with many labels a third of them is hardly missed.
        fewer = problem.folds(3) if len(targets) > MANY_TEXTS else folds
        jobs: list[Any] = [
            partial(LinearSvm.fit, sample, known, problem.labels, problem.mean, fewer)
        ]
        if len(targets) <= MANY_TEXTS:
            jobs.append(partial(NearestCentroid.fit, sample, known, problem.labels, folds, rng))
        for fit in in_parallel(call, jobs):  # Not the SVM's folds: they share a random state.
            add(fit, 10)
    elif known.bag.nnz:
        add(TfidfRidge.fit(sample, known, targets, folds), 5 if layout.texts else 1)
    return found
