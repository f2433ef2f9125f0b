"""Arithmetic on tall, narrow NumPy arrays: the `Blocks` of the back ends that run on the CPU.

It goes in chunks, on our own threads: temporaries stay in the cache, and BLAS does not wake its
threads, which would spin against ours through the next product.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from hyperweft.basics.chunks import by_chunks, rowwise

# BLAS keeps a matrix product of up to this many multiplications on one thread.
SERIAL_PRODUCT = 2**18


def put(array: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    if array.dtype == dtype and array.flags.c_contiguous:
        return array
    return rowwise(lambda part: np.ascontiguousarray(part, dtype), array)


def get(block: np.ndarray) -> np.ndarray:
    return block


def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    return np.zeros(shape, dtype)


def random(shape: tuple[int, int], dtype: DTypeLike, rng: np.random.Generator) -> np.ndarray:
    block, seed = np.empty(shape, dtype), int(rng.integers(2**63))

    def draw(rows: slice) -> None:
        own = np.random.default_rng([seed, rows.start])
        np.subtract(own.random(block[rows].shape, np.float32), 0.5, out=block[rows])

    by_chunks(draw, block)
    return block


def join(parts: Sequence[np.ndarray], dtype: DTypeLike) -> np.ndarray:
    joined = np.empty((len(parts[0]), sum(each.shape[1] for each in parts)), dtype)
    by_chunks(lambda rows: np.concatenate([p[rows] for p in parts], 1, out=joined[rows]), joined)
    return joined


def scaled(block: np.ndarray, column: np.ndarray) -> np.ndarray:
    return rowwise(np.multiply, block, column)


def multiply(tall: np.ndarray, small: np.ndarray) -> np.ndarray:
    """`tall @ small`, on this thread."""
    result = np.empty((len(tall), small.shape[1]), tall.dtype)
    small = np.ascontiguousarray(small, tall.dtype)
    for part, out in _serial_pieces(small.size, tall, result):
        np.matmul(part, small, out=out)
    return result


def gram(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left.T @ right`, added up in float64."""

    def work(chunk: slice) -> np.ndarray:
        # On a copy, since NumPy would send AᵀA to a routine that is slow for narrow blocks.
        a, b = left[chunk], right[chunk].copy() if left is right else right[chunk]
        pieces = _serial_pieces(a.shape[1] * b.shape[1], a, b)
        return sum((x.mT @ y).sum(axis=0, dtype=float) for x, y in pieces)  # type: ignore[return-value]

    return np.sum(by_chunks(work, right), axis=0)


def inner(left: np.ndarray, right: np.ndarray) -> float:
    """The sum of the entrywise product."""
    return sum(by_chunks(lambda rows: float((left[rows] * right[rows]).sum()), left))


def transform(block: np.ndarray, matrix: np.ndarray) -> None:
    """`block @= matrix`."""
    by_chunks(lambda rows: np.copyto(block[rows], multiply(block[rows], matrix)), block)


def add_multiple(target: np.ndarray, factor: float, source: np.ndarray, keep: float = 1.0) -> None:
    """`target = keep * target + factor * source`."""

    def work(rows: slice) -> None:
        part = target[rows]
        if keep != 1:
            part *= keep
        part += source[rows] if factor == 1 else factor * source[rows]

    by_chunks(work, target)


def subtract_product(target: np.ndarray, tall: np.ndarray, small: np.ndarray) -> None:
    """`target -= tall @ small`."""

    def work(rows: slice) -> None:
        target[rows] -= multiply(tall[rows], small)

    by_chunks(work, target)


def _serial_pieces(entries: int, *arrays: np.ndarray) -> list[list[np.ndarray]]:
    """Stacks of equal pieces of the arrays' rows, and then the rest: a call for each."""
    step = max(32, SERIAL_PRODUCT // max(1, entries))
    count = len(arrays[0]) // step
    whole = [each[: count * step].reshape(count, step, each.shape[1]) for each in arrays]
    return [whole] * bool(count) + [[each[None, count * step :] for each in arrays]]
