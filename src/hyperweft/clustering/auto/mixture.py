"""What a fit keeps in order to place new rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.clustering.auto.likelihood import Likelihood
from hyperweft.clustering.auto.refinement import softmax
from hyperweft.tables.table import EncodedTable


@dataclass(frozen=True, eq=False)
class Mixture:
    """The size of each cluster, and what each edge adds to its log-probability."""

    sizes: np.ndarray
    votes: np.ndarray

    @classmethod
    def of(cls, model: Likelihood, labels: np.ndarray, mixing: float) -> Self:
        memberships = labels[:, None] == np.arange(labels.max() + 1)
        return cls(memberships.sum(axis=0), model.votes(memberships.astype(np.float32), mixing))

    uses_neighbours = True

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """Rows by clusters; all zero for a row in no known edge. Numbers count through edges."""
        scores = rows.incidence() @ self.votes
        return softmax((scores + np.log(self.sizes)).T).T * scores.any(axis=1, keepdims=True)
