"""Meeting a given number of clusters that the data does not support."""

import numpy as np

from hyperweft.core.pins import number_by_size


def made_up_to(k: int, labels: np.ndarray, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From clusters numbered by size: give each missing one a vertex that fits nowhere well."""
    if missing := k - 1 - labels.max():
        order = np.argsort(confidence, kind="stable")[::-1]
        order = order[labels[order] >= 0]
        # Each cluster keeps its surest vertex.
        spare = np.delete(order, np.unique(labels[order], return_index=True)[1])[-missing:]
        labels[spare], confidence[spare] = k - missing + np.arange(missing), 0
        labels = number_by_size(labels)
    return labels, confidence
