"""Divisions into a given number of clusters, by the same merges and moves."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.clustering.communities import descent
from hyperweft.clustering.communities.bethe import bethe_spectrum
from hyperweft.clustering.communities.descent import Step, down_to
from hyperweft.clustering.communities.level import Level, normalised, winners
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.partition import Partition
from hyperweft.clustering.communities.quotient import Quotient
from hyperweft.clustering.communities.search import (
    READABLE,
    SHORT_RUN,
    SURE,
    WIDTHS,
    consensus,
    is_sharp,
)

# Descents are repeated while they pass over fewer pins than this in all.
MOST_RUNS, RUN_WORK = 6, 200_000
# The concentration that divides a network by its cuts, where there is nothing to fit one to.
TIGHT = 1.0


def with_count(network: Network, finest: Level, k: int, rng: np.random.Generator) -> Level:
    """k clusters, from the finest that are more than chance."""
    if k == finest.k:
        return finest
    if k == 1:
        return Level.certain(np.zeros(network.n, np.int32))
    partition = Partition(network, rng)
    if finest.k == 1:
        return Level.guessed(down_to(descent.from_single_vertices(partition, k), k, TIGHT).labels)
    if k > finest.k:
        return _finer(partition, finest, k)
    if not Quotient.of(network, finest.labels, rng).linked.all():
        partition.assign(finest.labels, TIGHT)
        step = down_to(partition, k, TIGHT)
        return Level.certain(step.labels, step.saving)
    divisions = _coarser(partition, finest.labels, k)
    partition.assign(divisions[0])
    saving = partition.saving
    level = Level.likeliest(descent.sampled(partition, fixed=True)[0], saving)
    if is_sharp(divisions, level.confidence > SURE):
        return level
    # Sampling stays near one of many good divisions, so the others get their say.
    votes = sum((_renamed(labels, level) for labels in divisions[1:]), level.memberships)
    return Level(level.labels, normalised(votes), saving, sharp=False)


def _renamed(labels: np.ndarray, level: Level) -> sp.csr_array:
    """As a 0/1 matrix, with each cluster named after the one of `level` that it overlaps most."""
    overlaps = sp.csr_array((np.ones(len(labels)), (labels, level.labels)))
    return class_matrix(winners(overlaps)[labels], level.k)


def _coarser(partition: Partition, fine: np.ndarray, k: int) -> list[np.ndarray]:
    """Several into k, the best first. Some move whole clusters, and some single vertices."""
    network, rng = partition.network, partition.rng
    divisions = on_quotient(network, fine, k, rng)[:2]
    if not (divisions and partition.is_large):
        partition.assign(fine)
        divisions.append(down_to(partition, k).labels)
    for _ in range(min(RUN_WORK // network.pins.count, MOST_RUNS) // 2):
        divisions.append(down_to(descent.from_single_vertices(partition, k), k).labels)
    if network.edge_layers.any() and k < WIDTHS[0]:  # Features fill the gaps that mislead it.
        partition.assign(bethe_spectrum(network, WIDTHS[0], rng).rounded(k, rng))
        divisions.append(winners(descent.sampled(partition, fixed=True)[0]))
    return _ranked(partition, divisions, k)


def on_quotient(
    network: Network, fine: np.ndarray, k: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Divisions into k that keep `fine` clusters whole, the best first; none if one is apart."""
    quotient = Quotient.of(network, fine, rng)
    if not quotient.linked.all() or quotient.network.n < k:
        return []
    partition = Partition(quotient.network, rng)
    count = np.clip(RUN_WORK // quotient.network.pins.count, 1, MOST_RUNS)
    runs = [down_to(descent.from_single_vertices(partition, k), k).labels for _ in range(count)]
    return [labels[fine] for labels in _ranked(partition, runs, k)]


def _ranked(partition: Partition, divisions: list[np.ndarray], k: int) -> list[np.ndarray]:
    """With their consensus, each after a few sweeps, in descending order of evidence."""
    if len(divisions) > 2 and k <= READABLE:
        divisions = [*divisions, consensus(divisions, k, partition.rng)]
    levels = []
    for labels in divisions:
        partition.assign(labels)
        level = Level.likeliest(partition.memberships(4, fixed=True)[0], 0.0)
        partition.assign(level.labels)
        levels.append(replace(level, saving=partition.saving))
    return [each.labels for each in sorted(levels, key=lambda each: (-each.k, -each.evidence))]


def _settled(partition: Partition, labels: np.ndarray) -> Step:
    partition.assign(labels)
    for _ in range(3):
        partition.sweep(False, partition.k)
    partition.refit()
    return Step(partition.labels.copy(), partition.saving)


def _finer(partition: Partition, finest: Level, k: int) -> Level:
    """A descent that stops early, or the spectrum. Where neither sees them, clusters are split."""
    network, rng, steps = partition.network, partition.rng, []
    if not partition.is_large:
        steps.append(down_to(descent.from_single_vertices(partition, k), k, cool=True))
        if k < WIDTHS[1]:
            spectrum = bethe_spectrum(network, WIDTHS[k >= WIDTHS[0]], rng)
            partition.assign(spectrum.rounded(k, rng))
            for _ in range(2):
                partition.sweep(True, k)
                partition.refit()
            partition.assign(winners(partition.memberships(SHORT_RUN, fixed=True)[0]))
            steps.append(Step(partition.labels.copy(), partition.saving))
    step = max(steps, key=lambda each: each.saving, default=None)
    if step is None or not step.saving > finest.saving / 2 > 0:
        step = _settled(partition, _split(finest.labels, k, rng))
    partition.assign(step.labels)
    return Level(step.labels, partition.memberships(3, fixed=True)[0], step.saving, sharp=False)


def _split(labels: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Halve the largest clusters at random, until there are k."""
    labels = labels.copy()
    while (count := labels.max() + 1) < k:
        sizes, fresh = np.bincount(labels), np.arange(count)
        large = np.count_nonzero((2 * sizes > sizes.max()) & (sizes > 1))
        halved = np.argsort(-sizes, kind="stable")[: min(k - count, large)]
        fresh[halved] = count + np.arange(len(halved))
        leaving = np.lexsort((rng.random(len(labels)), labels))[::2]
        labels[leaving] = fresh[labels[leaving]]
    return labels
