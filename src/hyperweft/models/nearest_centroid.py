"""Nearest centroids, self-trained: for text, where each class has only a few labels.

    s_c(x) = (x − m)·u_c,    u_c = the unit vector along Σ_i q_ic·(x_i − m)

x is a TF-IDF row and m their mean (Rocchio 1971, Relevance feedback in information retrieval). At
first q holds the known labels. Then it holds guesses for all rows, smoothed over their neighbours,
so that a class learns the words of its unlabelled members (Nigam, McCallum, Thrun and Mitchell
2000, Text classification from labeled and unlabeled documents using EM).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from hyperweft.models.algebra import lengths_of, some
from hyperweft.models.folds import Folds
from hyperweft.models.layout import Rows
from hyperweft.models.principal_components import unit_components
from hyperweft.models.tfidf import inverse_frequencies, tfidf
from hyperweft.tables.neighbours import nearest_neighbours

POOL, TERMS, COMPONENTS, NEIGHBOURS = 6_000, 8_000, 128, 10
STEPS, DECAY = 6, 0.85
# Guesses are softmax(FIRMNESS · standard scores). A known label weighs as much as several guesses.
FIRMNESS, LABEL_WEIGHT = 2.0, 4.0


@dataclass(frozen=True, eq=False)
class NearestCentroid:
    """Scores are softmax(x·centroids − offsets), less their mean."""

    name = "self-trained nearest centroids"

    idf: np.ndarray
    centroids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(
        cls, sample: Rows, known: Rows, labels: np.ndarray, folds: Folds, rng: np.random.Generator
    ) -> tuple[Self, np.ndarray]:
        idf, others = inverse_frequencies(sample.bag), some(len(sample.points), POOL, rng)
        pool = tfidf(sp.vstack([known.bag, sample.bag[others]], format="csr"), idf)
        mean, step = pool.mean(axis=0).astype(np.float32), _neighbour_step(pool, rng)

        def centroids(rows: sp.csr_array, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Scaled so that the pool's scores, which come second, have the spread `FIRMNESS`."""
            found = rows.T @ shares - np.outer(mean, shares.sum(axis=0))
            found /= lengths_of(found.T).T
            scores = pool @ found - mean @ found
            scale = FIRMNESS / max(scores.std(), 1e-6)
            return scale * found, scale * scores

        def trained(training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            guesses = softmax(centroids(pool[training], labels[training])[1], axis=1)
            for _ in range(3):  # A class that drew few labels must not be crowded out.
                guesses /= guesses.mean(axis=0).clip(min=1e-4) ** 0.7
                guesses /= guesses.sum(axis=1, keepdims=True)
            guesses[training] = LABEL_WEIGHT * labels[training]
            smooth = guesses
            for _ in range(STEPS):
                smooth = (1 - DECAY) * guesses + DECAY * (step @ smooth)
            smooth = np.square(smooth / lengths_of(smooth))
            smooth[training] = guesses[training]
            return centroids(pool, smooth)

        held_out = folds.held_out(lambda training, held: _centred(trained(training)[1][held]))
        found = trained(folds.order)[0]
        return cls(idf, found.astype(np.float16), mean @ found), held_out

    def predict(self, rows: Rows) -> np.ndarray:
        return _centred(tfidf(rows.bag, self.idf) @ self.centroids.astype("f") - self.offsets)


def _centred(logits: np.ndarray) -> np.ndarray:
    return softmax(logits, axis=1)[None] - 1 / logits.shape[1]


def _neighbour_step(rows: sp.csr_array, rng: np.random.Generator) -> sp.csr_array:
    """The chances of a step to a near row, by cosine along the principal components."""
    common = np.argsort(-np.bincount(rows.indices, minlength=rows.shape[1]), kind="stable")[:TERMS]
    points = unit_components(rows[:, np.sort(common)], COMPONENTS, rng)[0]
    nearest = nearest_neighbours(points, NEIGHBOURS, rng)
    starts = np.arange(len(points) + 1) * nearest.shape[1]
    links = sp.csr_array((np.ones(nearest.size, "f"), nearest.ravel(), starts), (len(points),) * 2)
    links = links + links.T
    return sp.diags_array(1 / links.sum(axis=1)) @ links
