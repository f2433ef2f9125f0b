"""The models that score all vertices at once, from the spectrum or from features."""

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.labelling.auto.walks import affordable_folds, cross_validated, guesses_of
from hyperweft.models.algebra import inverse_of, lengths_of
from hyperweft.models.gaussian_field import Filter, GaussianField
from hyperweft.models.kernel_ridge import KernelRidge
from hyperweft.models.linear_svm import SHARPNESS
from hyperweft.models.principal_components import unit_components
from hyperweft.models.random_walk import RandomWalk
from hyperweft.tables.neighbours import nearest_neighbours

# Fewer components of the features are kept where the vertices times those would pass the limit.
MAX_COMPONENTS, MAX_ENTRIES, LEAST_COMPONENTS = 256, 5 * 10**7, 32
NEIGHBOURS, EIGENVECTORS = 10, 128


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
    positions, targets, mean = problem.known.positions, problem.targets, problem.mean
    smooth = problem.walk.walk(points, 4, decay=0.6)
    smooth /= lengths_of(smooth)
    found = []
    for name, each in (("features", points), ("smoothed features", smooth)):
        model, held_out = KernelRidge.fit(each[positions], targets, problem.folds(1))
        scores = model.predict(each)
        if problem.kind == "category":  # Or squared errors would favour the firmer self-training.
            held_out, scores = (
                softmax(SHARPNESS * (s + mean), 2) - mean for s in (held_out, scores)
            )
        found.append(Candidate(f"kernel ridge on {name}", (1,), held_out, scores))
    if problem.kind != "category":
        return found

    smooth -= smooth.mean(axis=0)
    gram, leading = smooth.T @ smooth, [Filter(variances**1.5, 2.0)]
    ridge = (gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    projection = inverse_of(gram + ridge)[0].astype(np.float32)
    wider = RandomWalk(_with_neighbours(problem, points))

    def run(training: np.ndarray) -> np.ndarray:
        field = GaussianField.fit(None, leading, smooth[positions[training]], targets[training])[0]
        scores = field.at(smooth)[0]
        for _ in range(2):  # Fit the features of all vertices to the guesses so far.
            scores = smooth @ (projection @ (smooth.T @ guesses_of(problem, scores, training)))
        guesses = guesses_of(problem, scores, training) * wider.roots[:, None]
        return np.array([scores, wider.contrast(wider.walk(guesses, 8, decay=0.85))])

    held_out, scores = cross_validated(problem, run, affordable_folds(problem))
    name = "self-training on smoothed features"
    return [*found, Candidate(name, (5, 5), held_out, scores, affinity=1)]


def feature_points(
    features: np.ndarray | sp.csr_array, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of unit length along the principal axes, and the variance along each."""
    count = int(np.clip(MAX_ENTRIES // features.shape[0], LEAST_COMPONENTS, MAX_COMPONENTS))
    return unit_components(features, count, rng)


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
