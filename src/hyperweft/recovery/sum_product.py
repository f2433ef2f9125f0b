"""The sum-product rule of a parity check, on log-likelihood ratios:

    tanh(message to j / 2) = tanh(report / 2) · Π_{i ≠ j} tanh(belief of i without this check / 2).

It is all plain single-precision arithmetic, so its loops vectorise, which calls to `tanh` and `log`
would prevent. Each step is exactly 0 at 0: no evidence never becomes some.

Kschischang, Frey and Loeliger (2001), Factor graphs and the sum-product algorithm. IEEE
Transactions on Information Theory 47.
"""

import numpy as np

from hyperweft.backends.jit import subroutine

single = np.float32
ONE = single(1)
NEARLY_ONE = single(1 - 2.0**-23)


@subroutine
def mean_of(ratio: single) -> single:
    """tanh(ratio / 2): a Padé approximant at an eighth of the angle, doubled three times."""
    z = min(max(ratio, single(-18)), single(18)) * single(1 / 16)
    square = z * z
    top = z * (ONE + square * (single(105 / 945) + square * single(1 / 945)))
    bottom = ONE + square * (single(420 / 945) + square * single(15 / 945))
    for _ in range(3):
        top, bottom = single(2) * top * bottom, top * top + bottom * bottom
    return top / bottom


@subroutine
def ratio_of(mean: single) -> single:
    """log((1 + mean) / (1 − mean)), which stops at about ±16.6."""
    size = min(abs(mean), NEARLY_ONE)
    top, bottom = single(ONE + size), single(ONE - size)
    # Move powers of two into the exponent of `bottom`, until the quotient is near 1.
    top_bits, bottom_bits = top.view(np.int32), bottom.view(np.int32)
    doublings = np.int32(np.int32(top_bits - bottom_bits + 2**22) >> 23)
    bottom = np.int32(bottom_bits + (doublings << 23)).view(np.float32)
    s = (top - bottom) / (top + bottom)
    square = s * s
    series = single(2) + square * (single(2 / 3) + square * (single(0.4) + square * single(2 / 7)))
    ratio = single(doublings) * single(0.6931471805599453) + s * series
    return ratio if mean >= 0 else -ratio


@subroutine
def check_messages(heard: np.ndarray, told: np.ndarray, order: int, width: int) -> None:
    """Many checks of one order, side by side: different edges, or one edge in different syndromes.

    The arrays are flat, in rows of `width`, and separately allocated. `heard` has a row for each
    member and then one of reports, and is used up. `told` gets each member's message, and then the
    mean that the members expect of their product.
    """
    # The product of all rows but one is the product before it times the product after it. The last
    # rows hold these two as they grow. Unsigned indices spare the tests for negative ones.
    lanes = np.uint64(width)
    last = np.uint64(order) * lanes
    for i in range(last + lanes):
        heard[i] = mean_of(heard[i])
    for i in range(lanes):
        told[last + i] = ONE
    for j in range(order):
        row = np.uint64(j) * lanes
        for i in range(lanes):
            before = told[last + i]
            told[row + i], told[last + i] = before, before * heard[row + i]
    for j in range(order):
        # If LLVM sees that the rows descend, it will not vectorise; `abs` hides that.
        row = np.uint64(abs(order - 1 - j)) * lanes
        for i in range(lanes):
            after = heard[last + i]
            told[row + i], heard[last + i] = told[row + i] * after, after * heard[row + i]
    for i in range(last):  # In one flat loop, which vectorises even for a single lane.
        told[i] = ratio_of(told[i])
