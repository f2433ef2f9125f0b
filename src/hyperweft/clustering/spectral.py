"""Spectral clustering: round the k lowest eigenvectors to k classes (Zhou, Huang and Schölkopf)."""

import numpy as np

from hyperweft.basics.checks import check_between, check_choice, counted
from hyperweft.basics.chunks import by_chunks
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.core.results import Clustering
from hyperweft.embedding.components import left_out_notes, major_components
from hyperweft.embedding.spectrum import TIE, check_room, eigenpairs, tie_notes
from hyperweft.operators.cuts import best_threshold, normalised_cut
from hyperweft.operators.laplacian import Laplacian
from hyperweft.operators.walk import laplacian_of
from hyperweft.solvers.kmeans import kmeans

TWO_WAY_ROUNDINGS = ("sign", "threshold")
ROUNDINGS = (*TWO_WAY_ROUNDINGS, "kmeans", "raw-kmeans")
MOST_CLUSTERS_CHOSEN = 14


def spectral(
    hypergraph: Hypergraph,
    k: int | None,
    rng: np.random.Generator,
    *,
    laplacian: str = "zhou",
    rounding: str | None = None,
    tolerance: float = 1e-3,
) -> Clustering:
    """See `hyperweft.cluster` for the options."""
    return spectral_start(hypergraph, k, rng, laplacian, rounding, tolerance)[0]


def spectral_start(
    hypergraph: Hypergraph,
    k: int | None,
    rng: np.random.Generator,
    laplacian: str,
    rounding: str | None = None,
    tolerance: float = 1e-3,
) -> tuple[Clustering, np.ndarray | None]:
    """The clustering and, if it divides one component, the second eigenvector."""
    tolerance = check_between("tolerance", tolerance, 0, 1)
    if rounding is not None and check_choice("rounding", rounding, ROUNDINGS) in TWO_WAY_ROUNDINGS:
        if k not in (None, 2):
            raise InputError(f"rounding={rounding!r} makes two clusters, not {k}")
        k = 2
    if rounding == "threshold" and not hypergraph.is_plain:
        raise InputError("rounding='threshold' cannot use directions or pin weights")
    whole = laplacian_of(hypergraph, laplacian)
    notes = whole.notes
    if k is None:
        k = _widest_gap(whole, tolerance, rng)
        notes += (
            f"Chose {counted(k, 'cluster')} from the eigenvalues, with no test against chance.",
        )
    check_room(whole.active, k, counted(k, "cluster"))
    rounding = rounding or ("sign" if k == 2 else "kmeans")

    major = major_components(whole, k)
    pairs = eigenpairs(major, k, tolerance, rng)
    notes += left_out_notes(whole, major, "Left unassigned") + tie_notes(pairs)
    second = pairs.vectors[:, 1].copy() if major.n_components == 1 < k else None
    if major.n_components >= k:
        labels = np.minimum(major.components, k - 1)
    else:
        labels = _round(hypergraph, major, pairs.vectors, rounding, rng)
    labels = number_by_size(labels)
    return Clustering(
        vertices=hypergraph.vertices,
        labels=labels,
        cut=normalised_cut(major, labels),
        spectrum=pairs.values,
        method="spectral",
        parameters={
            "n_clusters": k,
            "laplacian": laplacian,
            "rounding": rounding,
            "solver": pairs.solver,
            "backend": whole.backend.name,
        },
        iterations=pairs.products,
        residual=pairs.residual,
        notes=notes,
    ), second


def _round(
    hypergraph: Hypergraph,
    laplacian: Laplacian,
    vectors: np.ndarray,
    rounding: str,
    rng: np.random.Generator,
) -> np.ndarray:
    active = laplacian.active
    if rounding == "sign":
        return np.where(active, vectors[:, 1] < 0, -1)
    if rounding == "threshold":
        values = vectors[:, 1] / np.sqrt(np.where(active, laplacian.degrees, 1))
        return best_threshold(hypergraph.pins, laplacian, values)
    points = vectors if active.all() else np.compress(active, vectors, axis=0)
    leverage = np.empty(len(points), points.dtype)

    def measure(rows: slice) -> None:
        # A row's squared length is its leverage: each cluster has about 1 in all, at any size.
        leverage[rows] = np.einsum("ij,ij->i", points[rows], points[rows])
        if rounding == "kmeans":
            points[rows] /= np.sqrt(leverage[rows].clip(min=1e-35))[:, None]

    by_chunks(measure, points)
    found = kmeans(points, vectors.shape[1], rng, leverage)
    if points is vectors:
        return found
    labels = np.full(len(vectors), -1)
    labels[active] = found
    return labels


def _widest_gap(laplacian: Laplacian, tolerance: float, rng: np.random.Generator) -> int:
    """The large components if there are several, or else where the eigenvalues rise most."""
    check_room(laplacian.active, 1, "clusters")
    major = major_components(laplacian, MOST_CLUSTERS_CHOSEN)
    components = major.n_components
    count = min(MOST_CLUSTERS_CHOSEN + 1, int(major.active.sum()))
    if components > 1 or count < 3:
        return components
    gaps = np.diff(eigenpairs(major, count, tolerance, rng).values)[1:]
    return int(gaps.argmax()) + 2 if gaps.max() > TIE else 1
