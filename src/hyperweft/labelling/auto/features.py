"""Vertex features, brought to a common scale."""

import numpy as np
import scipy.sparse as sp

from hyperweft.models.tfidf import inverse_frequencies, tfidf

# Features that fill less than this share of the matrix are counts.
COUNTS_DENSITY = 0.2
MAX_SCORE = 4.0


def have_features(features: np.ndarray | sp.csr_array) -> np.ndarray:
    """An empty sparse row says nothing about its vertex, and nor does a row of NaN."""
    if sp.issparse(features):
        return (features != 0).sum(axis=1) > 0
    return ~np.isnan(features).all(axis=1)


def standardised(features: np.ndarray | sp.csr_array) -> np.ndarray | sp.csr_array:
    """Counts become sparse TF-IDF rows of unit length; anything else, dense standard scores."""
    n, width = features.shape
    dense = isinstance(features, np.ndarray)
    if (
        np.count_nonzero(np.abs(features if dense else features.data) > 0)
        < COUNTS_DENSITY * n * width
    ):
        counts = sp.csr_array(features, dtype=float, copy=True)
        counts.data[np.isnan(counts.data)] = 0
        counts.eliminate_zeros()
        # Columns that no row uses are dropped, so that memory does not follow the width.
        used, columns = np.unique(counts.indices, return_inverse=True)
        counts = sp.csr_array((counts.data, columns, counts.indptr), (n, max(len(used), 1)))
        return tfidf(counts, inverse_frequencies(counts))
    values = np.ma.masked_invalid(features if dense else sp.csr_array(features).toarray())
    values = values / np.abs(values).max(axis=0)  # Squares must not overflow.
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    return scores.filled(0).clip(-MAX_SCORE, MAX_SCORE).astype(np.float32)
