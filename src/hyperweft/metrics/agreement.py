"""Scores of labels against a truth.

Both have a value for each vertex, in the same order. Vertices whose truth is `None` or NaN are
left out. The unassigned vertices (-1 or `None`) count as one more cluster, which is never right.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import InputError
from hyperweft.core.known import KnownLabels, encode_labels, label_values


def accuracy(truth: Any, labels: Any) -> float:
    """The share of labels that equal the truth.

    Returns:
        A number from 0 to 1. Vertices whose truth is `None` or NaN are left out.

    Example:
        >>> hw.metrics.accuracy(["a", "b", None], ["a", "a", "b"])
        0.5
    """
    _check_lengths(truth, labels)
    (true, codes), (found, answers) = (encode_labels(label_values(x)) for x in (truth, labels))
    if not len(true):
        raise InputError("the truth has no labels")
    numbers = {label: number for number, label in enumerate(true)}
    as_true = np.array([*(numbers.get(label, -2) for label in found), -2])
    return int(np.count_nonzero(as_true[answers] == codes)) / int(np.count_nonzero(codes >= 0))


def adjusted_rand_index(truth: Any, labels: Any) -> float:
    """Agreement on which pairs belong together: 1 if perfect, about 0 by chance.

    Returns:
        A number from −0.5 to 1, whatever the clusters are called.

    Example:
        >>> hw.metrics.adjusted_rand_index([0, 0, 1, 1], [1, 1, 0, 0])
        1.0

    References:
        Hubert and Arabie (1985), Comparing partitions. Journal of Classification 2.
    """
    return rand_index_of(_contingency(truth, labels)[0])


def rand_index_of(table: sp.csr_array) -> float:
    """The adjusted Rand index of a contingency table."""
    both, true, found, total = (
        float((counts * (counts - 1)).sum())
        for counts in (table.data, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    expected, best = true * found / (total or 1), (true + found) / 2
    return 1.0 if both == true == found else (both - expected) / (best - expected)


def normalized_mutual_information(truth: Any, labels: Any) -> float:
    """Mutual information over the mean of the two entropies.

    Returns:
        A number from 0, for independent labels, to 1.

    Example:
        >>> hw.metrics.normalized_mutual_information([0, 0, 1, 1], [0, 1, 0, 1])
        0.0
    """
    table, _ = _contingency(truth, labels)
    joint, true, found = map(_entropy, (table.data, table.sum(axis=1), table.sum(axis=0)))
    return 1.0 if true + found == 0 else max(0.0, 2 * (true + found - joint) / (true + found))


def matching_error(truth: Any, labels: Any) -> float:
    """The share of vertices that are wrong under the best one-to-one naming of the clusters.

    Returns:
        A number from 0 to 1. Unassigned vertices are wrong.

    Example:
        >>> hw.metrics.matching_error([0, 0, 1, 1], [1, 1, 1, 0])
        0.25
    """
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    table, assigned = _contingency(truth, labels)
    real = table[:, assigned]
    # A spare partner for each class, worth next to nothing, lets it go unmatched.
    choices = sp.hstack([real, sp.eye_array(real.shape[0]) * 2.0**-40], format="csr")
    classes, clusters = min_weight_full_bipartite_matching(choices, maximize=True)
    return float(1 - choices[classes, clusters].round().sum() / table.sum())


def purity(truth: Any, labels: Any) -> float:
    """The share of vertices that are in their cluster's commonest class.

    Returns:
        A number from 0 to 1. Unassigned vertices are in no commonest class.

    Example:
        >>> hw.metrics.purity([0, 0, 1, 1], [0, 0, 0, 1])
        0.75
    """
    table, assigned = _contingency(truth, labels)
    return float(table.max(axis=0).toarray().ravel()[assigned].sum() / table.sum())


def _contingency(truth: Any, labels: Any) -> tuple[sp.csr_array, np.ndarray]:
    """Counts by class and cluster, and the columns that are real clusters."""
    _check_lengths(truth, labels)
    true, found = _in_order(truth), _in_order(labels)
    clusters = found.all_codes()[true.positions] + 1
    shape = len(true.classes), len(found.classes) + 1
    table = sp.csr_array((np.ones(len(clusters)), (true.codes, clusters)), shape)
    return table, 1 + np.flatnonzero([label != -1 for label in found.classes.tolist()])


def _in_order(values: Any) -> KnownLabels:
    return KnownLabels.of(getattr(values, "array", values), np.arange(len(values)))


def _check_lengths(truth: Any, labels: Any) -> None:
    if len(truth) != len(labels):
        raise InputError(f"the truth has {len(truth):,} entries, and the labels {len(labels):,}")


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
