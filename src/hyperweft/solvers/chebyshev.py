"""Subspace iteration with Chebyshev filters: nearly all its time goes into block products."""

import math
from collections.abc import Iterator

import numpy as np

from hyperweft.solvers.operator import ROUGH_ERROR, Block, Blocks, Operator
from hyperweft.solvers.ritz import RitzPairs, orthonormalise, rayleigh_ritz

# Single precision resolves residuals down to about this share of the operator's norm.
SINGLE_PRECISION_REACH = 3e-6
LONGEST_FILTER = 150
# In a longer filter, the errors of rough products would pile up.
ROUGH_DEGREE = 12


def filtered_iteration(
    operator: Operator, block: Block, count: int, null: np.ndarray, tolerance: float
) -> Iterator[tuple[RitzPairs, int]]:
    """Yield ever better Ritz pairs, each with the products spent on it. The block is reused."""
    blocks, top = operator.blocks, operator.upper_bound
    deflated = blocks.put(null, block.dtype)
    blocks.subtract_product(block, deflated, blocks.gram(deflated, block))
    spare, lowest = operator.apply(block, rough=True), top / 4
    window = max(top / 2, _bulk_edge(blocks, block, spare)), top
    # Damp the bulk until a low eigenvector, of which a random start has 1/√n, would stand out.
    degree = max(2, round(0.75 * math.log(block.shape[0]) / growth(lowest, window)))
    longest, rough = 12, degree
    while True:
        block, spare = chebyshev_filter(
            operator, block, spare, deflated, window, degree, lowest, rough=rough
        )
        orthonormalise(blocks, block, deflated)
        is_first = rough == degree
        pairs = rayleigh_ritz(operator, block, count, spare, rough=is_first)
        if is_first and pairs.error < max(5 * ROUGH_ERROR * top, 2 * pairs.target(tolerance, top)):
            pairs, degree = rayleigh_ritz(operator, block, count, spare), degree + 1
        yield pairs, degree + 1

        target = pairs.target(tolerance, top)
        lowest = float(pairs.values[count - 1])
        window = _window(pairs, top, longest)
        rough = 0
        reach = SINGLE_PRECISION_REACH * top
        if block.dtype == np.float32 and target < reach:
            if pairs.error < 10 * reach:
                block, deflated = blocks.join([block], float), blocks.put(null, float)
                spare = operator.apply(block)
                degree = _degree(pairs, window, target, longest)
                continue
            target = reach
        degree = _degree(pairs, window, target, longest)
        if degree <= ROUGH_DEGREE:  # The exact products that follow damp the errors of the rough.
            damping = math.log(ROUGH_ERROR * top / target) / growth(lowest, window)
            rough = degree - max(1, math.ceil(damping))
        blocks.subtract_product(spare, block, -np.diag(pairs.values))  # From residuals to images.
        longest = min(LONGEST_FILTER, longest * 3 // 2)


def _bulk_edge(blocks: Blocks, block: Block, images: Block) -> float:
    """Three standard deviations below the mean eigenvalue, by a random block and its images."""
    size = blocks.inner(block, block)
    mean, square = blocks.inner(block, images) / size, blocks.inner(images, images) / size
    return mean - 3 * math.sqrt(max(square - mean**2, (mean / 30) ** 2))


def _window(pairs: RitzPairs, top: float, longest: int) -> tuple[float, float]:
    """The range to damp: from the last guard up, but clear of the wanted values.

    Where eigenvalues repeat, the guards equal the wanted values. The margin then lets the
    longest filter still gain a digit.
    """
    last = float(pairs.values[pairs.count - 1])
    top = max(top, 1.05 * float(pairs.values[-1]))
    margin = (top - last) * math.tanh(1.5 / longest) ** 2
    return max(pairs.lower_edge(-1), last + margin), top


def growth(value: float, window: tuple[float, float]) -> float:
    """The log of the factor that an eigenvalue below the window gains in each product."""
    low, high = window
    return math.acosh(1 + 2 * (low - value) / (high - low))


def _degree(pairs: RitzPairs, window: tuple[float, float], target: float, longest: int) -> int:
    needed = (
        math.acosh(max(1.0, residual / target)) / growth(value, window)
        for value, residual in zip(pairs.values[: pairs.count], pairs.residual_norms, strict=False)
    )
    return max(2, min(longest, math.ceil(max(needed))))


def chebyshev_filter(
    operator: Operator,
    block: Block,
    images: Block,
    null: Block,
    window: tuple[float, float],
    degree: int,
    wanted: float,
    lowest: float = 0.0,
    rough: int = 0,
) -> tuple[Block, Block]:
    """Apply the Chebyshev polynomial that is small on the window; return that and a spare block.

    Of its `degree` products, `images` among them, the first `rough` are rough.
    """
    centre, radius = (window[1] + window[0]) / 2, (window[1] - window[0]) / 2
    blocks, previous, current = operator.blocks, block, images
    blocks.add_multiple(current, -centre / radius, previous, keep=1 / radius)
    # Low eigenvectors outgrow the `wanted` one. Part them again before rounding loses it.
    fastest = growth(lowest, window)
    period = max(1, int(min(9 / max(fastest - growth(wanted, window), 1e-9), 20 / fastest)))
    for step in range(1, degree):
        if step % period == 0:
            orthonormalise(blocks, current, null, previous)
        operator.apply(
            current,
            previous,
            scale=2 / radius,
            shift=-2 * centre / radius,
            carry=-1.0,
            rough=step < rough,
        )
        previous, current = current, previous
    return current, previous
