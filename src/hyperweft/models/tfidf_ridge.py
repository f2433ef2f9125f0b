"""Ridge regression on a sparse bag of values, which hears those too rare to be coordinates.

    β = Xᵀ(XXᵀ + λI)⁻¹y,    X = counts weighted by TF-IDF, in rows of unit length

(Salton and Buckley 1988, Term-weighting approaches in automatic text retrieval).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.folds import Folds
from hyperweft.models.layout import Rows

RIDGE, TOLERANCE = 1.0, 1e-3


@dataclass(frozen=True, eq=False)
class TfidfRidge:
    """`coefficients` has a row for each of `terms`, those that some labelled row has."""

    name = "TF-IDF ridge regression"

    idf: np.ndarray
    terms: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(
        cls, sample: Rows, known: Rows, targets: np.ndarray, folds: Folds
    ) -> tuple[Self, np.ndarray]:
        idf, terms = inverse_frequencies(sample.bag), np.unique(known.bag.indices)
        design = tfidf(known.bag, idf)[:, terms]
        held_out = folds.held_out(
            lambda t, held: (design[held] @ _ridge(design[t], targets[t]))[None]
        )
        return cls(idf, terms, _ridge(design, targets)), held_out

    def predict(self, rows: Rows) -> np.ndarray:
        return (tfidf(rows.bag, self.idf)[:, self.terms] @ self.coefficients)[None]


def inverse_frequencies(counts: sp.csr_array) -> np.ndarray:
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + uses), dtype=np.float32)


def tfidf(counts: sp.csr_array, idf: np.ndarray) -> sp.csr_array:
    damped = np.sign(counts.data) * np.log1p(np.abs(counts.data)) * idf[counts.indices]
    weighted = sp.csr_array((damped, counts.indices, counts.indptr), counts.shape, np.float32)
    return sp.diags_array((weighted**2).sum(axis=1).clip(min=1e-30) ** -0.5) @ weighted


def _ridge(design: sp.csr_array, targets: np.ndarray) -> np.ndarray:
    """All outputs as one system. The ridge keeps it well enough conditioned to converge."""
    from scipy.sparse.linalg import LinearOperator, cg

    def product(flat: np.ndarray) -> np.ndarray:
        return (design @ (design.T @ flat.reshape(targets.shape))).ravel() + RIDGE * flat

    system = LinearOperator((targets.size,) * 2, product, dtype=np.float32)
    return design.T @ cg(system, targets.ravel(), rtol=TOLERANCE)[0].reshape(targets.shape)
