"""The likeliest division into k clusters that several starts lead to."""

from functools import cached_property

import numpy as np

from hyperweft.basics.progress import on_progress, report
from hyperweft.clustering.likelihood import Likelihood
from hyperweft.clustering.refinement import Fit, refine, unrefined
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs
from hyperweft.solvers.kmeans import kmeans

# Refinement mends what rough eigenvectors get wrong.
TOLERANCE = 0.1
WIDE_GAP = 0.4
# Above this many pins times clusters, only the first start is tried.
EFFORT = 10**7
STAGE = "Refining clusters"


def is_wide(last: float, following: float) -> bool:
    """Whether a gap between eigenvalues is a good part of their distance from 0, or from 1."""
    return following - last > WIDE_GAP * min(following, abs(1 - last)) + 1e-9


def rounded_rows(
    vectors: np.ndarray, active: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    """k-means on the active rows, at unit length."""
    points = vectors if active.all() else vectors[active]
    leverage = np.einsum("ij,ij->i", points, points).clip(min=1e-35)
    labels = np.full(len(active), -1)
    labels[active] = kmeans(points / np.sqrt(leverage)[:, None], k, rng, leverage)
    return labels


def start_from(model: Likelihood, vectors: np.ndarray, k: int, rng: np.random.Generator) -> Fit:
    return unrefined(model, rounded_rows(vectors, model.active, k, rng), k)


def search(
    laplacian: Laplacian, model: Likelihood, pairs: Eigenpairs, k: int, rng: np.random.Generator
) -> list[Fit]:
    """Every fit that was tried, the unrefined spectral one first. `pairs` has k or more."""
    fits = [start_from(model, pairs.vectors[:, :k], k, rng)]
    report(STAGE, 0.0)
    fits.append(refine(model, fits[0]))
    following = np.append(pairs.values, pairs.next_value)[k]
    if is_wide(pairs.values[k - 1], following) and fits[1].n_clusters == k:
        return fits

    starts = fits[:1]
    with on_progress(None):
        if k * model.backend.n_pins <= EFFORT:
            vectors = _regularised_vectors(laplacian, min(2 * k, int(model.active.sum()) - 1), rng)
            starts += [start_from(model, vectors[:, :width], k, rng) for width in (k, 2 * k)]
    for done, start in enumerate(starts, 1):
        fits.append(refine(model, start, anneal=True))
        report(STAGE, done / (len(starts) + 1))
    if len(starts) > 1:
        # A last start keeps together the vertices that the annealed fits keep together.
        points = np.hstack([fit.memberships for fit in fits[2:]])
        with on_progress(None):
            fits.append(refine(model, start_from(model, points, k, rng)))
    report(STAGE, 1.0)
    return fits


class _Regularised(Laplacian):
    """With more degree than the edges account for, no component has a zero eigenvalue."""

    @cached_property
    def components(self) -> np.ndarray:
        return np.full(len(self.degrees), -1)


def _regularised_vectors(laplacian: Laplacian, count: int, rng: np.random.Generator) -> np.ndarray:
    """Adding the mean degree to each keeps eigenvectors off small, loosely held appendages."""
    backend, active = laplacian.backend, laplacian.active
    degrees = backend.vertex_sums(laplacian.conductances)
    degrees = (degrees + degrees[active].mean()) * active
    return eigenpairs(
        _Regularised("zhou", backend, laplacian.couplings, degrees), count, TOLERANCE, rng
    ).vectors
