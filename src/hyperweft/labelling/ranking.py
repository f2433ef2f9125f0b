"""More like these: personalised PageRank on the hypergraph's walk, found by local pushes.

    p = (1 − α)·Σ_t αᵗ·s·Pᵗ,    score(v) = p(v) / d(v)^β

P is the walk of Zhou, Huang and Schölkopf (2006), and s is even over the seeds. Dividing by a power
of the degree discounts mere popularity.

Mass is pushed on only from vertices that hold more than ε for each of their edges, so a query costs
what its neighbourhood costs (Andersen, Chung and Lang 2006, Local graph partitioning using PageRank
vectors).
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.choice import backend_for
from hyperweft.basics.chunks import rowwise
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import Index
from hyperweft.core.results.ranking import Ranking
from hyperweft.operators.laplacian import check_weights
from hyperweft.operators.walk import walk_steps

ALPHA, DISCOUNT = 0.94, 0.9
# ε is this over the number of seeds, so a query reads at most about 1/(ε·(1 − α)) memberships.
# A small hypergraph is cheap to read whole, and gets a smaller ε.
TOLERANCE, MANY_PINS = 1e-4, 10**6


@dataclass(frozen=True, eq=False)
class Steps:
    """The walk is diag(`exits`)·`leave`·diag(`passes`)·`land`. It is made once for all queries."""

    index: Index
    exits: np.ndarray
    leave: sp.csr_array
    passes: np.ndarray
    land: sp.csr_array
    degrees: np.ndarray
    memberships: np.ndarray

    @property
    def tolerance(self) -> float:
        return TOLERANCE * min(1, self.leave.nnz / MANY_PINS)


_steps: "WeakKeyDictionary[Hypergraph, Steps]" = WeakKeyDictionary()


def personalised_pagerank(hypergraph: Hypergraph, seeds: list[Any]) -> Ranking:
    steps = _steps.get(hypergraph) or _steps.setdefault(hypergraph, _steps_of(hypergraph))
    sources = np.unique([steps.index(each) for each in seeds])
    # Zeros take no memory until they are written to.
    residuals, scores = np.zeros(len(steps.exits)), np.zeros(len(steps.exits))
    residuals[sources], tolerance = 1 / len(sources), steps.tolerance / len(sources)
    active, touched = sources, [sources]
    while len(active):
        masses = residuals[active]
        scores[active] += masses
        residuals[active] = 0
        edges, masses = _moved(steps.leave, active, masses * steps.exits[active])
        vertices, masses = _moved(steps.land, edges, ALPHA * masses * steps.passes[edges])
        residuals[vertices] += masses
        touched.append(vertices)
        active = vertices[residuals[vertices] > tolerance * steps.memberships[vertices]]
    near = np.unique(np.concatenate(touched))
    found = (scores[near] + residuals[near]) / steps.degrees[near].clip(min=1e-300) ** DISCOUNT
    found[steps.degrees[near] == 0] = 0
    scores[near] = found / (found.max() or 1)
    others = np.setdiff1d(near[found > 0], sources, assume_unique=True)
    return Ranking(
        vertices=hypergraph.vertices,
        scores=scores,
        seeds=sources,
        order=others[np.argsort(-scores[others], kind="stable")],
        method="personalised PageRank",
        parameters={"alpha": ALPHA, "discount": DISCOUNT},
        iterations=len(touched) - 1,
        notes=hypergraph.notes
        + ("No other vertex is connected to the seeds.",) * (not len(others)),
        data=hypergraph,
    )


def _steps_of(hypergraph: Hypergraph) -> Steps:
    check_weights(hypergraph)
    if hypergraph.is_plain:
        pins, weights = hypergraph.pins, hypergraph.weights
        # A back end's transposition and sums are threaded, which repays its import only so late.
        is_large = pins.count > 4 * MANY_PINS
        degrees = backend_for(pins).vertex_sums(weights) if is_large else hypergraph.degrees
        ones = rowwise(np.ones_like, np.empty(pins.count, bool))
        leave, land = (
            sp.csr_array((ones, each.indices, each.starts), (each.n_rows, each.n_columns))
            for each in pins.both()
        )
        exits = 1 / np.where(degrees > 0, degrees, np.inf)
        passes = rowwise(lambda w, size: w / size.clip(min=1), weights, pins.by_edge.lengths)
    else:
        leaving, arriving, degrees = walk_steps(hypergraph)
        leave, arrive = leaving.matrix, arriving.matrix
        land, exits, passes = arrive.T.tocsr(), np.ones(len(degrees)), np.ones(hypergraph.n_edges)
    return Steps(
        Index(hypergraph.vertices, "vertex"),
        exits,
        leave,
        passes,
        land,
        degrees,
        hypergraph.memberships,
    )


def _moved(
    step: sp.csr_array, rows: np.ndarray, masses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The columns that these rows send their masses to, and what each gets."""
    part = step[rows]
    if 20 * part.nnz > step.shape[1]:
        totals = masses @ part
        return (columns := np.flatnonzero(totals)), totals[columns]
    columns, places = np.unique(part.indices, return_inverse=True)
    return columns, np.bincount(places, part.data * np.repeat(masses, np.diff(part.indptr)))
