"""From scores to labels: the steps that every method ends with."""

from typing import Any

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling
from hyperweft.operators.laplacian import Laplacian

DECISIONS = ("mass", "raw")


def reached_by(known: KnownLabels, laplacian: Laplacian) -> np.ndarray:
    """A mask of the known vertices and all that are connected to one."""
    has_label = np.zeros(laplacian.n_components + 1, bool)
    has_label[laplacian.components[known.positions]] = True
    has_label[-1] = False  # The place of the isolated vertices.
    reached = rowwise(has_label.take, laplacian.components)
    reached[known.positions] = True
    return reached


def class_factors(known: KnownLabels, laplacian: Laplacian, decision: str) -> np.ndarray:
    """What to multiply each class's scores by, before the largest wins.

    Smoothing conserves a class's mass Σ √d·score and levels it out, so by raw scores the class
    with the most known labels tends to win everywhere. Dividing by the mass prevents that.
    """
    if decision == "raw":
        return np.ones(len(known.classes))
    masses = np.bincount(known.codes, np.sqrt(laplacian.degrees[known.positions]))
    return np.divide(masses.max(), masses, out=np.zeros_like(masses), where=masses > 0)


def unreached_notes(reached: np.ndarray) -> tuple[str, ...]:
    vertices = counted(missed := np.count_nonzero(~reached), "vertex", "vertices")
    return (f"Left unlabelled: {vertices} with no connection to a known label.",) * bool(missed)


def decide(
    known: KnownLabels,
    evidence: np.ndarray,
    factors: np.ndarray,
    reached: np.ndarray,
    notes: tuple[str, ...] = (),
    **account: Any,
) -> Labelling:
    """Give each vertex the class with the most `evidence * factors`."""
    winners, confidence = np.empty(len(evidence), np.intp), np.empty(len(evidence))

    def work(rows: slice) -> None:
        weighted = np.maximum(evidence[rows] * factors, 0)
        winners[rows] = best = weighted.argmax(axis=1)
        totals = np.einsum("ij->i", weighted).clip(min=np.finfo(float).tiny)
        confidence[rows] = weighted[np.arange(len(best)), best] / totals

    by_chunks(work, evidence)
    winners[known.positions], confidence[known.positions] = known.codes, 1
    labels = rowwise(known.classes.take, winners)
    if not reached.all():
        labels = labels.astype(object)
        labels[~reached], confidence[~reached] = None, 0
    return Labelling(
        labels=labels,
        known=known.all_codes() >= 0,
        reached=reached,
        confidence=confidence,
        classes=known.classes,
        unfamiliar=np.zeros(len(labels), bool),
        notes=notes + unreached_notes(reached),
        **account,
    )
