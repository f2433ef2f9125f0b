"""The step that both eigensolvers share, and their stopping rule."""

from dataclasses import dataclass

import numpy as np

from hyperweft.solvers import blocks
from hyperweft.solvers.operator import Operator

# Eigenvalues closer than this share of their size are as good as repeated: no caller can need
# their vectors told apart to the full tolerance.
SMALLEST_GAP = 0.05
# A residual cannot be computed more finely than this, relative to the norm of the operator.
ROUNDING = 1e-14


@dataclass(frozen=True)
class RitzPairs:
    """The best eigenpairs in a subspace: `count` that are wanted, then some guards."""

    count: int
    values: np.ndarray
    vectors: np.ndarray
    residuals: np.ndarray
    residual_norms: np.ndarray

    @property
    def error(self) -> float:
        return float(self.residual_norms[: self.count].max())

    def lower_edge(self, index: int) -> float:
        """An unconverged vector mixes many eigenvalues; estimate the lowest that matters."""
        return float(self.values[index] - 1.5 * self.residual_norms[index])

    def target(self, tolerance: float, upper_bound: float) -> float:
        """The residual at which the angle to the wanted eigenspace is about `tolerance`."""
        last = float(self.values[self.count - 1])
        gap = max(self.lower_edge(self.count) - last, SMALLEST_GAP * last)
        return max(tolerance * gap, ROUNDING * upper_bound)


def small_eigenproblem(basis: np.ndarray, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ritz values and the coefficients of their vectors. Dependent directions are left out."""
    lengths, directions = np.linalg.eigh(blocks.gram(basis, basis))
    sound = lengths > 1e-6 * lengths[-1]
    whiten = directions[:, sound] / np.sqrt(lengths[sound])
    projected = whiten.T @ blocks.gram(basis, images) @ whiten
    values, rotation = np.linalg.eigh((projected + projected.T) / 2)
    return values, whiten @ rotation


def rayleigh_ritz(
    operator: Operator, block: np.ndarray, count: int, spare: np.ndarray | None = None
) -> RitzPairs:
    """Rotate a nearly orthonormal block, in place, to its Ritz vectors."""
    images = operator.apply(block, spare)
    values, rotation = small_eigenproblem(block, images)
    blocks.transform(block, rotation)
    blocks.transform(images, rotation)
    blocks.subtract_product(images, block, np.diag(values))
    return RitzPairs(count, values, block, images, np.sqrt(blocks.gram(images, images).diagonal()))
