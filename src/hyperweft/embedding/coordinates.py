"""Zhou's embedding: the eigenvectors that follow the trivial one."""

from dataclasses import replace

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.chunks import group_totals, rowwise
from hyperweft.embedding.components import left_out_notes, major_components
from hyperweft.embedding.spectrum import check_room, eigenpairs, tie_notes
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs


def coordinates(
    laplacian: Laplacian, dimensions: int, tolerance: float, rng: np.random.Generator
) -> tuple[Eigenpairs, tuple[str, ...]]:
    """Orthonormal eigenvectors, all orthogonal to √d, and notes for the user."""
    check_room(laplacian.active, dimensions + 1, counted(dimensions, "dimension"))
    major = major_components(laplacian, dimensions + 1)
    pairs = eigenpairs(major, dimensions + 1, tolerance, rng)
    vectors = rowwise(lambda rows: rows[:, 1:].astype(float), pairs.vectors)
    # Among the null vectors, column j sets component j against all the smaller ones.
    volumes = group_totals(major.components, major.degrees)
    for j in range(min(len(volumes) - 1, dimensions)):
        rest = volumes[j + 1 :].sum()
        contrast = (major.components == j) / volumes[j] - (major.components > j) / rest
        vectors[:, j] = contrast * np.sqrt(major.degrees / (1 / volumes[j] + 1 / rest))
    notes = left_out_notes(laplacian, major, "Placed at the origin") + tie_notes(pairs)
    return replace(pairs, values=pairs.values[1:], vectors=vectors), notes
