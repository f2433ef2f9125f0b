"""Gaussian fields on a spectrum: ridge regression on eigenvectors, each with a prior variance.

    f(x) = φ(x)·β + level,    φ(x) = the unit vector along (√g(λ_j)·u_j(x))_j

So each row has prior variance 1, however central it is. The filter g says how smooth f is (Smola
and Kondor 2003, Kernels and regularization on graphs). Held-out scores have a closed form.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hyperweft.models.algebra import lengths_of
from hyperweft.models.edge_spectrum import EdgeSpectrum
from hyperweft.models.folds import linear_fit
from hyperweft.models.layout import Rows

# The prior standard deviation of an output's overall level.
LEVEL = 0.3


class Filter(NamedTuple):
    """A prior variance for each eigenvector, and the variance of the noise on a label."""

    variances: np.ndarray
    noise: float


@dataclass(frozen=True, eq=False)
class GaussianField:
    """A variant for each filter. Without a `basis`, points are entries of eigenvectors already."""

    basis: EdgeSpectrum | None
    gains: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(
        cls,
        basis: EdgeSpectrum | None,
        filters: Sequence[Filter],
        entries: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> tuple[Self, np.ndarray]:
        """`entries` are the labelled rows' in the eigenvectors."""
        gains = np.sqrt([f.variances / f.variances.max(initial=1e-30) for f in filters], dtype="f")

        def solve(gain: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
            design = np.pad(entries * gain / lengths_of(entries * gain), [(0, 0), (0, 1)])
            design[:, -1] = LEVEL
            return linear_fit(design, targets, noise, groups)

        coefficients, held_out = zip(*map(solve, gains, (f.noise for f in filters)), strict=True)
        return cls(basis, gains, np.array(coefficients, np.float32)), np.array(held_out, np.float32)

    @property
    def name(self) -> str:
        return f"Gaussian field on the {"table's edges" if self.basis else 'spectrum'}"

    def predict(self, rows: Rows) -> np.ndarray:
        return self.at(self.basis.transform(rows) if self.basis else rows.points)

    def at(self, entries: np.ndarray) -> np.ndarray:
        """The scores of rows with these entries in the eigenvectors."""
        lengths = np.sqrt(np.square(self.gains) @ np.square(entries).T).clip(min=1e-15)
        slopes, levels = (
            self.gains[..., None] * self.coefficients[:, :-1],
            self.coefficients[:, -1:],
        )
        return entries @ slopes / lengths[..., None] + LEVEL * levels
