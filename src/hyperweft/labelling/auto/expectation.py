"""What the labels that were filled in can be expected to achieve."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, xlogy

from hyperweft.labelling.auto.problem import Problem
from hyperweft.labelling.auto.stack import Stack
from hyperweft.models.decision_rule import Answers, DecisionRule
from hyperweft.models.stacked_rows import calibrated
from hyperweft.models.temperature_scaling import INDEPENDENCE

MOST_ROWS = 50_000


def expectations(
    problem: Problem, stack: Stack, answers: Answers, rule: DecisionRule
) -> dict[str, Any]:
    """The attributes of a `Labelling` that look ahead."""
    rows = problem.unknown
    if answers.chosen is None:
        return _of_numbers(problem, stack, answers)
    trust, accuracy = stack.familiarity[rows], float(answers.confidence[rows].mean())
    weights = np.zeros(len(answers.scores))
    weights[rows] = trust * (rule.coverage if problem.kind == "category" else 1)
    present, count = weights @ answers.scores, len(problem.classes)
    if problem.kind == "tags":
        hits, given = weights @ (answers.scores * answers.chosen), answers.chosen[rows].sum(axis=0)
        baseline = np.bincount(problem.known.codes).max() / len(problem.labels)
        unseen = len(rows) * (1 - rule.coverage)
        more = {"expected_f1": float(2 * hits.sum() / (given.sum() + present.sum() + unseen))}
    else:
        codes = answers.chosen[rows]
        hits, given = (np.bincount(codes, w, count) for w in (answers.confidence[rows], None))
        baseline, more = present.max() / present.sum(), {}

    trials = 1 / (1 / (INDEPENDENCE * len(stack.judges)) + 1 / len(rows))
    ends = betaincinv(accuracy * trials + 0.5, (1 - accuracy) * trials + 0.5, [0.05, 0.95])
    # Unfamiliar rows are counted as wrong, but they may all be right.
    highest = min(max(ends[1], accuracy) + 1 - trust.mean(), 1)
    names = problem.classes.tolist()
    return more | {
        "expected_accuracy": accuracy,
        "accuracy_interval": (float(min(ends[0], accuracy)), float(highest)),
        "baseline_accuracy": float(baseline),
        "expected_recall": _ratios(names, hits, present),
        "expected_precision": _ratios(names, hits, given),
    }


def _of_numbers(problem: Problem, stack: Stack, answers: Answers) -> dict[str, Any]:
    """Held-out errors, grown as far as empty cells widen the intervals.

    A row far from the labels may miss by as much as its value stands out, and their spread besides.
    """
    rows, unit = problem.unknown[:: len(problem.unknown) // MOST_ROWS + 1], np.ptp(problem.values)
    guessed, given = (each / unit for each in _held_out_numbers(problem, stack))
    values, hidden, trust = answers.labels[rows] / unit, stack.hidden[rows], stack.familiarity[rows]
    if stack.rows and stack.rows.deck:
        trust = trust / stack.rows.deck.familiarity(hidden)
    plain, widened = (
        np.ptp(calibrated(stack.link, stack.scores[rows], each)[:, 1:], axis=1) / unit + 1e-9
        for each in (0 * hidden, hidden)
    )
    far = np.square(values - given.mean()) + given.var()
    square = np.square(guessed - given).mean() * widened**2 / np.mean(plain**2)
    error = np.abs(guessed - given).mean() * widened / plain.mean()
    doubt = (1 - trust) * (trust < 0.5)
    square += doubt * (far - square).clip(min=0)
    error += doubt * (np.sqrt(far) - error).clip(min=0)
    return {
        "expected_error": float(error.mean() * unit),
        "expected_r2": float(1 - square.mean() / (given.var() or 1)),
    }


def beats_guessing(problem: Problem, stack: Stack) -> bool:
    """Whether held-out labels were predicted better than by the mean of the labels."""
    if problem.kind == "number":
        guessed, given = _held_out_numbers(problem, stack)
        return bool(np.abs(guessed - given).sum() < np.abs(given - given.mean()).sum())
    labels = problem.labels[stack.judges]
    chances, shares = stack.link.predict(stack.held_out[stack.judges]), labels.mean(axis=0)
    gain = xlogy(labels, chances) - xlogy(labels, shares)
    if problem.kind == "tags":
        gain += xlogy(1 - labels, (1 - chances).clip(min=1e-9)) - xlogy(1 - labels, 1 - shares)
    return bool(gain.sum() > 1)  # The calibration was fitted to them too, which is worth a nat.


def _held_out_numbers(problem: Problem, stack: Stack) -> tuple[np.ndarray, np.ndarray]:
    given = problem.values[stack.judges]
    return stack.link.predict(stack.held_out[stack.judges])[:, 0], given


def _ratios(names: list[Any], parts: np.ndarray, wholes: np.ndarray) -> dict[Any, float | None]:
    pairs = zip(names, parts.tolist(), wholes.tolist(), strict=True)
    return {name: part / whole if whole else None for name, part, whole in pairs}
