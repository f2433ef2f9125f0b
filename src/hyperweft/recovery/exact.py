"""Labels that meet edges without noise, where belief propagation has ended short of that."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hyperweft.recovery import gf2, noise
from hyperweft.recovery.belief import MAX_SWEEPS, Beliefs
from hyperweft.recovery.ordered_statistics import IMPOSSIBLE, MET, NEGLIGIBLE
from hyperweft.recovery.problem import Problem, joined
from hyperweft.recovery.starts import BOLDNESS, MARGIN
from hyperweft.recovery.syndromes import Code, decode_batch

# With more edges than this, one elimination is dear enough.
RETRIED_EDGES = 2**12


class Solution(NamedTuple):
    """Labels, and whether the hints single them out, and two trials led to them."""

    labels: np.ndarray
    is_credible: bool


def solve(beliefs: Beliefs, anchors: np.ndarray) -> Solution | None:
    """`None` if the edges contradict each other, or are past the limits of elimination."""
    problem = beliefs.problem
    ratios = noise.ratios(problem.hints, beliefs.hint_scale)
    held = ratios.copy()
    held[anchors] = noise.CERTAIN
    # All labellings that meet the edges share the prior, except for signs that are free anyway.
    log_prior = -np.log(2) * (_freedom(problem) - len(anchors))
    trials = BOLDNESS if problem.n_edges <= RETRIED_EDGES else BOLDNESS[:1]
    best, most = None, -np.inf
    for boldness in trials:
        labels = _decoded(beliefs, noise.ratios(held, boldness))
        if labels is None:
            break
        labels = labels * problem.observed
        evidence, is_enough = _judged(ratios, labels, log_prior)
        is_confirmed = abs(evidence - most) < NEGLIGIBLE or len(trials) == 1
        if evidence > most - NEGLIGIBLE:
            best, most = Solution(labels, is_enough and is_confirmed), evidence
            if best.is_credible:
                break
    return best


def _judged(ratios: np.ndarray, labels: np.ndarray, log_prior: float) -> tuple[float, bool]:
    """The log of how much likelier the labels make the hints than pure noise; and is that enough?

    Elimination can stop at a neighbour of the truth, which has some evidence, but much less than
    true labels are expected to have.
    """
    evidence = log_prior + (ratios * labels / 2 - noise.log_cosh_half(ratios)).sum()
    expected = log_prior + (ratios * np.tanh(ratios / 2) / 2 - noise.log_cosh_half(ratios)).sum()
    return evidence, bool(evidence > max(MARGIN, expected / 2) or (ratios * labels >= 0).all())


def _decoded(beliefs: Beliefs, ratios: np.ndarray) -> np.ndarray | None:
    """The edges that the hints alone violate are a syndrome, and the wrong hints its error."""
    problem, guess = beliefs.problem, np.where(ratios < 0, -1, 1)
    syndrome = joined([group.agreement(guess) < 0 for group in problem.groups]).view(np.uint8)
    by_vertex, by_edge = problem.pins.both()
    weights = np.abs(ratios, dtype=np.float32)
    batch = decode_batch(
        Code.of(by_edge, by_vertex), syndrome[None], weights[None], MAX_SWEEPS, True
    )
    if batch.outcomes[0] == MET:
        wrong = np.unpackbits(batch.errors[0], count=len(guess), bitorder="little")
        return np.where(wrong, -guess, guess)
    if batch.outcomes[0] != IMPOSSIBLE:
        with suppress(gf2.TooManySymbols):
            return gf2.solve(problem, beliefs.ratios, gf2.MAX_SYMBOLS)
    return None


def _freedom(problem: Problem) -> int:
    """How many of the observed labels the edges leave free."""
    try:
        in_edges = len(gf2.free_vertices(replace(problem, hints=0 * problem.hints)))
    except gf2.TooManySymbols:
        in_edges = max(int(np.count_nonzero(problem.degrees)) - problem.n_edges, 0)
    return int(in_edges + np.count_nonzero(problem.hints[problem.degrees == 0]))
