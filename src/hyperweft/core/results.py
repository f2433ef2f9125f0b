"""What the verbs return: the answer, and what was done to get it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The account of itself that every result gives.

    Attributes:
        method: The method that ran; never `"auto"`.
        parameters: The settings used, whether given or chosen.
        iterations: The solver's passes over the data; 0 for a direct solve.
        residual: The solver's measure of error when it stopped.
        converged: Whether that met the tolerance.
        notes: Sentences about anything that the user should know.
    """

    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    iterations: int = 0
    residual: float = 0.0
    converged: bool = True
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        with np.printoptions(threshold=8, precision=4):
            lines = [f"{each.name}={getattr(self, each.name)!r}," for each in fields(self)]
        body = "\n".join(lines).replace("\n", "\n    ")
        return f"{type(self).__name__}(\n    {body}\n)"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Spectrum(Result):
    """The smallest eigenvalues, ascending, and a unit eigenvector in each column."""

    vertices: np.ndarray
    eigenvalues: np.ndarray
    eigenvectors: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Embedding(Result):
    """A row of coordinates for each vertex, and the eigenvalue of each column."""

    vertices: np.ndarray
    coordinates: np.ndarray
    eigenvalues: np.ndarray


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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Labelling(Result):
    """A label for each vertex.

    Attributes:
        labels: The user's own values; `None` where no evidence reaches.
        known: Which labels were given. They come back unchanged.
        reached: Which vertices are connected to a known label.
        confidence: The winning class's share of the evidence: 1 if known, 0 if not reached.
        scores: The method's raw scores, with a column for each of `classes`.
    """

    vertices: np.ndarray
    labels: np.ndarray
    known: np.ndarray
    reached: np.ndarray
    confidence: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
