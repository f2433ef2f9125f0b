"""Preconditioned block descent (Knyazev's LOBPCG), for eigenvalues that crowd near zero."""

from collections.abc import Iterator

import numpy as np

from hyperweft.solvers import blocks
from hyperweft.solvers.operator import Operator
from hyperweft.solvers.ritz import RitzPairs, rayleigh_ritz, small_eigenproblem


def preconditioned_iteration(
    operator: Operator, block: np.ndarray, count: int, null: np.ndarray
) -> Iterator[tuple[RitzPairs, int]]:
    """Yield ever better Ritz pairs, each with the products spent on it."""
    precondition = operator.preconditioner()
    block, width = block.astype(float), block.shape[1]
    momentum = block[:, :0]
    while True:
        blocks.orthonormalise(block, null)
        pairs = rayleigh_ritz(operator, block, count)
        yield pairs, 4

        search = np.hstack([precondition(pairs.residuals), momentum])
        blocks.orthonormalise(search, np.hstack([null, block]))
        basis = np.hstack([block, search])
        rotation = small_eigenproblem(basis, operator.apply(basis))[1][:, :width]
        momentum = blocks.multiply(search, rotation[width:])
        block = blocks.multiply(block, rotation[:width]) + momentum
