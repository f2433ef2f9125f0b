"""The known members of each edge vote. This hears the edges too small to be coordinates."""

import numpy as np
import scipy.sparse as sp

from hyperweft.labelling.auto.models.rows import Rows


class Votes:
    """An edge's vote is its known members' mean target, shrunk towards that of all labels."""

    name = "votes of small edges"
    priors: tuple[float, ...] = (0.3,)

    def __init__(self, weights: np.ndarray, known: Rows, targets: np.ndarray) -> None:
        self._weights = (weights / weights.max()).astype(np.float32)
        self._members = known.incidence.T.tocsr()
        self._counts = self._members.sum(axis=1)
        surprises = targets - targets.mean(axis=0)
        self._sums = self._members @ surprises
        shares = self._shares(known, self._counts.clip(min=1))
        self.held_out = (shares @ self._sums - shares.sum(axis=1)[:, None] * surprises)[None]

    def scores(self, rows: Rows) -> np.ndarray:
        return (self._shares(rows, self._counts + 1) @ self._sums)[None]

    def influence(self, row: Rows) -> np.ndarray:
        return (self._shares(row, self._counts + 1) @ self._members).toarray()

    def _shares(self, rows: Rows, voters: np.ndarray) -> sp.csr_array:
        degrees = (rows.incidence @ self._weights).clip(min=1e-30)
        return (
            sp.diags_array(degrees**-0.5) @ rows.incidence @ sp.diags_array(self._weights / voters)
        )
