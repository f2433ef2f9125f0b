"""Ridge regression on a sparse bag: of words, pieces of words, and values too rare for coordinates.

    β = Xᵀ(XXᵀ + λI)⁻¹y,    X = the bag, weighted by TF-IDF

Hoerl and Kennard (1970), Ridge regression: biased estimation for nonorthogonal problems.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.models.folds import Folds
from hyperweft.models.layout import Rows
from hyperweft.models.tfidf import inverse_frequencies, tfidf

RIDGE, TOLERANCE, MAX_DIRECT = 0.2, 1e-2, 1_500


@dataclass(frozen=True, eq=False)
class TfidfRidge:
    """`coefficients` has a row for each of `terms`, those that some labelled row has."""

    name = "TF-IDF ridge regression"

    idf: np.ndarray
    terms: np.ndarray
    coefficients: np.ndarray
    levels: np.ndarray

    @classmethod
    def fit(
        cls, sample: Rows, known: Rows, targets: np.ndarray, folds: Folds
    ) -> tuple[Self, np.ndarray]:
        idf, terms = inverse_frequencies(sample.bag), np.unique(known.bag.indices)
        design, levels = tfidf(known.bag, idf)[:, terms], targets.mean(axis=0)

        def score(training: np.ndarray, held: np.ndarray) -> np.ndarray:
            return (design[held] @ _ridge(design[training], targets[training] - levels))[None]

        coefficients = _ridge(design, targets - levels).astype(np.float16)
        return cls(idf, terms, coefficients, levels), folds.held_out(score) + levels

    def predict(self, rows: Rows) -> np.ndarray:
        design = tfidf(rows.bag, self.idf)[:, self.terms]
        return (design @ self.coefficients.astype(np.float32) + self.levels)[None]


def _ridge(design: sp.csr_array, targets: np.ndarray) -> np.ndarray:
    """With many labels, all outputs as one system. The ridge ensures that it converges."""
    from scipy.sparse.linalg import LinearOperator, cg

    if len(targets) <= MAX_DIRECT:
        gram = (design @ design.T).toarray() + RIDGE * np.eye(len(targets), dtype=np.float32)
        return design.T @ np.linalg.solve(gram, targets)

    def product(flat: np.ndarray) -> np.ndarray:
        return (design @ (design.T @ flat.reshape(targets.shape))).ravel() + RIDGE * flat

    system = LinearOperator((targets.size,) * 2, product, dtype=np.float32)
    return design.T @ cg(system, targets.ravel(), rtol=TOLERANCE)[0].reshape(targets.shape)
