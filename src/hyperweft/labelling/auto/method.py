"""The default method: models that suit the data, stacked and calibrated on held-out labels."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.budget import check_job
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results.labelling import Labelling
from hyperweft.labelling.auto import networks
from hyperweft.labelling.auto.features import have_features, standardised
from hyperweft.labelling.auto.outcome import ROUGH_JUDGES, labelling_of
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.labelling.auto.rows import RowView, fitted_to_rows, row_candidates
from hyperweft.labelling.auto.stack import Stack
from hyperweft.labelling.auto.suspects import mended_numbers
from hyperweft.labelling.auto.walks import walk_candidates
from hyperweft.labelling.decision import reached_by
from hyperweft.models.layout import MAX_LARGE
from hyperweft.models.random_walk import RandomWalk

# Up to this many dense features also serve as the numeric columns of a table.
FEW_FEATURES = 100
LARGE_EDGE = 10
# A spectrum is worth its cost on this many vertices at most, with this many pins each at least.
SPECTRUM_VERTICES, SPECTRUM_PINS = 20_000, 25
# The stack holds at least this many times the vectors of a linear solver.
MEMORY_FACTOR = 3


def auto(
    hypergraph: Hypergraph,
    known: KnownLabels,
    rng: np.random.Generator,
    *,
    features: np.ndarray | sp.csr_array | None = None,
    kind: str = "category",
    balanced: bool = False,
) -> Labelling:
    """See `hyperweft.label`. `features` is a checked matrix with a row for each vertex."""
    if hypergraph.is_sharded:
        if features is not None or balanced or kind != "category":
            what = "with features" if features is not None else "with balanced classes"
            raise NotDistributedError(f"labelling {what if kind == 'category' else 'by ' + kind}")
        from hyperweft.labelling.auto.on_shards import on_shards

        enough = (np.bincount(known.codes)[known.codes] > 1).sum() >= ROUGH_JUDGES
        return on_shards(hypergraph, known, enough and len(known.classes) > 1, rng)
    if balanced and kind == "number":
        raise InputError("balanced is for classes and tags, and these labels are numbers")
    walk = RandomWalk(hypergraph)
    if hypergraph.table is None:
        reached = reached_by(known, walk.laplacian)
    else:  # No walk, which would search for neighbours. Pieces of words reach any text.
        components = hypergraph.pins.components(hypergraph.weights > 0)
        reached = np.isin(components, components[known.positions]) | hypergraph.table.has_text
    if features is not None:
        reached, features = reached | have_features(features), standardised(features)
    problem = Problem(hypergraph, known, kind, walk, reached, rng)
    check_job(hypergraph.pins, MEMORY_FACTOR * max(len(problem.classes), 2))
    with serial_algebra():
        view = _as_rows(problem, features)
        while True:
            problem = fitted_to_rows(problem, view) if view else problem
            points = None if features is None else networks.feature_points(features, rng)
            candidates, reason = _pick_models(problem, view, points)
            stack = Stack.fit(problem, candidates, view)
            if problem.mended is not None or (mended := mended_numbers(problem, stack)) is None:
                break
            problem = replace(problem, mended=mended, power=None)
    return labelling_of(problem, stack, view, points and points[0], balanced, reason)


def _as_rows(problem: Problem, features: np.ndarray | sp.csr_array | None) -> RowView | None:
    """The vertices as rows, if they are a table's, have a few features, or share large edges."""
    hypergraph = problem.hypergraph
    few = (
        features if isinstance(features, np.ndarray) and features.shape[1] <= FEW_FEATURES else None
    )
    if hypergraph.table is None and few is None:
        sizes = hypergraph.edge_sizes
        large = sizes[np.flatnonzero(is_large := sizes >= LARGE_EDGE)]
        large = np.sort(large * (hypergraph.weights[is_large] > 0))[-MAX_LARGE:]
        if not hypergraph.is_plain or 2 * large.sum() <= sizes.sum(where=hypergraph.weights > 0):
            return None
    return RowView.of(problem, few)


def _pick_models(
    problem: Problem, view: RowView | None, points: tuple[np.ndarray, np.ndarray] | None
) -> tuple[list[Candidate], str]:
    """The fitted candidates, those of rows first, and the reason for them."""
    hypergraph, candidates, reasons = problem.hypergraph, [], []
    if view:
        candidates += row_candidates(problem, view)
        reasons.append("the vertices can be read as rows of a table")
    if hypergraph.table is None:
        candidates += walk_candidates(problem)
        reasons.append("labels can walk along the edges")
    most = min(SPECTRUM_VERTICES, hypergraph.n_pins / SPECTRUM_PINS)
    if not view and 8 <= np.count_nonzero(problem.walk.laplacian.components == 0) <= most:
        candidates.append(networks.spectrum_candidate(problem))
        reasons.append("each vertex is in many edges")
    if points:
        candidates += networks.feature_candidates(problem, *points)
        reasons.append("the vertices have features")
    since = " and ".join(reasons)
    return candidates, f"These models were tried, since {since}; held-out labels weighed them."
