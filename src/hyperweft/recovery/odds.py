"""Between a log-likelihood ratio and the mean of the ±1 that it describes.

Both directions are plain single-precision arithmetic, so loops over them vectorise, which calls
to `tanh` and `log` would prevent. Each is exactly 0 at 0: no evidence never becomes some.
"""

import numpy as np

from hyperweft.backends.jit import kernel

single = np.float32
ONE = single(1)
NEARLY_ONE = single(1 - 2.0**-23)


@kernel
def mean_of(ratio: single) -> single:
    """tanh(ratio / 2): a Padé approximant at an eighth of the angle, doubled three times."""
    z = min(max(ratio, single(-18)), single(18)) * single(1 / 16)
    square = z * z
    top = z * (ONE + square * (single(105 / 945) + square * single(1 / 945)))
    bottom = ONE + square * (single(420 / 945) + square * single(15 / 945))
    for _ in range(3):
        top, bottom = single(2) * top * bottom, top * top + bottom * bottom
    return top / bottom


@kernel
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
