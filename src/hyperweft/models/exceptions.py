"""The fitted rows whose cluster is not the one that the model alone would give them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.tables.table import EncodedTable


@dataclass(frozen=True, eq=False)
class Exceptions:
    """Their clusters, by a 64-bit hash of their cells, ascending."""

    hashes: np.ndarray
    codes: np.ndarray

    @classmethod
    def fit(cls, rows: EncodedTable, codes: np.ndarray, predicted: np.ndarray) -> Self | None:
        """Of equal rows, the first speaks for all."""
        if np.array_equal(codes, predicted):
            return None
        hashes, firsts = np.unique(_hashes(rows), return_index=True)
        differ = codes[firsts] != predicted[firsts]
        return cls(hashes[differ], codes[firsts[differ]]) if differ.any() else None

    def overrule(self, rows: EncodedTable, predicted: np.ndarray) -> np.ndarray:
        hashes = _hashes(rows)
        found = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[found] == hashes, self.codes[found], predicted)


def _hashes(rows: EncodedTable) -> np.ndarray:
    words = np.nan_to_num(rows.numbers + 0.0, nan=np.pi).view(np.uint32)
    edges = rows.incidence("category", "tags", "words").astype(bool, copy=False)
    # Unlike a Generator's methods, a bit generator's stream is the same in every NumPy.
    keys = np.random.PCG64(0).random_raw(words.shape[1] + edges.shape[1])
    return words @ keys[: words.shape[1]] + edges @ keys[words.shape[1] :]
