"""Random walks from the known labels, as candidates for the stack."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import softmax

from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.models.algebra import has_length, lengths_of
from hyperweft.models.folds import Folds, mean_of_others
from hyperweft.models.random_walk import FAINTEST, ROUNDING, RandomWalk
from hyperweft.solvers import blocks

HORIZONS, OPPOSITE_STEPS = (2, 4, 8, 16, 32), 24
# The walk ends once doubling it changes less than this share of the labels.
SETTLED = 0.01
# Folds are as many as this much work allows, in pins times outputs for each step.
WORK, MAX_FOLDS = 3e6, 10
# With this share of this many held-out labels right, no other walk is worth holding out.
NEARLY_ALL, MANY_LABELS = 0.98, 1_000
# How firmly guesses are held when they become the labels of another round.
FIRMNESS = 3.0

Run = Callable[[np.ndarray], np.ndarray]
"""From the numbers of some known labels to scores: variants by vertices by outputs."""


def walk_candidates(problem: Problem) -> list[Candidate]:
    """Walks among the alike and, unless the labels plainly favour those, among opposites."""
    found = [walks := _alike(problem)]
    if problem.kind != "category":
        return found
    # A walk scores departures from the classes' shares, so those are a model of their own.
    targets = problem.targets
    others = mean_of_others(targets, problem.folds(1).groups)
    shares = np.broadcast_to(targets.mean(axis=0), walks.scores[:1].shape)
    found.append(Candidate("class shares", (0.02,), others[None], shares))
    # The margin of a held-out label over the best other class, against three standard errors.
    held, own = walks.held_out[-1], problem.labels > 0
    margins = held[own] - np.where(own, -np.inf, held).max(axis=1)
    if margins.sum() <= 3 * np.linalg.norm(margins) and problem.hypergraph.is_plain:
        scores = cross_validated(problem, _opposites(problem), affordable_folds(problem))
        found.append(Candidate("walks among opposites", (0.02,), *scores, affinity=-1))
    return found


def affordable_folds(problem: Problem) -> Folds:
    count = WORK / (problem.hypergraph.n_pins * len(problem.mean))
    return problem.folds(int(np.clip(count, 2, MAX_FOLDS)))


def cross_validated(problem: Problem, run: Run, folds: Folds) -> tuple[np.ndarray, np.ndarray]:
    """The held-out scores of the known labels, and the scores of all vertices."""
    positions = problem.known.positions
    return folds.held_out(lambda kept, held: run(kept)[:, positions[held]]), run(folds.order)


def guesses_of(problem: Problem, scores: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Soft labels from scores: none where the scores are 0, and the truth where it is known."""
    guesses = np.empty_like(scores)

    def guess(rows: slice) -> None:
        lengths = lengths_of(scores[rows])
        guesses[rows] = softmax(scores[rows] * (FIRMNESS / lengths), axis=1) * (lengths > 1e-12)

    by_chunks(guess, scores)
    guesses[problem.known.positions[training]] = problem.labels[training]
    return guesses


def _alike(problem: Problem) -> Candidate:
    """A walk is linear in its labels, so the folds walk side by side, and are then summed."""
    walk, positions, folds = problem.walk, problem.known.positions, affordable_folds(problem)
    sources = _masses(problem, folds)
    longest, far = _settled(walk, sources)
    flat, every = sources.reshape(len(sources), -1), np.arange(sources.shape[1])
    scored = walk.contrast if problem.kind == "category" else walk.means

    def summed(masses: np.ndarray, training: np.ndarray) -> np.ndarray:
        used = np.isin(every, folds.numbers[training]).astype(np.float32)
        return rowwise(
            lambda part: np.einsum("ifo,f->io", part, used), masses.reshape(sources.shape)
        )

    def again(first: np.ndarray, training: np.ndarray) -> np.ndarray:
        """A second round, in which every vertex that has a score is a source."""
        guesses = rowwise(np.multiply, guesses_of(problem, first, training), walk.roots[:, None])
        return walk.contrast(walk.walk(guesses, longest // 2))

    def run(training: np.ndarray) -> np.ndarray:
        scores = [scored(summed(near, training)), scored(summed(far, training))]
        if problem.kind == "category":
            scores.append(again(scores[1], training))
        return np.array(scores)

    from_others = np.einsum("ifo,if->io", far[positions], folds.numbers[:, None] != every)
    if _nearly_all_right(problem, from_others):
        held_out = folds.held_out(
            lambda kept, held: scored(summed(far, kept))[None, positions[held]]
        )
        scores = again(scored(summed(far, folds.order)), folds.order)[None]
    else:
        near = walk.walk(flat, max(longest // 4, 1))
        held_out, scores = cross_validated(problem, run, folds)
    arrived = rowwise(partial(np.einsum, "ifo->i"), far)
    walk.fill_in(scores, problem.reached & (arrived <= FAINTEST))
    totals = from_others.sum(axis=1) * len(every) / max(len(every) - 1, 1)
    remoteness = _faintness(arrived, walk.roots), _faintness(totals, walk.roots[positions])
    priors = (0.5, 1, 1)[: len(scores)]
    return Candidate("random walks", priors, held_out, scores, affinity=1, remoteness=remoteness)


def _nearly_all_right(problem: Problem, masses: np.ndarray) -> bool:
    if problem.kind != "category" or len(masses) < MANY_LABELS:
        return False
    winners = (masses / problem.labels.sum(axis=0)).argmax(axis=1)
    return bool(np.mean(winners == problem.known.codes) >= NEARLY_ALL)


def _masses(problem: Problem, folds: Folds) -> np.ndarray:
    """Vertices by folds by outputs: a unit from each label, with a remainder if it is no class."""
    parts = problem.labels
    if problem.kind != "category":
        parts = parts - parts.min(axis=0)
        parts /= parts.sum(axis=1).max() or 1
        parts = np.column_stack([parts, 1 - parts.sum(axis=1)])
    masses = np.zeros((problem.known.n_vertices, folds.numbers.max() + 1, parts.shape[1]), "f")
    masses[problem.known.positions, folds.numbers] = parts
    return masses


def _settled(walk: RandomWalk, sources: np.ndarray) -> tuple[int, np.ndarray]:
    """The horizon at which to stop, and the walk that far."""
    masses = flat = sources.reshape(len(sources), -1)
    done, previous = 0, None
    for horizon in HORIZONS:
        masses, done = walk.walk(flat, horizon - done, masses), horizon
        totals = rowwise(partial(np.einsum, "ifo->io"), masses.reshape(sources.shape))
        winners = rowwise(
            lambda part: np.where(has_length(part), part.argmax(axis=1), -1), walk.contrast(totals)
        )
        if previous is not None and (winners != previous).sum() < SETTLED * (winners >= 0).sum():
            break
        previous = winners
    return done, masses.reshape(sources.shape)


def _faintness(totals: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """From the mass that arrives. A walk without end would bring each vertex its √degree."""
    levels = totals / roots.clip(min=FAINTEST)
    return -np.log(
        levels + 1e-3 * levels[roots > 0].sum() / max(np.count_nonzero(roots), 1) + FAINTEST
    )


def _opposites(problem: Problem) -> Run:
    walk = RandomWalk(problem.hypergraph, contrary=True)

    def run(training: np.ndarray) -> np.ndarray:
        sources, at = problem.sources(training), problem.known.positions[training]
        # Balanced, or else holding out a label would make its class the rarer, and give it away.
        sources[at] -= walk.roots[at] @ sources[at] / (walk.roots[at].sum() or 1)
        scores = walk.walk(sources, OPPOSITE_STEPS)
        lengths = lengths_of(scores)
        scores *= (lengths > ROUNDING) / lengths**0.75
        scores[at] = 0
        return scores[None] / (np.sqrt(blocks.inner(scores, scores) / len(scores)) or 1)

    return run
