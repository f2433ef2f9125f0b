"""The default method: models that suit the data, stacked and calibrated on held-out labels."""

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
from hyperweft.labelling.auto.features import have_features, standardised
from hyperweft.labelling.auto.networks import feature_candidates, feature_points, walk_candidates
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.labelling.auto.rows import RowView, row_candidates
from hyperweft.labelling.auto.serial_algebra import serial_algebra
from hyperweft.labelling.auto.stack import Stack
from hyperweft.labelling.decision import decide, reached_by
from hyperweft.labelling.spread import spread
from hyperweft.models.layout import MAX_LARGE
from hyperweft.models.random_walk import RandomWalk
from hyperweft.solvers import blocks

# Up to this many dense features also serve as the numeric columns of a table.
FEW_FEATURES = 100
LARGE_EDGE = 10
# With fewer labels to hold out, no accuracy is promised.
LEAST_JUDGES, ROUGH_JUDGES = 5, 30
# A known label is a suspect if, without it, another class is this many times as likely.
SUSPECT_ODDS = 6
# The stack holds at least this many times the vectors of a linear solver.
MEMORY_FACTOR = 3


def auto(
    hypergraph: Hypergraph,
    known: KnownLabels,
    rng: np.random.Generator,
    *,
    features: np.ndarray | sp.csr_array | None = None,
) -> Labelling:
    """See `hyperweft.label`. `features` is a checked matrix with a row for each vertex."""
    if hypergraph.is_sharded:
        if features is not None:
            raise NotDistributedError("labelling with features")
        from hyperweft.labelling.auto.on_shards import on_shards

        enough = (np.bincount(known.codes)[known.codes] > 1).sum() >= ROUGH_JUDGES
        return on_shards(hypergraph, known, enough and len(known.classes) > 1, rng)
    if not hypergraph.is_plain:
        if features is not None:
            raise InputError(
                "features cannot be used with directions or pin weights; drop those with "
                "undirected() and unweighted()"
            )
        reason = "Spreading follows directions and pin weights."
        return replace(spread(hypergraph, known, rng), reason=reason)

    check_job(hypergraph.pins, MEMORY_FACTOR * len(known.classes))
    walk = RandomWalk.of(hypergraph)
    reached = reached_by(known, walk.laplacian)
    if features is not None:
        reached, features = reached | have_features(features), standardised(features)
    problem = Problem(hypergraph, known, walk, reached, rng)
    with serial_algebra():
        candidates, view, points, reason = _pick_models(problem, features)
        stack = Stack.fit(problem, candidates, view)
    return _result(Advice(problem, stack, view, points, int(rng.integers(2**63))), reason)


def _pick_models(
    problem: Problem, features: np.ndarray | sp.csr_array | None
) -> tuple[list[Candidate], RowView | None, np.ndarray | None, str]:
    """The fitted candidates, the vertices as rows, their features as points, and the reason."""
    hypergraph, candidates, view, points, reasons = problem.hypergraph, [], None, None, []
    few = (
        features if isinstance(features, np.ndarray) and features.shape[1] <= FEW_FEATURES else None
    )
    sizes = hypergraph.edge_sizes * (hypergraph.weights > 0)
    in_large = np.sort(sizes[sizes >= LARGE_EDGE])[-MAX_LARGE:].sum()
    if hypergraph.table is not None or few is not None or 2 * in_large > sizes.sum():
        candidates += row_candidates(problem, view := RowView.of(problem, few))
        reasons.append("the vertices can be read as rows of a table")
    if hypergraph.table is None:
        candidates += walk_candidates(problem)
        reasons.append("labels can walk along the edges")
    if features is not None:
        points, variances = feature_points(features, problem.rng)
        candidates += feature_candidates(problem, points, variances)
        reasons.append("the vertices have features")
    reason = (
        f"These models were tried, since {' and '.join(reasons)}; held-out labels weighed them."
    )
    return candidates, view, points, reason


def _result(advice: Advice, reason: str) -> Labelling:
    problem, stack = advice.problem, advice.stack
    known, scores = problem.known, np.empty(stack.scores.shape)
    blocks.by_chunks(lambda at: np.copyto(scores[at], stack.link.predict(stack.scores[at])), scores)
    scores[~problem.reached] = 0
    enough = len(stack.judges) >= LEAST_JUDGES and len(known.classes) > 1
    result = decide(
        known,
        scores,
        np.ones(len(known.classes)),
        problem.reached,
        _notes(known, stack),
        vertices=problem.hypergraph.vertices,
        scores=scores,
        method="stacking",
        reason=reason,
        parameters={
            "models": stack.shares,
            "held_out": len(stack.judges),
            "features": advice.points is not None,
        },
        model=stack.rows if all(each.model for each in stack.candidates) else None,
        suspects=_suspects(problem, stack) if enough else (),
        advisor=advice,
        **_importance(problem.hypergraph, stack, advice.view),
    )
    # Good and Turing: classes that were seen once are about as common as those never seen.
    lone = np.count_nonzero(np.bincount(known.codes) == 1) / len(known.codes)
    confidence = np.where(result.known, 1, (1 - lone if lone < 0.5 else 1) * result.confidence)
    guessed = confidence[result.reached & ~result.known]
    expected = float(guessed.mean()) if enough and len(guessed) else None
    return replace(result, confidence=confidence, expected_accuracy=expected)


def _suspects(problem: Problem, stack: Stack) -> tuple[Suspect, ...]:
    """A class's only label cannot be checked against others, so it is never a suspect."""
    known, chances = problem.known, replace(stack.link, noise=0).predict(stack.held_out)
    own, best = chances[np.arange(len(chances)), known.codes], chances.max(axis=1)
    checked = np.bincount(known.codes)[known.codes] > 1
    found = np.flatnonzero(checked & (best > 0.5) & (best > SUSPECT_ODDS * own))
    found = found[np.argsort(-best[found], kind="stable")]
    columns = (
        problem.hypergraph.vertices[known.positions[found]],
        known.classes[known.codes[found]],
        known.classes[chances[found].argmax(axis=1)],
        best[found],
    )
    return tuple(map(Suspect, *(column.tolist() for column in columns)))


def _importance(hypergraph: Hypergraph, stack: Stack, view: RowView | None) -> dict[str, Any]:
    """The Gaussian process's weights: as shares of the mean distance between rows, and by edge."""
    if not (view and stack.rows and (table := hypergraph.table)):
        return {}
    columns, count = view.layout.columns, len(view.layout.cohesion)
    weights = np.zeros(count)
    weights[columns] = np.square(stack.rows.process.scales)
    shares = weights * np.bincount(columns, view.sample.points.var(axis=0), count)
    used = [i for i, each in enumerate(table.columns) if each.values and each.kind != "neighbours"]
    used.sort(key=lambda column: -shares[column])
    factors = weights * (shares > 0) / (weights[used].max() or 1)
    return {
        "importance": {
            plain(table.columns[i].name): float(shares[i] / (shares.sum() or 1)) for i in used
        },
        "edge_weights": hypergraph.weights * factors[table.encoder.edge_columns],
    }


def _notes(known: KnownLabels, stack: Stack) -> tuple[str, ...]:
    count = len(stack.judges)
    held = f"only {counted(count, 'label')}" if count else "no label"
    if len(known.classes) == 1:
        return ("All known labels are the same, so there was nothing to tell apart.",)
    if count < LEAST_JUDGES:
        return (
            f"With {held} to hold out, the accuracy is unknown and the confidence is a guess. "
            "A few labels for each class would settle both.",
        )
    codes = known.codes[stack.judges]
    chances = stack.link.predict(stack.held_out[stack.judges])[np.arange(count), codes]
    if np.log(chances * count / np.bincount(codes)[codes]).sum() <= 0:
        return (
            "Held-out labels were predicted no better than by the classes' sizes alone: either "
            "the data says little about these classes, or more labels are needed.",
        )
    return (f"With {held} to hold out, the expected accuracy is rough.",) * (count < ROUGH_JUDGES)
