"""Every labelling, scored by a Walsh-Hadamard transform.

Confidence is the exact posterior probability, averaged over the noise levels that are not given.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from hyperweft.basics.errors import InputError
from hyperweft.basics.progress import report
from hyperweft.basics.threads import slices
from hyperweft.recovery import noise
from hyperweft.recovery.estimate import PURE_NOISE, Estimate
from hyperweft.recovery.problem import Problem, joined

MAX_VERTICES = 26
QUICK_VERTICES = 20
# Labellings are scored 2¹⁶ at a time, so memory does not grow with their number.
CHUNK_BITS = 16
SCALES = np.geomspace(0.005, 20, 128)


def estimate(problem: Problem, anchors: np.ndarray, edges_first: bool) -> Estimate:
    """The likeliest labels; with `edges_first`, the likeliest of those that best fit the edges."""
    space = _Space(problem, anchors)
    of_edges = _log_likelihood(problem.signs, problem.repeats, problem.edge_scale)
    of_hints = _log_likelihood(problem.hints, noise.NO_REPEATS, problem.hint_scale)
    top_score = space.best_score()

    peak, best, best_rank = -np.inf, 0, -np.inf
    for states, scores, hint_scores in space.scored():
        ranks = of_edges(scores) + of_hints(hint_scores)
        peak = max(peak, ranks.max())
        if edges_first:
            ranks[scores < top_score - tolerance(problem)] = -np.inf
        if ranks.max() > best_rank:
            best, best_rank = states[ranks.argmax()], ranks.max()

    total, wrong, doubt = 0.0, np.zeros(problem.n_vertices), 0.0
    for states, scores, hint_scores in space.scored():
        logs = of_edges(scores) + of_hints(hint_scores) - peak
        weights, differences = np.exp(logs[logs > -40]), states[logs > -40] ^ best
        total += weights.sum()
        for vertex in space.free:
            wrong[vertex] += weights @ (differences & space.bits[vertex] != 0)
        for mask, size, reversible in space.components:
            distance = np.bitwise_count(differences & mask)
            doubt += weights @ (np.minimum(distance, size - distance) if reversible else distance)

    labels = np.where(best & space.bits, -1, 1) * problem.observed
    agreement = joined([group.agreement(labels) for group in problem.groups])
    fitted = noise.fit_scale(agreement, np.ones(len(agreement)), problem.repeats)
    evidence = peak + np.log(total / 2 ** len(space.free))
    return Estimate(
        method="exhaustive",
        labels=labels,
        confidence=(1 - wrong / total).clip(0, 1),
        doubt=doubt / total,
        edge_scale=problem.edge_scale or fitted,
        hint_scale=problem.hint_scale or noise.fit_scale(problem.hints, labels),
        fault=PURE_NOISE if fitted < noise.FEEBLE and evidence < 0 else None,
        best_score=top_score,
    )


def best_score(problem: Problem) -> float:
    """The highest Σ sign · Π labels."""
    return _Space(problem, np.flatnonzero(problem.degrees == 0)).best_score()


def tolerance(problem: Problem) -> float:
    """Scores that differ by less than this differ by rounding alone."""
    return 2.0**-46 * float(np.abs(problem.signs).sum())


class _Space:
    """The labellings in which the anchors are +1, as integers with a 1 bit for each −1."""

    def __init__(self, problem: Problem, anchors: np.ndarray) -> None:
        self.free = np.setdiff1d(np.flatnonzero(problem.observed), anchors)
        if len(self.free) > MAX_VERTICES:
            raise InputError(
                f"exhaustive search takes at most {MAX_VERTICES} vertices, not "
                f"{problem.observed.sum():,}; use method='auto'"
            )
        self.bits = np.zeros(problem.n_vertices, int)
        self.bits[self.free] = 1 << np.arange(len(self.free))
        masks = joined([self.bits[group.members].sum(axis=0) for group in problem.groups])
        self.edges = masks.astype(int), problem.signs
        self.hints = self.bits[self.free], problem.hints[self.free]
        insides = ((problem.components == c, c) for c in np.unique(problem.components[self.free]))
        self.components = [
            (self.bits[inside].sum(), inside.sum(), problem.reversible[c]) for inside, c in insides
        ]

    def best_score(self) -> float:
        return max(float(_scores(states, *self.edges).max()) for states in self._chunks())

    def scored(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for states in self._chunks():
            yield states, _scores(states, *self.edges), _scores(states, *self.hints)

    def _chunks(self) -> Iterator[np.ndarray]:
        count = 2 ** len(self.free)
        for first in range(0, count, 2**CHUNK_BITS):
            report("Scoring every labelling", first / count)
            yield np.arange(first, min(first + 2**CHUNK_BITS, count))


def _scores(states: np.ndarray, masks: np.ndarray, reports: np.ndarray) -> np.ndarray:
    """Σ report · (−1)^|mask & state|, for a run of states that share their high bits."""
    signed = np.where(np.bitwise_count(masks & states[0]) % 2, -reports, reports)
    values = np.bincount(masks % len(states), signed, len(states)).astype(float)
    done = 1
    while done < len(states):
        # Each product transforms the lowest four bits and moves them to the top.
        width = min(len(states) // done, 16)
        values = (_hadamard(width) @ values.reshape(-1, width).T).ravel()
        done *= width
    return values


@cache
def _hadamard(size: int) -> np.ndarray:
    return (-1.0) ** np.bitwise_count(np.arange(size)[:, None] & np.arange(size))


def _log_likelihood(
    reports: np.ndarray, repeats: noise.Repeats, scale: float | None
) -> Callable[[np.ndarray], np.ndarray]:
    """Of a labelling with a given score, against the reports being tosses of a coin."""
    sizes, counts = np.unique(np.abs(reports), return_counts=True)
    sizes, counts = np.append(sizes, repeats.sizes), np.append(counts, repeats.counts)
    if scale is not None or not reports.any():
        known = min(scale or 0, 1e6)  # Or the other kind of report would be lost in rounding.
        norm = counts @ noise.log_cosh_half(known * sizes)
        return lambda scores: scores * (known / 2) - norm
    prior = np.exp(noise.log_prior(SCALES)) * SCALES
    batches = slices(len(sizes), len(sizes) // 4096 + 1)
    norms = sum(noise.log_cosh_half(np.outer(SCALES, sizes[b])) @ counts[b] for b in batches)
    weights = np.log(prior / prior.sum()) - norms
    reach = np.abs(reports).sum()
    knots = np.linspace(-reach, reach, 129)
    logs = np.outer(knots / 2, SCALES) + weights
    peaks = logs.max(axis=1)
    table = peaks + np.log(np.exp(logs - peaks[:, None]).sum(axis=1))
    return lambda scores: np.interp(scores, knots, table)
