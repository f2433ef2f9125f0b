import numpy as np
import pytest
from sklearn.cluster import KMeans

from hyperweft.solvers.kmeans import kmeans


@pytest.mark.parametrize(("n", "k", "spread"), [(300, 4, 1.0), (20_000, 6, 0.6), (3_000, 25, 0.1)])
def test_the_inertia_is_as_low_as_scikit_learns(n, k, spread):
    rng = np.random.default_rng(k)
    points = rng.normal(size=(k, 5))[rng.integers(k, size=n)] + spread * rng.normal(size=(n, 5))
    labels = kmeans(points, k, rng)
    inertia = sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(k))
    assert inertia <= 1.01 * KMeans(k, n_init=3, random_state=0).fit(points).inertia_


def test_fewer_distinct_points_than_clusters():
    labels = kmeans(np.repeat(np.eye(2), 5, axis=0), 4, np.random.default_rng(0))
    assert len(set(labels[:5])) == len(set(labels[5:])) == 1 < len(set(labels))
