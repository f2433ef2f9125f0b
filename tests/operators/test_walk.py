"""Directions and pin weights."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from truth import chain, dense_laplacian, hypergraphs

import hyperweft as hw
from hyperweft.operators.walk import TELEPORT, laplacian_of


@given(hypergraphs())
def test_on_plain_input_it_is_zhou(h):
    ones, labels = np.ones(h.n_pins), np.arange(h.n_vertices) % 2
    for twin in (
        h.with_attributes("pin", weight=ones),
        h.with_attributes("pin", tail=ones, head=ones),
    ):
        assert_allclose(hw.laplacian(twin) @ np.eye(h.n_vertices), dense_laplacian(h), atol=1e-9)
        assert_allclose(hw.metrics.cut(twin, labels), hw.metrics.cut(h, labels), atol=1e-9)


@pytest.mark.parametrize("trapping", [False, True])
@pytest.mark.parametrize("n", [8, 600])
def test_against_the_dense_walk(n, trapping, each_backend):
    rng = np.random.default_rng(n)
    edges = [([v], {(v + 1) % n: 1.0}) for v in range(n - trapping)]
    for _ in range(2 * n):
        tail, head = rng.choice(n - trapping, 2, replace=False), rng.choice(n, 3, replace=False)
        edges.append((tail.tolist(), dict(zip(head.tolist(), rng.uniform(1, 5, 3), strict=True))))
    weights = rng.uniform(1, 3, len(edges))
    walk = np.zeros((n, n))
    for (tail, head), weight in zip(edges, weights, strict=True):
        shares = np.array([*head.values()])
        walk[np.ix_(tail, [*head])] += weight * shares / shares.sum()
    walk[walk.sum(axis=1) == 0] = 1
    walk /= walk.sum(axis=1, keepdims=True)
    walk += trapping * TELEPORT * (1 / n - walk)
    pi = np.linalg.solve(np.eye(n) - walk.T + 1, np.ones(n))
    half = np.sqrt(pi)[:, None] * walk / np.sqrt(pi)
    expected = np.eye(n) - (half + half.T) / 2

    h = hw.Hypergraph.from_directed(edges, weights)
    assert_allclose(hw.random_walk(h) @ np.eye(n), walk, atol=1e-9)
    assert_allclose(hw.stationary_distribution(h), pi, rtol=1e-8)
    assert_allclose(hw.spectrum(h, 3).eigenvalues, np.linalg.eigvalsh(expected)[:3], atol=1e-8)
    result = hw.label(h, {0: "a", 1: "b"}, method="spread", alpha=0.5)
    assert_allclose(
        result.scores, np.linalg.solve(expected + np.eye(n), np.eye(n)[:, :2]), atol=1e-5
    )
    assert any("restarts" in note for note in result.notes) == trapping


def test_pin_weights_reveal_clusters_that_membership_hides():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    edges = [
        {v: 50 if truth[v] == np.median(truth[members]) else 1 for v in members.tolist()}
        for members in (rng.choice(200, 5, replace=False) for _ in range(3000))
    ]
    h = hw.Hypergraph.from_edges(edges)
    assert hw.metrics.matching_error(truth, hw.cluster(h, 2).labels) < 0.05
    assert hw.metrics.matching_error(truth, hw.cluster(h.unweighted(), 2, "spectral").labels) > 0.3
    assert hw.metrics.accuracy(truth, hw.label(h, dict(enumerate(truth[:60]))).labels) > 0.6


def test_a_long_two_way_chain_is_cut_in_the_middle():
    pairs = chain(3_000)
    h = hw.Hypergraph.from_directed([([a], [b]) for pair in pairs for a, b in (pair, pair[::-1])])
    assert (
        hw.metrics.matching_error(np.arange(3_000) < 1_500, hw.cluster(h, 2, "spectral").labels)
        < 0.001
    )


def test_what_cannot_use_them_says_so():
    h = hw.Hypergraph.from_edges({"e": {0: 1, 1: 2}, "f": {1: 1, 2: -2}})
    with pytest.raises(hw.InputError, match=r"edge 'f' has the weight -2\.0 on a member"):
        hw.embed(h, 1)
    with pytest.raises(hw.InputError, match="is 'zhou'"):
        hw.embed(h, 1, "saito")
    with pytest.raises(hw.InputError, match="both a tail and a head"):
        hw.embed(hw.Hypergraph.from_directed([([0, 1], [])]), 1)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_unit_of_weight_changes_nothing(unit, each_backend):
    rng = np.random.default_rng(0)
    matrix = hw.generators.planted_partition(900, 3_000, 3).hypergraph.incidence.copy()
    matrix.data = rng.uniform(1, 3, matrix.nnz)
    usual = hw.Hypergraph.from_incidence(matrix, pin_weights=True)
    scaled = hw.Hypergraph.from_incidence(unit * matrix, np.full(3_000, unit), pin_weights=True)
    assert_allclose(
        hw.spectrum(scaled, 3).eigenvalues, hw.spectrum(usual, 3).eigenvalues, atol=1e-6
    )


@pytest.mark.parametrize("spread", [1.5, 1_000])
def test_the_upper_bound_holds_and_is_near_for_even_weights(spread):
    rng = np.random.default_rng(0)
    edges = [
        {v: spread ** rng.random() for v in rng.choice(20, 2, replace=False)} for _ in range(25)
    ]
    operator = laplacian_of(hw.Hypergraph.from_edges(edges)).operator()
    assert np.linalg.eigvalsh(operator.dense())[-1] <= operator.upper_bound <= min(spread, 2)
