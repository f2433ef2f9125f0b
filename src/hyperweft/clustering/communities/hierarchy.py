"""Groups within groups.

A coarser level is a division of the quotient: the network whose vertices are the clusters of the
level below. So levels nest, and each is tested against chance as the first was.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from hyperweft.clustering.communities import descent
from hyperweft.clustering.communities.bethe import bethe_spectrum
from hyperweft.clustering.communities.given import on_quotient, with_count
from hyperweft.clustering.communities.level import Level
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.partition import Partition
from hyperweft.clustering.communities.quotient import Quotient
from hyperweft.clustering.communities.search import PLAIN, READABLE, SURE, is_sharp, search

# Where no boundary comes back, no number of clusters is right; this many are easy to take in.
CUTS = 8
# Few large clusters agree easily, so more is asked of them.
COARSE_AGREEMENT = 0.95
# A level has not grouped the clusters if it leaves more than this share of them together,
LARGEST_GROUP = 0.75
# or saves less than this many nats for each pin of the quotient.
LEAST_GAIN = 0.02
FEW_LINKS = 8


def hierarchy(network: Network, finest: Level, rng: np.random.Generator) -> tuple[list[Level], int]:
    """The levels from coarse to fine, and the place of the one to show.

    That is the finest whose clusters are few enough to read and have sharp boundaries. If there
    is none it is the coarsest that is sharp, or else a few cuts.
    """
    levels, related = [finest], False
    while levels[-1].k > 3:
        quotient = Quotient.of(network, levels[-1].labels, rng)
        related = _are_related(quotient.network, rng)
        is_small = quotient.network.pins.count <= descent.SMALL
        if not (groups := (related or is_small) and _groups(quotient, rng)):
            break
        levels.append(levels[-1].grouped(groups))

    @cache
    def rival() -> np.ndarray:
        return descent.down_to(
            descent.from_single_vertices(Partition(network, rng), finest.k), finest.k
        ).labels

    def checked(level: Level) -> Level:
        """Sharp only if a second search, which shares no fine clusters with the first, agrees."""
        if not level.sharp:
            return level
        sure = level.confidence > SURE
        if level is finest:
            return replace(level, sharp=is_sharp([level.labels, rival()], sure))
        others = on_quotient(network, rival(), level.k, rng)[:1]
        return replace(level, sharp=is_sharp([level.labels, *others], sure, COARSE_AGREEMENT))

    for place, level in enumerate(levels):
        if level.k <= READABLE:
            levels[place] = checked(level) if place else level
            if levels[place].sharp or (level is finest and level.k <= 3 * CUTS):
                return levels[::-1], len(levels) - 1 - place
    if len(levels) == 1 and not related:
        return levels, 0
    for place, level in enumerate(levels[::-1]):
        if checked(level).sharp:
            return levels[::-1], place
    cuts = replace(with_count(network, finest, CUTS, rng), sharp=False)
    return [cuts, finest.within(cuts.labels)], 0


def _groups(quotient: Quotient, rng: np.random.Generator) -> Level | None:
    network = quotient.network
    groups = search(network, rng)
    if groups is None or np.bincount(groups.labels).max() > LARGEST_GROUP * network.n:
        return None
    return quotient.extended(groups) if groups.saving > LEAST_GAIN * network.degrees.sum() else None


def _are_related(quotient: Network, rng: np.random.Generator) -> bool:
    """Whether the links between the clusters look like more than chance, or are too few to tell."""
    few = quotient.degrees.sum() < FEW_LINKS * quotient.n
    return quotient.n > 2 and (few or bethe_spectrum(quotient, 4, rng, PLAIN).count > 1)
