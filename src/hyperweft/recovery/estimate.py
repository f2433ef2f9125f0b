"""What a method hands back, before it is judged."""

from dataclasses import dataclass

import numpy as np

PURE_NOISE = "the edges cannot be told from pure noise"
FAR_FROM_HINTS = "the labels satisfy every edge, but many others would fit the hints as well"
UNCONFIRMED = "whole regions may be reversed, since no second start led to the same labels"


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimate:
    """Labels and how far to trust them.

    Attributes:
        confidence: The chance that each label is right.
        doubt: The number of labels expected to be wrong, up to the sign of each even component.
        fault: Why the labels are not to be trusted, whatever `doubt` says.
        best_score: The highest score of any labelling, if the method has proved it.
    """

    method: str
    labels: np.ndarray
    confidence: np.ndarray
    doubt: float
    edge_scale: float
    hint_scale: float
    iterations: int = 0
    residual: float = 0.0
    converged: bool = True
    fault: str | None = None
    best_score: float | None = None
