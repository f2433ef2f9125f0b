"""What `spectrum` and `embed` return."""

from dataclasses import dataclass

import numpy as np

from hyperweft.core.results.base import Result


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
