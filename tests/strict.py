"""A back end whose arrays refuse to become NumPy's or to mix with them, as a GPU's do."""

import numpy as np

from hyperweft.backends.scipy_backend import ScipyBackend


class StrictArray:
    """It has a shape and a type, and no indexing, length or arithmetic."""

    __array_ufunc__ = None

    def __init__(self, entries):
        self.entries, self.shape, self.dtype = entries, entries.shape, entries.dtype

    def __array__(self, *args, **options):
        raise TypeError("a StrictArray does not convert to NumPy")

    def __array_function__(self, *args, **options):
        raise TypeError("NumPy's functions do not take a StrictArray")


def small(matrix):
    assert type(matrix) is np.ndarray
    return matrix


class StrictBlocks:
    """`put` and `get` copy, as a transfer would, so nothing can lean on shared memory."""

    def put(self, array, dtype):
        return StrictArray(small(array).astype(dtype))

    def get(self, block):
        return block.entries.copy()

    def zeros(self, shape, dtype):
        return StrictArray(np.zeros(shape, dtype))

    def random(self, shape, dtype, rng):
        return StrictArray((rng.random(shape) - 0.5).astype(dtype))

    def join(self, parts, dtype):
        return StrictArray(np.hstack([part.entries for part in parts], dtype=dtype))

    def gram(self, left, right):
        return left.entries.T.astype(float) @ right.entries

    def inner(self, left, right):
        return float(np.vdot(left.entries.astype(float), right.entries))

    def scaled(self, block, column):
        return StrictArray(block.entries * column.entries)

    def transform(self, block, matrix):
        block.entries[:] = block.entries @ small(matrix)

    def add_multiple(self, target, factor, source, keep=1.0):
        target.entries[:] = keep * target.entries + factor * source.entries

    def subtract_product(self, target, tall, matrix):
        target.entries -= tall.entries @ small(matrix)


class StrictBackend(ScipyBackend):
    name = "strict"
    blocks = StrictBlocks()
    precision = np.float32

    def product(self, diagonal, scales, weights):
        multiply = super().product(diagonal, scales, weights)
        return lambda block, out, *factors: multiply(block.entries, out.entries, *factors)
