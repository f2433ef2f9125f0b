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
from hyperweft.clustering.likelihood import MIXINGS, TINY, Likelihood, label_cost, log_rising
from hyperweft.clustering.refinement import Fit, softmax

COARSE_MIXINGS = MIXINGS[MIXINGS <= 64][::3]
TELLING_SHARES = np.array([0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.65, 0.8, 1 - 1e-6])
ROUNDS = 4
# A vertex is doubtful if its other clusters have this probability in all.
DOUBT = 1e-4
CHUNK_ENTRIES = 2**17


class Background(NamedTuple):
    """The best `saving`, when a share `telling` of the edges follow the clusters at `mixing`."""

    saving: float
    mixing: float
    telling: float
    shares: np.ndarray


def fit_background(model: Likelihood, labels: np.ndarray, k: int) -> Background:
    volumes = np.bincount(labels + 1, model.degrees, k + 1)[1:] + TINY
    shares = (volumes / volumes.sum()).clip(min=TINY)
    gains = model.backend.sum_over_shards(_gains, (model.weights,), labels, shares)
    row, column = np.unravel_index(gains.argmax(), gains.shape)
    saving = float(gains.max()) - label_cost(np.bincount(labels + 1)[1:])
    return Background(saving, float(COARSE_MIXINGS[row]), float(TELLING_SHARES[column]), shares)


def revise(model: Likelihood, fit: Fit) -> Fit:
    """Move doubtful vertices for as long as that fits better; `fit` itself, if nothing does."""
    k, doubts = fit.memberships.shape[1], 1 - fit.memberships.max(axis=1)
    if doubts[model.active].mean() < 10 * DOUBT:
        return fit
    doubtful = np.flatnonzero(model.active & (doubts > DOUBT))
    background = fit_background(model, fit.labels, k)
    if background.saving <= fit.saving or background.telling == TELLING_SHARES[-1]:
        return fit
    for _ in range(ROUNDS):
        arguments = fit.labels, doubtful, background
        scores = model.backend.sum_over_shards(_scores, (model.weights,), *arguments)
        sizes = np.bincount(fit.labels + 1, minlength=k + 1)[1:]
        labels, memberships = fit.labels.copy(), fit.memberships.copy()
        memberships[doubtful] = softmax((scores + np.log(sizes + TINY)).T).T
        labels[doubtful] = memberships[doubtful].argmax(axis=1)
        before, background = background, fit_background(model, labels, k)
        if background.saving < before.saving:
            break
        fit = replace(fit, labels=labels, memberships=memberships, saving=background.saving)
        if background.saving == before.saving:
            break
    return fit


def _counts(shard: Any, labels: np.ndarray, k: int) -> sp.csr_array:
    return shard.pins.by_edge.matrix(np.int32) @ class_matrix(labels, k).astype(np.int32)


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


def _gains(shard: Any, weights: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of all edges, by mixing and by the share that is telling."""

    def gains(ratios: np.ndarray) -> list[float]:
        top = ratios.clip(min=0)
        follows, ignores = np.exp((ratios - top).clip(min=-50)), np.exp(-top.clip(max=50))
        return [
            (weights * (top + np.log(telling * follows + (1 - telling) * ignores))).sum()
            for telling in TELLING_SHARES
        ]

    counts = _counts(shard, labels, len(shares))
    return np.array(in_parallel(gains, _log_ratios(counts, shares, COARSE_MIXINGS)))


def _scores(
    shard: Any, weights: np.ndarray, labels: np.ndarray, vertices: np.ndarray, model: Background
) -> np.ndarray:
    """As `Likelihood.scores`, with each edge trusted as far as its other members agree."""
    k, mixing = len(model.shares), model.mixing
    counts = _counts(shard, labels, k)
    (ratios,) = _log_ratios(counts, model.shares, np.array([mixing]))
    ratios += np.log(model.telling / (1 - model.telling))
    spans, pins = counts.sum(axis=1) - 1 + mixing, shard.pins.by_vertex.take(vertices).matrix()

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
