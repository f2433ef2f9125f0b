"""The model's fast sums, against its definition edge by edge."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import dirichlet_multinomial, multinomial
from truth import random_hypergraph

import hyperweft as hw
from hyperweft.backends.choice import backend_for
from hyperweft.clustering.auto.background import fit_background
from hyperweft.clustering.auto.refinement import refine, unrefined
from hyperweft.models.dirichlet_multinomial import (
    MIXINGS,
    DirichletMultinomial,
    label_cost,
)


def model_of(h):
    return DirichletMultinomial(backend_for(h.pins), h.weights, h.degrees > 0)


def counts_and_shares(h, labels):
    members = np.eye(labels.max() + 1)[labels]
    return (h.incidence.T @ members).astype(int), h.degrees @ members / h.degrees.sum()


def log_ratios(counts, shares, mixing):
    sizes = counts.sum(axis=1)
    mixed = dirichlet_multinomial.logpmf(counts, mixing * shares, sizes)
    return mixed - multinomial.logpmf(counts, sizes, shares)


def test_evidence_is_a_dirichlet_multinomial_likelihood_ratio(each_backend):
    h, labels = hw.generators.planted_partition(40, 90, 3)
    h = h.with_weights(np.random.default_rng(0).uniform(0.5, 2, 90))
    gains = [h.weights @ log_ratios(*counts_and_shares(h, labels), each) for each in MIXINGS]
    saving, mixing = model_of(h).evidence(labels)
    assert saving == pytest.approx(max(gains) - label_cost(np.bincount(labels)))
    assert mixing == MIXINGS[np.argmax(gains)]


def test_the_costs_of_all_divisions_into_two_are_a_distribution():
    ones = np.bitwise_count(np.arange(1, 2**7))  # The eighth vertex is in cluster 0.
    total = sum(np.exp(-label_cost(np.array([8 - count, count], int))) for count in ones)
    assert total == pytest.approx(7 / 9)  # Two of the nine pairs of sizes leave a cluster empty.


@pytest.mark.parametrize("k", [3, 11])
def test_scores_leave_each_vertex_out(each_backend, k):
    h, labels = random_hypergraph(40, 90), np.arange(40) % k
    (counts, shares), members = counts_and_shares(h, labels), np.eye(k, dtype=np.float32)[labels]
    expected = [
        h.weights[row > 0] @ np.log1p((counts[row > 0] - own) / (0.7 * shares))
        for row, own in zip(h.incidence.toarray(), members, strict=True)
    ]
    assert_allclose(model_of(h).scores(members, 0.7), expected, atol=1e-3)


def test_the_background_finds_the_share_of_pure_edges():
    h, labels = hw.generators.planted_partition(600, 3_000, 3, purity=0.4)
    saving, mixing, telling, _ = fit_background(model_of(h), labels, 3)
    assert (telling, mixing < 0.2) == (0.4, True)
    ratios = np.exp(log_ratios(*counts_and_shares(h, labels), mixing))
    gain = np.log(telling * ratios + 1 - telling).sum()
    assert saving == pytest.approx(gain - label_cost(np.bincount(labels)), abs=0.1)


def test_a_sample_of_the_edges_gives_about_the_same_background(monkeypatch):
    h, labels = hw.generators.planted_partition(600, 4_000, 3, edge_sizes=(2, 60), purity=0.5)
    exact = fit_background(model_of(h), labels, 3)
    monkeypatch.setattr("hyperweft.clustering.auto.background.SAMPLE", 1_000)
    sampled = fit_background(model_of(h), labels, 3)
    assert sampled.telling == exact.telling
    assert 0 < abs(sampled.saving / exact.saving - 1) < 0.05


def test_groups_that_would_trade_places_for_ever_settle():
    model = model_of(hw.Hypergraph.from_edges([[u, v] for u in range(9) for v in range(9, 20)]))
    start = replace(unrefined(model, (np.arange(20) < 9).astype(int), 2), mixing=0.1)
    assert refine(model, start).moved == 0
