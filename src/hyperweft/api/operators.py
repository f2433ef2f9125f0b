"""The Laplacians and their random walks, as SciPy operators."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from hyperweft.api.data import as_hypergraph
from hyperweft.backends.flow_backend import FlowBackend
from hyperweft.basics.errors import InputError
from hyperweft.operators.walk import laplacian_of

BlockMap = Callable[[np.ndarray], np.ndarray]


def laplacian(data: Any, kind: str = "zhou") -> LinearOperator:
    """The normalised Laplacian L of `"zhou"`, `"saito"` or `"clique"`, never formed as a matrix.

    A vertex in no edge has a zero row and column.

    Returns:
        A SciPy `LinearOperator`, vertices by vertices.

    Example:
        >>> hw.laplacian(hw.Hypergraph.from_edges([[0, 1]])) @ [1, 0]
        array([ 0.5, -0.5])

    References:
        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.
    """
    operator = laplacian_of(as_hypergraph(data), kind).operator()
    return _linear_operator(len(operator.support), operator.dot, operator.dot)


def random_walk(data: Any, kind: str = "zhou") -> LinearOperator:
    """The transition matrix P, which is I − D^-1/2 L D^1/2 unless edges have a direction.

    A vertex in no edge stays where it is.

    Returns:
        A SciPy `LinearOperator` whose rows add up to 1.

    Example:
        >>> [0, 0, 0, 1] @ hw.random_walk(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]))
        array([0. , 0. , 0.5, 0.5])

    References:
        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.

        Chung (2005), Laplacians and the Cheeger inequality for directed graphs.
        Annals of Combinatorics 9.
    """
    walk = laplacian_of(as_hypergraph(data), kind)
    if isinstance(walk.backend, FlowBackend):
        rows = sp.diags_array(1 / np.where(walk.active, walk.degrees, 1))
        exits = aslinearoperator(rows @ walk.backend.tails.matrix @ sp.diags_array(walk.couplings))
        staying = aslinearoperator(sp.diags_array(~walk.active, dtype=float))
        return exits @ aslinearoperator(walk.backend.heads.matrix.T) + staying
    operator = walk.operator()
    scales = np.where(operator.support, operator.scales, 1)[:, None]
    return _linear_operator(
        len(scales),
        lambda block: operator.dot(block / scales, scale=-1, shift=1) * scales,
        lambda block: operator.dot(block * scales, scale=-1, shift=1) / scales,
    )


def stationary_distribution(data: Any, kind: str = "zhou") -> np.ndarray:
    """Each vertex's share of the total degree: the π with πP = π for `random_walk`.

    Returns:
        A probability for each vertex.

    Example:
        >>> hw.stationary_distribution(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]))
        array([0.2, 0.2, 0.4, 0.2])
    """
    degrees = laplacian_of(as_hypergraph(data), kind).degrees
    if not degrees.any():
        raise InputError(f"no edge counts for the {kind!r} walk")
    return degrees / degrees.sum()


def _linear_operator(size: int, forward: BlockMap, transposed: BlockMap) -> LinearOperator:
    def on_any_array(apply: BlockMap) -> BlockMap:
        def multiply(array: np.ndarray) -> np.ndarray:
            if np.iscomplexobj(array):
                return multiply(array.real) + 1j * multiply(array.imag)
            return apply(np.asarray(array, float).reshape(size, -1))

        return multiply

    right, left = on_any_array(forward), on_any_array(transposed)
    return LinearOperator((size, size), right, left, right, float, left)
