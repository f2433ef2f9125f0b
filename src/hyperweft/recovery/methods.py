"""The methods by name. All but exhaustive search take their confidence from belief propagation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hyperweft.basics.errors import InputError
from hyperweft.recovery import (
    annealing,
    exact,
    exhaustive,
    gf2,
    label_propagation,
    noise,
    relaxation,
    starts,
)
from hyperweft.recovery.belief import Beliefs
from hyperweft.recovery.estimate import FAR_FROM_HINTS, PURE_NOISE, UNCONFIRMED, Estimate
from hyperweft.recovery.hypervertices import check_links
from hyperweft.recovery.problem import Problem
from hyperweft.recovery.signs import flips, settle, sign_confidence

Generator = np.random.Generator
Method = Callable[[Problem, np.ndarray, Generator], Estimate]

# Beliefs under which the data is e¹⁰ times less likely than under pure noise are an illusion.
ILLUSION = -10.0


def by_anything(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    unknowns = problem.observed.sum() - len(anchors)
    if unknowns > exhaustive.QUICK_VERTICES:
        if problem.noiseless and problem.hints.all():  # A code: no other start could add to this.
            beliefs, unconfirmed, names = settle(problem, anchors), 0, list[str]()
        else:
            beliefs, (_, names, unconfirmed) = _searched(problem, anchors, rng)
        found = _finished("+".join([*names, "belief-propagation"]), beliefs, anchors)
        if not found.fault and unconfirmed > starts.GOOD_ENOUGH * unknowns:
            found = replace(found, fault=UNCONFIRMED)
        sure = found.fault is None and found.doubt < 0.01
        if sure or unknowns > exhaustive.MAX_VERTICES:
            return found
    return exhaustive.estimate(problem, anchors, edges_first=False)


def by_beliefs(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    return _finished("belief-propagation", settle(problem, anchors), anchors)


def by_spectrum(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    check_links(problem.groups[:1])
    start = np.zeros(problem.n_vertices)
    for inside, part in problem.parts():
        start[inside] = max(starts.by_spectrum(part, rng), key=part.score, default=0)
    return _finished("spectral", settle(problem, anchors, start), anchors)


def by_annealing(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    start = np.zeros(problem.n_vertices)
    for inside, part in problem.parts():
        work = annealing.MAX_WORK * part.n_pins // problem.n_pins
        start[inside] = annealing.search(part, rng, work)
    return _finished("annealing", settle(problem, anchors, start), anchors)


def by_elimination(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    problem = replace(problem, edge_scale=problem.edge_scale or noise.NOISELESS)
    beliefs = settle(problem, anchors)
    try:
        labels = gf2.solve(problem, beliefs.ratios, gf2.MAX_SYMBOLS)
    except gf2.TooManySymbols as error:
        raise InputError(f"{error}; use method='auto'") from None
    if labels is None:
        raise InputError("the edges contradict each other, so they are noisy; use method='auto'")
    return _own_labels("gf2", problem, anchors, labels * flips(problem, anchors, labels))


def by_exhaustion(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    return exhaustive.estimate(problem, anchors, edges_first=True)


def by_relaxation(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    check_links(problem.groups)
    labels, sweeps, residual = np.sign(problem.hints), 0, 0.0
    for inside, part in problem.parts():
        labels[inside], factor = relaxation.relax(part, rng)
        sweeps, residual = max(sweeps, factor.sweeps), max(residual, factor.residual)
    found = _own_labels("relaxation", problem, anchors, labels * flips(problem, anchors, labels))
    converged = residual <= relaxation.TOLERANCE
    fault = found.fault if converged else "the relaxation did not converge"
    return replace(found, iterations=sweeps, residual=residual, converged=converged, fault=fault)


def by_spreading(problem: Problem, anchors: np.ndarray, rng: Generator) -> Estimate:
    if not problem.hints.any():
        raise InputError("label propagation starts from the hints, and there are none")
    return _own_labels("label-propagation", problem, anchors, label_propagation.spread(problem))


METHODS: dict[str, Method] = {
    "auto": by_anything,
    "belief-propagation": by_beliefs,
    "spectral": by_spectrum,
    "annealing": by_annealing,
    "gf2": by_elimination,
    "exhaustive": by_exhaustion,
    "relaxation": by_relaxation,
    "label-propagation": by_spreading,
}


def _searched(
    problem: Problem, anchors: np.ndarray, rng: Generator
) -> tuple[Beliefs, starts.Findings]:
    """Belief propagation from the hints; then, where that leaves doubt, from other starts."""
    beliefs = settle(problem, anchors)
    findings = starts.Findings(beliefs.labels, [], 0)
    if (wanted := _doubtful(beliefs)).any():
        findings = starts.search(beliefs, wanted, rng)
        if findings.starts:
            beliefs = settle(problem, anchors, findings.labels)
    # Few edges, as in a code, can all be satisfied. That they are exact is then a rival theory,
    # which fitting the noise step by step may never reach.
    if problem.edge_scale is None and problem.n_edges < problem.hints.astype(bool).sum() <= 10**5:
        rival, its_findings = _searched(replace(problem, edge_scale=noise.NOISELESS), anchors, rng)
        if rival.credit > max(beliefs.credit - 1, starts.MARGIN):
            return rival, its_findings
    return beliefs, findings


def _doubtful(beliefs: Beliefs) -> np.ndarray:
    """Which components might do better from another start."""
    problem = beliefs.problem
    if _fault(beliefs) or beliefs.suspect:
        return np.ones_like(problem.reversible)
    # A vertex that nothing has reached may yet follow from elimination.
    excess = np.where(
        beliefs.doubts > 0.4999, problem.n_vertices, beliefs.doubts - starts.GOOD_ENOUGH
    )
    return np.bincount(problem.components, excess * problem.observed) > 0


def _fault(beliefs: Beliefs) -> str | None:
    problem = beliefs.problem
    if beliefs.contradicts:
        return "no labels were found that satisfy every edge, though the edges have no noise"
    if beliefs.plainly_right or not problem.groups:
        return None
    if beliefs.evidence < ILLUSION:
        return "the best labels found explain the observations worse than pure noise does"
    if not beliefs.converged:
        return "belief propagation did not settle"
    if beliefs.edge_scale < noise.FEEBLE and beliefs.evidence < starts.MARGIN:
        return PURE_NOISE
    return None


def _finished(method: str, beliefs: Beliefs, anchors: np.ndarray) -> Estimate:
    """Where edges have no noise and the beliefs fall short of meeting them, elimination does."""
    problem = beliefs.problem
    if not problem.noiseless or problem.satisfied_by(beliefs.labels):
        return _estimate(method, beliefs)
    found = exact.solve(beliefs, anchors)
    if found is None:
        return _estimate(method, beliefs)
    if found.is_credible:
        beliefs = settle(problem, anchors, found.labels)
    estimate = _estimate(f"{method}+elimination", beliefs, found.labels)
    return replace(estimate, fault=None if found.is_credible else FAR_FROM_HINTS)


def _own_labels(method: str, problem: Problem, anchors: np.ndarray, labels: np.ndarray) -> Estimate:
    return _estimate(method, settle(problem, anchors, labels), labels)


def _estimate(method: str, beliefs: Beliefs, labels: np.ndarray | None = None) -> Estimate:
    """Of the given labels, or else of those that the beliefs favour."""
    problem, fault, ratios = beliefs.problem, _fault(beliefs), beliefs.ratios
    if fault and beliefs.evidence < ILLUSION:
        # Only the hints are left to go by, and the noise fitted to them was part of the illusion.
        scale = problem.hint_scale or noise.fit_scale(np.zeros(0), np.zeros(0))
        ratios = noise.ratios(problem.hints, scale)
    if labels is None:
        labels = np.where(ratios != 0, np.sign(ratios), beliefs.labels)
    confidence = (1 + np.tanh(ratios * labels / 2, dtype=float)) / 2
    return Estimate(
        method=method,
        labels=labels,
        confidence=np.minimum(confidence, sign_confidence(problem, labels, beliefs.hint_scale)),
        doubt=float((1 - confidence)[problem.observed].sum()),
        edge_scale=beliefs.edge_scale,
        hint_scale=beliefs.hint_scale,
        iterations=beliefs.sweeps,
        residual=beliefs.residual,
        converged=beliefs.converged,
        fault=fault,
    )
