"""The models that score all vertices at once: walks along the edges, with or without features."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.models.algebra import inverse_of, lengths_of
from hyperweft.models.folds import mean_of_others
from hyperweft.models.gaussian_field import Filter, GaussianField
from hyperweft.models.kernel_ridge import KernelRidge
from hyperweft.models.principal_components import unit_components
from hyperweft.models.random_walk import FAINTEST, ROUNDING, RandomWalk
from hyperweft.solvers import blocks
from hyperweft.tables.neighbours import nearest_neighbours

HORIZONS, OPPOSITE_STEPS = (2, 4, 8, 16, 32), 24
# The walk ends once doubling it changes less than this share of the labels.
SETTLED = 0.01
# Folds are as many as this much work allows, in pins times outputs for each step.
WORK, MAX_FOLDS = 3e6, 10
# How firmly guesses are held when they become the labels of another round.
FIRMNESS = 3.0
# Fewer components of the features are kept where the vertices times those would pass the limit.
MAX_COMPONENTS, MAX_ENTRIES, LEAST_COMPONENTS = 256, 5 * 10**7, 32
NEIGHBOURS, EIGENVECTORS = 10, 128

Run = Callable[[np.ndarray], np.ndarray]
"""From the numbers of some known labels to scores: variants by vertices by outputs."""


def walk_candidates(problem: Problem) -> list[Candidate]:
    """Walks among the alike and, unless the labels plainly favour those, among opposites."""
    walk, positions, is_class = problem.walk, problem.known.positions, problem.kind == "category"
    longest, far = _settled(problem)
    short, totals = max(longest // 4, 1), np.zeros(len(positions))

    def alike(training: np.ndarray) -> np.ndarray:
        near = walk.walk(sources := _masses(problem, training), short)
        whole = far
        if len(held := np.delete(np.arange(len(positions)), training)):
            whole = walk.walk(sources, longest - short, near)
            totals[held] = whole[positions[held]].sum(axis=1) * len(totals) / max(len(training), 1)
        if not is_class:
            return np.array([_mean_arrivals(walk, near), _mean_arrivals(walk, whole)])
        first = walk.contrast(whole)
        guesses = _guesses(problem, first, training) * walk.roots[:, None]
        return np.array(
            [walk.contrast(near), first, walk.contrast(walk.walk(guesses, longest // 2))]
        )

    walks = _cross_validated(problem, "random walks", (0.5, 1, 1)[: 2 + is_class], alike, 1)
    arrived = np.einsum("ij->i", far)
    walk.fill_in(walks.scores, problem.reached & (arrived <= FAINTEST))
    remoteness = _faintness(arrived, walk.roots), _faintness(totals, walk.roots[positions])
    found = [walks._replace(remoteness=remoteness)]
    if not is_class:
        return found
    # A walk scores departures from the classes' shares, so those are a model of their own.
    targets = problem.targets
    others = mean_of_others(targets, problem.folds(1).groups)
    shares = np.broadcast_to(targets.mean(axis=0), (1, *far.shape))
    found.append(Candidate("class shares", (0.02,), others[None], shares))
    # The margin of a held-out label over the best other class, against three standard errors.
    held, own = walks.held_out[-1], problem.labels > 0
    margins = held[own] - np.where(own, -np.inf, held).max(axis=1)
    if margins.sum() <= 3 * np.linalg.norm(margins) and problem.hypergraph.is_plain:
        found.append(
            _cross_validated(problem, "walks among opposites", (0.02,), _opposites(problem), -1)
        )
    return found


def spectrum_candidate(problem: Problem) -> Candidate:
    """Where edges are many, labels may follow eigenvectors that a walk has long forgotten."""
    laplacian = problem.walk.laplacian.on_components(1)
    count = min(EIGENVECTORS, int(laplacian.active.sum()) // 2)
    pairs = eigenpairs(laplacian, count + 1, 0.01, problem.rng)
    points, values = pairs.vectors[:, 1:].astype(np.float32), (1 - pairs.values[1:]).clip(min=1e-6)
    filters = Filter(1.0 * (np.arange(count) < count / 4), 0.1), Filter(values, 0.02)
    known = points[problem.known.positions]
    field, held_out = GaussianField.fit(None, filters, known, problem.targets, problem.groups)
    return Candidate(
        "Gaussian field on the spectrum", (1, 1), held_out, field.at(points), affinity=1
    )


def feature_candidates(
    problem: Problem, points: np.ndarray, variances: np.ndarray
) -> list[Candidate]:
    """The features alone; smoothed over the edges; and self-trained and spread over neighbours."""
    positions, targets = problem.known.positions, problem.targets
    smooth = problem.walk.walk(points, 4, decay=0.6)
    smooth /= lengths_of(smooth)
    found = []
    for name, each in (("features", points), ("smoothed features", smooth)):
        model, held_out = KernelRidge.fit(each[positions], targets, problem.folds(1))
        found.append(Candidate(f"kernel ridge on {name}", (1,), held_out, model.predict(each)))
    if problem.kind != "category":
        return found

    smooth -= smooth.mean(axis=0)
    gram, leading = smooth.T @ smooth, [Filter(variances**1.5, 2.0)]
    ridge = (gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    projection = inverse_of(gram + ridge)[0].astype(np.float32)
    wider = RandomWalk.of(_with_neighbours(problem, points))

    def run(training: np.ndarray) -> np.ndarray:
        field = GaussianField.fit(None, leading, smooth[positions[training]], targets[training])[0]
        scores = field.at(smooth)[0]
        for _ in range(2):  # Fit the features of all vertices to the guesses so far.
            scores = smooth @ (projection @ (smooth.T @ _guesses(problem, scores, training)))
        guesses = _guesses(problem, scores, training) * wider.roots[:, None]
        return np.array([scores, wider.contrast(wider.walk(guesses, 8, decay=0.85))])

    return [*found, _cross_validated(problem, "self-training on smoothed features", (5, 5), run, 1)]


def feature_points(
    features: np.ndarray | sp.csr_array, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of unit length along the principal axes, and the variance along each."""
    count = int(np.clip(MAX_ENTRIES // features.shape[0], LEAST_COMPONENTS, MAX_COMPONENTS))
    return unit_components(features, count, rng)


def _cross_validated(
    problem: Problem, name: str, priors: tuple[float, ...], run: Run, affinity: int
) -> Candidate:
    known, affordable = problem.known, WORK / (problem.hypergraph.n_pins * len(problem.mean))
    folds = problem.folds(int(np.clip(affordable, 2, MAX_FOLDS)))
    held_out = folds.held_out(lambda training, held: run(training)[:, known.positions[held]])
    return Candidate(name, priors, held_out, run(folds.order), affinity=affinity)


def _masses(problem: Problem, training: np.ndarray) -> np.ndarray:
    """What walks: a unit from each label, parted among its outputs and, if need be, a remainder."""
    if problem.kind == "category":
        return problem.sources(training)
    parts = problem.labels - problem.labels.min(axis=0)
    parts = parts / (parts.sum(axis=1).max() or 1)
    masses = np.zeros((problem.known.n_vertices, parts.shape[1] + 1), np.float32)
    masses[problem.known.positions[training]] = np.column_stack([parts, 1 - parts.sum(1)])[training]
    return masses


def _mean_arrivals(walk: RandomWalk, masses: np.ndarray) -> np.ndarray:
    """The mean of the labels that arrive, less what a walk without end would bring everywhere."""
    totals, level = masses.sum(axis=1, keepdims=True), walk.roots @ masses
    means = masses / totals.clip(min=FAINTEST) - level / max(level.sum(), FAINTEST)
    return means[:, :-1] * (totals > FAINTEST)


def _faintness(totals: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """From the mass that arrives. A walk without end would bring each vertex its √degree."""
    levels = totals / roots.clip(min=FAINTEST)
    return -np.log(
        levels + 1e-3 * levels[roots > 0].sum() / max(np.count_nonzero(roots), 1) + FAINTEST
    )


def _guesses(problem: Problem, scores: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Soft labels from scores: none where the scores are 0, and the truth where it is known."""
    lengths = lengths_of(scores)
    guesses = softmax(scores * (FIRMNESS / lengths), axis=1) * (lengths > 1e-12)
    guesses[problem.known.positions[training]] = problem.labels[training]
    return guesses


def _settled(problem: Problem) -> tuple[int, np.ndarray]:
    """The horizon at which to stop, and the walk that far."""
    masses = sources = _masses(problem, np.arange(len(problem.labels)))
    done, previous = 0, None
    for horizon in HORIZONS:
        masses, done = problem.walk.walk(sources, horizon - done, masses), horizon
        scores = problem.walk.contrast(masses)
        winners = np.where(lengths_of(scores)[:, 0] > 1e-12, scores.argmax(axis=1), -1)
        if previous is not None and (winners != previous).sum() < SETTLED * (winners >= 0).sum():
            break
        previous = winners
    return done, masses


def _opposites(problem: Problem) -> Run:
    walk = RandomWalk.of(problem.hypergraph, contrary=True)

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


def _with_neighbours(problem: Problem, points: np.ndarray) -> Hypergraph:
    """With an edge from each vertex to each of its nearest, together as heavy as the others."""
    hypergraph, laplacian = problem.hypergraph, problem.walk.laplacian
    nearest = nearest_neighbours(points, NEIGHBOURS, problem.rng)
    pairs = np.column_stack([np.repeat(np.arange(len(points)), nearest.shape[1]), nearest.ravel()])
    entries = np.ones(pairs.size), pairs.ravel(), np.arange(len(pairs) + 1) * 2
    weight = (laplacian.degrees.sum() or 1) / max(laplacian.active.sum(), 1) / (2 * NEIGHBOURS)
    return Hypergraph.from_incidence(
        sp.hstack([hypergraph.incidence, sp.csc_array(entries, (len(points), len(pairs)))], "csr"),
        np.append(hypergraph.weights, np.full(len(pairs), weight)),
    )
