"""What `cluster` returns."""

from dataclasses import dataclass

import numpy as np

from hyperweft.core.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Clustering(Result):
    """A cluster for each vertex.

    Attributes:
        labels: Cluster numbers: 0 is the largest, and -1 is unassigned.
        ncut: The normalised cut of the clusters.
        eigenvalues: The smallest of the Laplacian on the clustered vertices, one a cluster.
    """

    vertices: np.ndarray
    labels: np.ndarray
    ncut: float
    eigenvalues: np.ndarray

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0])

    @property
    def ncut_lower_bound(self) -> float:
        """No division of the same vertices into as many clusters has a lower `ncut`."""
        return float(self.eigenvalues.sum())
