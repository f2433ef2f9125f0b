"""Stage two. Even edges cannot tell labels from their opposites, so the hints choose."""

import numpy as np

from hyperweft.recovery import noise
from hyperweft.recovery.belief import Beliefs, propagate
from hyperweft.recovery.problem import Problem


def flips(problem: Problem, anchors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """−1 throughout each even component that its hints, or else its first anchor, would reverse."""
    components = problem.components
    votes = np.bincount(components, problem.hints * labels)
    anchored, first = np.unique(components[anchors], return_index=True)
    votes[anchored] = np.where(problem.hinted[anchored], votes[anchored], labels[anchors[first]])
    return np.where(problem.reversible & (votes < 0), np.int8(-1), np.int8(1))[components]


def settle(problem: Problem, anchors: np.ndarray, start: np.ndarray | None = None) -> Beliefs:
    """Belief propagation, run again wherever it fell into the wrong one of two mirror images."""
    if start is not None:
        start = start * flips(problem, anchors, start)
    beliefs = propagate(problem, anchors, start)
    from_edges = np.tanh((beliefs.ratios - beliefs.priors) / 2)
    signs = flips(problem, anchors, from_edges)
    if signs.min() > 0:
        return beliefs
    return propagate(problem, anchors, np.where(signs < 0, -np.sign(from_edges), beliefs.labels))


def sign_confidence(problem: Problem, labels: np.ndarray, hint_scale: float) -> np.ndarray:
    """The odds of each component's labels against their opposites, as a chance for each vertex.

    Belief propagation sees only one of the two, so its confidence must be capped by this.
    """
    support = np.bincount(problem.components, noise.ratios(problem.hints, hint_scale) * labels)
    chance = (1 + np.tanh(support.clip(min=0) / 2)) / 2
    return np.where(problem.reversible & problem.hinted, chance, 1)[problem.components]
