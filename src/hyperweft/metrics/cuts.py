"""Cuts of a hypergraph, by the measure of any of its Laplacians.

`labels` has a class for each vertex: any values, with -1, `None` or NaN for no class. Results
for each class come in ascending order of label.
"""

from typing import Any

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.operators.cuts import class_cuts, class_volumes, normalised_cut
from hyperweft.operators.walk import laplacian_of


def volume(hypergraph: Hypergraph, labels: Any, laplacian: str = "zhou") -> np.ndarray:
    """The total degree of each class.

    Returns:
        A number for each class, in ascending order of label.

    Example:
        >>> hw.metrics.volume(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]), [0, 0, 0, 1])
        array([4., 1.])
    """
    return class_volumes(laplacian_of(hypergraph, laplacian), class_numbers(hypergraph, labels))


def cut(hypergraph: Hypergraph, labels: Any, laplacian: str = "zhou") -> np.ndarray:
    """Σ_e c·|e ∩ A|·|e ∖ A|/δ for each class A.

    Returns:
        A number for each class, in ascending order of label.

    Example:
        >>> hw.metrics.cut(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]), [0, 0, 0, 1])
        array([0.5, 0.5])
    """
    return class_cuts(laplacian_of(hypergraph, laplacian), class_numbers(hypergraph, labels))


def ncut(hypergraph: Hypergraph, labels: Any, laplacian: str = "zhou") -> float:
    """Σ cut(A)/vol(A). For k classes it is at least the sum of the k smallest eigenvalues.

    Returns:
        The normalised cut, from 0 to k − 1.

    Example:
        >>> hw.metrics.ncut(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]), [0, 0, 0, 1])
        0.625
    """
    return normalised_cut(laplacian_of(hypergraph, laplacian), class_numbers(hypergraph, labels))


def modularity(hypergraph: Hypergraph, labels: Any, laplacian: str = "saito") -> float:
    """How much more often a step of the random walk stays in its class than chance would have it.

    With `"saito"`, on an ordinary graph, this is Newman's modularity.

    Returns:
        A number below 1; 0 for a single class.

    Example:
        >>> hw.metrics.modularity(hw.Hypergraph.from_edges([[0, 1], [2, 3]]), [0, 0, 1, 1])
        0.5

    References:
        Newman and Girvan (2004), Finding and evaluating community structure in networks.
        Physical Review E 69.
    """
    operator, classes = laplacian_of(hypergraph, laplacian), class_numbers(hypergraph, labels)
    total = operator.degrees.sum() or 1.0
    shares = class_volumes(operator, classes) / total
    return float((shares - class_cuts(operator, classes) / total - shares**2).sum())


def class_numbers(hypergraph: Hypergraph, labels: Any) -> np.ndarray:
    """Labels as 0, 1, ..., with -1 for no class."""
    known = KnownLabels.of(labels, hypergraph.vertices)
    real = np.array([label != -1 for label in known.classes.tolist()])
    return np.append(np.where(real, real.cumsum() - 1, -1), -1)[known.all_codes()]
