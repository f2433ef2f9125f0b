"""Kernels for the models that predict many rows at once. Importing this module imports Numba."""

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.jit import kernel, lean_kernel

# So many rows go down a tree side by side, a level at a time, and no step waits for the last.
LANES = 256
single = np.float32


def leaf_sums(
    points: np.ndarray,
    roots: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    rights: np.ndarray,
    values: sp.csr_array,
) -> np.ndarray:
    """For each row, the sum of the `values` of its leaves. The nodes are a `RandomForest`'s."""
    sums = np.zeros((len(points), values.shape[1]), np.float32)
    # Unsigned, so that no index is tested for its sign. A leaf's feature becomes the largest.
    indices = (
        each.astype("u4") for each in (roots, features, rights, values.indptr, values.indices)
    )
    numbers = (np.ascontiguousarray(each, "f") for each in (points, thresholds, values.data))
    _add_leaves(sums, *numbers, *indices)
    return sums


@kernel
def _add_leaves(
    sums: np.ndarray,
    points: np.ndarray,
    thresholds: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    features: np.ndarray,
    rights: np.ndarray,
    starts: np.ndarray,
    outputs: np.ndarray,
) -> None:
    going, nodes = np.empty(LANES, np.uint32), np.empty(LANES, np.uint32)
    width, one = np.uint32(points.shape[1]), np.uint32(1)
    for root in roots:
        for first in range(0, len(points), LANES):
            block, totals = points[first : first + LANES], sums[first : first + LANES]
            for row in range(len(block)):
                going[row], nodes[row] = row, root
            count = np.uint64(len(block) * (features[root] < width))
            while count:
                kept = np.uint64(0)
                for turn in range(count):  # Without a branch, since none could be predicted.
                    row = going[turn]
                    node = nodes[row]
                    above = np.uint32(block[row, features[node]] > thresholds[node])
                    node = np.uint32(node + one + above * (rights[node] - node - one))
                    nodes[row], going[kept] = node, row
                    kept += np.uint64(features[node] < width)
                count = kept
            for row in range(len(block)):
                for entry in range(starts[nodes[row]], starts[nodes[row] + one]):
                    totals[row, outputs[entry]] += values[entry]


@lean_kernel
def matern_in_place(squares: np.ndarray) -> None:
    """(1 + r)·exp(−r) from r². A call to `exp` would not vectorise: this is a series, times 2⁻ⁿ."""
    for i in range(len(squares)):
        r = min(np.sqrt(abs(squares[i])), single(80))
        halvings = np.int32(r * single(1 / np.log(2)) + single(0.5))
        x = single(halvings) * single(np.log(2)) - r
        tail = single(1 / 6) + x * (single(1 / 24) + x * (single(1 / 120) + x * single(1 / 720)))
        series = single(1) + x * (single(1) + x * (single(0.5) + x * tail))
        squares[i] = (single(1) + r) * series * np.int32((127 - halvings) << 23).view(np.float32)
