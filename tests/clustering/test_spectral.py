from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from truth import KINDS, chain, random_hypergraph

import hyperweft as hw

H = hw.Hypergraph
spectral = partial(hw.cluster, method="spectral")


@pytest.mark.parametrize(("k", "kind"), [(2, "zhou"), (5, "saito"), (5, "clique"), (20, "zhou")])
def test_planted_clusters_are_found(each_backend, k, kind):
    h, truth = hw.generators.planted_partition(2_000, 8_000, k)
    result = spectral(h, k, laplacian=kind)
    assert hw.metrics.matching_error(truth, result.labels) < 0.005
    assert result.ncut == pytest.approx(hw.metrics.ncut(h, result.labels, kind))
    assert result.ncut >= result.ncut_lower_bound > 0
    assert (np.diff(result.sizes) <= 0).all()


def test_k_is_chosen_at_the_widest_gap():
    assert spectral(hw.generators.planted_partition(600, 3_000, 6).hypergraph).n_clusters == 6


@pytest.mark.parametrize("kind", KINDS)
def test_the_threshold_is_the_best_of_all(kind):
    h = random_hypergraph(40, 90, k=2)
    values = hw.spectrum(h, 2, kind).eigenvectors[:, 1] / hw.stationary_distribution(h, kind) ** 0.5
    best = min(hw.metrics.ncut(h, values > cut, kind) for cut in np.sort(values)[:-1])
    assert spectral(h, 2, laplacian=kind, rounding="threshold").ncut == pytest.approx(best)


def test_separate_chains_are_the_clusters():
    h = H.from_edges(chain(30) + chain(50, 30) + chain(40, 80), vertices=range(121))
    assert_array_equal(spectral(h, 3).labels, np.repeat([2, 0, 1, -1], [30, 50, 40, 1]))
    assert spectral(h, 3).ncut == 0
    merged = spectral(h, 2)
    assert (merged.n_clusters, merged.ncut) == (2, 0)
    assert "arbitrary" in merged.notes[-1]


def test_tiny_components_do_not_use_up_k(each_backend):
    core, truth = hw.generators.planted_partition(1_000, 4_000, 3)
    edges = [core.members(edge) for edge in range(4_000)]
    result = spectral(H.from_edges(edges + np.arange(1_000, 1_600).reshape(-1, 2).tolist()), 3)
    assert hw.metrics.matching_error(truth, result.labels[:1_000]) < 0.005
    assert (result.labels[1_000:] == -1).all()
    assert "600 vertices in 300 small components" in result.notes[0]


def test_a_weightless_edge_joins_nothing():
    h = H.from_edges([[0, 1], [1, 2], [2, 3], [3, 4]], [1, 0, 1, 0])
    assert spectral(h, 2).labels.tolist() == [0, 0, 1, 1, -1]


def test_a_long_chain_is_cut_into_intervals():
    labels = spectral(H.from_edges(chain(20_000, width=3)), 4).labels
    assert np.count_nonzero(np.diff(labels)) == 3
    assert np.bincount(labels).min() > 3_000


def test_a_small_cluster_is_not_lost_in_the_sample():
    rng = np.random.default_rng(0)
    groups = [(0, 15_000), (15_000, 30_000), (30_000, 30_010)]
    edges = np.vstack([rng.integers(*ends, (8 * (ends[1] - ends[0]), 4)) for ends in groups])
    h = H.from_edges([*edges.tolist(), [0, 15_000], [0, 30_000]])
    assert spectral(h, 3).sizes.tolist() == [15_000, 15_000, 10]


@pytest.mark.parametrize("k", [1, 3, 4])
def test_any_k_that_the_data_allows(k):
    assert spectral(H.from_edges([[0, 1, 2, 3]]), k).n_clusters == k
