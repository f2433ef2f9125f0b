"""Principal components: (x − mean)·V, where V holds the covariance's leading eigenvectors.

Jolliffe (2002), Principal Component Analysis.
"""

import numpy as np
import scipy.sparse as sp

from hyperweft.models.algebra import lengths_of
from hyperweft.tables.neighbours import principal_axes


def unit_components(
    rows: np.ndarray | sp.csr_array, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of unit length along up to `count` components, and the variance along each."""
    points = rows @ principal_axes(rows, count, rng)
    points -= points.mean(axis=0)
    variances, rotation = np.linalg.eigh(points.T @ points / len(points))
    points = points @ rotation
    return points / lengths_of(points), variances.clip(min=0)
