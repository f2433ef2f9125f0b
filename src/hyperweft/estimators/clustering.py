"""`cluster` as an estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from hyperweft.api.clustering import cluster
from hyperweft.basics.checks import RandomState
from hyperweft.estimators.base import HypergraphEstimator, Kinds


class HypergraphClustering(ClusterMixin, HypergraphEstimator):
    """Clusters the rows of a table or of a sparse incidence matrix.

    The parameters are those of `hyperweft.cluster` and `Hypergraph.from_table`.

    Attributes:
        labels_: The cluster of each row: 0 is the largest, and -1 is unassigned.
        n_clusters_: How many clusters there are.
        result_: All that `hyperweft.cluster` returned.
        table_: How each column was read; `None` for an incidence matrix.

    Example:
        >>> from hyperweft.estimators import HypergraphClustering
        >>> X = np.array([["a", "x"], ["a", "x"], ["a", "y"], ["b", "z"], ["b", "z"]] * 4)
        >>> HypergraphClustering(2).fit_predict(X)[:5].tolist()
        [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        laplacian: str | None = None,
        p: float | None = None,
        columns: Kinds = None,
        keep_case: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.laplacian = laplacian
        self.p = p
        self.columns = columns
        self.keep_case = keep_case
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        hypergraph = self._read(X)
        result = cluster(
            hypergraph,
            self.n_clusters,
            self.method,
            random_state=self.random_state,
            laplacian=self.laplacian,
            p=self.p,
        )
        self._keep(hypergraph, result)
        self.labels_, self.n_clusters_ = result.labels.astype(np.intp), result.n_clusters
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each new row; -1 if it shares nothing with the fitted rows."""
        return self._place(X).labels
