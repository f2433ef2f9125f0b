"""Walks from the known labels: x ← y + P·x, which after t steps sums P⁰y to Pᵗy.

This is spreading with a horizon in place of a decay, so one run passes through every range.
Held-out scores come from running again without each fold of the labels.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.labelling.auto.models.base import folds_of, lengths_of
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers import blocks

HORIZONS = (2, 4, 8, 16, 32)
# The walk ends once doubling it changes less than this share of the labels.
SETTLED = 0.01
# Folds are as many as this much work allows, in pins times classes for each step.
WORK, MAX_FOLDS = 3e6, 10
# How firmly a first round's guesses are held when they become the sources of a second.
FIRMNESS = 3.0
OPPOSITE_STEPS = 24
FAINTEST, LEAST_LEVEL, ROUNDING = 1e-30, 1e-4, 1e-5


class Walker:
    """Steps to another member of an edge; or, if `contrary`, away from the edges' means."""

    def __init__(self, laplacian: Laplacian, contrary: bool = False) -> None:
        self.laplacian, self._operator = laplacian, laplacian.operator()
        self._step = {"scale": 1.0} if contrary else {"scale": -1.0, "shift": 1.0}
        self.roots = np.sqrt(laplacian.degrees / (laplacian.degrees.max() or 1)).astype(np.float32)

    @classmethod
    def of(cls, hypergraph: Hypergraph, contrary: bool = False) -> "Walker":
        # Zhou's L is largest on the vectors that sum to zero in every edge, whatever its size.
        return cls(Laplacian.of(hypergraph, "zhou" if contrary else "saito"), contrary)

    def walk(
        self, sources: np.ndarray, steps: int, start: np.ndarray | None = None, decay: float = 1.0
    ) -> np.ndarray:
        """Go on from `start`, by default the sources. No argument is changed."""
        rows = np.flatnonzero(np.einsum("ij,ij->i", sources, sources))
        sparse, few = 4 * len(rows) < len(sources), sources[rows]
        step = {name: decay * value for name, value in self._step.items()}
        values, spare = sources if start is None else start, [np.empty_like(sources) for _ in "ab"]
        for turn in range(steps):
            values = self._operator.apply(values, spare[turn % 2], **step)
            if sparse:
                values[rows] += few
            else:
                blocks.add_multiple(values, 1.0, sources)
        return values

    def contrast(self, masses: np.ndarray) -> np.ndarray:
        """Scores from the mass of each class at each vertex; 0 where none has arrived.

        A walk levels every class towards its share of the whole, so what counts is the departure
        from that share, in units of its noise. Large departures are damped, and the whole is
        brought to unit size.
        """
        totals = np.einsum("ij->i", masses)
        arrived = (totals > FAINTEST) & (self.roots > 0)
        level = blocks.gram(self.roots[:, None], masses)[0]
        level = level / max(level.sum(), FAINTEST)
        # A class whose labels are in no edge must still count against what has arrived.
        level = (level * (1 - LEAST_LEVEL) + LEAST_LEVEL / len(level)).astype(np.float32)
        scores = masses / totals.clip(min=FAINTEST)[:, None]
        scores -= level
        scores /= np.sqrt(level)
        lengths = lengths_of(scores)
        scores *= (arrived[:, None] & (lengths > ROUNDING)) / np.sqrt(lengths)
        scores /= np.sqrt(blocks.inner(scores, scores) / max(arrived.sum(), 1)) or 1
        return scores

    def spread_guesses(
        self, scores: np.ndarray, known: KnownLabels, steps: int, decay: float = 1.0
    ) -> np.ndarray:
        """A second round, in which every vertex that has a score is a source."""
        sources = guesses_of(scores, known) * self.roots[:, None]
        return self.contrast(self.walk(sources, steps, decay=decay))

    def arrivals(self, position: int, horizons: list[int]) -> np.ndarray:
        """For each horizon, what each vertex sends to one. P is symmetric, so walk from there."""
        source = np.zeros((len(self.roots), 1), np.float32)
        source[position] = 1
        return np.array([self.walk(source, steps)[:, 0] for steps in horizons])


@dataclass
class Walks:
    """A `VertexModel` with a variant for each horizon."""

    name: str
    priors: tuple[float, ...]
    held_out: np.ndarray
    scores: np.ndarray
    affinity: int
    horizons: list[int]
    hypergraph: Hypergraph
    positions: np.ndarray

    def influence(self, position: int) -> np.ndarray:
        walker = Walker.of(self.hypergraph, contrary=self.affinity < 0)
        return walker.arrivals(position, self.horizons)[:, self.positions]

    def directions(self, positions: np.ndarray) -> None:
        return None


def walks(
    hypergraph: Hypergraph,
    walker: Walker,
    known: KnownLabels,
    reached: np.ndarray,
    rng: np.random.Generator,
) -> list[Walks]:
    """Walks among the alike and, unless the labels plainly favour those, among opposites."""
    longest, far = _settle(walker, known)
    horizons = [max(longest // 4, 1), longest, longest + longest // 2]

    def alike(labels: KnownLabels) -> np.ndarray:
        sources = labels.indicators(np.float32)
        near = walker.walk(sources, horizons[0])
        whole = far if labels is known else walker.walk(sources, longest - horizons[0], near)
        first = walker.contrast(whole)
        second = walker.spread_guesses(first, labels, longest // 2)
        return np.array([walker.contrast(near), first, second])

    scores, held_out = alike(known), by_folds(alike, hypergraph, known, rng)
    _fill_in(scores, walker, reached & (np.einsum("ij->i", far) <= FAINTEST))
    found = [
        Walks("walks", (0.5, 1.0, 1.0), held_out, scores, 1, horizons, hypergraph, known.positions)
    ]
    if not _agree(held_out[-1], known.codes):
        found.append(_opposites(hypergraph, known, rng))
    return found


def by_folds(
    run: Callable[[KnownLabels], np.ndarray],
    hypergraph: Hypergraph,
    known: KnownLabels,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each known vertex's scores from `run` on the labels outside its fold."""
    affordable = WORK / (hypergraph.n_pins * len(known.classes))
    folds = folds_of(known.codes, int(np.clip(affordable, 2, MAX_FOLDS)), rng)
    parts = []
    for fold in range(count := folds.max() + 1):
        report("Holding out labels", fold / count)
        parts.append(run(known.select(folds != fold))[:, known.positions[folds == fold]])
    return np.concatenate(parts, axis=1)[:, np.argsort(np.argsort(folds, kind="stable"))]


def guesses_of(scores: np.ndarray, known: KnownLabels) -> np.ndarray:
    """Soft labels from scores: none where the scores are 0, and the truth where it is known."""
    lengths = lengths_of(scores)
    guesses = np.exp(scores * (FIRMNESS / lengths))
    guesses *= (lengths > 1e-12) / np.einsum("ij->i", guesses)[:, None]
    guesses[known.positions] = known.codes[:, None] == np.arange(len(known.classes))
    return guesses


def _settle(walker: Walker, known: KnownLabels) -> tuple[int, np.ndarray]:
    """The horizon at which to stop, and the walk that far."""
    sources = known.indicators(np.float32)
    masses, done, previous = sources, 0, None
    for horizon in HORIZONS:
        masses, done = walker.walk(sources, horizon - done, masses), horizon
        scores = walker.contrast(masses)
        winners = np.where(lengths_of(scores)[:, 0] > 1e-12, scores.argmax(axis=1), -1)
        if previous is not None and (winners != previous).sum() < SETTLED * (winners >= 0).sum():
            break
        previous = winners
    return done, masses


def _fill_in(scores: np.ndarray, walker: Walker, distant: np.ndarray) -> None:
    """Beyond the horizon, a vertex takes the scores of the nearest vertex within it."""
    within = lengths_of(scores[-1])[:, 0] > 1e-12
    beyond = np.flatnonzero(distant & walker.laplacian.active & ~within)
    if len(beyond) and within.any():
        usable = walker.laplacian.couplings > 0
        nearest = walker.laplacian.backend.nearest(np.flatnonzero(within), usable)[beyond]
        scores[:, beyond[nearest >= 0]] = scores[:, nearest[nearest >= 0]]


def _agree(held_out: np.ndarray, codes: np.ndarray) -> bool:
    """Whether held-out labels score above every other class, by three standard errors."""
    own = codes[:, None] == np.arange(held_out.shape[1])
    margins = held_out[own] - np.where(own, -np.inf, held_out).max(axis=1)
    return bool(margins.sum() > 3 * np.linalg.norm(margins))


def _opposites(hypergraph: Hypergraph, known: KnownLabels, rng: np.random.Generator) -> Walks:
    walker = Walker.of(hypergraph, contrary=True)

    def run(labels: KnownLabels) -> np.ndarray:
        sources = labels.indicators(np.float32)
        # Balanced, or else holding out a label would make its class the rarer, and give it away.
        roots = walker.roots[labels.positions]
        sources[labels.positions] -= roots @ sources[labels.positions] / (roots.sum() or 1)
        scores = walker.walk(sources, OPPOSITE_STEPS)
        lengths = lengths_of(scores)
        scores *= (lengths > ROUNDING) / lengths**0.75
        scores[labels.positions] = 0
        return scores[None] / (np.sqrt(blocks.inner(scores, scores) / len(scores)) or 1)

    held_out, horizons = by_folds(run, hypergraph, known, rng), [OPPOSITE_STEPS]
    return Walks(
        "opposites", (0.02,), held_out, run(known), -1, horizons, hypergraph, known.positions
    )
