"""The Laplacian, adjacency and degree tensors, as forms ⟨T, v^⊗m⟩. No tensor is ever stored."""

from collections.abc import Iterator
from math import factorial

import numpy as np
from numpy.typing import ArrayLike

from hyperweft.basics.errors import InputError
from hyperweft.structure.uniform import Edges, Uniform, check_order, split_signs

# Signed sums held at once.
_BLOCK = 2**16


def zeta(values: ArrayLike) -> np.ndarray | float:
    """ζ(v) = Σ_{|I| = m/2} (Σ_{i∈I} v_i − Σ_{i∉I} v_i)^m, over the last axis.

    Returns:
        A number for a vector of even length m, or an array of them for more axes.

    Example:
        >>> hw.structure.zeta([3, 1])
        8.0
    """
    array = np.array(values, float, ndmin=1)
    order = check_order(array.shape[-1])
    rows = array.reshape(-1, order)
    totals = np.empty(len(rows))
    for block, sums, powers in _signed_sums(rows):
        totals[block] = 2 * np.einsum("ij,ij->i", sums, powers)
    return float(totals[0]) if array.ndim == 1 else totals.reshape(array.shape[:-1])


def laplacian_form(edges: Edges, v: ArrayLike, signs: ArrayLike | None = None) -> float:
    """⟨L, v^⊗m⟩ = Σ_e w ζ(v on e) / C(m, m/2). With `signs` y, the signed form, at y∘v.

    Returns:
        A number, never negative. For a graph it is vᵀLv.

    Example:
        >>> hw.structure.laplacian_form([[0, 1]], [3, 1])
        4.0
    """
    graph = Uniform(edges)
    return _laplacian(graph, _signed(graph, v, signs))


def adjacency_form(edges: Edges, v: ArrayLike) -> float:
    """⟨A, v^⊗m⟩ = m! Σ_e w Π_{i∈e} v_i.

    Returns:
        A number. For a graph it is vᵀAv.

    Example:
        >>> hw.structure.adjacency_form([[0, 1]], [3, 1])
        6.0
    """
    graph = Uniform(edges)
    return _adjacency(graph, _vector(graph, v, "v"))


def degree_form(edges: Edges, v: ArrayLike) -> float:
    """⟨D, v^⊗m⟩: the terms of the Laplacian form in which some vertex repeats.

    L = D − A for m = 2, 6, 10, ..., and L = D + A when 4 divides m.

    Returns:
        A number. For a graph it is vᵀDv.

    Example:
        >>> hw.structure.degree_form([[0, 1]], [3, 1])
        10.0
    """
    graph = Uniform(edges)
    vector = _vector(graph, v, "v")
    return _laplacian(graph, vector) - (-1) ** (graph.order // 2) * _adjacency(graph, vector)


def rayleigh_quotient(edges: Edges, v: ArrayLike, signs: ArrayLike | None = None) -> float:
    """⟨L, v^⊗m⟩ / ‖v‖^m, or the same of the signed Laplacian.

    Returns:
        A number that does not change with the scale of v.

    Example:
        >>> hw.structure.rayleigh_quotient([[0, 1]], [1, 0])
        1.0
    """
    graph = Uniform(edges)
    vector = _signed(graph, v, signs)
    if not vector.any():
        raise InputError("the Rayleigh quotient of the zero vector is not defined")
    vector = vector / np.abs(vector).max()
    return _laplacian(graph, vector / np.linalg.norm(vector))


def laplacian_with_gradient(graph: Uniform, vector: np.ndarray) -> tuple[float, np.ndarray]:
    signs, on_pins = split_signs(graph.order), vector[graph.members]
    for block, _, powers in _signed_sums(on_pins):
        on_pins[block] = graph.weights[block, None] * (powers @ signs)
    gradient = np.bincount(graph.members.ravel(), on_pins.ravel(), graph.n) / len(signs)
    return float(vector @ gradient), graph.order * gradient


def _laplacian(graph: Uniform, vector: np.ndarray) -> float:
    n_halves = 2 * len(split_signs(graph.order))
    return float(np.dot(graph.weights, zeta(vector[graph.members])) / n_halves)


def _adjacency(graph: Uniform, vector: np.ndarray) -> float:
    return factorial(graph.order) * float(graph.weights @ vector[graph.members].prod(axis=1))


def _signed_sums(rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For a block of rows at a time: the signed sum of each split, and its (m − 1)th power."""
    signs = split_signs(order := rows.shape[1])
    step = max(1, _BLOCK // len(signs))
    for first in range(0, len(rows), step):
        block = slice(first, first + step)
        # A constant cancels in every sum. Taking it out first makes that exact.
        powers = sums = (rows[block] - rows[block, :1]) @ signs.T
        for _ in range(order // 2 - 1):  # Far faster than `**`, which calls pow.
            powers = powers * sums * sums
        yield block, sums, powers


def _vector(graph: Uniform, values: ArrayLike, name: str) -> np.ndarray:
    complaint = InputError(f"{name} must be {graph.n:,} finite numbers, one for each vertex")
    try:
        vector = np.asarray(values, float)
    except TypeError, ValueError:
        raise complaint from None
    if vector.shape != (graph.n,) or not np.isfinite(vector).all():
        raise complaint
    return vector


def _signed(graph: Uniform, v: ArrayLike, signs: ArrayLike | None) -> np.ndarray:
    vector = _vector(graph, v, "v")
    if signs is None:
        return vector
    if (np.abs(labels := _vector(graph, signs, "signs")) != 1).any():
        raise InputError("signs must all be +1 or -1")
    return labels * vector
