"""The calculus of Saito, Mandic and Suzuki, in time and memory proportional to pins.

ψ has a number for each vertex. With u = ψ/√d, and m(e) the mean of u over an edge, the gradient
on the pin (v, e) is √c(e)·(m(e) − u(v)). `laplacian` sets c and d: it is `"zhou"`, `"saito"` (the
paper's) or `"clique"`. Values on pins are a sparse matrix shaped like the incidence; they are the
paper's values on ordered edges divided by √δ, so that the plain inner product equals the paper's.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator

from hyperweft.api.data import as_hypergraph
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.metrics.cuts import class_numbers
from hyperweft.operators.energies import check_power
from hyperweft.operators.energies.dirichlet import DirichletSum
from hyperweft.operators.energies.range import RangeSum
from hyperweft.operators.laplacian import Laplacian, check_weights
from hyperweft.solvers.quotient import centred

__all__ = [
    "dirichlet_sum",
    "dirichlet_sum_and_gradient",
    "divergence",
    "gradient",
    "gradient_norm",
    "p_laplacian",
    "p_laplacian_operator",
    "p_ncut",
    "range_sum",
    "rayleigh_quotient",
    "second_rayleigh_quotient",
]


def gradient(data: Any, psi: ArrayLike, laplacian: str = "zhou") -> sp.csr_array:
    """∇ψ, with a row for each vertex and a column for each edge.

    Returns:
        A sparse matrix shaped like the incidence.

    Example:
        >>> hw.calculus.gradient(hw.Hypergraph.from_edges([[0, 1]]), [3, 1]).toarray().tolist()
        [[-1.0], [1.0]]

    References:
        Saito, Mandic and Suzuki (2018), Hypergraph p-Laplacian. AAAI 32.
    """
    hypergraph = as_hypergraph(data)
    whole = Laplacian.of(hypergraph, laplacian)
    heights = _vector(psi, hypergraph.n_vertices) * _inverse_roots(whole)
    means = whole.backend.edge_sums(heights) / np.maximum(hypergraph.edge_sizes, 1)
    field = hypergraph.incidence.copy()
    slopes = means[field.indices] - np.repeat(heights, np.diff(field.indptr))
    field.data = np.sqrt(whole.conductances)[field.indices] * slopes
    return field


def divergence(data: Any, field: Any, laplacian: str = "zhou") -> np.ndarray:
    """div φ, for which ⟨∇ψ, φ⟩ = −⟨ψ, div φ⟩. Entries of `field` off the pins are ignored.

    Returns:
        A number for each vertex.

    Example:
        >>> hw.calculus.divergence(hw.Hypergraph.from_edges([[0, 1]]), [[-1], [1]])
        array([-1.,  1.])
    """
    hypergraph = as_hypergraph(data)
    whole, shape = Laplacian.of(hypergraph, laplacian), hypergraph.incidence.shape
    if np.shape(field) != shape:
        raise InputError(f"the field must be shaped like the incidence, {shape}")
    flows = hypergraph.incidence * sp.csr_array(field) @ sp.diags_array(np.sqrt(whole.conductances))
    means = flows.sum(axis=0) / np.maximum(hypergraph.edge_sizes, 1)
    return (flows.sum(axis=1) - whole.backend.vertex_sums(means)) * _inverse_roots(whole)


def gradient_norm(data: Any, psi: ArrayLike, laplacian: str = "zhou") -> np.ndarray:
    """‖∇ψ(v)‖ at each vertex: the length of its row of the gradient.

    Returns:
        A number for each vertex.

    Example:
        >>> hw.calculus.gradient_norm(hw.Hypergraph.from_edges([[0, 1]]), [3, 1])
        array([1., 1.])
    """
    energy, point = _energy_at(data, psi, 2, laplacian)
    return np.sqrt(energy.exact(point)[0])


def dirichlet_sum(data: Any, psi: ArrayLike, p: float = 2, laplacian: str = "zhou") -> float:
    """S_p(ψ) = Σ_v ‖∇ψ(v)‖^p.

    Returns:
        The sum, which is ψᵀLψ at p = 2.

    Example:
        >>> hw.calculus.dirichlet_sum(hw.Hypergraph.from_edges([[0, 1]]), [5, 1], p=3)
        16.0
    """
    return dirichlet_sum_and_gradient(data, psi, p, laplacian)[0]


def dirichlet_sum_and_gradient(
    data: Any, psi: ArrayLike, p: float = 2, laplacian: str = "zhou"
) -> tuple[float, np.ndarray]:
    """S_p(ψ) and its derivative p·Δ_p ψ, from one evaluation.

    Returns:
        The sum, and a number for each vertex.

    Example:
        >>> hw.calculus.dirichlet_sum_and_gradient(hw.Hypergraph.from_edges([[0, 1]]), [3, 1])
        (2.0, array([ 2., -2.]))
    """
    energy, point = _energy_at(data, psi, p, laplacian)
    squares, gains, outflows = energy.exact(point)
    return float((gains * squares).sum()), p * outflows


def p_laplacian(data: Any, psi: ArrayLike, p: float = 2, laplacian: str = "zhou") -> np.ndarray:
    """Δ_p ψ = −div(‖∇ψ‖^(p−2)·∇ψ). A vertex at which the gradient is zero adds nothing.

    Returns:
        A number for each vertex. At p = 2 it is Lψ.

    Example:
        >>> hw.calculus.p_laplacian(hw.Hypergraph.from_edges([[0, 1]]), [5, 1], p=3)
        array([ 4., -4.])

    References:
        Saito, Mandic and Suzuki (2018), Hypergraph p-Laplacian. AAAI 32.
    """
    energy, point = _energy_at(data, psi, p, laplacian)
    return energy.exact(point)[2]


def p_laplacian_operator(
    data: Any, psi: ArrayLike, p: float = 2, laplacian: str = "zhou"
) -> LinearOperator:
    """The symmetric matrix L_p at ψ, never formed: x ↦ −div(‖∇ψ‖^(p−2)·∇x).

    Returns:
        A SciPy `LinearOperator`, for which L_p·ψ = Δ_p ψ.

    Example:
        >>> hw.calculus.p_laplacian_operator(hw.Hypergraph.from_edges([[0, 1]]), [5, 1], 3) @ [5, 1]
        array([ 4., -4.])
    """
    energy, point = _energy_at(data, psi, p, laplacian)
    gains = energy.exact(point)[1]

    def multiply(vector: np.ndarray) -> np.ndarray:
        return energy.linearised(gains, _vector(np.ravel(vector), len(point)))

    return LinearOperator((len(point), len(point)), multiply, multiply, dtype=float)


def rayleigh_quotient(data: Any, psi: ArrayLike, p: float = 2, laplacian: str = "zhou") -> float:
    """S_p(ψ)/‖ψ‖_p^p, whose critical points are the p-eigenvectors.

    Returns:
        The quotient, which does not change with the scale of ψ.

    Example:
        >>> hw.calculus.rayleigh_quotient(hw.Hypergraph.from_edges([[0, 1]]), [1, 0])
        0.5
    """
    return _quotient(*_energy_at(data, psi, p, laplacian))


def second_rayleigh_quotient(
    data: Any, psi: ArrayLike, p: float = 2, laplacian: str = "zhou"
) -> float:
    """S_p(ψ)/min_t ‖ψ − t√d‖_p^p, whose minimum is the second p-eigenvalue.

    Returns:
        The quotient, which does not change when a multiple of √d is added to ψ.

    Example:
        >>> hw.calculus.second_rayleigh_quotient(hw.Hypergraph.from_edges([[0, 1]]), [1, 0])
        1.0
    """
    energy, point = _energy_at(data, psi, p, laplacian)
    rest = centred(point, np.sqrt(energy.laplacian.degrees), energy.p)
    if np.abs(rest).max() <= 1e-12 * np.abs(point).max():
        raise InputError("a multiple of √d has no second quotient")
    return _quotient(energy, rest)


def p_ncut(data: Any, labels: Any, p: float = 2, laplacian: str = "zhou") -> float:
    """The p-normalised cut of two classes A and B. At p = 2 it is their Ncut.

    It is the Rayleigh quotient of the ψ that is √d/vol(A) on A and −√d/vol(B) on B.

    Returns:
        The cut, which is no less than the second p-eigenvalue.

    Example:
        >>> hw.calculus.p_ncut(hw.Hypergraph.from_edges([[0, 1]]), [0, 1])
        1.0

    References:
        Saito, Mandic and Suzuki (2018), Hypergraph p-Laplacian. AAAI 32.
    """
    hypergraph = as_hypergraph(data)
    whole, classes = Laplacian.of(hypergraph, laplacian), class_numbers(hypergraph, labels)
    sides = np.unique(classes[whole.active])
    if len(sides) != 2 or sides[0] < 0:
        raise InputError("the labels must put every vertex that is in an edge in one of 2 classes")
    first, second = ((classes == side) / whole.degrees[classes == side].sum() for side in sides)
    return _quotient(DirichletSum(whole, check_power(p)), np.sqrt(whole.degrees) * (first - second))


def range_sum(data: Any, psi: ArrayLike, p: float = 1) -> float:
    """Hein's Σ_e w·(max_e ψ − min_e ψ)^p, for p = 1, the total variation, or p = 2.

    Returns:
        The sum over the edges.

    Example:
        >>> hw.calculus.range_sum(hw.Hypergraph.from_edges([[0, 1]]), [3, 1])
        2.0

    References:
        Hein, Setzer, Jost and Rangapuram (2013), The total variation on hypergraphs. NIPS 26.
    """
    hypergraph = as_hypergraph(data)
    check_weights(hypergraph)
    return RangeSum(hypergraph, p).value(_vector(psi, hypergraph.n_vertices))


def _energy_at(data: Any, psi: ArrayLike, p: float, kind: str) -> tuple[DirichletSum, np.ndarray]:
    hypergraph = as_hypergraph(data)
    energy = DirichletSum(Laplacian.of(hypergraph, kind), check_power(p))
    return energy, _vector(psi, hypergraph.n_vertices)


def _quotient(energy: DirichletSum, point: np.ndarray) -> float:
    if not point.any():
        raise InputError("psi is zero, so it has no quotient")
    return energy.quotient(point)


def _inverse_roots(whole: Laplacian) -> np.ndarray:
    return np.power(whole.degrees, -0.5, out=np.zeros_like(whole.degrees), where=whole.active)


def _vector(psi: ArrayLike, length: int) -> np.ndarray:
    values = np.asarray(psi)
    if (
        values.shape != (length,)
        or values.dtype.kind not in "biuf"
        or not np.isfinite(values).all()
    ):
        raise InputError(f"psi must be {counted(length, 'finite number')}, one for each vertex")
    return values.astype(float)
