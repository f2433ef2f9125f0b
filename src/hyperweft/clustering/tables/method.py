"""The default clustering of a table: a search on a sample, and a model that places every row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.chunks import rowwise
from hyperweft.basics.errors import InputError
from hyperweft.basics.serial_algebra import serial_algebra
from hyperweft.clustering.memberships import memberships_of
from hyperweft.clustering.sizes import made_up_to
from hyperweft.clustering.stability import stability_of
from hyperweft.clustering.tables.notes import notes_on
from hyperweft.clustering.tables.resampling import Division
from hyperweft.clustering.tables.samples import BEYOND_DOUBT, Samples, finished, likeliest
from hyperweft.clustering.tables.segmentation import Segmentation, looked_at_again, segmentation
from hyperweft.clustering.tables.variables import Weights
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import number_by_size
from hyperweft.core.results.clustering import Clustering, Stability
from hyperweft.embedding.components import isolated_notes
from hyperweft.embedding.spectrum import check_room, eigenpairs
from hyperweft.models.merged_mixture import MergedMixture
from hyperweft.models.student_mixture import TOLERANCE
from hyperweft.operators.cuts import normalised_cut
from hyperweft.operators.laplacian import Laplacian, check_laplacian

# A smaller probability is left out of `memberships`.
NEGLIGIBLE = 1e-4


@serial_algebra()
def segments(
    hypergraph: Hypergraph,
    k: int | None,
    rng: np.random.Generator,
    *,
    laplacian: str,
    level: int | None,
) -> Clustering:
    """`hypergraph` is that of a table."""
    assert hypergraph.table is not None
    check_laplacian(hypergraph, laplacian)
    active = hypergraph.memberships > 0
    check_room(active, k or 1, counted(k, "cluster") if k else "clusters")
    samples = Samples(hypergraph.table, np.flatnonzero(active), _weights(hypergraph), k)
    sample, larger = samples.to_search(rng), samples.to_fit(rng)
    found = looked_at_again(segmentation(sample, samples.weights, k, rng), larger, rng)
    divisions = found.choice.levels if found.choice else (None,)
    if level is None:
        level = divisions.index(found.choice.chosen if found.choice else None)
    elif not 0 <= level < len(divisions):
        raise InputError(f"there is no level {level}: the levels are 0 to {len(divisions) - 1}")

    fits = [finished(found.variables, each, larger) for each in divisions]
    chances = [model.predict(hypergraph.table) for model, _, _ in fits]
    winners = [likeliest(each) for each in chances]
    levels = [number_by_size(each) for each in winners]
    model, steps, gain = fits[level]
    model, probabilities = _by_size(model, chances[level], winners[level], levels[level])
    supported, structured = int(levels[level].max()) + 1, _is_structured(found)
    if not structured:
        sizes = np.bincount(levels[level] + 1)[1:]
        probabilities = np.outer(levels[level] >= 0, sizes / sizes.sum())
    own = rowwise(
        lambda p, at: p[np.arange(len(p)), at].astype(float), probabilities, levels[level]
    )
    if np.count_nonzero(levels[level] >= 0) < (k or 0):  # Every row is needed to make up k.
        spare = active & (levels[level] < 0)
        levels[level][spare], probabilities[spare] = 0, 1 / supported
    labels, confidence = made_up_to(k or supported, levels[level], own)
    levels[level], count = labels, k or supported

    notes = notes_on(found, divisions[level], hypergraph.table.columns, k, supported)
    if blank := np.count_nonzero(active & (labels < 0)):
        notes += (
            f"Left unassigned: {counted(blank, 'row')} with no cell in a column that counts.",
        )
    if gain >= TOLERANCE:
        notes += (f"The fit did not settle in {steps} steps.",)
    seed, division = int(rng.integers(2**63)), divisions[level]
    refits: Stability | Callable[[], Stability] = partial(
        samples.stability, model, _is_default(found, division), seed
    )
    if division and _is_default(found, division) and _is_beyond_doubt(found):
        refits = stability_of(likeliest(model.predict(sample)), division.refits)
    return Clustering(
        vertices=hypergraph.vertices,
        labels=labels,
        cut=partial(_cut, hypergraph, laplacian, labels),
        spectrum=partial(_eigenvalues, hypergraph, laplacian, count),
        confidence=confidence,
        memberships=memberships_of(probabilities, count, least=NEGLIGIBLE),
        levels=tuple(levels),
        verdict=found.verdict,
        structured=structured,
        refits=refits,
        savings=found.choice.savings if found.choice else {1: 0.0},
        model=model,
        method="mixture",
        parameters={
            "n_clusters": count,
            "components": len(model.mixture),
            "covariance": division.fit.covariance.name
            if division and model.variables.amounts
            else None,
            "laplacian": laplacian,
        },
        iterations=steps,
        residual=gain,
        converged=gain < TOLERANCE,
        notes=notes + isolated_notes(active, "Left unassigned"),
    )


def _is_default(found: Segmentation, division: Division | None) -> bool:
    return found.choice is None or division is found.choice.chosen


def _is_beyond_doubt(found: Segmentation) -> bool:
    """Whether gaps part every cluster, so that the search's own resampling measures enough."""
    if (choice := found.choice) is None or not choice.is_plain:
        return False
    return choice.parts == choice.chosen.k and choice.chosen.stability >= BEYOND_DOUBT


def _is_structured(found: Segmentation) -> bool | None:
    return None if found.verdict is None else found.verdict != "none"


def _weights(hypergraph: Hypergraph) -> Weights:
    """On a scale at which the median column counts once."""
    assert hypergraph.table is not None
    encoder, weights = hypergraph.table.encoder, hypergraph.weights
    ratios = weights / encoder.edge_weights * ~encoder.edges_of_kind("neighbours")
    means = np.bincount(encoder.edge_columns, ratios) / np.bincount(encoder.edge_columns).clip(1)
    ratios = ratios / np.median(means[means > 0]) if means.any() else np.ones(len(ratios))
    return np.split(ratios, np.cumsum([len(each.values) for each in encoder.columns]))


def _by_size(
    model: MergedMixture, chances: np.ndarray, winners: np.ndarray, labels: np.ndarray
) -> tuple[MergedMixture, np.ndarray]:
    """The model and its `chances`, numbered as `labels` are. A cluster that won no row goes."""
    numbers = np.full(model.n_clusters + 1, -1)
    numbers[winners] = labels
    clusters = numbers[model.clusters]
    mixture = model.mixture.keeping(clusters >= 0)
    order = np.argsort(numbers[:-1], kind="stable")[-labels.max() - 1 :]
    chances = rowwise(lambda part: part[:, order], chances)
    return replace(model, mixture=mixture, clusters=clusters[clusters >= 0]), chances


def _cut(hypergraph: Hypergraph, laplacian: str, labels: np.ndarray) -> float:
    return normalised_cut(Laplacian.of(hypergraph, laplacian), labels)


def _eigenvalues(hypergraph: Hypergraph, laplacian: str, k: int) -> np.ndarray:
    return eigenpairs(Laplacian.of(hypergraph, laplacian), k, 0.1, np.random.default_rng(0)).values
