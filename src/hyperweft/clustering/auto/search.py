"""The division into k clusters that several starts, each refined by likelihood, agree on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from hyperweft.basics.progress import on_progress, report
from hyperweft.clustering.auto.refinement import Fit, finish, refine, unrefined
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.models.dirichlet_multinomial import DirichletMultinomial
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs
from hyperweft.solvers.kmeans import kmeans

# Refinement mends what rough eigenvectors get wrong.
TOLERANCE = 0.1
WIDE_GAP = 0.4
# How many more starts are tried, up to so many pins times clusters. Beyond, and on shards, one.
EXTRA_STARTS = {7: 10**6, 3: 10**7}
STAGE = "Refining clusters"
SAVING = attrgetter("saving")


class Found(NamedTuple):
    """The chosen fit, and the labels of some others.

    Attributes:
        spectral: The first start.
        rivals: The better half of the refined starts, each after its saving.
        consensus: The start of `fit`, if that was made from the other fits.
    """

    fit: Fit
    spectral: np.ndarray
    rivals: Sequence[tuple[float, np.ndarray]] = ()
    consensus: np.ndarray | None = None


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


def start_from(
    model: DirichletMultinomial, vectors: np.ndarray, k: int, rng: np.random.Generator
) -> Fit:
    return unrefined(model, rounded_rows(vectors, model.active, k, rng), k)


def search(
    laplacian: Laplacian,
    model: DirichletMultinomial,
    pairs: Eigenpairs,
    k: int,
    rng: np.random.Generator,
) -> Found:
    """`pairs` has k vectors or more."""
    labels = rounded_rows(pairs.vectors[:, :k], model.active, k, rng)
    report(STAGE, 0.0)
    plain = refine(model, unrefined(model, labels, k))
    following = np.append(pairs.values, pairs.next_value)[k]
    if is_wide(pairs.values[k - 1], following) and plain.n_clusters == k:
        return Found(finish(model, plain), labels)

    count = _extra_starts(model, k)
    annealed = _annealed(model, chain([labels], _regularised(laplacian, k, count, rng)), k, count)
    if count == 1:
        return Found(finish(model, max(chain([plain], annealed), key=SAVING)), labels)
    fits = sorted([plain, *annealed], key=SAVING, reverse=True)
    better = fits[: max(2, len(fits) // 2)]
    rivals = [(fit.saving, fit.labels) for fit in better]
    if fits[0] is plain:
        return Found(finish(model, plain), labels, rivals)
    # Of many nearly equal optima the likeliest is an accident; what they share is not.
    with on_progress(None):
        starts = [_consensus(model, voters, k, rng) for voters in (better, fits)]
    start, best = max(((s, refine(model, s)) for s in starts), key=lambda pair: pair[1].saving)
    if best.saving < fits[len(fits) // 2].saving:
        return Found(finish(model, fits[0]), labels, rivals)
    return Found(finish(model, best), labels, rivals, start.labels)


def _extra_starts(model: DirichletMultinomial, k: int) -> int:
    effort = k * model.backend.n_pins if model.backend.local else np.inf
    return next((count for count, most in EXTRA_STARTS.items() if effort <= most), 1)


def _annealed(
    model: DirichletMultinomial, starts: Iterable[np.ndarray], k: int, count: int
) -> Iterator[Fit]:
    for done, labels in enumerate(starts, 1):
        yield refine(model, unrefined(model, labels, k), anneal=True)
        report(STAGE, done / (count + 1))


def _consensus(
    model: DirichletMultinomial, fits: list[Fit], k: int, rng: np.random.Generator
) -> Fit:
    """A start that keeps together the vertices that the fits keep together."""
    return start_from(model, np.hstack([fit.memberships for fit in fits]), k, rng)


class _Regularised(Laplacian):
    """With more degree than the edges account for, no component has a zero eigenvalue."""

    @cached_property
    def components(self) -> np.ndarray:
        return np.full(len(self.degrees), -1)


def _regularised(
    laplacian: Laplacian, k: int, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Starts from k to 2k eigenvectors, with the mean degree added to each vertex's.

    That keeps the eigenvectors off small, loosely held appendages.
    """
    backend, active = laplacian.backend, laplacian.active
    degrees = backend.vertex_sums(laplacian.conductances)
    degrees = (degrees + degrees[active].mean()) * active
    operator = _Regularised("zhou", backend, laplacian.couplings, degrees)
    widths = np.unique(np.linspace(k, 2 * k, count).round().astype(int).clip(max=active.sum() - 1))
    with on_progress(None):
        vectors = eigenpairs(operator, int(widths[-1]), TOLERANCE, rng).vectors
        return [rounded_rows(vectors[:, :width], active, k, rng) for width in widths]
