"""How well refits on resampled data agree with some clusters (Hennig 2007)."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from hyperweft.core.results.clustering import Stability
from hyperweft.metrics.agreement import rand_index_of


def stability_of(labels: np.ndarray, refits: Sequence[np.ndarray]) -> Stability:
    """The mean adjusted Rand index, and each cluster's mean Jaccard index with its best match.

    A vertex labelled -1 on either side is left out of that comparison.
    """
    tables = [_overlaps(labels, each) for each in refits]
    overall = np.mean([rand_index_of(each) for each in tables])
    return Stability(max(float(overall), 0.0), np.mean([_jaccard(each) for each in tables], axis=0))


def agreement(labels: np.ndarray, others: np.ndarray) -> float:
    """The adjusted Rand index of two arrays of cluster numbers."""
    return rand_index_of(_overlaps(labels, others))


def _overlaps(labels: np.ndarray, others: np.ndarray) -> sp.csr_array:
    both = (labels >= 0) & (others >= 0)
    shape = labels.max() + 1, max(others.max(), 0) + 1
    return sp.csr_array((np.ones(both.sum()), (labels[both], others[both])), shape)


def _jaccard(overlaps: sp.csr_array) -> np.ndarray:
    pairs, best = overlaps.tocoo(), np.zeros(overlaps.shape[0])
    unions = overlaps.sum(axis=1)[pairs.row] + overlaps.sum(axis=0)[pairs.col] - pairs.data
    np.maximum.at(best, pairs.row, pairs.data / unions)
    return best
