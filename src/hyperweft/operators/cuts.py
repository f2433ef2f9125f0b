"""Cuts and volumes, with cut(A) = Σ_e c·|e ∩ A|·|e ∖ A|/δ and vol(A) = Σ_A d.

Classes are numbered from 0; a vertex labelled -1 is in none.
"""

import numpy as np

from hyperweft.basics.chunks import group_totals
from hyperweft.core.pins import Pins
from hyperweft.operators.laplacian import Laplacian


def class_cuts(laplacian: Laplacian, labels: np.ndarray) -> np.ndarray:
    return laplacian.backend.cuts(labels, int(labels.max()) + 1, laplacian.couplings)


def class_volumes(laplacian: Laplacian, labels: np.ndarray) -> np.ndarray:
    return group_totals(labels, laplacian.degrees)


def normalised_cut(laplacian: Laplacian, labels: np.ndarray) -> float:
    """Σ cut(A)/vol(A), over the classes that have any volume."""
    cuts, volumes = class_cuts(laplacian, labels), class_volumes(laplacian, labels)
    return float((cuts[volumes > 0] / volumes[volumes > 0]).sum())


def prefix_cuts(pins: Pins, couplings: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The cut of `order[:1]`, `order[:2]`, ..., for an order that covers whole components."""
    edges = pins.by_vertex.take(order).transposed()
    # The j-th member of an edge to enter leaves j·(δ − j) pairs for (j + 1)·(δ − j − 1).
    entered = np.arange(len(edges.indices)) - np.repeat(edges.starts[:-1], edges.lengths)
    pairs = np.repeat(edges.lengths, edges.lengths) - 2 * entered - 1
    changes = np.repeat(couplings, edges.lengths) * pairs
    return np.cumsum(np.bincount(edges.indices, changes, len(order)))


def best_threshold(pins: Pins, laplacian: Laplacian, values: np.ndarray) -> np.ndarray:
    """The two classes, below and above some value, with the lowest normalised cut."""
    active = np.flatnonzero(laplacian.active)
    order = active[np.argsort(values[active], kind="stable")]
    degrees = laplacian.degrees[order]
    below, above = np.cumsum(degrees)[:-1], np.cumsum(degrees[::-1])[-2::-1]
    ncuts = prefix_cuts(pins, laplacian.couplings, order)[:-1] * (1 / below + 1 / above)
    ncuts[np.diff(values[order]) == 0] = np.inf
    labels = np.full(len(values), -1)
    labels[order] = np.arange(len(order)) > ncuts.argmin()
    return labels
