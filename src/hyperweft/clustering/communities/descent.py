"""From single vertices to few clusters, by merges and moves; and what settles a division.

Peixoto (2014), Efficient Monte Carlo and greedy heuristic for the inference of stochastic block
models. Physical Review E 89.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.progress import report
from hyperweft.clustering.communities.kernels import LONGEST
from hyperweft.clustering.communities.partition import Partition

# A step takes the merges that pay, if this share of the clusters has one, or forces twice that.
PAYING = 0.125
# A descent ends once it has lost this share of its best saving.
PAST_THE_BEST = 0.03
# Steps are large and uneven among so few clusters, so the descent goes on.
FEW = 64
# Up to so many pins, a search can afford to repeat itself.
SMALL = 50_000
# A division is crisp if a sweep moves less than this share of the vertices.
CRISP = 2e-3
MOST_SWEEPS, FEWEST_SWEEPS, MOST_WORK = 200, 20, 6 * 10**7


class Step(NamedTuple):
    labels: np.ndarray
    saving: float
    doubt: float = 0.0

    @classmethod
    def settled(cls, partition: Partition, least: int = 1) -> "Step":
        doubt = partition.settle(least)
        return cls(partition.labels.copy(), partition.saving, 0.0 if partition.is_large else doubt)

    @property
    def evidence(self) -> float:
        """With the labellings that fit nearly as well, as long as these labels repay their cost."""
        return self.saving + min(self.doubt, max(self.saving, 0))

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


def steps(
    partition: Partition, k: int = 1, concentration: float | None = None, cool: bool = False
) -> Iterator[None]:
    """Merge and move until k clusters are left, with a pause after each step.

    With a given α, moves are greedy. With `cool`, each step ends in the likeliest labels, so that
    weak clusters last; but that feeds the largest cluster.

    Merges are ranked by the edges alone. The cost of the labels would send every vertex of low
    degree to the largest cluster, since it ignores how many other labels would fit as well.
    """
    start = partition.k
    while partition.k > k:
        partners, gains = partition.partners()
        paying = int(np.sum(gains > 0))
        count = paying if paying > PAYING * partition.k else math.ceil(2 * PAYING * partition.k)
        # A cluster merges once a step. Where many want one partner, others take their turn.
        reach = count if count == paying else 2 * count if partition.k <= FEW else partition.k
        order = np.argsort(-gains, kind="stable")[:reach]
        merged = partition.merged(partners, order, min(count, partition.k - k))
        partition.assign(merged, concentration)
        for _ in range(3 if partition.network.pins.count < SMALL or partition.k <= FEW else 2):
            partition.sweep(concentration is None, k)
        if cool:
            partition.sweep(False, k)
        partition.assign(partition.labels, concentration)
        report("Merging clusters", 1 - math.log(partition.k) / math.log(start))
        yield


def down_to(
    partition: Partition, k: int, concentration: float | None = None, cool: bool = False
) -> Step:
    for _ in steps(partition, k, concentration, cool):
        pass
    if partition.is_large or concentration:
        return Step(partition.labels.copy(), partition.saving)
    return Step.settled(partition, partition.k)


def from_single_vertices(partition: Partition, least: int = 1) -> Partition:
    """Where two vertices seldom meet by chance, each joins a neighbour at once.

    Elsewhere α starts so large that the first merges go by observed less expected edges.
    """
    network = partition.network
    _, sizes, weights = network.census
    neighbours = weights @ (sizes * (sizes - 1.0)) / network.n
    sparse = partition.is_large and neighbours**2 < network.n
    partition.assign(np.arange(network.n), 1.0 if sparse else network.n / 10)
    for draw in (False, True) if sparse else ():
        partition.sweep(draw, least)
        partition.refit()
    return partition


def best_step(partition: Partition) -> Step:
    """The division that saves most on the way down from single vertices, polished."""
    best = Step(np.zeros(partition.network.n, np.int32), 0.0)
    patience = 0 if partition.is_large else PAST_THE_BEST
    for _ in steps(from_single_vertices(partition), 2):
        step = drawn = Step(partition.labels.copy(), partition.saving)
        if not partition.is_large:
            step = Step.settled(partition, partition.k)
            partition.assign(drawn.labels)
        if step.evidence > best.evidence:
            best = step
        elif step.evidence < (1 - patience) * best.evidence > 0 and step.k > FEW:
            break
    return polished(partition, best) if best.k > 1 else best


def polished(partition: Partition, best: Step) -> Step:
    """Take the merges that pay, and split each cluster to see whether its halves stay apart."""
    partition.assign(best.labels)
    best = _paying_merges(partition, best)
    while not partition.is_large:
        halves = partition.rng.integers(2, size=partition.network.n, dtype=np.int32)
        partition.assign(2 * best.labels + halves)
        for draw in (False, True, True):
            partition.sweep(draw)
        split = _paying_merges(partition, Step.settled(partition))
        if split.evidence <= best.evidence or split.k <= best.k:
            return max(best, split, key=lambda step: step.evidence)
        best = split
    return best


def _paying_merges(partition: Partition, best: Step) -> Step:
    while partition.k > 1:
        partners, gains = partition.partners()
        gains += partition.label_gains(partners)
        if not (paying := int(np.sum(gains > 0))):
            break
        order = np.argsort(-gains, kind="stable")[:paying]
        partition.assign(partition.merged(partners, order, paying))
        if (step := Step.settled(partition)).evidence <= best.evidence:
            break
        best = step
    return best


def sampled(partition: Partition, fixed: bool = False) -> tuple[sp.csr_array, bool]:
    """Memberships by Gibbs sampling, for longer the more vertices move; and whether few do."""
    partition.free_pulls()
    for _ in range(2):
        memberships, moved = partition.memberships(1, fixed)
        if moved < CRISP:
            return memberships, True
    sizes = partition.network.pins.edge_sizes
    work = np.sum(sizes * sizes.clip(max=min(partition.k, LONGEST)).astype(float))
    most = np.clip(MOST_WORK // work, FEWEST_SWEEPS, MOST_SWEEPS)
    sweeps = int(min(math.ceil(1_000 * moved), most))
    for done in range(3):
        report("Sampling memberships", done / 9)
        partition.refit()
        partition.free_pulls()
        for _ in range(sweeps // 6):
            partition.sweep(True, partition.k if fixed else 1)
    return partition.memberships(sweeps, fixed)[0], False
