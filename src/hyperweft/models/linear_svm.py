"""Linear support vector machines on text, one for each class against the rest.

    w_c = argmin ‖w‖²/2 + Σ_i max(0, 1 − y_ic·w·x_i)²,    x = a TF-IDF row, and then 1

Unlike least squares, this loss ignores the labels that are plainly right, which pays with many
classes (Joachims 1998, Text categorization with support vector machines). scikit-learn solves it.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from hyperweft.models.folds import Folds
from hyperweft.models.layout import Rows
from hyperweft.models.tfidf import inverse_frequencies, tfidf

# From margins to rough logits, since stacking weighs the models by their squared errors.
SHARPNESS = 5.0


@dataclass(frozen=True, eq=False)
class LinearSvm:
    """`coefficients` has a row for each of `terms`. Scores are rough chances, less `mean`."""

    name = "linear SVM on TF-IDF"

    idf: np.ndarray
    terms: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray
    mean: np.ndarray

    @classmethod
    def fit(
        cls, sample: Rows, known: Rows, labels: np.ndarray, mean: np.ndarray, folds: Folds
    ) -> tuple["LinearSvm", np.ndarray]:
        idf, terms = inverse_frequencies(sample.bag), np.unique(known.bag.indices)
        design = tfidf(known.bag, idf)[:, terms]

        def fitted(training: np.ndarray) -> LinearSvm:
            weights = _one_against_the_rest(design[training], labels[training] > 0)
            return cls(idf, terms, weights[:-1].astype(np.float16), weights[-1], mean)

        held_out = folds.held_out(lambda training, held: fitted(training).predict(known.take(held)))
        return fitted(folds.order), held_out

    def predict(self, rows: Rows) -> np.ndarray:
        design = tfidf(rows.bag, self.idf)[:, self.terms]
        logits = SHARPNESS * (design @ self.coefficients.astype(np.float32) + self.intercepts)
        return softmax(logits, axis=1)[None] - self.mean


def _one_against_the_rest(design: sp.csr_array, members: np.ndarray) -> np.ndarray:
    """A column for each class: the terms' weights, and then the intercept."""
    from sklearn import config_context
    from sklearn.svm import LinearSVC

    entries = design.data.astype(float), design.indices.astype("i4"), design.indptr.astype("i4")
    design = sp.csr_array(entries, design.shape)
    weights = np.zeros((members.shape[1], design.shape[1] + 1), np.float32)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for row, own in zip(weights, members.T, strict=True):
            row[-1] = 2 * own.any() - 1
            if own.any() and not own.all():
                machine = LinearSVC(tol=0.1, dual=True, random_state=0).fit(design, own)
                row[:-1], row[-1] = machine.coef_[0], machine.intercept_[0]
    return weights.T
