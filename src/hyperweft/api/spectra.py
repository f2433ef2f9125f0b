"""`spectrum` and `embed`."""

from typing import Any

from hyperweft.api.data import as_evidence, as_hypergraph
from hyperweft.api.sampling import is_sharded_table, on_sample
from hyperweft.backends.budget import check_job
from hyperweft.basics.checks import RandomState, check_between, check_count, check_random_state
from hyperweft.core.results import Embedding, Spectrum
from hyperweft.embedding.coordinates import coordinates
from hyperweft.embedding.spectrum import eigenpairs, tie_notes
from hyperweft.operators.laplacian import Laplacian
from hyperweft.operators.walk import laplacian_of
from hyperweft.solvers.eigen import Eigenpairs


def spectrum(
    data: Any,
    k: int,
    laplacian: str = "zhou",
    *,
    tolerance: float = 1e-6,
    random_state: RandomState = 0,
) -> Spectrum:
    """The k smallest eigenvalues of a Laplacian, and their eigenvectors.

    There is one zero for each component. A vertex in no edge takes no part: its entries are 0.
    `tolerance` is the angle allowed between the computed eigenvectors and the true ones.

    Returns:
        A `Spectrum`, with `eigenvalues` in ascending order and `eigenvectors` as columns.

    Example:
        >>> hw.spectrum(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]), 3).eigenvalues.round(3)
        array([0.   , 0.417, 1.   ])

    References:
        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.
    """
    hypergraph, k = as_hypergraph(data), check_count("k", k)
    check_job(hypergraph.pins, k)
    operator, rng = laplacian_of(hypergraph, laplacian), check_random_state(random_state)
    pairs = eigenpairs(operator, k, check_between("tolerance", tolerance, 0, 1), rng)
    return Spectrum(
        vertices=hypergraph.vertices,
        eigenvectors=pairs.vectors.astype(float, copy=False),
        notes=hypergraph.notes + operator.notes + tie_notes(pairs),
        data=hypergraph,
        **_account(operator, pairs),
    )


def embed(
    data: Any,
    n_components: int = 2,
    laplacian: str = "zhou",
    *,
    tolerance: float = 1e-6,
    random_state: RandomState = 0,
) -> Embedding:
    """Coordinates in which vertices that share edges lie close together.

    They are the eigenvectors that follow the trivial one. Isolated vertices, and components too
    small to deserve a dimension, are at the origin. The other arguments are those of `spectrum`.

    Returns:
        An `Embedding`, whose `coordinates` have a row for each vertex.

    Example:
        >>> hw.embed(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]), 1).coordinates.T.round(2)
        array([[-0.48, -0.48,  0.17,  0.72]])

    References:
        Zhou, Huang and Schölkopf (2006), Learning with hypergraphs. NIPS 19.
    """
    if is_sharded_table(data):
        own = {"laplacian": laplacian, "tolerance": tolerance, "random_state": random_state}
        return on_sample(embed, data, n_components=n_components, **own)
    hypergraph, count = as_evidence(data), check_count("the number of dimensions", n_components)
    check_job(hypergraph.pins, count)
    operator, rng = laplacian_of(hypergraph, laplacian), check_random_state(random_state)
    pairs, notes = coordinates(operator, count, check_between("tolerance", tolerance, 0, 1), rng)
    return Embedding(
        vertices=hypergraph.vertices,
        coordinates=pairs.vectors,
        notes=hypergraph.notes + operator.notes + notes,
        data=hypergraph,
        **_account(operator, pairs),
    )


def _account(laplacian: Laplacian, pairs: Eigenpairs) -> dict[str, Any]:
    return {
        "eigenvalues": pairs.values,
        "method": "spectral",
        "parameters": {
            "laplacian": laplacian.kind,
            "solver": pairs.solver,
            "backend": laplacian.backend.name,
        },
        "iterations": pairs.products,
        "residual": pairs.residual,
    }
