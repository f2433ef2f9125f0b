"""Preconditioned block descent (Knyazev's LOBPCG), for eigenvalues that crowd near zero."""

from collections.abc import Iterator

import numpy as np

from hyperweft.solvers.operator import Block, Operator
from hyperweft.solvers.ritz import RitzPairs, orthonormalise, rayleigh_ritz, small_eigenproblem


def preconditioned_iteration(
    operator: Operator, block: Block, count: int, null: np.ndarray
) -> Iterator[tuple[RitzPairs, int]]:
    """Yield ever better Ritz pairs, each with the products spent on it."""
    blocks, precondition = operator.blocks, operator.preconditioner()
    block, deflated, width = blocks.join([block], float), blocks.put(null, float), block.shape[1]
    momenta: list[Block] = []
    while True:
        orthonormalise(blocks, block, deflated)
        pairs = rayleigh_ritz(operator, block, count)
        yield pairs, 4

        search = blocks.join([precondition(pairs.residuals), *momenta], float)
        orthonormalise(blocks, search, blocks.join([deflated, block], float))
        basis = blocks.join([block, search], float)
        rotation = small_eigenproblem(blocks, basis, operator.apply(basis))[1][:, :width]
        momenta = [blocks.zeros(block.shape, float)]
        blocks.subtract_product(momenta[0], search, -rotation[width:])
        blocks.transform(block, rotation[:width])
        blocks.add_multiple(block, 1.0, momenta[0])
