"""The models that take a vertex for a row of a table, and so can score new rows too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.models.algebra import some
from hyperweft.models.anchor_graph import AnchorGraph
from hyperweft.models.ard_gaussian_process import ArdGaussianProcess
from hyperweft.models.edge_spectrum import EdgeSpectrum
from hyperweft.models.extra_trees import ExtraTrees
from hyperweft.models.folds import Folds
from hyperweft.models.gaussian_field import Basis, Filter, GaussianField
from hyperweft.models.layout import MAX_LARGE, Layout, Rows
from hyperweft.models.principal_components import PrincipalComponents
from hyperweft.models.stacked_rows import RowModel
from hyperweft.models.tfidf_ridge import TfidfRidge
from hyperweft.tables.encoder import TOKENS
from hyperweft.tables.table import EncodedTable

# The shape of the data is learned from this many rows, and fewer if they are wide.
SAMPLE_ROWS, SAMPLE_ENTRIES, SIZING_ROWS = 20_000, 4 * 10**6, 1_000
FOLDS, COMPONENTS = 5, 256
# With fewer labels the other models do as well, and scikit-learn need not be imported.
FOREST_LABELS = 150


@dataclass(frozen=True, eq=False)
class RowView:
    """The vertices as rows, with any dense `features` as further numeric columns."""

    table: EncodedTable
    features: np.ndarray | None
    layout: Layout
    sample: Rows

    @classmethod
    def of(cls, problem: Problem, features: np.ndarray | None) -> Self:
        hypergraph = problem.hypergraph
        table = hypergraph.table or EncodedTable.of_incidence(hypergraph.incidence)
        unordered = table.encoder.edges_of_kind("category", *TOKENS).sum()
        width = min(unordered, MAX_LARGE) + len(table.columns)
        chosen = some(len(table), min(SAMPLE_ROWS, SAMPLE_ENTRIES // width), problem.rng)
        rows, added = table[chosen], None if features is None else features[chosen]
        layout = Layout.fit(rows, hypergraph.weights, added, apart=hypergraph.table is None)
        return cls(table, features, layout, layout.rows(rows, added))

    def __getitem__(self, positions: np.ndarray) -> Rows:
        added = None if self.features is None else self.features[positions]
        return self.layout.rows(self.table[positions], added)


def row_candidates(problem: Problem, view: RowView) -> list[Candidate]:
    layout, sample, rng, targets = view.layout, view.sample, problem.rng, problem.targets
    known, folds = view[problem.known.positions], Folds.deal(problem.known.codes, FOLDS, rng)
    scales = np.sqrt(layout.cohesion[layout.columns], dtype=np.float32)

    graph, own = (
        AnchorGraph.fit(sample.points, scales, rng),
        EdgeSpectrum.fit(sample.edges, layout.weights),
    )
    values, gaps = graph.spectrum.eigenvalues, 1.002 - graph.spectrum.eigenvalues
    axes = PrincipalComponents.fit(sample.points, scales, COMPONENTS, rng)

    def field(basis: Basis, *filters: Filter) -> tuple[RowModel, np.ndarray]:
        return GaussianField.fit(basis, filters, basis.transform(known), targets)

    fits: list[tuple[tuple[float, ...], RowModel, np.ndarray]] = [
        ((3,), *ArdGaussianProcess.fit(layout, sample, known, targets, folds)),
        ((0.5, 1.5), *field(graph, Filter(values / gaps, 0.05), Filter(values / gaps**2, 0.3))),
        ((0.3, 1), *field(own, Filter(own.eigenvalues, 0.3), Filter(own.eigenvalues**6, 3))),
        ((1,), *field(axes, Filter(np.ones_like(axes.eigenvalues), 0.3))),
    ]
    if len(targets) >= FOREST_LABELS:
        fits.append(((2,), *ExtraTrees.fit(known, problem.labels, problem.mean, rng)))
    if known.bag.nnz:
        fits.append(((1,), *TfidfRidge.fit(sample, known, targets, folds)))
    few = sample.take(some(len(sample.points), SIZING_ROWS, rng))
    return [Candidate(m.name, priors, held, m.predict(few), m) for priors, m, held in fits]
