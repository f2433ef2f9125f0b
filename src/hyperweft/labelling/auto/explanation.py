"""The edges and the known labels that set a vertex's likeliest class above the next."""

from collections.abc import Sequence

import numpy as np

from hyperweft.basics.checks import plain
from hyperweft.core.results.labelling import EdgeReason, Explanation, LabelReason
from hyperweft.labelling.auto.ensemble import Ensemble
from hyperweft.labelling.auto.models.table import RowModels


def explain(ensemble: Ensemble, chances: np.ndarray, position: int, limit: int) -> Explanation:
    hypergraph, known = ensemble.hypergraph, ensemble.known
    vertex = plain(hypergraph.vertices[position])
    if not chances.any():
        return Explanation(vertex, None, 0.0, None, (), ())
    if len(chances) == 1:
        return Explanation(vertex, plain(known.classes[0]), 1.0, None, (), ())
    best, rival = np.argsort(-chances, kind="stable")[:2]
    contrast = (np.arange(len(chances)) == best) * 1.0 - (np.arange(len(chances)) == rival)

    edges = hypergraph.pins.by_vertex.row(position)
    effects, pulls = np.zeros(len(edges)), np.zeros(len(known.codes))
    if rows := ensemble.rows:
        effects += _removal_effects(ensemble, rows, position, edges) @ contrast
        row = rows.layout.rows(hypergraph.incidence, ensemble.numbers, [position])
        influences = [model.influence(row) for model in rows.models]
        pulls[rows.used] += _pooled(influences, ensemble.row_weights, rows.sizes)
    for model, weights in zip(ensemble.others, ensemble.other_weights, strict=True):
        leanings = np.tensordot(weights, model.scores, 1) @ contrast
        effects += model.affinity * _neighbour_effects(ensemble, leanings, position, edges)
        pulls += _pooled([model.influence(position)], [weights], [np.ones(len(weights))])
    pulls *= contrast[known.codes]
    pulls /= np.abs(pulls).sum() or 1

    return Explanation(
        vertex=vertex,
        label=plain(known.classes[best]),
        probability=float(chances[best]),
        rival=plain(known.classes[rival]),
        edges=tuple(
            EdgeReason(plain(hypergraph.edges[edges[i]]), float(effects[i]))
            for i in _largest(effects, limit)
        ),
        known=tuple(
            LabelReason(
                plain(hypergraph.vertices[known.positions[i]]),
                plain(known.classes[known.codes[i]]),
                float(pulls[i]),
            )
            for i in _largest(pulls, limit)
        ),
    )


def _largest(values: np.ndarray, limit: int) -> np.ndarray:
    sizes = np.abs(values)
    return np.argsort(-sizes, kind="stable")[: min(limit, np.count_nonzero(sizes > 1e-6))]


def _pooled(
    influences: Sequence[np.ndarray], weights: Sequence[np.ndarray], sizes: Sequence[np.ndarray]
) -> np.ndarray:
    """Each variant's influences, scaled to add up to its weight in the blend."""
    stacked = np.concatenate(influences)
    totals = np.abs(stacked).sum(axis=1).clip(min=1e-30)
    return (np.concatenate(weights) * np.concatenate(sizes) / totals) @ stacked


def _removal_effects(
    ensemble: Ensemble, rows: RowModels, position: int, edges: np.ndarray
) -> np.ndarray:
    """For each edge, what the logits lose when the row leaves it.

    A number's ranges, and the edges to neighbours, are left together; the first stands for all.
    """
    hypergraph, numbers = ensemble.hypergraph, ensemble.numbers
    groups = np.arange(len(edges))
    if (table := hypergraph.table) is not None:
        columns = table.encoder.edge_columns[edges]
        together = table.encoder.edges_of_kind("number", "date", "neighbours")[edges]
        groups = np.where(together, np.searchsorted(columns, columns), groups)
    leaders = np.unique(groups)
    copies = np.full(1 + len(leaders), position)
    incidence = hypergraph.incidence[copies]
    incidence.data[len(edges) :] = (leaders[:, None] != groups).ravel()
    if numbers is not None:
        numbers = numbers[copies]
        if table is not None:
            cleared = columns[leaders, None] == table.encoder.number_columns
            numbers[1:, : cleared.shape[1]][cleared] = 0
    logits = rows.all_logits(ensemble.row_weights, incidence, numbers)
    effects = np.zeros((len(edges), logits.shape[1]))
    effects[leaders] = logits[0] - logits[1:]
    return effects


def _neighbour_effects(
    ensemble: Ensemble, leanings: np.ndarray, position: int, edges: np.ndarray
) -> np.ndarray:
    """For each edge, the mean leaning of its other members, times its share of the degree."""
    hypergraph = ensemble.hypergraph
    others = hypergraph.edge_sizes[edges] - 1
    sums = hypergraph.pins.by_edge.take(edges).matrix() @ leanings - leanings[position]
    weights = hypergraph.weights[edges] * (others > 0)
    return weights / (weights.sum() or 1) * sums / others.clip(min=1)
