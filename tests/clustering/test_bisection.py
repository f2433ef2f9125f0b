"""Cuts by the p-Laplacian and by total variation."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import put, run
from scipy.optimize import minimize
from truth import KINDS, chain, dense_eigenvalues, hypergraphs, random_hypergraph

import hyperweft as hw

METHODS = ["p-spectral", "total-variation"]


@pytest.mark.parametrize("kind", KINDS)
def test_at_2_it_is_the_best_threshold_of_the_ordinary_eigenvector(kind):
    h = random_hypergraph(40, 120)
    result = hw.cluster(h, 2, "p-spectral", p=2, laplacian=kind)
    linear = hw.cluster(h, 2, "spectral", laplacian=kind, rounding="threshold")
    assert result.parameters["p_eigenvalues"] == pytest.approx([dense_eigenvalues(h, kind)[1]])
    assert result.ncut == pytest.approx(linear.ncut)


@pytest.mark.parametrize("p", [1.4, 3])
def test_the_p_eigenvalue_against_a_general_optimiser(p):
    h = random_hypergraph(10, 30, k=2)
    start = hw.spectrum(h, 2).eigenvectors[:, 1]
    least = minimize(lambda psi: hw.calculus.second_rayleigh_quotient(h, psi, p), start).fun
    result = hw.cluster(h, 2, "p-spectral", p=p)
    assert result.converged
    assert result.parameters["p_eigenvalues"] == pytest.approx([least], rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_chosen_p_cuts_no_worse_than_2(seed):
    h = random_hypergraph(60, 120, seed)
    chosen, linear = (hw.cluster(h, 2, "p-spectral", p=p) for p in (None, 2))
    assert chosen.ncut <= linear.ncut * (1 + 1e-9)
    assert any("Chose p" in note for note in chosen.notes)


@pytest.mark.parametrize("seed", range(3))
def test_total_variation_against_every_cut(seed):
    h = random_hypergraph(10, 25, seed, k=2)
    sides = np.array(list(product([0, 1], repeat=10))[1:-1])
    inside, volumes = sides @ h.incidence, sides @ h.degrees
    cuts = ((inside > 0) & (inside < h.edge_sizes)) @ h.weights
    least = (cuts / volumes + cuts / (h.degrees.sum() - volumes)).min()
    assert hw.cluster(h, 2, "total-variation").parameters["edge_ncut"] == pytest.approx(least)


@pytest.mark.parametrize("method", METHODS)
def test_planted_clusters(method):
    h, truth = hw.generators.planted_partition(200, 1_200, 4)
    assert hw.metrics.matching_error(truth, hw.cluster(h, 4, method).labels) < 0.02


@pytest.mark.parametrize("method", METHODS)
def test_components_come_first_and_an_isolated_vertex_is_unassigned(method):
    h = hw.Hypergraph.from_edges(chain(12) + chain(5, 12), vertices=range(18))
    assert hw.cluster(h, 2, method).labels.tolist() == [0] * 12 + [1] * 5 + [-1]
    labels = hw.cluster(h, 3, method).labels
    assert hw.metrics.matching_error(np.arange(17) // 6, labels[:17]) == 0


@given(hypergraphs(), st.sampled_from(METHODS), st.integers(1, 4))
def test_awkward_input_gets_the_clusters_that_it_asks_for(h, method, k):
    k = min(k, np.count_nonzero(h.degrees))
    result = hw.cluster(h, k, method)
    assert result.n_clusters == k
    assert np.isfinite(result.ncut)


def test_an_unconverged_eigenvector_is_reported(monkeypatch):
    monkeypatch.setattr("hyperweft.clustering.p_spectral.MAX_PASSES", 2)
    result = hw.cluster(random_hypergraph(40, 120), 2, "p-spectral", p=1.2, tolerance=1e-8)
    assert not result.converged
    assert "did not converge" in result.notes[-1]


def test_p_below_1_is_refused():
    with pytest.raises(hw.InputError, match="at least 1"):
        hw.cluster(random_hypergraph(10, 30), 2, "p-spectral", p=0.5)


@pytest.mark.parametrize("method", METHODS)
def test_shards_are_refused_before_any_solve(method, tmp_path, monkeypatch):
    monkeypatch.delattr("hyperweft.clustering.bisection.spectral_start")
    pd.DataFrame({"vertex": [0, 1, 1, 2], "edge": [0, 0, 1, 1]}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(hw.NotDistributedError, match=method):
        hw.cluster(hw.shard(tmp_path, memory_limit="100MB"), 2, method)


@pytest.mark.parametrize("options", ["p-spectral -p 1.5", "total-variation --restarts 1"])
def test_the_command_line(tmp_path, options):
    edges = put(tmp_path, "edges.txt", "0 1 2 6\n0 1 2\n0 1\n2 3\n3 4 5\n4 5\n")
    result = run("cluster", edges, "-k", 2, "--method", *options.split())
    assert [line.split(",")[1] for line in result.stdout.splitlines()[1:]] == [*"0001110"]


@pytest.mark.parametrize(
    ("file", "ignore", "quotients"),
    [
        ("agaricus-lepiota.data", [0, 11], (0.77244, 0.47851)),
        ("breast-cancer-wisconsin.data", [0, 10], (0.39722, 0.14726)),
        ("kr-vs-kp.data", [36], (0.93320, 0.81218)),
        ("house-votes-84.data", [0], (0.64593, 0.32904)),
    ],
)
def test_reference_quotients(shared, file, ignore, quotients):
    frame = pd.read_csv(shared / "data/tables" / file, header=None, dtype=str)
    h = hw.Hypergraph.from_table(frame, ignore=ignore, columns="category")
    for p, reference in zip((1.5, 3), quotients, strict=True):
        result = hw.cluster(h, 2, "p-spectral", p=p, laplacian="saito")
        assert result.parameters["p_eigenvalues"][0] <= reference + 1e-3
