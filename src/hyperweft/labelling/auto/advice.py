"""What a result of the default method can be asked afterwards."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.checks import plain
from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.core.results.labelling import EdgeReason, Explanation, LabelReason
from hyperweft.labelling.auto.problem import Problem
from hyperweft.labelling.auto.rows import RowView
from hyperweft.labelling.auto.stack import Stack
from hyperweft.labelling.auto.suggestion import MAX_KNOWN, NOISE, suggest, with_audits
from hyperweft.models.algebra import lengths_of
from hyperweft.models.anchor_graph import AnchorGraph
from hyperweft.models.ard_gaussian_process import matern
from hyperweft.models.conformal_interval import COVERAGE, ConformalInterval
from hyperweft.models.decision_rule import Answers
from hyperweft.models.random_walk import RandomWalk
from hyperweft.tables.encoder import ORDERED

PROBES, STEPS = 48, 8
AUDIT_LABELS, MOST_AUDITS = 24, 0.45


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """An `Advisor`. `points` are the vertices' features, in rows of unit length."""

    problem: Problem
    stack: Stack
    answers: Answers
    view: RowView | None
    points: np.ndarray | None
    seed: int

    def suggest(self, count: int) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        with serial_algebra():
            picks = suggest(self.problem.known, self._likeness, self._doubts(), count, rng)
        return with_audits(picks, self.problem.unknown, self._audit_share(), rng)

    def _audit_share(self) -> float:
        """It grows as the expected error nears that of a blind guess, once labels can tell."""
        problem, count = self.problem, len(self.problem.classes)
        if (
            problem.kind != "category"
            or count < 2
            or len(problem.labels) < AUDIT_LABELS
            or not len(problem.unknown)
        ):
            return 0.0
        error = 1 - self.answers.scores[problem.unknown].max(axis=1).mean()
        return float(np.interp(error / (1 - 1 / count), (0.4, 0.6), (0, MOST_AUDITS)))

    def explain(self, position: int, limit: int) -> Explanation:
        problem, link = self.problem, self.stack.link
        hypergraph, known = problem.hypergraph, problem.known
        vertex, scores = plain(hypergraph.vertices[position]), self.stack.scores[position]
        if not problem.reached[position]:
            return Explanation(vertex, None, 0.0, None, (), ())
        label, chance, rival, contrast = self._verdict(position)
        if table := hypergraph.table:  # No model reads its neighbour edges, which take a search.
            edges = np.sort(table.without_neighbours()[position : position + 1].incidence().indices)
            losses = self._through_cells(position, edges)
        else:
            edges = hypergraph.pins.by_vertex.row(position)
            losses = self._through_cells(position, edges) + self._through_members(position, edges)
        trials = np.vstack([scores, scores - losses])
        if isinstance(link, ConformalInterval):
            outcomes = link.predict(trials)[:, 0]
        else:
            outcomes = link.logits(trials) @ contrast
        effects = outcomes[0] - outcomes[1:]
        labels = problem.labels if problem.kind == "category" else problem.targets
        pulls = self._influence(position) * (labels @ contrast)
        pulls /= np.abs(pulls).sum() or 1
        ids, names = hypergraph.vertices[known.positions], known.classes[known.codes]
        return Explanation(
            vertex,
            label,
            chance,
            rival,
            tuple(
                EdgeReason(plain(hypergraph.edges[edges[i]]), float(effects[i]))
                for i in _largest(effects, limit)
            ),
            tuple(
                LabelReason(plain(ids[i]), plain(names[i]), float(pulls[i]))
                for i in _largest(pulls, limit)
            ),
        )

    def _verdict(self, position: int) -> tuple[Any, float, Any, np.ndarray]:
        """What the models say, its chance, its rival, and the mix of outputs that decides it."""
        classes, answers = self.problem.classes, self.answers
        if answers.chosen is None:
            value = self.stack.link.predict(self.stack.scores[position])[0]
            return float(value), COVERAGE, None, np.ones(1)
        chances, chosen = answers.scores[position], answers.chosen[position]
        if self.problem.kind == "tags":
            chance = np.where(chosen, chances, 1 - chances).prod()
            return tuple(classes[chosen].tolist()), float(chance), None, 1.0 * chosen
        own = np.arange(len(classes)) == chosen
        rival = np.where(own, -1, chances).argmax()
        name = None if rival == chosen else plain(classes[rival])
        contrast = 1.0 * own - (np.arange(len(classes)) == rival)
        return plain(classes[chosen]), float(chances[chosen]), name, contrast

    def _doubts(self) -> np.ndarray:
        """What an answer stands to lose. To miss a class costs more, the rarer it is."""
        answers, familiarity = self.answers, self.stack.familiarity
        if len(self.problem.known.classes) == 1:
            doubts = np.ones(len(familiarity))
        elif answers.interval is not None:
            widths = np.nan_to_num(np.ptp(answers.interval, axis=1))
            doubts = np.square(widths / (widths.max() or 1))
        elif self.problem.kind == "tags":
            doubts = np.minimum(answers.scores, 1 - answers.scores).sum(axis=1)
        else:
            shares = answers.scores.sum(axis=0) / np.count_nonzero(familiarity)
            losses = answers.scores / (len(shares) * shares)
            doubts = losses.sum(axis=1) - losses[np.arange(len(losses)), answers.chosen]
        return familiarity * doubts + (1 - familiarity) * 2 * (doubts.max() or 1)

    def _likeness(self, positions: np.ndarray) -> np.ndarray:
        """Prior covariances between some vertices: the mean over the kinds of model in use."""
        parts = [] if self.points is None else [_cosines(self.points[positions]) ** 3]
        if self.view and self.stack.rows:
            # Mostly by the weighted columns, and partly along the anchor graph.
            rows = self.view[positions]
            graph = next(c for c in self.stack.candidates if isinstance(c.model, AnchorGraph))
            assert isinstance(graph.model, AnchorGraph)
            points = rows.points * self.stack.rows.process.scales
            along = _cosines(graph.model.incidence(rows) @ graph.directions)
            return np.mean([*parts, 0.8 * matern(points, points)[0] + 0.2 * along], 0, float)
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
                walk = RandomWalk(self.problem.hypergraph, contrary=each.affinity < 0)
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
        for column, text in table.texts.items():
            names = self.problem.hypergraph.edges[edges]
            words = [n.value if c == column else None for n, c in zip(names, owners, strict=True)]
            table.texts[column] = from_strings(
                [_without(text[0].as_py(), w) for w in (None, *words)]
            )
        features = None if self.view.features is None else self.view.features[copies]
        scores = replace(self.stack.rows, deck=None).scores(replace(table), features)[0]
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


def _without(text: str, word: str | None) -> str:
    return re.sub(rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", " ", text) if word else text


def _cosines(points: np.ndarray) -> np.ndarray:
    directions = points / lengths_of(points)
    return directions @ directions.T


def _largest(values: np.ndarray, limit: int) -> np.ndarray:
    sizes = np.abs(values)
    return np.argsort(-sizes, kind="stable")[: min(limit, np.count_nonzero(sizes > 1e-6))]
