"""The default clustering: spectral starts, refined by likelihood and chosen without labels."""

from dataclasses import replace

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.clustering import search
from hyperweft.clustering.background import revise
from hyperweft.clustering.count import (
    LEAST_SAVING,
    SPECTRUM_LENGTHS,
    Count,
    choose_count,
    judged_saving,
)
from hyperweft.clustering.islands import islands
from hyperweft.clustering.likelihood import Likelihood
from hyperweft.clustering.mixture import Mixture
from hyperweft.clustering.observations import likelihoods
from hyperweft.clustering.refinement import SETTLED, Fit, finish, unrefined
from hyperweft.clustering.spectral import spectral
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.core.results import Clustering
from hyperweft.embedding.components import left_out_notes, major_components
from hyperweft.embedding.spectrum import check_room, eigenpairs, tie_notes
from hyperweft.operators.cuts import normalised_cut
from hyperweft.operators.laplacian import Laplacian

# A choice of k is clear if its gap is twice as wide as any other.
CLEAR = 2 / 3


def auto(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator, *, laplacian: str = "zhou"
) -> Clustering:
    """See `hyperweft.cluster`."""
    if not hypergraph.is_plain:
        return spectral(hypergraph, k, rng, laplacian=laplacian)
    whole = Laplacian.of(hypergraph, laplacian)
    check_room(whole, k or 1, counted(k, "cluster") if k else "clusters")
    chosen, pieces, count = k is None, islands(hypergraph, k, rng), None
    if pieces is not None:
        k = int(pieces.max()) + 1
    if k is None:
        major, model, judge, count = _choose(hypergraph, whole, rng)
        k, pairs = count.k, count.pairs
    else:
        major = major_components(whole, k)
        model, judge = likelihoods(hypergraph, major)
        pairs = eigenpairs(major, k, search.TOLERANCE, rng)

    notes = left_out_notes(whole, major, "Left unassigned")
    if pieces is None and major.components.max() + 1 >= k:
        pieces = np.minimum(major.components, k - 1)
        notes += tie_notes(pairs) if k > 1 else ()
    if pieces is not None:
        fit, structured = unrefined(model, pieces, k), (k > 1 if chosen or k > 1 else None)
    else:
        fit, structured = _best(search.search(major, model, pairs, k, rng), model, judge, k)
    if chosen:
        k = fit.n_clusters
    elif fit.n_clusters < k:
        notes += (
            f"The data supports only {fit.n_clusters} of the {k} clusters; each of the others "
            "holds one vertex that fits nowhere well.",
        )
    if fit.moved >= SETTLED:
        notes += (f"The refinement did not settle: {fit.moved:.1%} of the vertices still move.",)
    clarity = (count.clarity if count else 1.0) if chosen and structured else None
    savings = count.savings if count else {k: fit.saving}
    labels, confidence = _labels_and_confidence(fit, k)
    return Clustering(
        vertices=hypergraph.vertices,
        labels=labels,
        confidence=confidence,
        ncut=normalised_cut(major, labels),
        eigenvalues=pairs.values[:k],
        structured=structured,
        clarity=clarity,
        savings=savings,
        model=None if hypergraph.table is None else _mixture(model, labels, fit.mixing),
        method="likelihood",
        parameters={
            "n_clusters": k,
            "laplacian": laplacian,
            "mixing": fit.mixing,
            "solver": pairs.solver,
            "backend": whole.backend.name,
        },
        iterations=pairs.products + fit.sweeps,
        residual=fit.moved,
        converged=fit.moved < SETTLED,
        notes=_verdict(k, structured, clarity, savings) + notes,
    )


def _choose(
    hypergraph: Hypergraph, whole: Laplacian, rng: np.random.Generator
) -> tuple[Laplacian, Likelihood, Likelihood, Count]:
    """Choose k, and again whenever that k makes more components too small to count."""
    major = major_components(whole, min(SPECTRUM_LENGTHS[0], int(whole.active.sum())))
    while True:
        model, judge = likelihoods(hypergraph, major)
        count = choose_count(major, model, judge, rng)
        smaller = major_components(whole, count.k)
        if smaller.active.sum() >= major.active.sum():
            return major, model, judge, count
        major = smaller


def _best(fits: list[Fit], model: Likelihood, judge: Likelihood, k: int) -> tuple[Fit, bool]:
    """The likeliest refined fit, and whether the division is more than chance."""
    best = revise(model, finish(model, max(fits[1:], key=lambda fit: fit.saving)))
    if judged_saving(best, model, judge) > LEAST_SAVING:
        return best, True
    # Without structure the likeliest fit is one cluster, but k were asked for.
    best = max(fits, key=lambda fit: (fit.n_clusters == k, fit.saving))
    shares = np.bincount(best.labels + 1, minlength=k + 1)[1:] / model.active.sum()
    return replace(best, memberships=np.outer(model.active, shares)), False


def _labels_and_confidence(fit: Fit, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the clusters by size, after making up k of them from the least certain vertices."""
    labels = fit.labels.copy()
    confidence = fit.memberships[np.arange(len(labels)), labels].astype(float)
    if missing := k - fit.n_clusters:
        order = np.argsort(confidence, kind="stable")[::-1]
        order = order[labels[order] >= 0]
        # Each cluster keeps its surest vertex.
        spare = np.delete(order, np.unique(labels[order], return_index=True)[1])[-missing:]
        labels[spare], confidence[spare] = labels.max() + 1 + np.arange(missing), 0
    return number_by_size(labels), confidence


def _mixture(model: Likelihood, labels: np.ndarray, mixing: float) -> Mixture:
    memberships = labels[:, None] == np.arange(labels.max() + 1)
    return Mixture(memberships.sum(axis=0), model.votes(memberships.astype(np.float32), mixing))


def _verdict(
    k: int, structured: bool | None, clarity: float | None, savings: dict[int, float]
) -> tuple[str, ...]:
    if structured is False:
        subject = "no division fits" if k == 1 else "these clusters fit no"
        return (f"Found no structure: {subject} better than chance allows.",)
    if clarity is None:
        return ()
    if clarity >= CLEAR:
        return (f"Chose {k} clusters, a clear choice (clarity {clarity:.2f}).",)
    rivals = [str(other) for other, saving in savings.items() if other != k and saving > 0]
    also = f"; {' or '.join(rivals)} would also fit" if rivals else ""
    return (f"Chose {k} clusters, but not clearly (clarity {clarity:.2f}){also}.",)
