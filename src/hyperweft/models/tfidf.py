"""TF-IDF: log(1 + count) · (1 + log((1 + rows) / (1 + rows with the term))), in unit rows.

Salton and Buckley (1988), Term-weighting approaches in automatic text retrieval.
"""

import numpy as np
import scipy.sparse as sp


def inverse_frequencies(counts: sp.csr_array) -> np.ndarray:
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + uses), dtype=np.float32)


def tfidf(counts: sp.csr_array, idf: np.ndarray) -> sp.csr_array:
    damped = np.sign(counts.data) * np.log1p(np.abs(counts.data)) * idf[counts.indices]
    weighted = sp.csr_array((damped, counts.indices, counts.indptr), counts.shape, np.float32)
    return sp.diags_array((weighted**2).sum(axis=1).clip(min=1e-30) ** -0.5) @ weighted
