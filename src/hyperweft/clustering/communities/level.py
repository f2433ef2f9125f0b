"""A division of the vertices, with each vertex's probabilities."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.scipy_backend import class_matrix

# A vertex keeps the probabilities of this many clusters.
SHORT_LIST = 8


@dataclass(frozen=True, eq=False)
class Level:
    """A division with no empty cluster.

    Attributes:
        sharp: Whether its boundaries come back in another run.
    """

    labels: np.ndarray
    memberships: sp.csr_array
    saving: float = 0.0
    sharp: bool = True

    @classmethod
    def certain(cls, labels: np.ndarray, saving: float = 0.0) -> Self:
        return cls(labels, class_matrix(labels, labels.max() + 1), saving)

    @classmethod
    def guessed(cls, labels: np.ndarray) -> Self:
        """Without structure, a vertex is in a cluster as often as a guess by size would be."""
        sizes = np.bincount(labels)
        listed = (labels[:, None] + np.arange(min(len(sizes), SHORT_LIST))) % len(sizes)
        starts = np.arange(0, listed.size + 1, listed.shape[1])
        chances = sp.csr_array((sizes[listed].ravel(), listed.ravel(), starts))
        return cls(labels, normalised(chances), sharp=False)

    @classmethod
    def likeliest(cls, memberships: sp.csr_array, saving: float) -> Self:
        labels = winners(memberships)
        return cls(labels, memberships, saving).relabelled(labels, memberships)

    def relabelled(self, labels: np.ndarray, memberships: sp.csr_array) -> Self:
        """With these instead, less the empty clusters."""
        used = np.bincount(labels, minlength=memberships.shape[1]) > 0
        if len(used) > memberships.shape[1] or not used.all():
            memberships = memberships.copy()
            memberships.resize(len(labels), len(used))
            kept = (memberships + 1e-30 * class_matrix(labels, len(used)))[:, used]
            labels, memberships = (np.cumsum(used) - 1)[labels], normalised(kept)
        return replace(self, labels=labels, memberships=memberships)

    def restricted(self, vertices: np.ndarray) -> Self:
        if vertices.all():
            return self
        return self.relabelled(self.labels[vertices], self.memberships[vertices])

    def within(self, parts: np.ndarray) -> Self:
        """With no cluster in two parts: each stays where most of it lies.

        What is then left of each part is one more cluster.
        """
        homes = winners(sp.csr_array((np.ones(len(parts)), (self.labels, parts))))

        def confined(clusters: np.ndarray, parts: np.ndarray) -> np.ndarray:
            return np.where(homes[clusters] == parts, clusters, self.k + parts)

        old = self.memberships.tocoo()
        memberships = sp.csr_array((old.data, (old.row, confined(old.col, parts[old.row]))))
        return self.relabelled(confined(self.labels, parts), memberships)

    def beside(self, other: "Level", ours: np.ndarray) -> Self:
        """With the clusters of other vertices too. The mask `ours` interleaves the two."""
        places = np.argsort(np.argsort(~ours, kind="stable"))
        labels = np.append(self.labels, self.k + other.labels)[places]
        both = sp.block_diag([self.memberships, other.memberships], format="csr")
        return replace(self, labels=labels, memberships=sp.csr_array(both)[places])

    def grouped(self, groups: "Level") -> "Level":
        """`groups` divides this level's clusters."""
        memberships = sp.csr_array(self.memberships @ groups.memberships)
        return replace(groups, labels=groups.labels[self.labels], memberships=memberships)

    @property
    def k(self) -> int:
        return self.memberships.shape[1]

    @property
    def evidence(self) -> float:
        """The saving summed over all labellings, if the vertices' doubts were independent."""
        return self.saving - float(np.log(self.confidence.clip(min=1e-4)).sum())

    @property
    def confidence(self) -> np.ndarray:
        starts, counts = self.memberships.indptr[:-1], np.diff(self.memberships.indptr)
        own = self.memberships.indices == np.repeat(self.labels, counts)
        return np.add.reduceat(self.memberships.data * own, starts)


def winners(matrix: sp.csr_array) -> np.ndarray:
    """The column of each row's largest entry. SciPy's `argmax` loops over the rows in Python."""
    starts, counts = matrix.indptr[:-1], np.diff(matrix.indptr)
    highest = np.repeat(np.maximum.reduceat(matrix.data, starts), counts)
    return np.maximum.reduceat(np.where(matrix.data == highest, matrix.indices, -1), starts)


def normalised(matrix: sp.csr_array) -> sp.csr_array:
    return sp.csr_array(sp.diags_array(1 / matrix.sum(axis=1).clip(min=1e-300)) @ matrix)
