"""The kernels against the model's formulas, written out slowly."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hyperweft as hw
from hyperweft.clustering.communities import kernels
from hyperweft.clustering.communities.bethe import bethe_spectrum
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.partition import Partition
from hyperweft.models import dirichlet_multinomial as model


def network_of(h):
    return Network.of(h.pins, h.weights)


def slow_gain(network, labels, alpha):
    """Draw each edge's members one by one from those that are left, with and without clusters."""
    appeal, total = network.appeal[:, 0].astype(float), 0.0
    shares = np.bincount(labels, appeal)
    for edge in np.flatnonzero(network.weights):
        members = network.pins.by_edge.row(edge)
        left, counts = appeal.copy(), np.zeros(len(shares))
        for vertex in members[::-1] if (members[0] ^ members[-1]) & 1 else members:
            factors = (1 + counts / (alpha * shares))[labels]
            total += network.weights[edge] * np.log(factors[vertex] * left.sum() / (left @ factors))
            left[vertex] = 0
            counts[labels[vertex]] += 1
    return total


def test_the_saving_is_a_likelihood_ratio_less_the_cost_of_the_labels():
    h, truth = hw.generators.planted_partition(40, 200, 4, edge_sizes=(4, 4), purity=0.6)
    network = network_of(h.subhypergraph(edges=h.edge_sizes == 4))
    partition = Partition(network, np.random.default_rng(0))
    partition.assign(truth)
    gains = [slow_gain(network, truth, alpha) for alpha in model.CONCENTRATIONS[10:35]]
    assert partition.saving + model.label_cost(partition.sizes) == pytest.approx(max(gains), 1e-3)


def test_label_costs_are_a_code():
    labellings = np.indices([3] * 6).reshape(6, -1).T
    sizes = [np.bincount(each, minlength=3) for each in labellings]
    # Each division into three comes in six orders, and sizes with a zero take their share too.
    chances = [np.exp(-model.label_cost(each)) / 6 for each in sizes if each.all()]
    assert sum(chances) == pytest.approx(10 / 28)


def test_moves_keep_the_records_as_a_fresh_survey_writes_them():
    h = hw.generators.planted_partition(120, 300, 4, purity=0.5).hypergraph
    partition = Partition(network_of(h), np.random.default_rng(0))
    partition.assign(np.arange(120) % 9)
    assert partition.sweep(True) > 0.3
    rows = partition._records.rows
    for edge in np.flatnonzero(partition.network.weights):
        header = int(partition._headers[edge])
        clusters, counts = rows[header + 1 : header + 1 + (rows[header, 0] & 255)].T
        expected = np.bincount(partition.labels[h.members(edge)], minlength=9)
        assert_array_equal(np.bincount(clusters, counts, 9), expected)


def test_the_halves_of_a_community_are_partners():
    h, truth = hw.generators.planted_partition(400, 2_000, 5, edge_sizes=(2, 5))
    partition = Partition(network_of(h), np.random.default_rng(0))
    partition.assign(2 * truth + np.random.default_rng(0).integers(2, size=400))
    partners, gains = partition.partners()
    assert_array_equal(partners, np.arange(10) ^ 1)
    assert (gains > 0).all()


def test_pulls_learn_that_a_lone_member_says_nothing():
    rng = np.random.default_rng(0)
    labels = np.where(rng.random((4_000, 1)) < 0.5, 0, rng.integers(20, size=(4_000, 4)))
    labels = (labels + rng.integers(20, size=(4_000, 1))) % 20
    shares = np.full(labels.shape, 1 / 20)
    pulls = model.fit_pulls(labels, 0 * shares, shares, np.ones(4_000), 1.0)
    assert pulls[0] < 0.01 < 5 < pulls[2]


def test_on_a_graph_the_spectrum_counts_as_the_bethe_hessian_does():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    pairs = np.array(list(combinations(range(600), 2)))
    pairs = pairs[rng.random(len(pairs)) < np.where(np.ptp(truth[pairs], axis=1), 0.003, 0.03)]
    h = hw.Hypergraph.from_edges(pairs).largest_component()
    r = np.sqrt(h.degrees @ h.degrees / h.degrees.sum() - 1)
    hessian = np.diag(h.degrees + r**2 - 1) - r * h.clique_expansion().toarray()
    assert bethe_spectrum(network_of(h), 16, rng).count == sum(np.linalg.eigvalsh(hessian) < 0) == 3


def test_the_tabulated_logarithm():
    values = np.geomspace(1e-7, 1e12, 500, dtype=np.float32)
    found = [kernels._log1p(each) for each in values]
    assert_allclose(found, np.log1p(values), atol=4e-5)
    assert_allclose(found, np.log1p(values), rtol=0.01)


@pytest.mark.parametrize(("ours", "theirs"), [(1, 5), (3, 3), (40, 900), (5_000, 5_000)])
@pytest.mark.parametrize("prior", [0.01, 3, 1e4])
def test_the_gain_of_joining_two_counts_is_a_ratio_of_rising_factorials(ours, theirs, prior):
    exact = np.log1p(theirs / (prior + np.arange(ours))).sum()
    assert kernels._joined(ours, theirs, np.float32(prior)) == pytest.approx(exact, rel=0.01)
