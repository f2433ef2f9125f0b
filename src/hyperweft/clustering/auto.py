"""The default clustering: spectral starts, refined by likelihood and chosen without labels."""

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.clustering.background import revise
from hyperweft.clustering.confidence import chance_confidence, confidence_of
from hyperweft.clustering.count import (
    CLEAR,
    LEAST_SAVING,
    SPECTRUM_LENGTHS,
    Count,
    choose_count,
    savings_of,
)
from hyperweft.clustering.islands import islands, neighbour_spectrum
from hyperweft.clustering.likelihood import Likelihood
from hyperweft.clustering.mixture import Mixture
from hyperweft.clustering.observations import likelihoods
from hyperweft.clustering.refinement import SETTLED, Fit, scored, unrefined
from hyperweft.clustering.search import TOLERANCE, Found, search
from hyperweft.clustering.spectral import spectral
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.core.results import Clustering
from hyperweft.embedding.components import left_out_notes, major_components
from hyperweft.embedding.spectrum import check_room, eigenpairs, tie_notes
from hyperweft.operators.cuts import normalised_cut
from hyperweft.operators.laplacian import Laplacian

ON_SHARDS = "On shards, at most two spectral starts are refined; in memory there may be more."


def auto(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator, *, laplacian: str = "zhou"
) -> Clustering:
    """See `hyperweft.cluster`."""
    if not hypergraph.is_plain:
        return spectral(hypergraph, k, rng, laplacian=laplacian)
    whole = Laplacian.of(hypergraph, laplacian)
    check_room(whole, k or 1, counted(k, "cluster") if k else "clusters")
    asked, count, nearby = k, None, neighbour_spectrum(hypergraph, k, rng)
    pieces = None if nearby is None else islands(nearby, k, rng)
    if pieces is not None:
        k = int(pieces.max()) + 1
    if k is None:
        major, model, judge, count = _choose(hypergraph, whole, rng)
        k, pairs = count.k, count.pairs
    else:
        major = major_components(whole, k)
        model, judge = likelihoods(hypergraph, major)
        pairs = eigenpairs(major, k, TOLERANCE, rng)

    notes = left_out_notes(whole, major, "Left unassigned")
    if pieces is None and major.components.max() + 1 >= k:
        pieces = np.minimum(major.components, k - 1)
        notes += tie_notes(pairs) if k > 1 else ()
    if pieces is not None:
        found = Found(unrefined(model, pieces, k), pieces)
        saving, structured = found.fit.saving, None if asked == 1 else k > 1
    else:
        found = search(major, model, pairs, nearby, k, rng)
        found = found._replace(fit=revise(model, found.fit))
        saving = count.savings[k] if count else _saving(found.fit, model, judge, rng)
        structured = saving > LEAST_SAVING and found.fit.n_clusters > 1
        if asked and not structured:  # Refinement has only drifted towards one cluster.
            found = Found(unrefined(model, found.spectral, k), found.spectral)

    fit, k = found.fit, asked or found.fit.n_clusters
    if fit.n_clusters < k:
        notes += (f"The data supports only {fit.n_clusters} of the {k} clusters.",)
        if found.consensus is not None:  # It still has the clusters that refinement emptied.
            fit = scored(model, found.consensus, k)
    if fit.moved >= SETTLED:
        notes += (f"The refinement did not settle: {fit.moved:.1%} of the vertices still move.",)
    if not whole.backend.local:
        notes += (ON_SHARDS,)
    # Neighbour edges count a table's numbers twice, but only they can vouch for islands.
    twice = hypergraph.table is not None and judge is not model and pieces is None
    if structured:
        confidence = confidence_of(fit, found, judge if twice else None)
    else:
        confidence = chance_confidence(fit.labels)
    labels, confidence = _made_up_to(k, fit.labels, confidence)
    clarity = (count.clarity if count else 1.0) if asked is None and structured else None
    savings = count.savings if count else {k: saving}
    return Clustering(
        vertices=hypergraph.vertices,
        labels=labels,
        confidence=confidence,
        ncut=normalised_cut(major, labels),
        eigenvalues=pairs.values[:k],
        structured=structured,
        clarity=clarity,
        savings=savings,
        model=None if hypergraph.table is None else Mixture.of(model, labels, fit.mixing),
        method="likelihood",
        parameters={
            "n_clusters": k,
            "laplacian": laplacian,
            "mixing": fit.mixing,
            "solver": pairs.solver,
            "backend": whole.backend.name,
        },
        iterations=pairs.products + found.fit.sweeps,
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


def _saving(fit: Fit, model: Likelihood, judge: Likelihood, rng: np.random.Generator) -> float:
    """The first saving that is more than chance, since the later ones cost more passes."""
    best = -np.inf
    for saving in savings_of(fit, model, judge, rng):
        if (best := max(best, saving)) > LEAST_SAVING:
            break
    return best


def _made_up_to(k: int, labels: np.ndarray, confidence: np.ndarray) -> tuple[np.ndarray, ...]:
    """Number the clusters by size, after giving each empty one a vertex that fits nowhere well."""
    labels = number_by_size(labels)
    if missing := k - 1 - labels.max():
        order = np.argsort(confidence, kind="stable")[::-1]
        order = order[labels[order] >= 0]
        # Each cluster keeps its surest vertex.
        spare = np.delete(order, np.unique(labels[order], return_index=True)[1])[-missing:]
        labels[spare], confidence[spare] = k - missing + np.arange(missing), 0
        labels = number_by_size(labels)
    return labels, confidence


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
