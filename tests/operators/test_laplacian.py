import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from truth import KINDS, adjacency, dense_eigenvalues, dense_laplacian, hypergraphs

import hyperweft as hw

kinds = st.sampled_from(KINDS)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(hypergraphs(), kinds)
def test_laplacian_and_walk_match_their_definitions(each_backend, h, kind):
    identity, steps = np.eye(h.n_vertices), adjacency(h, kind)
    assert_allclose(hw.laplacian(h, kind) @ identity, dense_laplacian(h, kind), atol=1e-12)
    assert_allclose(hw.stationary_distribution(h, kind), steps.sum(axis=1) / steps.sum())
    steps += np.diag(steps.sum(axis=1) == 0)
    walk = steps / steps.sum(axis=1, keepdims=True)
    assert_allclose(hw.random_walk(h, kind) @ identity, walk, atol=1e-12)
    assert_allclose(hw.random_walk(h, kind).T @ identity[0], walk[0], atol=1e-12)


@given(hypergraphs(), kinds, st.data())
def test_cuts_match_the_pairs_and_respect_the_bound(h, kind, data):
    steps = adjacency(h, kind)
    labels = np.array([data.draw(st.integers(0, 2)) for _ in steps])
    classes = [labels == label for label in np.unique(labels)]
    cuts = np.array([steps[inside][:, ~inside].sum() for inside in classes])
    volumes = np.array([steps[inside].sum() for inside in classes])
    assert_allclose(hw.metrics.cut(h, labels, kind), cuts, atol=1e-12)
    assert_allclose(hw.metrics.volume(h, labels, kind), volumes)
    ncut = hw.metrics.ncut(h, labels, kind)
    assert ncut == pytest.approx((cuts[volumes > 0] / volumes[volumes > 0]).sum())
    assert ncut >= dense_eigenvalues(h, kind)[: np.count_nonzero(volumes)].sum() - 1e-9


@pytest.mark.parametrize("verb", range(4))
@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_kept_but_refused_by_the_verbs(weight, verb):
    h = hw.Hypergraph.from_edges({"good": [0, 1], "bad": [1, 2]}, [1, weight])
    verbs = hw.laplacian, hw.cluster, hw.embed, lambda h: hw.label(h, {0: "a"})
    with pytest.raises(ValueError, match=r"edge 'bad'.*--unweighted"):
        verbs[verb](h)
