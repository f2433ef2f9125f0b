"""What an embedding's map shows: the meaning of its two directions, and its clumps."""

import numpy as np
from scipy.spatial import KDTree

from hyperweft.core.pins import number_by_size
from hyperweft.core.results import Embedding
from hyperweft.metrics.names import cluster_names
from hyperweft.report.groups import Groups

# The share of the vertices that make up each end of an axis.
END = 0.2
SAMPLE = 2_000
# A clump has this share of the vertices, and all together have that.
SMALLEST, TOGETHER = 0.03, 0.7


def ends(result: Embedding, axis: int) -> Groups:
    """The vertices at the low and at the high end."""
    values = result.coordinates[:, axis]
    low, high = np.quantile(values, [END, 1 - END])
    below, above = (values <= low, values >= high) if low < high else (values < low, values > low)
    codes = np.select([below, above], [0, 1], -1)
    is_split = below.any() and above.any()
    return Groups(cluster_names(result.data, codes) if is_split else ["low", "high"], codes)


def clumps(result: Embedding) -> Groups:
    """The dense parts of the map, by HDBSCAN on a sample; one group if they are not most of it."""
    from sklearn.cluster import HDBSCAN

    places, rng = result.coordinates[:, :2], np.random.default_rng(0)
    whole = Groups(["all"], np.zeros(len(places), int))
    sample = places[rng.permutation(len(places))[:SAMPLE]]
    if len(sample) < 20:
        return whole
    # Equal rows lie on one spot, which would pass for a clump however few they are.
    blurred = sample + rng.normal(size=sample.shape) * 0.03 * sample.std(axis=0)
    found = HDBSCAN(max(round(SMALLEST * len(sample)), 8), copy=True).fit_predict(blurred)
    if found.max() < 1 or np.mean(found >= 0) < TOGETHER:
        return whole
    codes = found[KDTree(blurred).query(places)[1]]
    codes[codes >= 0] = number_by_size(np.unique(codes[codes >= 0], return_inverse=True)[1])
    return Groups(cluster_names(result.data, codes), codes, is_numbered=True)
