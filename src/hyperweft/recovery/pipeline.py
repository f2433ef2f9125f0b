"""From observations to a result: find what is free, run a method, then judge and prove."""

from dataclasses import replace

import numpy as np

from hyperweft.basics.checks import counted, listing
from hyperweft.core.observations import Observations
from hyperweft.core.results.recovery import Recovery
from hyperweft.recovery import certificate, exhaustive, gf2, noise
from hyperweft.recovery.estimate import UNCONFIRMED, Estimate
from hyperweft.recovery.methods import METHODS
from hyperweft.recovery.problem import Problem, joined

# Recovery has failed if more than this share of the labels, and more than one, should be wrong.
TOLERATED = 0.05
OPPOSED = "the edges say the opposite of the hints; one of the two may have its signs inverted"
# Deviations by which hints must oppose the labels, or the edges; a sum over edges has longer tails.
AGAINST_LABELS, AGAINST_EDGES = 2.5, 4.0


def run(
    observations: Observations,
    method: str,
    edge_noise: float | None,
    hint_noise: float | None,
    hint_scale: float | None,
    certify: bool | None,
    rng: np.random.Generator,
) -> Recovery:
    parameters = {"edge_noise": edge_noise, "hint_noise": hint_noise, "certify": certify}
    parameters["hint_scale"] = hint_scale
    signs = noise.normalised("signs", observations.signs)
    hints = noise.normalised("hints", observations.hints)
    if hint_scale is not None and hints.any():
        hint_scale *= float(np.abs(observations.hints).max() / np.abs(hints).max())
    problem = replace(
        Problem.of(replace(observations, signs=signs, hints=hints)),
        edge_scale=noise.scale_for(signs, edge_noise),
        hint_scale=hint_scale or noise.scale_for(hints, hint_noise),
    )
    anchors, all_found = _anchors(problem)
    found = METHODS[method](problem, anchors, rng)
    labels = found.labels.astype(int)

    proof = None
    if certify is not False:
        proof = certificate.prove(problem, labels, found.best_score, thorough=bool(certify))
    if proof and found.fault == UNCONFIRMED:
        found = replace(found, fault=None)
    failure = _failure(problem, found, len(anchors))
    if _opposed(problem, labels, has_failed=failure is not None):
        found = replace(found, fault=OPPOSED, confidence=np.minimum(found.confidence, 0.5))
        failure = OPPOSED
    notes = [f"Recovery failed: {failure}."] if failure else []
    notes += _ambiguities(problem, observations.vertices[anchors], all_found)
    confidence = np.where(labels != 0, found.confidence, 0)
    if not failure and (1 - confidence[labels != 0]).sum() > found.doubt + 0.5:
        notes.append("The hints leave some doubt about the overall sign, which lowers confidence.")
    if certify and not proof:
        notes.append("No proof was found that these labels fit the edges best.")
    if not found.converged and not failure:
        notes.append("Some beliefs were still moving, so their confidence is rough.")
    # Noise is measured against the labels, so lost labels give no estimate of it.
    if not found.fault and found.doubt < problem.observed.sum() / 4:
        edge_noise = noise.noise_at(signs, found.edge_scale) if edge_noise is None else edge_noise
        hint_noise = noise.noise_at(hints, found.hint_scale) if hint_noise is None else hint_noise
    return Recovery(
        method=found.method,
        parameters=parameters,
        iterations=found.iterations,
        residual=found.residual,
        converged=found.converged,
        notes=(*notes, *observations.notes),
        vertices=observations.vertices,
        labels=labels,
        confidence=confidence,
        failed=failure is not None,
        proof=proof,
        edge_noise=edge_noise,
        hint_noise=hint_noise,
        anchors=observations.vertices[anchors],
    )


def _anchors(problem: Problem) -> tuple[np.ndarray, bool]:
    """A vertex for each free sign, and whether that is all of them."""
    try:
        return gf2.free_vertices(problem), True
    except gf2.TooManySymbols:
        busiest = np.argsort(-problem.degrees, kind="stable")
        leaders = busiest[np.unique(problem.components[busiest], return_index=True)[1]]
        free = problem.reversible & ~problem.hinted & problem.observed[leaders]
        return np.sort(leaders[free]), False


def _failure(problem: Problem, found: Estimate, free_signs: int) -> str | None:
    observed = int(problem.observed.sum())
    allowed = max(TOLERATED * observed, 1)
    if not observed:
        return "the observations say nothing of any vertex"
    # One free sign is in the nature of even edges; each further one is a label left to chance.
    if (free_signs - 1) / 2 > allowed:
        return f"the observations are too few, and leave {free_signs:,} signs free"
    if found.fault:
        return found.fault
    searched_all = found.best_score is not None
    if problem.noiseless and searched_all and not problem.satisfied_by(found.labels):
        return "the edges contradict each other, though they have no noise"
    if found.doubt <= allowed or (observed <= exhaustive.MAX_VERTICES and _fits(problem, found)):
        return None
    return (
        f"about {found.doubt:,.0f} of {observed:,} labels would be wrong, because the observations "
        "are too few or too noisy"
    )


def _opposed(problem: Problem, labels: np.ndarray, has_failed: bool) -> bool:
    """Noise levels stop at a half, so reports that are worse than chance would pass for useless."""
    support = _deviations(problem.hints * labels)
    if not problem.groups or (support > AGAINST_LABELS and not has_failed):
        return False
    samples = (group.take(noise.sample(len(group.signs))) for group in problem.groups)
    agreement = joined([group.agreement(np.sign(problem.hints)) for group in samples])
    return support < -AGAINST_LABELS or _deviations(agreement) < -AGAINST_EDGES


def _deviations(terms: np.ndarray) -> float:
    """Of their sum from 0, if their signs were tosses of a coin."""
    return float(terms.sum() / (np.sqrt(np.square(terms).sum()) or 1))


def _fits(problem: Problem, found: Estimate) -> bool:
    """A small problem in which nothing disagrees has only the prior to doubt it."""
    agrees = (found.labels * problem.hints >= 0).all() and problem.satisfied_by(found.labels)
    return bool(agrees and (problem.repeats.sizes @ problem.repeats.counts) <= 0)


def _ambiguities(problem: Problem, anchors: np.ndarray, all_found: bool) -> list[str]:
    notes = []
    if len(anchors) == 1:
        notes.append(
            "The labels are known only up to one sign. They, and their confidence, are relative "
            f"to vertex {listing(anchors)}."
        )
    elif len(anchors):
        notes.append(
            f"The labels are known only up to {len(anchors):,} free signs. They, and their "
            f"confidence, are relative to vertices {listing(anchors)}."
        )
    if not all_found:
        notes.append("The problem is too large to list all of its free signs.")
    if unobserved := int((~problem.observed).sum()):
        vertices = counted(unobserved, "vertex", "vertices")
        notes.append(f"No observation tells anything of {vertices}, labelled 0.")
    return notes
