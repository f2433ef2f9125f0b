"""The default clustering of a network."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.choice import backend_for
from hyperweft.backends.row_ranges import over_rows
from hyperweft.basics.checks import check_choice, counted
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.basics.progress import on_progress
from hyperweft.clustering.communities import kernels
from hyperweft.clustering.communities.features import Features, feature_network
from hyperweft.clustering.communities.finding import Found, find
from hyperweft.clustering.communities.level import Level
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.shards import LEFT_OUT
from hyperweft.clustering.stability import stability_of
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering
from hyperweft.core.results.clustering import Stability, Verdict
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.operators.cuts import normalised_cut
from hyperweft.operators.laplacian import KINDS, Laplacian, check_weights

# With fewer vertices, even plain groups may not repay the naming of their members.
ENOUGH_TO_TELL = 50
KEPT_EDGES, MOST_REFITS, REFIT_WORK = 0.8, 4, 400_000
SHOWN_BY = {
    "roles": "These are roles: a cluster's members seldom meet, but meet the same kinds of others.",
    "directions": "These are roles in the flow: a cluster's members send to, and receive from, "
    "the same kinds of others.",
    "weights": "The weights of the pins show these clusters better than who is in each edge.",
}


def communities(
    hypergraph: Hypergraph,
    k: int | None,
    rng: np.random.Generator,
    *,
    laplacian: str = "zhou",
    level: int | None = None,
    features: Features | None = None,
) -> Clustering:
    """See `hyperweft.cluster`."""
    check_weights(hypergraph)
    check_choice("laplacian", laplacian, KINDS)
    if hypergraph.is_sharded and features is not None:
        raise NotDistributedError("clustering with features")
    layer = None if features is None else feature_network(features, rng)
    found = find(hypergraph, k, layer, rng)
    place = _place(found, level)
    chosen, covered = found.levels[place]
    levels = tuple(found.labels(each) for each in range(len(found.levels)))
    labels, verdict = levels[place], _verdict(found, chosen)
    confidence = np.zeros(len(labels))
    confidence[covered] = chosen.confidence.clip(max=1)
    whole = Laplacian.of(replace(hypergraph, pin_attributes={}), laplacian)
    assigned = replace(whole, degrees=whole.degrees * covered)
    seed = int(rng.integers(2**62))
    return Clustering(
        vertices=hypergraph.vertices,
        labels=labels,
        levels=levels,
        confidence=confidence,
        memberships=_memberships(chosen, labels, covered),
        edge_labels=None if hypergraph.is_sharded else _edge_labels(hypergraph, labels),
        cut=normalised_cut(assigned, labels),
        spectrum=partial(_eigenvalues, assigned, chosen.k, seed),
        verdict=verdict,
        structured=None if verdict is None else verdict != "none",
        refits=partial(_stability, hypergraph, k, layer, labels, level is not None, seed),
        savings={each.k: each.saving for each, _ in found.levels},
        method="dirichlet-multinomial",
        parameters={
            "n_clusters": chosen.k,
            "level": place,
            "evidence": found.view,
            "laplacian": laplacian,
            "backend": whole.backend.name,
        },
        notes=_notes(hypergraph, found, place, k, verdict),
    )


def _place(found: Found, level: int | None) -> int:
    count = len(found.levels)
    if level is None:
        return found.shown
    if not isinstance(level, int | np.integer) or not 0 <= level < count:
        sizes = ", ".join(f"{each.k:,}" for each, _ in found.levels)
        raise InputError(
            f"there is no level {level!r}: from level 0 on, the clusters number {sizes}"
        )
    return int(level)


def _verdict(found: Found, level: Level) -> Verdict | None:
    if found.supported == 1:
        return "none" if len(level.labels) >= ENOUGH_TO_TELL else None
    return "groups" if level.sharp or level.k > found.supported else "continuum"


def _notes(
    hypergraph: Hypergraph, found: Found, place: int, k: int | None, verdict: Verdict | None
) -> tuple[str, ...]:
    (level, covered), notes = found.levels[place], []
    if verdict is None:
        advice = "" if k else "; give their number to divide it anyway"
        notes.append(f"There is too little data to tell clusters from chance{advice}.")
    elif verdict == "none":
        subject = "no division fits" if level.k == 1 else "these clusters fit no"
        notes.append(f"Found no structure: {subject} better than chance allows.")
    elif level.k > found.supported:
        notes.append(f"The data supports only {found.supported:,} of the {level.k:,} clusters.")
    elif verdict == "groups":
        notes.append("Found groups: they fit better than chance allows.")
    else:
        notes.append("Found a continuum: these cuts beat chance, but other cuts fit as well.")
    if found.view in SHOWN_BY:
        notes.insert(0, SHOWN_BY[found.view])
    if k and level.k < k:
        notes.append(
            f"Made {counted(level.k, 'cluster')}, not {k:,}: identical vertices stay together."
        )
    if hypergraph.is_sharded:
        notes.append(LEFT_OUT)
    if not covered.all():
        degrees = backend_for(hypergraph.pins).vertex_sums(hypergraph.weights)
        if small := np.count_nonzero(~covered & (degrees > 0)):
            vertices = counted(small, "vertex", "vertices")
            notes.append(f"Left unassigned: {vertices} in small components.")
        if isolated := np.count_nonzero(~covered & (degrees == 0)):
            notes.append(
                f"Left unassigned: {counted(isolated, 'isolated vertex', 'isolated vertices')}."
            )
    return tuple(notes)


def _memberships(level: Level, labels: np.ndarray, covered: np.ndarray) -> sp.csr_array:
    """With a row for every vertex, and the columns in the order of `labels`."""
    columns, counts = np.empty(level.k, np.int32), np.zeros(len(labels) + 1, int)
    columns[level.labels], counts[1:][covered] = labels[covered], np.diff(level.memberships.indptr)
    rows = level.memberships.data, columns[level.memberships.indices], np.cumsum(counts)
    return sp.csr_array(rows, (len(labels), level.k)).sorted_indices()


def _edge_labels(hypergraph: Hypergraph, labels: np.ndarray) -> np.ndarray:
    found, labels, k = np.empty(hypergraph.n_edges, int), labels.astype(np.int32), labels.max() + 1
    over_rows(
        lambda *rows: kernels.plurality(*rows, labels, np.zeros(k + 16, np.int32), found),
        hypergraph.pins.by_edge,
    )
    return found


def _eigenvalues(laplacian: Laplacian, k: int, seed: int) -> np.ndarray:
    count = min(k, int(laplacian.active.sum()))
    return eigenpairs(laplacian, count, 1e-3, np.random.default_rng(seed)).values


def _stability(
    hypergraph: Hypergraph,
    k: int | None,
    features: Network | None,
    labels: np.ndarray,
    nearest: bool,
    seed: int,
) -> Stability:
    """Refit on most of the edges. With `nearest`, compare the level that is nearest in k."""
    rng, refits = np.random.default_rng(seed), []
    for _ in range(np.clip(REFIT_WORK // hypergraph.n_pins, 1, MOST_REFITS)):
        kept = rng.random(hypergraph.n_edges) < KEPT_EDGES
        try:
            with on_progress(None):
                found = find(hypergraph.with_weights(hypergraph.weights * kept), k, features, rng)
        except InputError:  # Too little is left to find the clusters in.
            refits.append(np.zeros_like(labels))
            continue
        gaps = [abs(np.log(each.k / (labels.max() + 1))) for each, _ in found.levels]
        refits.append(found.labels(int(np.argmin(gaps)) if nearest else found.shown))
    return stability_of(labels, refits)
