"""Principal components: the broad contrasts that many columns agree on.

z = (x·diag(s) − mean)·V, where V holds the leading eigenvectors of the covariance of x·diag(s)
(Jolliffe 2002, Principal Component Analysis).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.layout import Rows
from hyperweft.tables.neighbours import principal_axes


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    """`axes` are diag(s)·V, and `centre` is mean·V."""

    name = "principal components"

    axes: np.ndarray
    centre: np.ndarray
    eigenvalues: np.ndarray

    @classmethod
    def fit(
        cls,
        points: np.ndarray | sp.csr_array,
        scales: np.ndarray,
        count: int,
        rng: np.random.Generator,
    ) -> Self:
        axes = scales[:, None] * principal_axes(points @ sp.diags_array(scales), count, rng)
        projected = points @ axes
        centre = projected.mean(axis=0)
        projected -= centre
        values, rotation = np.linalg.eigh(projected.T @ projected / len(projected))
        return cls(axes @ rotation, centre @ rotation, values.clip(min=0))

    def transform(self, rows: Rows) -> np.ndarray:
        return rows.points @ self.axes - self.centre
