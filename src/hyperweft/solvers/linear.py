"""Conjugate gradients, on all columns of a block as one vector."""

import math
from dataclasses import dataclass

import numpy as np

from hyperweft.basics.errors import ConvergenceError
from hyperweft.basics.progress import report_residual
from hyperweft.solvers.operator import ROUGH_ERROR, Block, Operator, Preconditioner

# A system that is not solved by then repays the cost of a preconditioner.
PLAIN_PRODUCTS = 300
MAX_PRODUCTS = 3_000
# The bound on a rough step's error, which is far above the usual one, over the tolerance.
ROUGH_SHARE = 8


@dataclass(frozen=True)
class Solution:
    """The solution, with `sources − (A + shift)·values` for it and that block's relative norm."""

    values: np.ndarray
    residuals: np.ndarray
    solver: str
    products: int = 0
    residual: float = 0.0


def conjugate_gradients(
    operator: Operator,
    shift: float,
    sources: np.ndarray,
    tolerance: float,
    null: np.ndarray | None = None,
) -> Solution:
    """Solve (A + shift·I)·x = sources, for a positive shift.

    The part along orthonormal `null` vectors of A is solved at once, which saves products.

    Stops when the true residual, not the recurrence's, is below `tolerance` times the norm of the
    sources, and raises `ConvergenceError` if that does not happen.
    """
    rounding = 10 * np.finfo(np.float32).eps * (operator.upper_bound + shift) / (2 * shift)
    blocks, dtype = operator.blocks, operator.precision if tolerance > rounding else float
    goal = blocks.put(sources, dtype)
    values, residuals = blocks.zeros(goal.shape, dtype), blocks.join([goal], dtype)
    if null is not None:
        deflated = blocks.put(null, dtype)
        along = blocks.gram(deflated, goal)
        blocks.subtract_product(values, deflated, -along / shift)
        blocks.subtract_product(residuals, deflated, along)
    norm = math.sqrt(blocks.inner(goal, goal)) or 1.0
    products, precondition = 0, None
    while products < MAX_PRODUCTS:
        if products >= PLAIN_PRODUCTS and precondition is None:
            precondition = operator.preconditioner(shift)
        products += 1 + _descend(operator, shift, values, residuals, precondition, norm, tolerance)
        blocks.add_multiple(residuals, 1.0, goal, keep=0.0)
        operator.apply(values, residuals, scale=-1.0, shift=-shift, carry=1.0)
        error = math.sqrt(blocks.inner(residuals, residuals)) / norm
        if error <= tolerance:
            solver = "cg" if precondition is None else "preconditioned cg"
            return Solution(blocks.get(values), blocks.get(residuals), solver, products, error)
    raise ConvergenceError(
        f"the linear solver did not converge: after {products:,} products the residual is "
        f"{error:.1e}, and the tolerance is {tolerance:.1e}"
    )


def _descend(
    operator: Operator,
    shift: float,
    values: Block,
    residuals: Block,
    precondition: Preconditioner | None,
    norm: float,
    tolerance: float,
) -> int:
    """One run of the recurrence, in place; returns the number of products."""
    blocks, previous = operator.blocks, math.inf
    error = ROUGH_ERROR * (operator.upper_bound + shift) / shift
    direction, image = (blocks.zeros(values.shape, values.dtype) for _ in range(2))
    for products in range(PLAIN_PRODUCTS):
        squares = blocks.inner(residuals, residuals)
        report_residual("Solving", math.sqrt(squares) / norm, tolerance)
        if math.sqrt(squares) <= 0.9 * tolerance * norm:
            return products
        steepest = precondition(residuals) if precondition else residuals
        energy = blocks.inner(residuals, steepest) if precondition else squares
        blocks.add_multiple(direction, 1.0, steepest, keep=energy / previous)
        # A step's error shrinks with the step, so late products may be rough (Simoncini and Szyld).
        rough = error < 0.05 and error * math.sqrt(squares) < ROUGH_SHARE * tolerance * norm
        operator.apply(direction, image, shift=shift, rough=rough)
        step = energy / blocks.inner(direction, image)
        blocks.add_multiple(values, step, direction)
        blocks.add_multiple(residuals, -step, image)
        previous = energy
    return PLAIN_PRODUCTS
