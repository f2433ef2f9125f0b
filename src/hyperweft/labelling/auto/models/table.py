"""Fitting the models that score rows, and using their blend on any rows, old or new."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel, thread_count
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.labelling.auto.models.base import by_turns, size_of, some, targets_of
from hyperweft.labelling.auto.models.forest import Forest, suits_forest
from hyperweft.labelling.auto.models.relevance import Relevance
from hyperweft.labelling.auto.models.rows import Layout, RowModel, Rows
from hyperweft.labelling.auto.models.spectra import Groups, Neighbourhoods
from hyperweft.labelling.auto.models.votes import Votes

# The shape of the data is learned from this many rows, and fewer if they are wide.
SAMPLE_ROWS, SAMPLE_ENTRIES = 20_000, 4 * 10**6
MAX_LABELS = 30_000
SIZING_ROWS = 1_000
CHUNK_ROWS = 2_048


@dataclass(frozen=True)
class RowModels:
    """Fitted models, and for each the typical size of its variants' scores.

    Attributes:
        used: The numbers of the known labels that they were fitted to.
    """

    layout: Layout
    used: np.ndarray
    relevance: Relevance
    neighbourhoods: Neighbourhoods
    models: Sequence[RowModel]
    sizes: Sequence[np.ndarray]

    def logits(self, weights: Sequence[np.ndarray], rows: Rows) -> np.ndarray:
        logits = np.zeros((len(rows), self.models[0].held_out.shape[2]), np.float32)
        for model, each in zip(self.models, weights, strict=True):
            if each.any():
                logits += np.tensordot(each, model.scores(rows), 1)
        return logits

    def all_logits(
        self, weights: Sequence[np.ndarray], incidence: sp.csr_array, numbers: np.ndarray | None
    ) -> np.ndarray:
        def work(start: int) -> np.ndarray:
            chunk = slice(start, start + CHUNK_ROWS)
            return self.logits(weights, self.layout.rows(incidence, numbers, chunk))

        starts, parts = range(0, max(incidence.shape[0], 1), CHUNK_ROWS), []
        for done in range(0, len(starts), batch := 4 * thread_count()):
            report("Labelling", done / len(starts))
            parts += in_parallel(work, starts[done : done + batch])
        return np.concatenate(parts)


def fit_row_models(
    hypergraph: Hypergraph,
    layout: Layout,
    numbers: np.ndarray | None,
    known: KnownLabels,
    rng: np.random.Generator,
) -> RowModels:
    incidence = hypergraph.incidence
    most = min(SAMPLE_ROWS, SAMPLE_ENTRIES // max(len(layout.columns), 1))
    sample = layout.rows(incidence, numbers, some(hypergraph.n_vertices, most, rng))
    layout = layout.with_cohesion(sample)
    used = np.sort(by_turns(known.codes, rng)[:MAX_LABELS])
    known = known.select(used)
    labelled, targets = layout.rows(incidence, numbers, known.positions), targets_of(known)

    report("Fitting models", 0)
    relevance = Relevance(layout, sample, labelled, targets, rng)
    report("Fitting models", 0.3)
    neighbourhoods = Neighbourhoods(layout, sample, labelled, targets, rng)
    models: list[RowModel] = [relevance, neighbourhoods]
    if len(layout.large):
        models.append(Groups(layout, sample, labelled, targets))
    report("Fitting models", 0.6)
    if suits_forest(*targets.shape):
        models.append(Forest(labelled, targets, rng))
    small = np.array(hypergraph.weights)
    small[layout.large] = 0
    if hypergraph.table is not None and small.any():
        models.append(Votes(small, labelled, targets))

    few = sample[some(len(sample), SIZING_ROWS, rng)]
    sizes = [size_of(model.scores(few)) for model in models]
    return RowModels(layout, used, relevance, neighbourhoods, models, sizes)
