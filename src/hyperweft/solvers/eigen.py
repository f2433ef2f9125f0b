"""The smallest eigenpairs of an operator. Block methods, so repeated eigenvalues are found."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.errors import ConvergenceError
from hyperweft.basics.progress import report_residual
from hyperweft.solvers.chebyshev import filtered_iteration
from hyperweft.solvers.lobpcg import preconditioned_iteration
from hyperweft.solvers.operator import Block, Operator

# Filters need about √(1/λ) products for each digit. Below this λ, a preconditioner is cheaper.
CROWDED = 1e-3
MAX_FILTER_PRODUCTS = 4_000
MAX_PRODUCTS = 8_000
# A residual this small that does not halve in so many steps is held up by rounding.
NEAR_ROUNDING, PATIENCE = 1e-11, 10


@dataclass(frozen=True)
class Eigenpairs:
    """Ascending values with their vectors, and an estimate of the value that comes next."""

    values: np.ndarray
    vectors: np.ndarray
    next_value: float
    solver: str
    products: int = 0
    residual: float = 0.0


def block_width(count: int) -> int:
    """Room for the wanted vectors and some guards, in whole SIMD registers."""
    return -(-(count + 1 + count // 8) // 4) * 4


def smallest_eigenpairs(
    operator: Operator,
    count: int,
    null: np.ndarray,
    tolerance: float,
    rng: np.random.Generator,
    widest: int = 0,
) -> Eigenpairs:
    """The `count` smallest eigenpairs orthogonal to the operator's null vectors `null`.

    Stops when every residual ‖Av − λv‖ is below `tolerance` times the gap to the next
    eigenvalue, and raises `ConvergenceError` if that does not happen. A block whose guards all
    lie among the wanted eigenvalues may grow to `widest` columns, to get past them.
    """
    blocks, support = operator.blocks, operator.support

    def random(width: int) -> Block:
        block = blocks.random((len(support), width), operator.precision, rng)
        if support.all():
            return block
        return blocks.scaled(block, blocks.put(support[:, None], block.dtype))

    solver, products = "chebyshev", 0
    steps = filtered_iteration(operator, random(block_width(count)), count, null, tolerance)
    errors: list[float] = []
    while products < MAX_PRODUCTS:
        pairs, spent = next(steps)
        products += spent
        target = pairs.target(tolerance, operator.upper_bound)
        report_residual("Finding eigenvectors", pairs.error, target)
        if pairs.error <= target:
            values = pairs.values[:count].clip(min=0)
            vectors = blocks.get(pairs.vectors)[:, :count]
            return Eigenpairs(values, vectors, pairs.values[count], solver, products, pairs.error)
        errors.append(pairs.error)
        if pairs.error < NEAR_ROUNDING * operator.upper_bound and _stalled(errors):
            break
        crowded = pairs.values[-1] < CROWDED * operator.upper_bound
        if solver != "chebyshev":
            continue
        if crowded or products > MAX_FILTER_PRODUCTS:
            solver, steps = "lobpcg", preconditioned_iteration(operator, pairs.vectors, count, null)
        elif 2 * len(pairs.values) <= widest and pairs.is_hemmed_in(operator.upper_bound):
            wider = blocks.join([pairs.vectors, random(len(pairs.values))], pairs.vectors.dtype)
            steps = filtered_iteration(operator, wider, count, null, tolerance)
    raise ConvergenceError(
        f"the eigenvectors did not converge: after {products:,} products the residual is "
        f"{pairs.error:.1e}, and the tolerance asks for {target:.1e}"
    )


def _stalled(errors: list[float]) -> bool:
    return len(errors) > PATIENCE and errors[-1] > errors[-1 - PATIENCE] / 2
