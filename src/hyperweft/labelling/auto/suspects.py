"""The known labels that the others speak against."""

from itertools import compress

import numpy as np
from scipy.special import erf, softmax

from hyperweft.core.results.labelling import Suspect
from hyperweft.labelling.auto.problem import Problem
from hyperweft.labelling.auto.stack import Stack
from hyperweft.models.conformal_interval import ConformalInterval
from hyperweft.models.temperature_scaling import TemperatureScaling

# The odds against a class that make it a suspect; and against a tag, for each tag there is.
CLASS_ODDS, TAG_ODDS = 6, 10
# For a number, the error in half-widths of its interval.
WIDTHS = 2.5
# A number is wild if it lies this many ranges beyond the bulk, which is all but this share a side.
WILD_RANGES, WILD_SHARE, LEAST_BULK = 3, 0.05, 8
# Its prediction from the other labels must also fall short by this share of that distance.
WILD_MISS = 0.7


def suspects(problem: Problem, stack: Stack) -> tuple[Suspect, ...]:
    """Most doubtful first. A rare class is unlikely everywhere, which is not held against it."""
    known, link, labels = problem.known, stack.link, problem.labels
    counts = labels.sum(axis=0)
    if isinstance(link, ConformalInterval):
        widths = np.abs(stack.held_out - labels)[:, 0] / max(link.half_width, 1e-3)
        widths[problem.values != known.classes[known.codes]] = np.inf
        found, likely = widths > WIDTHS, link.predict(stack.held_out)[:, 0]
        chances, strength = erf(1.645 * widths / 2**0.5), widths
    elif isinstance(link, TemperatureScaling):
        each = softmax(link.logits(stack.held_out), axis=1)
        best, chances = each.argmax(axis=1), each.max(axis=1)
        own, rarity = (each * labels).sum(axis=1), (counts[best] / counts[known.codes]).clip(min=1)
        # A slip of the pen lands on any of the other classes, so each of many is the less likely.
        rarity *= max((len(counts) - 1) / 2, 1)
        # A class's only label cannot be checked, nor can any where most look like noise.
        found = (chances > 0.5) & (chances > CLASS_ODDS * rarity * own) & (counts[known.codes] > 1)
        found, likely, strength = found & (link.noise < 0.5), known.classes[best], chances
    else:
        logits, rarity = link.logits(stack.held_out), np.log(len(labels) / counts)
        odds = TAG_ODDS * len(counts)
        against = np.where(labels > 0, -logits - rarity, logits) * (counts > 1)
        wrong, names = against > np.log(odds), problem.classes.tolist()
        mended = (tuple(compress(names, row)) for row in (wrong != (labels > 0)).tolist())
        found, likely, strength = (
            wrong.any(axis=1),
            np.fromiter(mended, object),
            against.max(axis=1),
        )
        chances = 1 / (1 + odds * np.exp(-strength))
    order = np.flatnonzero(found)[np.argsort(-strength[found], kind="stable")]
    vertices, given = problem.hypergraph.vertices[known.positions], known.classes[known.codes]
    return tuple(map(Suspect, *(c[order].tolist() for c in (vertices, given, likely, chances))))


def mended_numbers(problem: Problem, stack: Stack) -> np.ndarray | None:
    """The known numbers with predictions in place of wild ones; `None` if there are none.

    Squared errors let one such label outweigh all the others.
    """
    link, values = stack.link, problem.values
    if not isinstance(link, ConformalInterval) or len(problem.known.classes) < LEAST_BULK + 2:
        return None
    ordered, tail = np.sort(values), int(np.ceil(WILD_SHARE * len(values)))
    low, high = (
        -_last_before_gap(-ordered[::-1][tail:], tail),
        _last_before_gap(ordered[tail:], tail),
    )
    beyond = problem.labels[:, 0] - link.scale.scores(values.clip(low, high))
    missed = np.abs(problem.labels - stack.held_out)[:, 0] > WILD_MISS * np.abs(beyond)
    wild = ((values < low) | (values > high)) & missed
    if not wild.any():
        return None
    return np.where(wild, link.predict(stack.held_out)[:, 0].clip(low, high), values)


def _last_before_gap(ordered: np.ndarray, tail: int) -> float:
    """The highest number that no wide gap among the last `tail` parts from the rest."""
    top = ordered[-tail - 1 :]
    spans = top[:-1] - ordered[0]
    return float(top[np.append((np.diff(top) > WILD_RANGES * spans) & (spans > 0), True).argmax()])
