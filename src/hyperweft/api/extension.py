"""`extend`: the `Model` that carries a result over to new rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hyperweft.api.data import as_hypergraph
from hyperweft.api.new_rows import NOT_PLAIN, Model, likeliest
from hyperweft.api.sampling import is_sharded_table
from hyperweft.basics.errors import InputError
from hyperweft.basics.progress import on_progress
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.models.exceptions import Exceptions
from hyperweft.models.harmonic import HarmonicExtension
from hyperweft.models.merged_mixture import MergedMixture
from hyperweft.models.novelty import Novelty
from hyperweft.models.predictor import Predictor
from hyperweft.operators.extension import EdgeValues, EdgeVotes, Nystrom
from hyperweft.tables.table import EncodedTable

Extensible = Clustering | Labelling | Embedding
VERBS = {Clustering: "cluster", Labelling: "label", Embedding: "embed"}
# An unfamiliar row lies at least this far beyond the old rows' distances from their clusters.
LEAST_MARGIN = 0.5


def extend(data: Any, result: Extensible) -> Model:
    """Prepare to give new rows what `result` gave the rows of `data`.

    A new row joins the edges that its values name; a value not seen before names none. Its result
    comes from the model that the method fitted or, if it fitted none, from those edges. A row just
    like an old one gets that one's cluster or coordinates. Where the edges have no ids and the
    vertices do, as in an edge list, a new vertex takes the mean of the old ones in its edges.

    Args:
        data: What the verb was given: a table, a sparse incidence matrix or a `Hypergraph`.
        result: What `cluster`, `label` or `embed` returned.

    Returns:
        A `Model`. Call it with new rows, or keep it with its `save`.

    Example:
        >>> old = {"sound": ["purr", "purr", "bark", "bark"], "size": ["low", "low", "big", "big"]}
        >>> h = hw.Hypergraph.from_table(old)
        >>> model = hw.extend(h, hw.label(h, {0: "cat", 2: "dog"}))
        >>> model({"sound": ["bark", "moo"], "size": ["big", "none"]}).labels.tolist()
        ['dog', None]

    References:
        Bengio, Paiement, Vincent, Delalleau, Le Roux and Ouimet (2003), Out-of-sample extensions
        for LLE, Isomap, MDS, eigenmaps, and spectral clustering. NIPS 16.
    """
    if is_sharded_table(data) and getattr(result, "sample", None) is not None:
        data, result = result.sample.data, result.sample
    hypergraph = as_hypergraph(data)
    if type(result) not in VERBS:
        raise InputError("only a result of cluster, label or embed can be extended")
    if not np.array_equal(result.vertices, hypergraph.vertices):
        raise InputError("the result is of other vertices than the data has")
    if not hypergraph.is_plain:
        raise InputError(NOT_PLAIN)
    if isinstance(result, Labelling) and result.parameters.get("features"):
        raise InputError("labels that rest on features cannot be extended to new rows")
    classes = result.classes if isinstance(result, Labelling) else None
    model = partial(Model, verb=VERBS[type(result)], method=result.method, classes=classes)
    if isinstance(result, Clustering):
        named = result if result.data is not None else replace(result, data=hypergraph)
        model = partial(model, names=named.names)
    if isinstance(result, Labelling):
        has_model = result.model is not None and not hypergraph.is_edge_list
        model = partial(model, rule=result.rule if has_model or result.kind != "category" else None)
    if hypergraph.is_edge_list:
        harmonic, kept = _harmonic(result)
        return model(predictor=harmonic, ids=hypergraph.vertices[kept])

    predictor, rows, exceptions = _predictor(hypergraph, result), hypergraph.table, None
    if isinstance(result, Clustering):
        own = rows or EncodedTable.of_incidence(hypergraph.incidence)
        with on_progress(None):
            exceptions = Exceptions.fit(own, result.labels, likeliest(predictor.predict(own)))
    if rows is None:
        return model(predictor=predictor, ids=hypergraph.edges, exceptions=exceptions)
    if isinstance(result, Clustering) and isinstance(predictor, MergedMixture):
        with on_progress(None):
            distances = predictor.distances(rows)[result.labels >= 0]
        model = partial(model, novelty=Novelty.fit(distances, np.zeros(0), LEAST_MARGIN))
    encoder = rows.encoder if predictor.uses_neighbours else rows.encoder.without_neighbours()
    return model(predictor=predictor, encoder=encoder.anonymous(), exceptions=exceptions)


def _predictor(hypergraph: Hypergraph, result: Extensible) -> Predictor:
    if isinstance(result, Embedding):
        kind = result.parameters["laplacian"]
        return Nystrom.fit(hypergraph, kind, result.eigenvalues, result.coordinates)
    if isinstance(result, Labelling) and result.kind != "category" and result.model is None:
        return EdgeValues.fit(hypergraph, _values(result), result.reached)
    return result.model or EdgeVotes.fit(hypergraph, *_codes(result))


def _harmonic(result: Extensible) -> tuple[HarmonicExtension, np.ndarray]:
    """Also a mask of the vertices that have a result."""
    if isinstance(result, Embedding):
        kept = np.count_nonzero(result.coordinates, axis=1) > 0
        return HarmonicExtension.of_coordinates(result.coordinates[kept]), kept
    if isinstance(result, Labelling) and result.kind != "category":
        values = np.column_stack([_values(result), result.reached])[result.reached]
        return HarmonicExtension.of_coordinates(values), result.reached
    codes, count = _codes(result)
    confidence = np.ones(len(codes)) if result.confidence is None else result.confidence
    kept = codes >= 0
    return HarmonicExtension.of_classes(codes[kept], confidence[kept], count), kept


def _values(result: Labelling) -> np.ndarray:
    """The chances of the tags; or a number and the ends of an interval of the usual width."""
    if result.interval is None:
        return result.scores
    offsets = (result.interval - result.labels[:, None])[result.reached & ~result.known]
    usual = np.median(offsets, axis=0) if len(offsets) else np.zeros(2)
    return np.nan_to_num(result.labels)[:, None] + [0, *usual]


def _codes(result: Clustering | Labelling) -> tuple[np.ndarray, int]:
    if isinstance(result, Clustering):
        return result.labels, result.n_clusters
    return result.codes, len(result.classes)
