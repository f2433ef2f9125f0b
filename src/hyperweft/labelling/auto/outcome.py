"""From a fitted stack to a `Labelling`: the answers, what to expect of them, and what to check."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hyperweft.basics.checks import counted, listing, plain
from hyperweft.basics.chunks import rowwise
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results.labelling import Labelling
from hyperweft.labelling.auto.advice import Advice
from hyperweft.labelling.auto.expectation import beats_guessing, expectations
from hyperweft.labelling.auto.problem import Problem
from hyperweft.labelling.auto.rows import RowView
from hyperweft.labelling.auto.stack import Stack
from hyperweft.labelling.auto.suspects import suspects
from hyperweft.labelling.decision import unreached_notes
from hyperweft.models.decision_rule import Answers, DecisionRule, best_f1_cutoff
from hyperweft.models.stacked_rows import calibrated

# With fewer labels to hold out, no accuracy is promised.
LEAST_JUDGES, ROUGH_JUDGES = 5, 30


def labelling_of(
    problem: Problem,
    stack: Stack,
    view: RowView | None,
    points: np.ndarray | None,
    balanced: bool,
    reason: str,
) -> Labelling:
    known, scores = problem.known, stack.scores
    values = rowwise(partial(calibrated, stack.link), scores, stack.hidden)
    rule = _rule(problem, values, balanced)
    answers = rule.answers(values, stack.familiarity, problem.classes)
    answers.labels[known.positions] = known.classes[known.codes]
    answers.confidence[known.positions] = 1
    if answers.interval is not None:
        answers.interval[known.positions] = answers.labels[known.positions, None]
    enough = len(stack.judges) >= LEAST_JUDGES and len(known.classes) > 1
    expected = (
        expectations(problem, stack, answers, rule) if enough and len(problem.unknown) else {}
    )
    return Labelling(
        vertices=problem.hypergraph.vertices,
        kind=problem.kind,
        labels=answers.labels,
        interval=answers.interval,
        known=known.all_codes() >= 0,
        reached=problem.reached,
        unfamiliar=answers.unfamiliar,
        confidence=answers.confidence,
        scores=answers.scores,
        classes=problem.classes,
        method="stacking",
        reason=reason,
        parameters={
            "models": stack.shares,
            "held_out": len(stack.judges),
            "features": points is not None,
            "balanced": balanced,
        },
        notes=(
            *(() if problem.hypergraph.table else problem.walk.laplacian.notes),
            *_notes_on_labels(problem, stack),
            *_notes_on_answers(problem, answers, balanced),
        ),
        model=stack.rows if all(each.model for each in stack.candidates) else None,
        rule=rule,
        suspects=suspects(problem, stack) if enough else (),
        advisor=Advice(problem, stack, answers, view, points, int(problem.rng.integers(2**63))),
        **expected,
        **_importance(problem.hypergraph, stack, view),
    )


def _rule(problem: Problem, values: np.ndarray, balanced: bool) -> DecisionRule:
    if problem.kind == "number":
        return DecisionRule("number", np.array([0 if problem.values.min() >= 0 else -np.inf]))
    # Good and Turing: classes that were seen once are about as common as those never seen.
    lone = problem.labels[:, problem.labels.sum(axis=0) == 1].any(axis=1).mean()
    rule = DecisionRule(
        problem.kind, np.ones(values.shape[1]), float(1 - lone if lone < 0.5 else 1)
    )
    chances = values[problem.reached] if balanced or problem.kind == "tags" else values
    if problem.kind == "tags":
        cutoffs = map(best_f1_cutoff, chances.T) if balanced else [best_f1_cutoff(chances)]
        return replace(rule, cutoffs=np.array([*cutoffs]))
    if len(problem.classes) == 1:  # Nothing says what the other rows are.
        return replace(rule, coverage=0.5)
    return replace(rule, cutoffs=chances.mean(axis=0)) if balanced else rule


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


def _notes_on_labels(problem: Problem, stack: Stack) -> list[str]:
    count, notes = len(stack.judges), []
    if len(problem.known.classes) == 1:
        return [
            "All known labels are the same, so there was nothing to tell apart and the confidence "
            "is a guess. For more like these, use rank."
        ]
    if (groups := problem.folds(1).groups.max() + 1) < len(problem.labels):
        notes.append(
            f"The labelled rows lie much nearer each other than the rest lie to them, as repeats "
            f"do, so they were held out in {counted(groups, 'group')}."
        )
    if problem.mended is not None:
        given = problem.known.classes[problem.known.codes]
        notes.append(
            f"Did not learn from {listing(given[given != problem.mended].tolist())}: far beyond "
            "the other labels, and nothing in the data accounts for it."
        )
    held = f"only {counted(count, 'label')}" if count else "no label"
    if count < LEAST_JUDGES:
        more = "more labels" if problem.kind == "number" else "labels for each class"
        notes.append(
            f"With {held} to hold out, the accuracy is unknown and the confidence is a guess. "
            f"A few {more} would settle both."
        )
    elif not beats_guessing(problem, stack):
        what = "their mean" if problem.kind == "number" else "the classes' sizes"
        notes.append(
            f"Held-out labels were predicted no better than by {what} alone: either the data says "
            "little about these labels, or more are needed."
        )
    elif count < ROUGH_JUDGES:
        notes.append(f"With {held} to hold out, the expected accuracy is rough.")
    return notes


def _notes_on_answers(problem: Problem, answers: Answers, balanced: bool) -> list[str]:
    notes, thing = [*unreached_notes(problem.reached)], ("row", "rows")
    if problem.hypergraph.table is None:
        thing = ("vertex", "vertices")
    if count := np.count_nonzero(answers.unfamiliar):
        notes.append(
            f"Unfamiliar: {counted(count, *thing)} unlike every labelled one. Their labels are "
            "guesses, and suggestions start with them."
        )
    if problem.kind == "number" and count > len(problem.unknown) / 10:
        notes.append(
            f"The labels are no fair sample of the {thing[1]}, so the errors may be far larger "
            "than expected, and the intervals too narrow. Label some of those that are unfamiliar."
        )
    if problem.kind == "category" and answers.chosen is not None and not balanced:
        found = np.bincount(answers.chosen[problem.unknown], minlength=len(problem.classes))
        likely = np.einsum("ij->j", answers.scores) - answers.scores[problem.known.positions].sum(
            axis=0
        )
        if (missed := (10 * found < likely) & (likely >= 10)).any():
            notes.append(
                f"Few or no {thing[1]} were labelled {listing(problem.classes[missed].tolist())}, "
                "since another class is nearly always likelier. To find more, use balanced=True "
                "or --balanced, or sort by the scores or --probabilities."
            )
    return notes
