"""The Dirichlet-multinomial model of edges, given a division of the vertices.

Each edge draws its own mix of the clusters from a Dirichlet distribution with mean p, the
clusters' shares of the volume, and then its members from that mix, in proportion to degree. The
one parameter, the concentration or mixing α, is small where edges keep to one cluster and infinite
where they ignore the clusters. Given its other members, an edge favours cluster c for a vertex by

    1 + (the other members in c) / (α·p_c).

On a graph this is a degree-corrected planted partition.

Mosimann (1962), On the compound multinomial distribution, the multivariate β-distribution, and
correlations among proportions. Biometrika 49.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from hyperweft.backends.interface import Backend
from hyperweft.solvers import blocks

MIXINGS = 2 ** np.arange(-6, 16, 0.5)
# Clusters go through the pins this many at a time, which bounds the memory for each edge.
PANEL = 8
TINY = 1e-12


class Evidence(NamedTuple):
    """The nats that a division saves on the edges, less its own cost, at the best mixing."""

    saving: float
    mixing: float


@dataclass(frozen=True, eq=False)
class DirichletMultinomial:
    """The model of the `active` vertices, in which each edge counts `weights` times."""

    backend: Backend
    weights: np.ndarray
    active: np.ndarray

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.backend.vertex_sums(self.weights)

    def evidence(self, labels: np.ndarray) -> Evidence:
        """Compare hard labels with one cluster. Chance saves t nats with probability under e⁻ᵗ."""
        sizes = np.bincount(labels + 1)[1:]
        if np.count_nonzero(sizes) == 1 or not self.degrees.any():
            return Evidence(0.0, MIXINGS[-1])
        # Slot offsets[c] + j holds the weight of the edges with j members in cluster c.
        offsets = np.append(0, np.cumsum(sizes + 1))
        tally = self.backend.tally(labels, offsets, self.weights)
        slots = np.flatnonzero(tally)
        clusters = np.searchsorted(offsets, slots, "right") - 1
        volumes = np.bincount(labels + 1, self.degrees)[1:]
        counts, shares = slots - offsets[clusters], volumes[clusters] / volumes.sum()
        gains = log_rising(np.outer(MIXINGS, shares), counts) @ tally[slots] - self._normalisers
        return Evidence(float(gains.max()) - label_cost(sizes), float(MIXINGS[gains.argmax()]))

    @cached_property
    def _normalisers(self) -> np.ndarray:
        by_size = np.bincount(self.backend.edge_sizes(), self.weights)
        sizes = np.flatnonzero(by_size)
        return log_rising(MIXINGS[:, None], sizes) @ by_size[sizes]

    def scores(self, memberships: np.ndarray, mixing: float) -> np.ndarray:
        """For each vertex and cluster, the log of the factor by which the others favour it."""
        return self.backend.sum_over_shards(
            _scores, (self.weights,), memberships, self._pseudocounts(memberships, mixing)
        )

    def _pseudocounts(self, memberships: np.ndarray, mixing: float) -> np.ndarray:
        volumes = blocks.gram(self.degrees[:, None].astype(np.float32), memberships)[0] + TINY
        return (mixing * volumes / volumes.sum()).clip(min=TINY).astype(np.float32)


def label_cost(sizes: np.ndarray) -> float:
    """The nats that name a division, if its sizes are unknown and its clusters' order is free."""
    k = np.count_nonzero(sizes)
    return float(gammaln(sizes.sum() + k) - gammaln(sizes + 1).sum() - gammaln([k, k + 1]).sum())


def log_rising(start: np.ndarray | float, count: np.ndarray) -> np.ndarray:
    """The log of (1 + 1/start)(1 + 2/start)…, up to `count` − 1."""
    return gammaln(start + count) - gammaln(start) - count * np.log(start)


def _scores(
    shard: Backend, weights: np.ndarray, memberships: np.ndarray, pseudocounts: np.ndarray
) -> np.ndarray:
    """Leave each vertex out of its edges, by a chord of the logarithm that is exact at 0 and 1.

    The logarithms are then taken once an edge, not once a pin.
    """
    scores = np.empty_like(memberships)
    for first in range(0, len(pseudocounts), PANEL):
        panel = slice(first, first + PANEL)
        own = memberships[:, panel]
        width = own.shape[1]
        chords = _chords(shard.edge_sums(own, np.float32), weights, pseudocounts[panel])
        sums = shard.vertex_sums(chords, np.float32)
        half = sums.shape[1] // 2
        scores[:, panel] = sums[:, :width] - own * sums[:, half : half + width]
    return scores


def _chords(counts: np.ndarray, weights: np.ndarray, pseudocounts: np.ndarray) -> np.ndarray:
    """Side by side: each edge's vote with all its members, and its fall for one member less."""
    width = len(pseudocounts)
    chords = np.empty((len(counts), 2 * width), np.float32)

    def work(rows: slice) -> None:
        # Clusters by edges, so that NumPy's inner loops are long.
        members = np.array(counts[rows, :width].T, np.float32, order="C")
        members += np.float32(TINY)
        inverse, weight = 1 / pseudocounts[:, None], weights[rows].astype(np.float32)
        step = np.minimum(members, 1)
        vote = np.log1p(members * inverse)
        fall = (vote - np.log1p((members - step) * inverse)) / step
        chords[rows, :width], chords[rows, width:] = (vote * weight).T, (fall * weight).T

    blocks.by_chunks(work, chords)
    return chords
