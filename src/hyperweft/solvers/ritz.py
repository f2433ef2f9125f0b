"""The steps that both eigensolvers share, and their stopping rule."""

from dataclasses import dataclass

import numpy as np

from hyperweft.solvers.operator import Block, Blocks, Operator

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
    vectors: Block
    residuals: Block
    residual_norms: np.ndarray

    @property
    def error(self) -> float:
        return float(self.residual_norms[: self.count].max())

    def is_hemmed_in(self, upper_bound: float) -> bool:
        """Whether the block has settled inside a bunch of low eigenvalues, guards and all."""
        last = float(self.values[self.count - 1])
        spread = max(float(self.values[-1]) - last, self.error)
        return spread < SMALLEST_GAP * last and last < upper_bound / 2

    def lower_edge(self, index: int) -> float:
        """An unconverged vector mixes many eigenvalues; estimate the lowest that matters."""
        return float(self.values[index] - 1.5 * self.residual_norms[index])

    def target(self, tolerance: float, upper_bound: float) -> float:
        """The residual at which the angle to the wanted eigenspace is about `tolerance`."""
        last = float(self.values[self.count - 1])
        gap = max(self.lower_edge(self.count) - last, SMALLEST_GAP * last)
        return max(tolerance * gap, ROUNDING * upper_bound)


def orthonormalise(blocks: Blocks, block: Block, against: Block, *followers: Block) -> None:
    """Make the columns nearly orthonormal, in order, and orthogonal to those of `against`.

    The `followers` undergo the same steps. This is Cholesky QR, with a shift so that it cannot
    break down, repeated until the columns were far from dependent to begin with.
    """
    identity = np.eye(block.shape[1])
    for _ in range(6):
        overlap = blocks.gram(against, block)
        blocks.subtract_product(block, against, overlap)
        for follower in followers:
            blocks.subtract_product(follower, against, blocks.gram(against, follower))
        products = blocks.gram(block, block)
        norms = np.sqrt(np.maximum(products.diagonal(), np.finfo(block.dtype).tiny))
        cosines = products / np.outer(norms, norms)
        shift = 10 * len(identity) * np.finfo(block.dtype).eps
        factor = np.linalg.cholesky(cosines + shift * identity)
        for each in (block, *followers):
            blocks.transform(each, np.linalg.inv(factor).T / norms[:, None])
        if factor.diagonal().min() > 0.05 and (np.abs(overlap) < 10 * norms).all():
            return


def small_eigenproblem(
    blocks: Blocks, basis: Block, images: Block
) -> tuple[np.ndarray, np.ndarray]:
    """Ritz values and the coefficients of their vectors. Dependent directions are left out."""
    lengths, directions = np.linalg.eigh(blocks.gram(basis, basis))
    sound = lengths > 1e-6 * lengths[-1]
    whiten = directions[:, sound] / np.sqrt(lengths[sound])
    projected = whiten.T @ blocks.gram(basis, images) @ whiten
    values, rotation = np.linalg.eigh((projected + projected.T) / 2)
    return values, whiten @ rotation


def rayleigh_ritz(
    operator: Operator, block: Block, count: int, spare: Block | None = None, rough: bool = False
) -> RitzPairs:
    """Rotate a nearly orthonormal block, in place, to its Ritz vectors."""
    blocks, images = operator.blocks, operator.apply(block, spare, rough=rough)
    values, rotation = small_eigenproblem(blocks, block, images)
    blocks.transform(block, rotation)
    blocks.transform(images, rotation)
    blocks.subtract_product(images, block, np.diag(values))
    return RitzPairs(count, values, block, images, np.sqrt(blocks.gram(images, images).diagonal()))
