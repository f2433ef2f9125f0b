"""The default for networks: spectral starts, refined by likelihood and chosen without labels."""

from dataclasses import replace

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.clustering.auto.background import revise
from hyperweft.clustering.auto.confidence import confidence_of
from hyperweft.clustering.auto.count import (
    LEAST_SAVING,
    SPECTRUM_LENGTHS,
    Count,
    choose_count,
    savings_of,
)
from hyperweft.clustering.auto.division import Division
from hyperweft.clustering.auto.observations import likelihoods
from hyperweft.clustering.auto.refinement import SETTLED, Fit, scored, unrefined
from hyperweft.clustering.auto.search import TOLERANCE, Found, search
from hyperweft.clustering.spectral import spectral
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.core.results import Clustering
from hyperweft.embedding.components import left_out_notes, major_components
from hyperweft.embedding.spectrum import check_room, eigenpairs, tie_notes
from hyperweft.models.dirichlet_multinomial import DirichletMultinomial
from hyperweft.operators.laplacian import Laplacian

ON_SHARDS = "On shards, at most two spectral starts are refined; in memory there may be more."
WALKED = "Only the spectral method can use directions or pin weights."
ON_MEMBERS = "The number of clusters was judged without the directions or pin weights."


def by_edges(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator, laplacian: str
) -> Clustering:
    if not hypergraph.is_plain:
        return replace(_by_walk(hypergraph, k, rng, laplacian), reason=WALKED)
    whole = Laplacian.of(hypergraph, laplacian)
    check_room(whole, k or 1, counted(k, "cluster") if k else "clusters")
    result = _by_likelihood(hypergraph, whole, k, rng)
    return replace(result, parameters={**result.parameters, "laplacian": laplacian})


def _by_walk(
    hypergraph: Hypergraph, k: int | None, rng: np.random.Generator, laplacian: str
) -> Clustering:
    """The likelihood knows only who is in each edge, but that can still say how many clusters."""
    if k:
        return spectral(hypergraph, k, rng, laplacian=laplacian)
    plain = by_edges(replace(hypergraph, pin_attributes={}), None, rng, laplacian)
    result = spectral(hypergraph, plain.n_clusters, rng, laplacian=laplacian)
    return replace(
        result,
        structured=plain.structured,
        verdict=plain.verdict,
        savings=plain.savings,
        notes=(*plain.notes[:1], ON_MEMBERS, *result.notes),
    )


def _by_likelihood(
    hypergraph: Hypergraph, whole: Laplacian, k: int | None, rng: np.random.Generator
) -> Clustering:
    asked, count, pieces = k, None, None
    if k is None:
        major, model, judge, count = _choose(hypergraph, whole, rng)
        k, pairs = count.k, count.pairs
    else:
        major = major_components(whole, k)
        model, judge = likelihoods(hypergraph, major)
        pairs = eigenpairs(major, k, TOLERANCE, rng)

    notes = left_out_notes(whole, major, "Left unassigned")
    shared = _shared_out(hypergraph, whole, major, k, rng) if asked else None
    if shared is not None:
        pieces, gathered = shared, len(np.unique(major.components[shared == k - 1]))
        notes += (f"One cluster gathers {gathered} components that share no edge.",) * (
            gathered > 1
        )
    elif major.components.max() + 1 >= k:
        pieces = np.minimum(major.components, k - 1)
        notes += tie_notes(pairs) if k > 1 else ()
    if pieces is not None:
        found = Found((unrefined if shared is None else scored)(model, pieces, k), pieces)
        saving, structured = found.fit.saving, None if asked == 1 else k > 1
    else:
        found = search(major, model, pairs, k, rng)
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
    if hypergraph.is_sharded:
        notes += (ON_SHARDS,)
    return Division(
        k=k,
        labels=fit.labels,
        confidence=confidence_of(fit, found),
        structured=structured,
        clarity=None if asked else count.clarity if count else 1.0,
        savings=count.savings if count else {k: saving},
        parameters={"mixing": fit.mixing},
        steps=found.fit.sweeps,
        residual=fit.moved,
        converged=fit.moved < SETTLED,
        notes=notes,
    ).result(hypergraph, major, pairs)


def _shared_out(
    hypergraph: Hypergraph, whole: Laplacian, major: Laplacian, k: int, rng: np.random.Generator
) -> np.ndarray | None:
    """Labels that give the largest component its share of k, if a crowd of others would take it."""
    components = major.components
    share = min(int(k * np.mean(components[major.active] == 0) + 0.5), k - 1)
    if whole.components.max() < k or share <= 2 * max(k - components.max(), 1):
        return None
    largest = major.on_components(1)
    model, judge = likelihoods(hypergraph, largest)
    fit = search(largest, model, eigenpairs(largest, share, TOLERANCE, rng), share, rng).fit
    if fit.n_clusters == 1 or _saving(fit, model, judge, rng) <= LEAST_SAVING:
        return None
    others = np.minimum(components + fit.n_clusters - 1, k - 1)
    return np.where(components > 0, others, number_by_size(fit.labels))


def _choose(
    hypergraph: Hypergraph, whole: Laplacian, rng: np.random.Generator
) -> tuple[Laplacian, DirichletMultinomial, DirichletMultinomial, Count]:
    """Choose k, and again whenever that k makes more components too small to count."""
    major = major_components(whole, min(SPECTRUM_LENGTHS[0], int(whole.active.sum())))
    while True:
        model, judge = likelihoods(hypergraph, major)
        count = choose_count(major, model, judge, rng)
        smaller = major_components(whole, count.k)
        if smaller.active.sum() >= major.active.sum():
            return major, model, judge, count
        major = smaller


def _saving(
    fit: Fit, model: DirichletMultinomial, judge: DirichletMultinomial, rng: np.random.Generator
) -> float:
    """The first saving that is more than chance, since the later ones cost more passes."""
    best = -np.inf
    for saving in savings_of(fit, model, judge, rng):
        if (best := max(best, saving)) > LEAST_SAVING:
            break
    return best
