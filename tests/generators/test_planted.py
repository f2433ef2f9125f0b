import numpy as np
import pytest

import hyperweft as hw


@pytest.mark.parametrize("purity", [0.0, 0.6, 1.0])
def test_the_share_of_edges_inside_a_cluster(purity):
    h, labels = hw.generators.planted_partition(3_001, 4_000, 3, edge_sizes=(8, 9), purity=purity)
    touched = (h.incidence.T @ np.eye(3)[labels] > 0).sum(axis=1)
    assert np.mean(touched == 1) == pytest.approx(purity, abs=0.03)
    assert sorted(np.bincount(labels)) == [1_000, 1_000, 1_001]
    assert h.edge_sizes.max() == 9


def test_a_hypergraph_too_large_to_hold_is_refused():
    with pytest.raises(hw.InputError):
        hw.generators.planted_partition(10, 10**12)
