import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from hyperweft.clustering.stability import stability_of


def test_stability_is_the_mean_agreement_on_the_vertices_that_a_refit_saw():
    labels = np.repeat([0, 1, 2], 4)
    merged, partial = np.repeat([0, 0, 1], 4), np.array([2, 2, 2, -1, 0, 0, 0, 0, 1, 1, 1, -1])
    overall, clusters = stability_of(labels, [merged, partial])
    assert overall == pytest.approx((adjusted_rand_score(labels, merged) + 1) / 2)
    assert clusters.tolist() == [0.75, 0.75, 1]
