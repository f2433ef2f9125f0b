"""What `label` returns."""

from dataclasses import dataclass

import numpy as np

from hyperweft.core.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Labelling(Result):
    """A label for each vertex.

    Attributes:
        labels: The user's own values; `None` where no evidence reaches.
        known: Which labels were given. They come back unchanged.
        reached: Which vertices are connected to a known label.
        confidence: The winning class's share of the evidence: 1 if known, 0 if not reached.
        scores: The method's raw scores, with a column for each of `classes`.
    """

    vertices: np.ndarray
    labels: np.ndarray
    known: np.ndarray
    reached: np.ndarray
    confidence: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
