"""Edges that ignore the clusters.

One mixing cannot describe pure edges beside random ones: it trusts chance meetings in the random
edges too much, and the pure edges too little. So the chosen division is revised under a model in
which only a share of the edges follows the clusters. Leaving a vertex out then costs logarithms
for each pin, so only doubtful vertices are looked at again.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.basics.threads import in_parallel
from hyperweft.clustering.auto.refinement import SETTLED, Fit, softmax
from hyperweft.core.pins import Pattern
from hyperweft.models.dirichlet_multinomial import (
    MIXINGS,
    TINY,
    DirichletMultinomial,
    label_cost,
    log_rising,
)

COARSE_MIXINGS = MIXINGS[MIXINGS <= 64][::3]
TELLING_SHARES = np.array([0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.65, 0.8, 1 - 1e-6])
ROUNDS = 8
# A vertex is doubtful if its other clusters have this probability in all.
DOUBT = 1e-4
CHUNK_ENTRIES = 2**17
# Edges are pooled by their log odds, in this many steps a nat, up to so many nats either way.
STEPS, REACH = 64, 25
# Of more edges than twice this, a sample stands for those with few members.
SAMPLE, FEW = 2**17, 50


class Background(NamedTuple):
    """The best `saving`, when a share `telling` of the edges follow the clusters at `mixing`."""

    saving: float
    mixing: float
    telling: float
    shares: np.ndarray


def fit_background(model: DirichletMultinomial, labels: np.ndarray, k: int) -> Background:
    volumes = np.bincount(labels + 1, model.degrees, k + 1)[1:] + TINY
    shares = (volumes / volumes.sum()).clip(min=TINY)
    stride = model.backend.n_edges // SAMPLE
    gains = model.backend.sum_over_shards(_gains, (model.weights,), labels, shares, stride)
    row, column = np.unravel_index(gains.argmax(), gains.shape)
    saving = float(gains.max()) - label_cost(np.bincount(labels + 1)[1:])
    return Background(saving, float(COARSE_MIXINGS[row]), float(TELLING_SHARES[column]), shares)


def revise(model: DirichletMultinomial, fit: Fit) -> Fit:
    """Move doubtful vertices for as long as that fits better; `fit` itself, if nothing does."""
    k = fit.memberships.shape[1]
    doubtful = np.flatnonzero(model.active & (fit.memberships.max(axis=1) < 1 - DOUBT))
    if not len(doubtful):
        return fit
    background = fit_background(model, fit.labels, k)
    if background.saving <= fit.saving or background.telling == TELLING_SHARES[-1]:
        return fit
    fit = replace(fit, memberships=fit.memberships.copy(), saving=background.saving)
    for _ in range(ROUNDS):
        arguments = fit.labels, doubtful, background
        scores = model.backend.sum_over_shards(_scores, (model.weights,), *arguments)
        sizes = np.bincount(fit.labels + 1, minlength=k + 1)[1:]
        labels, memberships = fit.labels.copy(), softmax((scores + np.log(sizes + TINY)).T).T
        labels[doubtful] = memberships.argmax(axis=1)
        settled = np.count_nonzero(labels != fit.labels) < SETTLED * sizes.sum()
        if not settled:
            background = fit_background(model, labels, k)
            if background.saving <= fit.saving:
                break
        fit.memberships[doubtful] = memberships
        fit = replace(fit, labels=labels, saving=background.saving)
        if settled:
            break
    return fit


def _counts(edges: Pattern, labels: np.ndarray, k: int) -> sp.csr_array:
    return edges.matrix(np.int32) @ class_matrix(labels, k).astype(np.int32)


def _log_ratios(counts: sp.csr_array, shares: np.ndarray, mixings: np.ndarray) -> list[np.ndarray]:
    """For each mixing and edge, the log odds that it follows the clusters and not chance."""
    k, sizes = len(shares), counts.sum(axis=1)
    # Few pairs of count and cluster occur, and the gamma function is slow.
    keys = counts.data.astype(np.int64) * k + counts.indices
    occurs = np.bincount(keys) > 0
    kinds, columns = np.flatnonzero(occurs), (occurs.cumsum() - 1)[keys]
    uses = sp.csr_array((np.ones(len(keys)), columns, counts.indptr), (len(sizes), len(kinds)))
    all_sizes = np.arange(sizes.max(initial=0) + 1)
    return [
        uses @ log_rising(mixing * shares[kinds % k], kinds // k)
        - log_rising(mixing, all_sizes)[sizes]
        for mixing in mixings
    ]


def _gains(
    shard: Any, weights: np.ndarray, labels: np.ndarray, shares: np.ndarray, stride: int
) -> np.ndarray:
    """The log likelihood ratio of all edges, by mixing and by the share that is telling."""
    edges = shard.pins.by_edge
    if stride > 1:
        copies = (edges.lengths > FEW).astype(float)
        copies[::stride] = np.where(copies[::stride], 1, stride)
        kept = np.flatnonzero(copies)
        edges, weights = edges.take(kept), weights[kept] * copies[kept]

    def gains(ratios: np.ndarray) -> np.ndarray:
        # The gain is convex, so taking it at the mean of each pool can only understate it.
        pools = ((ratios.clip(-REACH, REACH) + REACH) * STEPS).astype(int)
        totals, sums = np.bincount(pools, weights), np.bincount(pools, weights * ratios)
        totals, sums = totals[totals > 0], sums[totals > 0]
        telling = TELLING_SHARES[:, None]
        return np.logaddexp(np.log(telling) + sums / totals, np.log1p(-telling)) @ totals

    counts = _counts(edges, labels, len(shares))
    return np.array(in_parallel(gains, _log_ratios(counts, shares, COARSE_MIXINGS)))


def _scores(
    shard: Any, weights: np.ndarray, labels: np.ndarray, vertices: np.ndarray, model: Background
) -> np.ndarray:
    """As the model's `scores`, with each edge trusted as far as its other members agree."""
    k, mixing = len(model.shares), model.mixing
    pins = shard.pins.by_vertex.take(vertices).matrix()
    touched = np.flatnonzero(pins.sum(axis=0))
    counts = _counts(shard.pins.by_edge.take(touched), labels, k)
    pins, weights = pins[:, touched], weights[touched]
    (ratios,) = _log_ratios(counts, model.shares, np.array([mixing]))
    ratios += np.log(model.telling / (1 - model.telling))
    spans = counts.sum(axis=1) - 1 + mixing

    def work(bounds: tuple[int, int]) -> np.ndarray:
        part = pins[slice(*bounds)]
        edges, each = part.indices, np.arange(part.nnz)
        own = np.repeat(labels[vertices[slice(*bounds)]], np.diff(part.indptr))
        others = counts[edges].toarray()
        others[each, own] -= 1
        lifts = (others / model.shares + mixing) / spans[edges, None]
        odds = np.exp(ratios[edges].clip(-50, 50)) / lifts[each, own]
        by_vertex = sp.csr_array((weights[edges], each, part.indptr), (part.shape[0], part.nnz))
        return by_vertex @ np.log1p(odds[:, None] * lifts)

    cuts = np.searchsorted(pins.indptr, np.arange(0, pins.nnz, 1 + CHUNK_ENTRIES // k))
    return np.vstack(in_parallel(work, pairwise(np.unique([0, *cuts, len(vertices)]))))
