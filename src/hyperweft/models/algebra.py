"""Small dense steps that several models share."""

import numpy as np


def some(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of `range(count)`, or an ascending sample of `most`."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def lengths_of(block: np.ndarray) -> np.ndarray:
    """The length of each row, as a column that is safe to divide by."""
    return np.sqrt(np.einsum("...i,...i->...", block, block))[..., None].clip(min=1e-15)


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    distances = left @ (-2 * right.T)
    distances += np.einsum("ij,ij->i", left, left)[:, None]
    distances += np.einsum("ij,ij->i", right, right)
    return np.maximum(distances, 0, out=distances)


def inverse_of(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse of a positive definite matrix, and the logarithm of its determinant."""
    from scipy.linalg import cholesky, lapack

    factor = cholesky(matrix.astype(float, copy=False), lower=True, check_finite=False)
    lower = lapack.dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T, 2 * float(np.log(factor.diagonal()).sum())
