"""Vertex features: fields on their principal axes, as they are and smoothed over the edges."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.labelling.auto.models.base import inverse_of, lengths_of, targets_of
from hyperweft.labelling.auto.models.field import Field, Filter
from hyperweft.labelling.auto.models.walks import Walker, by_folds, guesses_of
from hyperweft.tables.neighbours import nearest_neighbours, principal_axes

# Fewer axes are kept where the vertices times the axes would pass the second limit.
MAX_AXES, MAX_ENTRIES, LEAST_AXES = 256, 5 * 10**7, 32
# Features that fill less than this share of the matrix are counts.
COUNTS_DENSITY = 0.2
MAX_SCORE = 4.0
NEIGHBOURS = 10
SMOOTHING_STEPS, SMOOTHING_DECAY = 4, 0.6
SPREADING_STEPS, SPREADING_DECAY = 8, 0.85
SELF_TRAINING_ROUNDS = 2


def standardised(features: Any) -> Any:
    """Counts become sparse TF-IDF rows of unit length; anything else, dense standard scores."""
    n, width = features.shape
    entries = features.data if sp.issparse(features) else features
    if np.count_nonzero(np.abs(entries) > 0) < COUNTS_DENSITY * n * width:
        counts = sp.csr_array(features, dtype=float, copy=True)
        counts.data[np.isnan(counts.data)] = 0
        counts.eliminate_zeros()
        # Columns that no row uses are dropped, so that memory does not follow the width.
        _, columns, uses = np.unique(counts.indices, return_inverse=True, return_counts=True)
        damped = np.sign(counts.data) * np.log1p(np.abs(counts.data))
        weighted = damped * (1 + np.log((1 + n) / (1 + uses)))[columns]
        counts = sp.csr_array((weighted, columns, counts.indptr), (n, max(len(uses), 1)))
        lengths = np.sqrt((counts * counts).sum(axis=1)).clip(min=1e-150)
        return (sp.diags_array(1 / lengths) @ counts).astype(np.float32)
    dense = np.ma.masked_invalid(features.toarray() if sp.issparse(features) else features)
    dense = dense / np.abs(dense).max(axis=0)  # Squares must not overflow.
    scores = (dense - dense.mean(axis=0)) / dense.std(axis=0)
    return scores.filled(0).clip(-MAX_SCORE, MAX_SCORE).astype(np.float32)


@dataclass
class Features:
    """A `VertexModel`."""

    name: str
    priors: tuple[float, ...]
    held_out: np.ndarray
    scores: np.ndarray
    affinity: int
    field: Field
    coordinates: np.ndarray

    def influence(self, position: int) -> np.ndarray:
        return self.field.influence(self.coordinates[[position]])[[0] * len(self.priors)]

    def directions(self, positions: np.ndarray) -> np.ndarray:
        return self.field.directions(self.coordinates[positions])


def feature_models(
    hypergraph: Hypergraph,
    walker: Walker,
    known: KnownLabels,
    features: Any,
    rng: np.random.Generator,
) -> list[Features]:
    """The features alone; and smoothed, self-trained and spread over edges and neighbours."""
    plain, variances = _principal_components(features, rng)
    even, leading = Filter(np.ones_like(variances), 0.5), Filter(variances**1.5, 2.0)
    alone = Field(plain[known.positions], targets_of(known), [even, leading])

    smooth = walker.walk(plain, SMOOTHING_STEPS, decay=SMOOTHING_DECAY)
    smooth /= lengths_of(smooth)
    smooth -= smooth.mean(axis=0)
    gram = smooth.T @ smooth
    ridge = (gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    projection = inverse_of(gram + ridge)[0].astype(np.float32)
    wider = Walker.of(_with_neighbours(hypergraph, walker, plain, rng))

    def field_of(labels: KnownLabels) -> Field:
        return Field(smooth[labels.positions], targets_of(labels), [leading])

    def run(labels: KnownLabels) -> np.ndarray:
        scores = field_of(labels).scores(smooth)[0]
        for _ in range(
            SELF_TRAINING_ROUNDS
        ):  # Fit the features of all vertices to the guesses so far.
            scores = smooth @ (projection @ (smooth.T @ guesses_of(scores, labels)))
        spread = wider.spread_guesses(scores, labels, SPREADING_STEPS, SPREADING_DECAY)
        return np.array([scores, spread])

    held_out = by_folds(run, hypergraph, known, rng)
    return [
        Features("features", (0.5, 0.5), alone.held_out, alone.scores(plain), 0, alone, plain),
        Features(
            "features and edges", (5.0, 5.0), held_out, run(known), 1, field_of(known), smooth
        ),
    ]


def _principal_components(features: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows of unit length along the principal axes, and the variance along each."""
    count = int(np.clip(MAX_ENTRIES // features.shape[0], LEAST_AXES, MAX_AXES))
    projected = features @ principal_axes(features, count, rng)
    projected -= projected.mean(axis=0)
    variances, rotation = np.linalg.eigh(projected.T @ projected)
    projected = projected @ rotation
    return projected / lengths_of(projected), variances.astype(float).clip(min=0)


def _with_neighbours(
    hypergraph: Hypergraph, walker: Walker, points: np.ndarray, rng: np.random.Generator
) -> Hypergraph:
    """With an edge from each vertex to each of its nearest, together as heavy as the others."""
    nearest = nearest_neighbours(points, NEIGHBOURS, rng)
    pairs = np.column_stack([np.repeat(np.arange(len(points)), nearest.shape[1]), nearest.ravel()])
    entries = np.ones(pairs.size), pairs.ravel(), np.arange(len(pairs) + 1) * 2
    added = sp.csc_array(entries, (len(points), len(pairs)))
    degrees = walker.laplacian.degrees[walker.laplacian.active]
    weight = (degrees.mean() if len(degrees) else 1.0) / (2 * NEIGHBOURS)
    return Hypergraph.from_incidence(
        sp.hstack([hypergraph.incidence, added], format="csr"),
        np.append(hypergraph.weights, np.full(len(pairs), weight)),
    )
