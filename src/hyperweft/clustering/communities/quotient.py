"""The network whose vertices are the clusters of a level, and the way back from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.clustering.communities.level import Level
from hyperweft.clustering.communities.network import Network


@dataclass(frozen=True, eq=False)
class Quotient:
    """`network` has only the `linked` clusters: those that touch another."""

    network: Network
    linked: np.ndarray

    @classmethod
    def of(cls, network: Network, labels: np.ndarray, rng: np.random.Generator) -> Self:
        quotient = network.quotient(labels, rng)
        linked = quotient.degrees.any(axis=1)
        return cls(quotient.restricted(linked), linked)

    def extended(self, groups: Level) -> Level:
        """From groups of the linked clusters to groups of all. Each other cluster stays alone."""
        if self.linked.all():
            return groups
        return groups.beside(Level.certain(np.arange(np.count_nonzero(~self.linked))), self.linked)
