"""The back end for large jobs: threaded kernels that treat all columns of a block at once.

A product is two gathers, vertices to edges and back. No two threads write to one row, so the
result does not depend on how many threads there are.
"""

import threading

import numpy as np

from hyperweft.backends import kernels
from hyperweft.backends.interface import Product
from hyperweft.backends.lanes import BFLOAT16, aligned_zeros, lanes_for, panels
from hyperweft.backends.local import LocalBackend
from hyperweft.backends.row_ranges import over_range, over_rows
from hyperweft.backends.transposition import transposed
from hyperweft.backends.union_find import components
from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.core.pins import Pattern, Pins, read_only

CACHE_BYTES = 2**23


class NumbaBackend(LocalBackend):
    name = "numba"
    precision: type = np.float32

    def __init__(self, pins: Pins) -> None:
        super().__init__(pins)
        pins.transpose = transposed

    def edge_sizes(self) -> np.ndarray:
        return self.pins.by_edge.lengths

    def edge_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return _row_sums(self.pins.by_edge, values, np.dtype(dtype))

    def vertex_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return _row_sums(self.pins.by_vertex, values, np.dtype(dtype))

    def product(self, diagonal: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> Product:
        scratch = Scratch(self.n_vertices, self.n_edges)
        return product_between(self.pins, self.pins, diagonal, (scales, scales), weights, scratch)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        parts = over_rows(kernels.gram, self.pins.by_edge, frozen(weights), self.n_vertices, each=1)
        lower = sum(parts)
        return lower + np.tril(lower, -1).T

    def components(self, usable_edges: np.ndarray) -> np.ndarray:
        return components(self.pins.by_vertex, self.pins.by_edge, usable_edges)

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        terms = _narrow(labels, count), count + 1, frozen(weights)
        return np.sum(over_rows(kernels.cuts, self.pins.by_edge, *terms), axis=0)[:-1]

    def tally(self, labels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        terms = _narrow(labels, len(offsets) - 1), offsets, frozen(weights)
        totals = np.sum(over_rows(kernels.tally, self.pins.by_edge, *terms, each=1), axis=0)
        totals[offsets[:-1]] = 0
        return totals[: offsets[-1]]


def product_between(
    left: Pins,
    right: Pins,
    diagonal: np.ndarray,
    scales: tuple[np.ndarray, np.ndarray],
    weights: np.ndarray,
    scratch: "Scratch",
) -> Product:
    """As `Backend.product`, with another incidence and other scales on each side."""
    diagonal, after, before, weights = map(frozen, (diagonal, *scales, weights))
    by_vertex, by_edge = left.by_vertex, right.by_edge

    def multiply(
        block: np.ndarray, out: np.ndarray, scale: float, shift: float, carry: float, rough: bool
    ) -> None:
        block = checked_block(block, out, by_vertex.n_rows)
        factors = float(scale), float(shift), float(carry)
        for first, lanes in panels(block):
            # Half the bytes miss the cache less often, if the whole does not fit in it anyway.
            is_long = len(lanes) * block.itemsize * max(len(block), len(weights)) > CACHE_BYTES
            packed, sums = scratch.blocks(
                len(lanes), BFLOAT16 if rough and is_long else block.dtype
            )
            over_range(kernels.pack, len(block), block, first, before, packed, lanes)
            over_rows(kernels.gather, by_edge, packed, weights, sums, lanes, by_edge.entries)
            terms = block, first, diagonal, after, factors, out, lanes, by_vertex.entries
            over_rows(kernels.gather_and_update, by_vertex, sums, *terms)

    return multiply


def _narrow(labels: np.ndarray, count: int) -> np.ndarray:
    """Labels that stay in the cache, with -1 as one more class."""
    dtype = np.uint8 if count < 256 else np.uint32
    return rowwise(lambda part: np.where(part < 0, count, part).astype(dtype), labels)


class Scratch(threading.local):
    """Blocks that a thread reuses from one product to the next."""

    def __init__(self, *lengths: int) -> None:
        self._lengths = lengths
        self._row_bytes = 0
        self._memory: list[np.ndarray] = []

    def blocks(self, width: int, dtype: np.dtype) -> list[np.ndarray]:
        row_bytes = width * dtype.itemsize
        if row_bytes > self._row_bytes:
            self._memory.clear()
            self._memory += [aligned_zeros((n * row_bytes,), np.dtype("B")) for n in self._lengths]
            self._row_bytes = row_bytes
        return [
            raw[: n * row_bytes].view(dtype).reshape(n, width)
            for raw, n in zip(self._memory, self._lengths, strict=True)
        ]


def checked_block(block: np.ndarray, out: np.ndarray, rows: int) -> np.ndarray:
    """A product's block in the layout that the kernels take. They check no shape themselves."""
    if len(block) != rows or out.shape != block.shape:
        raise ValueError(f"a block needs {rows} rows")
    return np.require(block, requirements=["C", "W"])


def frozen(values: np.ndarray) -> np.ndarray:
    """One array type for every caller, so that a kernel is compiled once."""
    return read_only(np.ascontiguousarray(values, dtype=np.float64).view())


def _row_sums(pattern: Pattern, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if len(values) != pattern.n_columns:
        raise ValueError(f"{pattern.n_columns} values are needed")
    if values.strides == (0,) and len(values) and pattern.entries is None:  # Unweighted edges.
        return rowwise(lambda part: np.multiply(part, values[0], dtype=dtype), pattern.lengths)
    columns = values[:, None] if values.ndim == 1 else values
    width, lanes = columns.shape[1], lanes_for(columns.shape[1], dtype)
    packed = aligned_zeros((len(values), len(lanes)), dtype)
    sums = aligned_zeros((pattern.n_rows, len(lanes)), dtype)
    result = sums if width == len(lanes) else np.empty((pattern.n_rows, width), dtype)
    for first in range(0, width, len(lanes)):
        panel = columns[:, first : first + len(lanes)]
        _copy(packed[:, : panel.shape[1]], panel)
        over_rows(kernels.gather, pattern, packed, None, sums, lanes, pattern.entries)
        if result is not sums:
            _copy(result[:, first : first + len(lanes)], sums[:, : panel.shape[1]])
    return result[:, 0] if values.ndim == 1 else result


def _copy(target: np.ndarray, source: np.ndarray) -> None:
    by_chunks(lambda rows: np.copyto(target[rows], source[rows], "unsafe"), source)
