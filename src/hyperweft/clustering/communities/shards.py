"""What can be found on shards, where there are only sums over the pins.

That is the spectral start, and mean-field updates in place of moves. Both hold a number for each
vertex and cluster, so they serve for few clusters only.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from hyperweft.backends.budget import check_job
from hyperweft.backends.interface import Backend
from hyperweft.basics.errors import NotDistributedError
from hyperweft.basics.progress import report
from hyperweft.clustering.communities.bethe import bethe_spectrum
from hyperweft.clustering.communities.descent import CRISP
from hyperweft.clustering.communities.level import Level, normalised
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.search import LEAST_SAVING
from hyperweft.models import dirichlet_multinomial as model
from hyperweft.solvers.eigen import block_width

WIDTHS = 16, 64, 256
MOST_UPDATES = 20
# Clusters go through the pins this many at a time, which bounds the memory for each edge.
PANEL = 8
LEFT_OUT = (
    "On shards, clusters come from the spectrum. Levels, roles, edge clusters and the search for "
    "small communities need the pins in memory."
)


def search_shards(network: Network, k: int | None, rng: np.random.Generator) -> tuple[Level, int]:
    """Also how many communities there are, as far as was looked."""
    for width in (max(block_width(k), WIDTHS[0]),) if k else WIDTHS:
        check_job(network.pins, width)
        spectrum = bethe_spectrum(network, width, rng)
        if k or spectrum.is_whole:
            break
    else:
        raise NotDistributedError(f"finding {WIDTHS[-1]} communities or more, as this data has,")
    whole = Level.certain(np.zeros(network.n, np.int32))
    if (k or spectrum.count) == 1:
        return whole, spectrum.count
    start = spectrum.rounded(k or spectrum.count, rng)
    level = _updated(network, start) if spectrum.count > 1 else whole
    if level.saving > LEAST_SAVING or spectrum.clearance > 0:
        return level, spectrum.count
    return (Level.guessed(start) if k else whole), 1


def _updated(network: Network, labels: np.ndarray) -> Level:
    memberships = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    concentration = _fit(network, labels)[0]
    for done in range(MOST_UPDATES):
        report("Refining clusters", done / MOST_UPDATES)
        priors = concentration * np.einsum("i,ij->j", network.appeal[:, 0], memberships) + 1e-12
        scores = network.backend.sum_over_shards(_scores, (network.weights,), memberships, priors)
        fresh = softmax(scores + np.log(memberships.sum(axis=0) + 1e-12), axis=1)
        before, labels = labels, fresh.argmax(axis=1)
        if np.mean(before != labels) < CRISP:
            break
        memberships = (memberships + fresh) / 2  # A whole step would swing to and fro.
    likely = sp.csr_array(fresh * (fresh >= 1e-3 * fresh.max(axis=1, keepdims=True)), dtype=float)
    return Level.likeliest(normalised(likely), _fit(network, labels)[1])


def _fit(network: Network, labels: np.ndarray) -> tuple[float, float]:
    """α and the saving."""
    sizes = np.bincount(labels)
    offsets = np.append(0, np.cumsum(sizes + 1))
    tally = network.backend.tally(labels, offsets, network.weights)
    slots = np.flatnonzero(tally)
    clusters = np.searchsorted(offsets, slots, "right") - 1
    shares = np.bincount(labels, network.appeal[:, 0])[clusters]
    _, edge_sizes, weights = network.census
    gains = model.log_rising(shares, slots - offsets[clusters]) @ tally[slots]
    gains -= model.log_rising(np.ones(len(weights)), edge_sizes) @ weights
    return float(model.CONCENTRATIONS[gains.argmax()]), gains.max() - model.label_cost(sizes)


def _scores(
    shard: Backend, weights: np.ndarray, memberships: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Each vertex is left out of its edges by a chord of the logarithm, exact at 0 and 1."""
    scores = np.empty_like(memberships)
    for first in range(0, len(priors), PANEL):
        own, prior = memberships[:, first : first + PANEL], priors[first : first + PANEL]
        counts = shard.edge_sums(own, np.float32) + np.float32(1e-12)
        steps, votes = np.minimum(counts, 1), np.log1p(counts / prior)
        falls = (votes - np.log1p((counts - steps) / prior)) / steps
        sums = shard.vertex_sums(weights[:, None] * np.hstack([votes, falls]), np.float32)
        scores[:, first : first + PANEL] = sums[:, : len(prior)] - own * sums[:, len(prior) :]
    return scores
