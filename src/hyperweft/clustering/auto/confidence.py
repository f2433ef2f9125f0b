"""How sure each vertex's cluster is."""

import numpy as np

from hyperweft.clustering.auto.refinement import Fit
from hyperweft.clustering.auto.search import Found

# A rival casts doubt on the chosen fit if it saves this share of as much.
NEARLY = 0.9


def confidence_of(fit: Fit, found: Found) -> np.ndarray:
    """The least of the probabilities that the fit and its rivals give."""
    own = np.arange(len(fit.labels)), fit.labels
    opinions = [fit.memberships[own]]
    if rivals := [labels for saving, labels in found.rivals if saving > NEARLY * found.fit.saving]:
        opinions.append(np.mean([_agreement(fit.labels, each) for each in rivals], axis=0))
    return np.min(opinions, axis=0).astype(float)


def chance_confidence(labels: np.ndarray) -> np.ndarray:
    """With no structure, a cluster is only as likely as its size makes it."""
    return _agreement(labels, np.zeros_like(labels))


def _agreement(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each assigned vertex, the share of its group that is in its cluster."""
    groups = np.where(labels < 0, 0, groups + 1)
    pairs = groups * (labels.max() + 2) + labels + 1
    return np.bincount(pairs)[pairs] / np.bincount(groups)[groups] * (labels >= 0)
