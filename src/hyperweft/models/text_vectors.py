"""A column of text as a bag of pieces, and as a point by latent semantic analysis.

The point is the unit vector along the principal components of the words' TF-IDF weights
(Deerwester, Dumais, Furnas, Landauer and Harshman 1990, Indexing by latent semantic analysis).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from hyperweft.models.algebra import lengths_of
from hyperweft.models.tfidf import inverse_frequencies, tfidf
from hyperweft.tables.neighbours import principal_axes
from hyperweft.tables.pieces import pieces_of

MAX_WORDS, MAX_PIECES, COMPONENTS = 4_000, 30_000, 96


@dataclass(frozen=True, eq=False)
class TextVectors:
    """`words` and `pieces` are the commonest. `idf` and `axes` have a row for each of `words`."""

    column: int
    words: np.ndarray
    pieces: np.ndarray
    idf: np.ndarray
    axes: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(
        cls, column: int, words: sp.csr_array, text: pa.Array, rng: np.random.Generator
    ) -> Self:
        common = _commonest(words, MAX_WORDS)
        idf = inverse_frequencies(counts := words[:, common].astype(np.float32))
        axes = principal_axes(weighted := tfidf(counts, idf), COMPONENTS, rng)
        pieces = _commonest(pieces_of(text), MAX_PIECES)
        return cls(column, common, pieces, idf, axes, (weighted @ axes).mean(axis=0))

    def points(self, words: sp.csr_array) -> np.ndarray:
        """A text with no known word is at the origin."""
        weighted = tfidf(words[:, self.words].astype(np.float32), self.idf)
        points = weighted @ self.axes - np.outer(np.diff(weighted.indptr) > 0, self.centre)
        return points / lengths_of(points)

    def bag(self, text: pa.Array) -> sp.csr_array:
        return pieces_of(text)[:, self.pieces]


def _commonest(counts: sp.csr_array, most: int) -> np.ndarray:
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    shared = np.flatnonzero(uses > 1)
    return np.sort(shared[np.argsort(-uses[shared], kind="stable")[:most]])
