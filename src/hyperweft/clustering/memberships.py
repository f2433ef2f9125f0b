"""Each vertex's probabilities of the clusters, as a sparse matrix."""

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.chunks import by_chunks


def memberships_of(
    masses: np.ndarray, k: int, clusters: np.ndarray | None = None, least: float = 0.0
) -> sp.csr_array:
    """Each row's masses above `least`, scaled to add up to 1.

    They are those of the `clusters` in the same places, or else of their columns.
    """

    def pack(rows: slice) -> tuple[np.ndarray, ...]:
        part = np.ascontiguousarray(masses[rows])
        listed = np.flatnonzero(part > least)
        owners, values = listed // part.shape[1], part.take(listed).astype(float)
        columns = (
            listed - owners * part.shape[1] if clusters is None else clusters[rows].take(listed)
        )
        shares = values / np.bincount(owners, values)[owners]
        return shares, columns.astype(np.int32), np.bincount(owners, minlength=len(part))

    shares, columns, counts = map(np.concatenate, zip(*by_chunks(pack, masses), strict=True))
    starts = np.zeros(len(masses) + 1, np.int32 if masses.size < 2**31 else np.int64)
    np.cumsum(counts, out=starts[1:])
    return sp.csr_array((shares, columns, starts), (len(masses), k))
