"""`embed` as a transformer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from hyperweft.api.spectra import embed
from hyperweft.basics.checks import RandomState
from hyperweft.estimators.base import HypergraphEstimator, Kinds


class HypergraphEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, HypergraphEstimator):
    """Gives coordinates to the rows of a table or of a sparse incidence matrix.

    The parameters are those of `hyperweft.embed` and `Hypergraph.from_table`. The coordinates are
    those of `embed` times √rows, so that each has a mean square of 1, as later steps expect.

    Attributes:
        embedding_: The coordinates of the fitted rows.
        eigenvalues_: The eigenvalue of each coordinate.
        result_: All that `hyperweft.embed` returned.
        table_: How each column was read; `None` for an incidence matrix.

    Example:
        >>> from hyperweft.estimators import HypergraphEmbedding
        >>> X = np.array([["a", "x"], ["a", "x"], ["a", "y"], ["b", "z"], ["b", "z"]] * 4)
        >>> HypergraphEmbedding(1).fit_transform(X).shape
        (20, 1)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        laplacian: str = "zhou",
        columns: Kinds = None,
        keep_case: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.laplacian = laplacian
        self.columns = columns
        self.keep_case = keep_case
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        hypergraph = self._read(X)
        result = embed(
            hypergraph, self.n_components, self.laplacian, random_state=self.random_state
        )
        self.embedding_ = result.coordinates * np.sqrt(hypergraph.n_vertices)
        self._keep(hypergraph, replace(result, coordinates=self.embedding_))
        self.result_ = result
        self.eigenvalues_, self._n_features_out = result.eigenvalues, len(result.eigenvalues)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> np.ndarray:
        """The coordinates of new rows; the origin if one shares nothing with the fitted rows."""
        return self._place(X).coordinates
