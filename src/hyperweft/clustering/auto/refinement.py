"""Improve a division: all vertices move, again and again, to where their edges favour them."""

from dataclasses import dataclass, replace

import numpy as np

from hyperweft.models.dirichlet_multinomial import TINY, DirichletMultinomial
from hyperweft.solvers import blocks

# At a high mixing no single edge holds a vertex, so borders can cross sparse regions.
HOT_MIXINGS = (25.0, 10.0, 4.0)
# Until the clusters have formed, their sizes count for less, lest the largest swallow the rest.
HOT_SIZE_WEIGHT = 0.5
SWEEPS_PER_MIXING = 10
FINISHING_ROUNDS = 6
# All vertices move at once, so each goes only this share of the way to its new memberships.
STEP = 0.7
STALLED = 0.9
# Sweeps end when under this share of the vertices changes cluster.
SETTLED = 2e-3


@dataclass(frozen=True, eq=False)
class Fit:
    """Hard labels, the probabilities behind them, and their `Evidence`.

    Attributes:
        moved: The share of the vertices that changed cluster in the last sweep.
    """

    labels: np.ndarray
    memberships: np.ndarray
    saving: float
    mixing: float
    sweeps: int = 0
    moved: float = 0.0

    @property
    def n_clusters(self) -> int:
        return int(np.count_nonzero(np.bincount(self.labels + 1)[1:]))


def unrefined(model: DirichletMultinomial, labels: np.ndarray, k: int) -> Fit:
    # The label -1 picks the last row, of zeros.
    memberships = np.eye(k + 1, k, dtype=np.float32)[labels]
    return Fit(labels, memberships, *model.evidence(labels))


def refine(model: DirichletMultinomial, start: Fit, anneal: bool = False) -> Fit:
    """Sweep at the mixing that fits best, after first cooling from a high one if `anneal`."""
    state, mixing = _State(model, start), start.mixing
    del start  # Lets a block as large as the eigenvectors go.
    if anneal:
        for hot in HOT_MIXINGS:
            state.settle(hot, HOT_SIZE_WEIGHT)
        mixing = model.evidence(state.labels).mixing
    state.settle(mixing, 1.0)
    evidence = model.evidence(state.labels)
    return Fit(state.labels, state.probabilities, *evidence, state.sweeps, state.moved)


def finish(model: DirichletMultinomial, fit: Fit) -> Fit:
    """Refine until the vertices have settled, which only the chosen fit is worth."""
    for _ in range(FINISHING_ROUNDS):
        if fit.moved < SETTLED:
            break
        fit = refine(model, fit)
    return fit


def scored(model: DirichletMultinomial, labels: np.ndarray, k: int) -> Fit:
    """The labels as they are, with the probabilities that each vertex's edges then give it."""
    fit = unrefined(model, labels, k)
    state = _State(model, fit)
    state.sweep(fit.mixing, 1.0, STEP)
    return replace(fit, memberships=state.probabilities)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities from their logarithms, for each column."""
    # The floor keeps denormal numbers, which are slow, out of later sums.
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    return odds / odds.sum(axis=0)


class _State:
    def __init__(self, model: DirichletMultinomial, start: Fit) -> None:
        self.model, self.labels, self.memberships = model, start.labels, start.memberships.copy()
        self.probabilities = self.memberships
        self.sweeps, self.moved = start.sweeps, 1.0

    def settle(self, mixing: float, size_weight: float) -> None:
        step, before = STEP, np.inf
        for _ in range(SWEEPS_PER_MIXING):
            self.sweep(mixing, size_weight, step)
            if self.moved < SETTLED:
                break
            # Two groups may keep trading places. Half a step lands between their two states.
            stalled = step == STEP and self.moved > STALLED * before
            step, before = STEP / 2 if stalled else STEP, self.moved

    def sweep(self, mixing: float, size_weight: float, step: float) -> None:
        active, memberships = self.model.active, self.memberships
        sizes = blocks.gram(active[:, None].astype(np.float32), memberships)[0]
        prior = (size_weight * np.log(sizes + TINY)).astype(np.float32)[:, None]
        del self.probabilities
        scores, labels = self.model.scores(memberships, mixing), np.empty_like(self.labels)

        def work(rows: slice) -> None:
            scores[rows] = (softmax(scores[rows].T.copy() + prior) * active[rows]).T
            labels[rows] = np.where(active[rows], scores[rows].argmax(axis=1), -1)
            memberships[rows] += step * (scores[rows] - memberships[rows])

        blocks.by_chunks(work, scores)
        self.moved = float(np.count_nonzero(labels != self.labels) / np.count_nonzero(active))
        self.labels, self.probabilities = labels, scores
        self.sweeps += 1
