"""What `cluster` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.core.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Clustering(Result):
    """A cluster for each vertex. The attributes from `confidence` on are the default method's.

    Attributes:
        labels: Cluster numbers: 0 is the largest, and -1 is unassigned.
        ncut: The normalised cut of the clusters.
        eigenvalues: The smallest of the Laplacian on the clustered vertices, one a cluster.
        confidence: The probability that each vertex is in its cluster; 0 if unassigned.
        structured: Whether the clusters fit better than chance allows; `None` if there is too
            little data to tell.
        clarity: If k was chosen, how clearly, from 0 to 1. From 2/3 up, the choice is clear.
        savings: For each k tried, by how many nats its clusters shorten a description of the data.
        model: For a table, an object whose `probabilities` places new rows.
    """

    vertices: np.ndarray
    labels: np.ndarray
    ncut: float
    eigenvalues: np.ndarray
    confidence: np.ndarray | None = None
    structured: bool | None = None
    clarity: float | None = None
    savings: Mapping[int, float] = field(default_factory=dict)
    model: Any = None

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

    def _columns(self) -> dict[str, np.ndarray]:
        columns = {"vertex": self.vertices, "cluster": self.labels}
        return columns if self.confidence is None else {**columns, "confidence": self.confidence}

    def _facts(self) -> list[str]:
        unassigned = np.count_nonzero(self.labels < 0)
        return [
            counted(len(self.labels), "vertex", "vertices"),
            counted(self.n_clusters, "cluster"),
            f"{unassigned:,} unassigned" if unassigned else "",
            "no structure" if self.structured is False else "",
            f"ncut {self.ncut:.4g}",
        ]
