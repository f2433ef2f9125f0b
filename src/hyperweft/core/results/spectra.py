"""What `spectrum` and `embed` return."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.core.results.base import Result, numbered


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Spectrum(Result):
    """The smallest eigenvalues, ascending, and a unit eigenvector in each column.

    Example:
        >>> hw.spectrum(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]), 3).eigenvectors.shape
        (4, 3)
    """

    vertices: np.ndarray
    eigenvalues: np.ndarray
    eigenvectors: np.ndarray

    def _columns(self) -> dict[str, np.ndarray]:
        return {"vertex": self.vertices, **numbered("v", self.eigenvectors)}

    def _facts(self) -> list[str]:
        return _facts(self, "eigenvector")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Embedding(Result):
    """A row of coordinates for each vertex, and the eigenvalue of each column.

    Example:
        >>> hw.embed(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]])).coordinates.shape
        (4, 2)
    """

    vertices: np.ndarray
    coordinates: np.ndarray
    eigenvalues: np.ndarray

    def _columns(self) -> dict[str, np.ndarray]:
        return {"vertex": self.vertices, **numbered("x", self.coordinates)}

    def _facts(self) -> list[str]:
        return _facts(self, "dimension")


def _facts(result: Spectrum | Embedding, column: str) -> list[str]:
    values = result.eigenvalues
    return [
        counted(len(result.vertices), "vertex", "vertices"),
        counted(len(values), column),
        f"eigenvalues {values[0]:.4g} to {values[-1]:.4g}"
        if len(values) > 1
        else f"eigenvalue {values[0]:.4g}",
    ]
