"""Equal rows of an integer array, found faster than by `np.unique(axis=0)`."""

import numpy as np


def number_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first occurs, in lexicographic order, and which each row is."""
    keys, span, base = np.zeros(len(rows), np.int64), 1, int(rows.max(initial=0)) + 1
    for column in rows.T:
        if span * base >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, span = keys * base + column, span * base
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
