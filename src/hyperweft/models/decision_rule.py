"""From calibrated predictions to answers, in the same way for old rows and new.

A class is the Bayes decision argmax_c p_c / cutoff_c. A tag is given where p passes its cutoff;
half of the best F1 score maximises that score (Lipton, Elkan and Naryanaswamy 2014, Optimal
thresholding of classifiers to maximize F1 measure).
"""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from hyperweft.basics.chunks import rowwise
from hyperweft.models.conformal_interval import COVERAGE


class Answers(NamedTuple):
    """As the attributes of `Labelling`. `chosen` marks the tags, or numbers the class, of a row."""

    labels: np.ndarray
    confidence: np.ndarray
    unfamiliar: np.ndarray
    scores: np.ndarray
    chosen: np.ndarray | None = None
    interval: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """`coverage` is the chance that a familiar row is of a class that some label names."""

    kind: str
    cutoffs: np.ndarray
    coverage: float = 1.0

    def answers(self, values: np.ndarray, familiarity: np.ndarray, classes: np.ndarray) -> Answers:
        """`values` are what the calibration predicts. No evidence reaches a `familiarity` of 0."""
        reached = familiarity > 0
        unfamiliar, trust = reached & (familiarity < 0.5), self.coverage * familiarity.astype(float)
        if self.kind == "number":
            labels = np.where(reached, values[:, 0], np.nan)
            # An interval is up to twice as wide where the labels have less to say.
            ends = labels[:, None] + (values[:, 1:] - values[:, :1]) * (2 - familiarity[:, None])
            ends = ends.clip(min=self.cutoffs)
            return Answers(labels, COVERAGE * trust, unfamiliar, values[:, :0], interval=ends)
        values = rowwise(lambda part, kept: part * kept.astype(float), values, reached[:, None])
        if self.kind == "tags":
            chosen, names = values > self.cutoffs, classes.tolist()
            tags = (tuple(compress(names, row)) for row in chosen.tolist())
            labels = np.fromiter(tags, object, len(chosen))
            labels[~reached] = None
            right = np.where(chosen, values, 1 - values).prod(axis=1)
            return Answers(labels, trust * right, unfamiliar, values, chosen)
        cutoffs = self.cutoffs if np.ptp(self.cutoffs) else 1
        codes = rowwise(lambda part: (part / cutoffs).argmax(axis=1), values)
        labels = rowwise(classes.take, codes)
        right = rowwise(lambda part, own: part[np.arange(len(own)), own], values, codes)
        if not reached.all():
            labels = np.where(reached, labels.astype(object), np.array(None))
        return Answers(labels, trust * right, unfamiliar, values, np.where(reached, codes, -1))


def best_f1_cutoff(chances: np.ndarray) -> float:
    """Half the highest F1 score that calibrated chances can expect."""
    hits = np.cumsum(np.sort(chances, axis=None)[::-1], dtype=float)
    return float((hits / (np.arange(1, len(hits) + 1) + hits[-1])).max())
