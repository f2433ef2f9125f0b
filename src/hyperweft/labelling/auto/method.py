"""The default method: a blend of models, weighted and calibrated on held-out known labels.

Tables, and other data with a few large edges, get models that treat a vertex as a row. Networks
get walks. Vertex features add models of their own. Every model scores each known vertex without
its label, and those scores alone decide the blend.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.budget import check_job
from hyperweft.basics.checks import counted, plain
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results.labelling import Labelling, Suspect
from hyperweft.labelling.auto.advice import Advice
from hyperweft.labelling.auto.blend import softmax
from hyperweft.labelling.auto.ensemble import Ensemble, NeedsFeatures
from hyperweft.labelling.auto.models.base import VertexModel
from hyperweft.labelling.auto.models.features import feature_models, standardised
from hyperweft.labelling.auto.models.rows import Layout, large_edges
from hyperweft.labelling.auto.models.table import RowModels, fit_row_models
from hyperweft.labelling.auto.models.walks import Walker, walks
from hyperweft.labelling.auto.serial_algebra import serial_algebra
from hyperweft.labelling.decision import decide, reached_by
from hyperweft.labelling.spread import spread
from hyperweft.solvers import blocks

# Up to this many dense features also serve as the numeric columns of a table.
FEW_FEATURES = 100
# With fewer labels to hold out, no accuracy is promised.
LEAST_JUDGES, ROUGH_JUDGES = 5, 30
# A known label is a suspect if, without it, another class is this many times as likely.
SUSPECT_ODDS = 6
# The blend holds at least this many times the vectors of a linear solver.
MEMORY_FACTOR = 3


def auto(
    hypergraph: Hypergraph, known: KnownLabels, rng: np.random.Generator, *, features: Any = None
) -> Labelling:
    """See `hyperweft.label`. `features` is a checked matrix with a row for each vertex."""
    if hypergraph.pins.backend is not None and not hypergraph.pins.backend.local:
        if features is not None:
            raise NotDistributedError("labelling with features")
        from hyperweft.labelling.auto.on_shards import on_shards

        enough = len(known.classes) > 1 and _can_be_held_out(known).sum() >= ROUGH_JUDGES
        return on_shards(hypergraph, known, enough, rng)
    if not hypergraph.is_plain:
        if features is not None:
            raise InputError(
                "features cannot be used with directions or pin weights; drop those with "
                "undirected() and unweighted()"
            )
        note = "Labelled by spreading, which follows directions and pin weights."
        return _noted(spread(hypergraph, known, rng), note)
    with serial_algebra():
        return _blended(hypergraph, known, features, rng)


def _blended(
    hypergraph: Hypergraph, known: KnownLabels, features: Any, rng: np.random.Generator
) -> Labelling:
    n_classes = len(known.classes)
    check_job(hypergraph.pins, MEMORY_FACTOR * n_classes)
    walker = Walker.of(hypergraph)
    reached = reached_by(known, walker.laplacian)
    numbers = hypergraph.table.scores if hypergraph.table and hypergraph.table.scores.size else None
    if features is not None:
        reached |= _have_features(features)
        features = standardised(features)
        if not sp.issparse(features) and features.shape[1] <= FEW_FEATURES:
            numbers = features if numbers is None else np.hstack([numbers, features])

    large, tabular = large_edges(hypergraph)
    rows: RowModels | None = None
    others: list[VertexModel] = []
    if n_classes > 1:
        if tabular or numbers is not None:
            layout = Layout.of(hypergraph, large, numbers)
            rows = fit_row_models(hypergraph, layout, numbers, known, rng)
        if hypergraph.table is None or not tabular:
            others += walks(hypergraph, walker, known, reached, rng)
        if features is not None:
            others += feature_models(hypergraph, walker, known, features, rng)
    ensemble, logits, held_out = Ensemble.fit(
        hypergraph, numbers, known, rows, others, reached, rng
    )

    blend, scores = ensemble.blend, np.empty(logits.shape)
    blocks.by_chunks(
        lambda part: np.copyto(scores[part], blend.probabilities(logits[part])), scores
    )
    scores[~reached] = 0
    result = decide(
        known,
        scores,
        np.ones(n_classes),
        reached,
        vertices=hypergraph.vertices,
        scores=scores,
        method="blend",
        parameters={"models": ensemble.shares(), "held_out": ensemble.judges},
        model=ensemble.scorer() if features is None else NeedsFeatures(),
        suspects=_suspects(hypergraph, known, held_out) if ensemble.judges >= LEAST_JUDGES else (),
        advisor=Advice(ensemble, scores, int(rng.integers(2**63))),
        **_importance(hypergraph, rows),
    )
    return _with_expectation(result, known, ensemble)


def _noted(result: Labelling, note: str) -> Labelling:
    return replace(result, notes=(*result.notes, note))


def _can_be_held_out(known: KnownLabels) -> np.ndarray:
    return np.bincount(known.codes)[known.codes] > 1


def _have_features(features: Any) -> np.ndarray:
    """An empty sparse row says nothing about its vertex, and nor does a row of NaN."""
    if sp.issparse(features):
        return (features != 0).sum(axis=1) > 0
    return ~np.isnan(features).all(axis=1)


def _suspects(
    hypergraph: Hypergraph, known: KnownLabels, held_out: np.ndarray
) -> tuple[Suspect, ...]:
    """A class's only label cannot be checked against others, so it is never a suspect."""
    chances = softmax(held_out)
    own, best = chances[np.arange(len(chances)), known.codes], chances.max(axis=1)
    found = np.flatnonzero(_can_be_held_out(known) & (best > 0.5) & (best > SUSPECT_ODDS * own))
    found = found[np.argsort(-best[found], kind="stable")]
    columns = (
        hypergraph.vertices[known.positions[found]],
        known.classes[known.codes[found]],
        known.classes[chances[found].argmax(axis=1)],
        best[found],
    )
    return tuple(map(Suspect, *(column.tolist() for column in columns)))


def _importance(hypergraph: Hypergraph, rows: RowModels | None) -> dict[str, Any]:
    """The learned weights, by column and by edge."""
    if rows is None or (table := hypergraph.table) is None:
        return {}
    used = [i for i, each in enumerate(table.columns) if each.values and each.kind != "neighbours"]
    shares, weights = rows.relevance.importance, rows.relevance.weights
    used.sort(key=lambda column: -shares[column])
    factors = np.zeros(len(weights))
    factors[used] = weights[used] / weights[used].max() * (shares[used] > 0)
    return {
        "importance": {plain(table.columns[i].name): float(shares[i]) for i in used},
        "edge_weights": hypergraph.weights * factors[table.encoder.edge_columns],
    }


def _with_expectation(result: Labelling, known: KnownLabels, ensemble: Ensemble) -> Labelling:
    """Allow for classes that no label names, and say what accuracy to expect, and how surely."""
    if len(known.classes) == 1:
        return _noted(result, "All known labels are the same, so there was nothing to tell apart.")
    held = f"only {counted(ensemble.judges, 'label')}" if ensemble.judges else "no label"
    if ensemble.judges < LEAST_JUDGES:
        return _noted(
            result,
            f"With {held} to hold out, the accuracy is unknown and the confidence is a guess. "
            "A few labels for each class would settle both.",
        )
    if ensemble.blend.gain <= 0:
        result = _noted(
            result,
            "Held-out labels were predicted no better than by the classes' sizes alone: either "
            "the data says little about these classes, or more labels are needed.",
        )
    elif ensemble.judges < ROUGH_JUDGES:
        result = _noted(result, f"With {held} to hold out, the expected accuracy is rough.")
    # Good and Turing: classes that were seen once are about as common as those never seen.
    lone = np.count_nonzero(np.bincount(known.codes) == 1) / len(known.codes)
    seen = 1 - lone if lone < 0.5 else 1
    # The models may know nothing. The sizes were fitted too, which flatters them by a nat a class.
    trust = 1 / (1 + np.exp(min(-ensemble.blend.gain - len(known.classes), 50)))
    shares = np.append((np.bincount(known.codes) + 1) / (len(known.codes) + len(known.classes)), 0)
    chances = trust * result.confidence + (1 - trust) * shares[result.codes]
    confidence = np.where(result.known, 1, seen * chances)
    guessed = confidence[result.reached & ~result.known]
    expected = float(guessed.mean()) if len(guessed) else None
    return replace(result, confidence=confidence, expected_accuracy=expected)
