"""What a result of the default method can be asked afterwards."""

from dataclasses import dataclass, replace

import numpy as np

from hyperweft.basics.checks import plain
from hyperweft.core.results.labelling import EdgeReason, Explanation, LabelReason
from hyperweft.labelling.auto.problem import Problem
from hyperweft.labelling.auto.rows import RowView
from hyperweft.labelling.auto.serial_algebra import serial_algebra
from hyperweft.labelling.auto.stack import Stack
from hyperweft.labelling.auto.suggestion import MAX_KNOWN, NOISE, suggest
from hyperweft.models.algebra import lengths_of
from hyperweft.models.random_walk import RandomWalk
from hyperweft.tables.encoder import ORDERED

PROBES, STEPS = 48, 8


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """An `Advisor`. `points` are the vertices' features, in rows of unit length."""

    problem: Problem
    stack: Stack
    view: RowView | None
    points: np.ndarray | None
    seed: int

    def suggest(self, count: int) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        doubts = 1 - self.stack.link.predict(self.stack.scores).max(axis=1) * self.problem.reached
        with serial_algebra():
            return suggest(self.problem.known, self._likeness, doubts, count, rng)

    def explain(self, position: int, limit: int) -> Explanation:
        hypergraph, known = self.problem.hypergraph, self.problem.known
        vertex, scores = plain(hypergraph.vertices[position]), self.stack.scores[position]
        if not self.problem.reached[position]:
            return Explanation(vertex, None, 0.0, None, (), ())
        if len(chances := self.stack.link.predict(scores)) == 1:
            return Explanation(vertex, plain(known.classes[0]), 1.0, None, (), ())
        best, rival = np.argsort(-chances, kind="stable")[:2]
        edges = hypergraph.pins.by_vertex.row(position)
        without = (
            scores - self._through_cells(position, edges) - self._through_members(position, edges)
        )
        logits = self.stack.link.logits(np.vstack([scores, without]))
        odds = logits[:, best] - logits[:, rival]
        effects, labels = odds[0] - odds[1:], self.problem.labels
        pulls = self._influence(position) * (labels[:, best] - labels[:, rival])
        pulls /= np.abs(pulls).sum() or 1
        ids, names = hypergraph.vertices[known.positions], known.classes[known.codes]
        return Explanation(
            vertex,
            plain(known.classes[best]),
            float(chances[best]),
            plain(known.classes[rival]),
            tuple(
                EdgeReason(plain(hypergraph.edges[edges[i]]), float(effects[i]))
                for i in _largest(effects, limit)
            ),
            tuple(
                LabelReason(plain(ids[i]), plain(names[i]), float(pulls[i]))
                for i in _largest(pulls, limit)
            ),
        )

    def _likeness(self, positions: np.ndarray) -> np.ndarray:
        """Prior covariances between some vertices: the mean over the kinds of model in use."""
        parts = [] if self.points is None else [_cosines(self.points[positions]) ** 3]
        if self.view and self.stack.rows:
            return np.mean([*parts, self.stack.rows.likeness(self.view[positions])], 0, float)
        # Noise that has walked is alike at vertices that are alike. The power damps chance.
        walk, rng = self.problem.walk, np.random.default_rng(self.seed)
        smooth = rng.standard_normal((len(walk.roots), PROBES), np.float32)
        smooth = walk.walk(walk.walk(smooth, STEPS), STEPS)
        level = walk.roots @ smooth / (walk.roots @ walk.roots or 1)
        departures = smooth[positions] - np.outer(walk.roots[positions], level)
        return np.mean([*parts, _cosines(departures) ** 3], 0, float)

    def _influence(self, position: int) -> np.ndarray:
        """How much of each known label is in a vertex's scores, under the models that count."""
        known, stack = self.problem.known, self.stack
        influence = np.zeros(len(known.positions))
        for each in stack.candidates:
            if each.affinity:
                # The step is symmetric, so what a vertex is sent is what it would send.
                source = (np.arange(known.n_vertices) == position).astype(np.float32)[:, None]
                walk = RandomWalk.of(self.problem.hypergraph, contrary=each.affinity < 0)
                arrivals = walk.walk(source, 2 * STEPS)[known.positions, 0]
                influence += stack.shares[each.name] * arrivals / (np.abs(arrivals).sum() or 1)
        rest = sum(stack.shares[each.name] for each in stack.candidates if not each.affinity)
        if self.view or self.points is not None:
            gaps = np.square(stack.scores[known.positions] - stack.scores[position]).sum(axis=1)
            near = np.argsort(gaps, kind="stable")[:MAX_KNOWN]
            likeness = self._likeness(np.append(position, known.positions[near]))
            weights = np.linalg.solve(likeness[1:, 1:] + NOISE * np.eye(len(near)), likeness[0, 1:])
            influence[near] += rest * weights / (np.abs(weights).sum() or 1)
        return influence

    def _through_cells(self, position: int, edges: np.ndarray) -> np.ndarray:
        """For each edge, what the models of rows would lose if the row were not in it."""
        if not (self.view and self.stack.rows):
            return np.zeros((len(edges), 1))
        copies = np.full(1 + len(edges), position)
        table = self.view.table[copies]
        owners = table.encoder.edge_columns[edges]
        for column in np.unique(owners):
            cells, kind = table.cells[column], table.columns[column].kind
            rows = 1 + np.flatnonzero(owners == column)
            if isinstance(cells, np.ndarray):  # A number is in several ranges; one stands for all.
                cells[rows[0]] = np.nan if kind in ORDERED else -1
            elif cells is not None:
                cells.data[cells.indptr[rows] + np.arange(len(rows))] = 0
                cells.eliminate_zeros()
        features = None if self.view.features is None else self.view.features[copies]
        scores = self.stack.rows.scores(replace(table), features)
        return scores[0] - scores[1:]

    def _through_members(self, position: int, edges: np.ndarray) -> np.ndarray:
        """For each edge, the mean scores of its other members, times its share of the degree."""
        hypergraph, stack = self.problem.hypergraph, self.stack
        others = hypergraph.edge_sizes[edges] - 1
        weights, losses = hypergraph.weights[edges] * (others > 0), np.zeros((len(edges), 1))
        for each, own in zip(stack.candidates, stack.weights, strict=True):
            if each.affinity:
                scores = each.affinity * np.tensordot(own, each.scores, 1)
                members = hypergraph.pins.by_edge.take(edges).matrix()
                losses = losses + members @ scores - scores[position]
        return losses * (weights / (weights.sum() or 1) / others.clip(min=1))[:, None]


def _cosines(points: np.ndarray) -> np.ndarray:
    directions = points / lengths_of(points)
    return directions @ directions.T


def _largest(values: np.ndarray, limit: int) -> np.ndarray:
    sizes = np.abs(values)
    return np.argsort(-sizes, kind="stable")[: min(limit, np.count_nonzero(sizes > 1e-6))]
