"""What the blend needs of a model."""

from typing import Protocol

import numpy as np

from hyperweft.core.known import KnownLabels


class Model(Protocol):
    """A few variants of one way to score classes. Scores are variants by vertices by classes.

    Attributes:
        priors: For each variant, its weight in the blend before any label has been held out.
        held_out: The scores of each known vertex, made without its own label.
    """

    name: str
    priors: tuple[float, ...]
    held_out: np.ndarray


class VertexModel(Model, Protocol):
    """A model that scores the vertices all at once, and no others.

    Attributes:
        affinity: 1 if it expects the members of an edge to agree, -1 to differ, 0 if neither.
    """

    scores: np.ndarray
    affinity: int

    def influence(self, position: int) -> np.ndarray:
        """Variants by known labels: how much of each label is in one vertex's scores."""

    def directions(self, positions: np.ndarray) -> np.ndarray | None:
        """Unit rows that are close for vertices that the model takes to be alike, if it has any."""


def targets_of(known: KnownLabels) -> np.ndarray:
    """A row for each known label: its indicator, less the mean over classes."""
    count = len(known.classes)
    return (known.codes[:, None] == np.arange(count)).astype(np.float32) - np.float32(1 / count)


def size_of(scores: np.ndarray) -> np.ndarray:
    """For each variant, the root-mean-square length of its centred scores, where it has any."""
    centred = scores - scores.mean(axis=2, keepdims=True)
    squares = np.einsum("ijk,ijk->ij", centred, centred, dtype=float)
    return np.sqrt(squares.sum(axis=1) / np.count_nonzero(squares, axis=1).clip(min=1))


def some(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of `range(count)`, or an ascending sample of `most`."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def by_turns(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The known labels in an order in which every prefix has each class, in about its share."""
    order = np.lexsort((rng.random(len(codes)), codes))
    counts = np.bincount(codes)
    ranks = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return order[np.argsort(ranks / counts[codes[order]], kind="stable")]


def folds_of(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A fold number for each known label. Each class is dealt out evenly."""
    folds = np.empty(len(codes), int)
    folds[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % count
    return folds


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
