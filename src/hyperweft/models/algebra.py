"""Small dense steps that several models share."""

from collections.abc import Callable

import numpy as np

from hyperweft.basics.threads import in_parallel

# A block of this many distances stays in the cache.
BLOCK_ENTRIES = 2**17
# So many rows at once are part of a table that is worth the import of Numba.
MANY_ROWS = 4_096


def some(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of `range(count)`, or an ascending sample of `most`."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def highest(scores: np.ndarray) -> np.ndarray:
    """`scores.argmax(axis=0)`, several times faster where there are few rows."""
    ranks = np.arange(len(scores), 0, -1, dtype=np.min_scalar_type(len(scores)))[:, None]
    return len(scores) - ((scores == scores.max(axis=0)) * ranks).max(axis=0, initial=1).astype(int)


def lengths_of(block: np.ndarray) -> np.ndarray:
    """The length of each row, as a column that is safe to divide by."""
    return np.sqrt(np.einsum("...i,...i->...", block, block))[..., None].clip(min=1e-15)


def has_length(block: np.ndarray) -> np.ndarray:
    """A mask of the rows that are not zero."""
    return np.einsum("ij,ij->i", block, block) > 0


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    distances = np.matmul(*_lifted(left, right))
    return np.abs(distances, out=distances)


def by_distances(
    reduce: Callable[[np.ndarray], np.ndarray], left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """`reduce(squared_distances(left, right))`, a few rows at a time. A 0 may round to below 0."""
    left, across = _lifted(left, right)
    step = max(BLOCK_ENTRIES // len(right), 128)
    starts = range(0, max(len(left), 1), step)
    return np.concatenate(in_parallel(lambda at: reduce(left[at : at + step] @ across), starts))


def nearest_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """From each of `left` to the nearest of `right`."""

    def least(squares: np.ndarray) -> np.ndarray:  # Several times faster than `min` on short rows.
        return squares[np.arange(len(squares)), squares.argmin(axis=1)]

    return np.sqrt(np.abs(by_distances(least, left, right)))


def _lifted(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With two more coordinates, so that one product gives ‖l‖² − 2·l·r + ‖r‖²."""
    dtype = np.result_type(left, right)
    rows, across = (np.ones((len(each), left.shape[1] + 2), dtype) for each in (left, right))
    rows[:, :-2], across[:, :-2] = left, -2 * right
    rows[:, -2] = np.einsum("ij,ij->i", left, left, dtype=dtype)
    across[:, -1] = np.einsum("ij,ij->i", right, right, dtype=dtype)
    return rows, across.T


def inverse_of(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse of a positive definite matrix, and the logarithm of its determinant."""
    from scipy.linalg import cholesky, lapack

    factor = cholesky(matrix.astype(float, copy=False), lower=True, check_finite=False)
    lower = lapack.dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T, 2 * float(np.log(factor.diagonal()).sum())
