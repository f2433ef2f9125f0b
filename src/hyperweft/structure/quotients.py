"""Low Rayleigh quotients among the vectors that are orthogonal to the all-ones vector."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from hyperweft.core.pins import number_by_size

# An iterative solver can miss an eigenvalue, so only a dense one gives a lower bound.
MAX_DENSE = 3000
MAX_STEPS = 300

Form = Callable[[np.ndarray], tuple[float, np.ndarray]]


def links(pairs: np.ndarray, weights: np.ndarray, n: int) -> sp.csr_array:
    """The adjacency matrix from an array of edges × pairs × 2 and the weight of each edge."""
    ends = pairs.reshape(-1, 2).T
    matrix = sp.csr_array((np.repeat(weights, pairs.shape[1]), tuple(ends)), (n, n))
    return matrix + matrix.T


def smallest_component(adjacency: sp.csr_array) -> np.ndarray | None:
    """Its vertices, or `None` if the graph is connected."""
    from scipy.sparse.csgraph import connected_components

    count, component = connected_components(adjacency, directed=False)
    return None if count == 1 else np.flatnonzero(number_by_size(component) == count - 1)


def fiedler(adjacency: sp.csr_array, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """A lower bound on a connected graph's second Laplacian eigenvalue, and a vector that is low.

    Both are exact up to `MAX_DENSE` vertices. Past that, the bound is 0.
    """
    from scipy.linalg import eigh

    n, degrees = adjacency.shape[0], adjacency.sum(axis=1)
    laplacian = sp.diags_array(degrees) - adjacency
    if n <= MAX_DENSE:
        # The added constant lifts the all-ones vector above every other eigenvector.
        values, vectors = eigh(laplacian.toarray() + 3 * degrees.max() / n, subset_by_index=[0, 0])
        return max(float(values[0]), 0.0), vectors[:, 0]

    def form(vector: np.ndarray) -> tuple[float, np.ndarray]:
        image = laplacian @ vector
        return vector @ image, 2 * image

    return 0.0, descend(form, 2, rng.standard_normal(n))[1]


def descend(form: Form, order: int, start: np.ndarray) -> tuple[float, np.ndarray]:
    """Lower a positive form of degree `order` from `start`: its value, and the unit vector."""
    from scipy.optimize import minimize

    def log_quotient(point: np.ndarray) -> tuple[float, np.ndarray]:
        # The log makes the stopping rule blind to scale: quotients fall like n^(1 − m/2).
        length = np.linalg.norm(point := point - point.mean())
        value, gradient = form(point / length)
        value = max(value, 1e-300)
        return np.log(value), (gradient / value - order * point / length) / length

    def unit(vector: np.ndarray) -> np.ndarray:
        return (vector - vector.mean()) / np.linalg.norm(vector - vector.mean())

    options = {"maxiter": MAX_STEPS, "ftol": 1e-12, "gtol": 1e-9}
    best = unit(minimize(log_quotient, unit(start), jac=True, method="L-BFGS-B", options=options).x)
    return form(best)[0], best
