"""The default clustering of networks, on inputs whose answer is planted."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from samples import run

import hyperweft as hw

H = hw.Hypergraph
ari = hw.metrics.adjusted_rand_index


def blocks(n, count, spans, size=3, seed=0):
    """Each edge lies in a run of consecutive vertices; `spans` gives each length its chance."""
    rng = np.random.default_rng(seed)
    span = rng.choice(list(spans), count, p=list(spans.values()))[:, None]
    return rng.integers(n, size=(count, 1)) // span * span + rng.integers(span, size=(count, size))


def of(edges, n):
    return H.from_edges(edges, vertices=range(n))


MANY = of(blocks(3_000, 12_000, {15: 0.8, 3_000: 0.2}), 3_000)
NESTED = of(blocks(600, 2_400, {25: 0.65, 150: 0.3, 600: 0.05}, 4), 600)


def test_many_small_communities_with_memberships_and_edge_clusters():
    result, truth = hw.cluster(MANY), np.arange(3_000) // 15
    assert (result.n_clusters, result.verdict, len(result.levels)) == (200, "groups", 1)
    assert ari(truth, result.labels) > 0.99
    assert_allclose(result.memberships.sum(axis=1), 1)
    assert_allclose(result.memberships[np.arange(3_000), result.labels], result.confidence)
    for edge in range(200):
        counts = np.bincount(result.labels[MANY.members(edge)])
        assert counts[result.edge_labels[edge]] == counts.max()
    assert result.stability > 0.95


@pytest.mark.parametrize("k", [1, 7, 200, 230])
def test_any_given_k_is_met(k):
    result, truth = hw.cluster(MANY, k), np.arange(3_000) // 15
    assert (result.n_clusters, result.structured) == (k, True)
    pair = (result.labels, truth) if k <= 200 else (truth, result.labels)
    assert hw.metrics.purity(*pair) > 0.95


def test_levels_nest_and_can_be_chosen():
    result, coarse = hw.cluster(NESTED), hw.cluster(NESTED, level=0)
    assert ari(np.arange(600) // 25, result.labels) > 0.97
    assert ari(np.arange(600) // 150, coarse.labels) > 0.99
    assert_array_equal(result.levels, [coarse.labels, result.labels])
    assert hw.metrics.purity(coarse.labels, result.labels) == 1
    assert coarse.memberships.shape == (600, 4)
    with pytest.raises(hw.InputError, match="no level 2"):
        hw.cluster(NESTED, level=2)


def test_a_ring_of_cliques_is_not_cut_into_arcs():
    cliques = [pair for c in range(120) for pair in combinations(range(6 * c, 6 * c + 6), 2)]
    result = hw.cluster(of(cliques + [(v, (v + 1) % 720) for v in range(5, 720, 6)], 720))
    assert (ari(np.arange(720) // 6, result.labels), result.verdict) == (1, "groups")


def test_a_lattice_is_a_continuum():
    grid = np.arange(1_600).reshape(40, 40)
    shifts = [np.roll(grid, shift, (0, 1)).ravel() for shift in np.ndindex(3, 3)]
    result = hw.cluster(of(np.column_stack(shifts), 1_600))
    assert result.verdict == "continuum"
    assert result.ncut < 0.3 * result.n_clusters


def test_faint_blocks_that_cannot_repay_their_labels():
    h = of(blocks(4_000, 4_000, {2_000: 0.6, 4_000: 0.4}), 4_000).largest_component()
    result, truth = hw.cluster(h), h.vertices // 2_000
    assert (result.n_clusters, result.verdict) == (2, "groups")
    assert result.savings[2] < 0
    wrong = hw.metrics.matching_error(truth, result.labels)
    assert wrong < 0.2
    assert result.confidence.mean() == pytest.approx(1 - wrong, abs=0.04)


def baskets(lift):
    rng = np.random.default_rng(0)
    odds = (1 + (lift - 1) * (np.arange(80) % 4 == np.arange(4)[:, None])) / np.arange(2, 82)
    odds /= odds.sum(axis=1, keepdims=True)
    return of([rng.choice(80, rng.integers(2, 9), p=odds[i % 4]) for i in range(5_000)], 80)


def test_baskets_with_hubs():
    assert ari(np.arange(80) % 4, hw.cluster(baskets(3)).labels) > 0.85
    assert hw.cluster(baskets(1)).verdict == "none"


@pytest.mark.parametrize("seed", range(3))
def test_noise_with_heavy_edges_is_no_structure_whatever_k(seed):
    h = of(blocks(500, 1_200, {500: 1.0}, seed=seed), 500)
    h = h.with_weights(np.random.default_rng(seed).lognormal(0, 1.5, 1_200))
    free, forced = hw.cluster(h), hw.cluster(h, 4)
    assert (free.verdict, forced.verdict, free.n_clusters) == ("none", "none", 1)
    assert forced.confidence.mean() < 0.5


@pytest.mark.parametrize("heavy", [0, 1])
def test_weights_say_which_of_two_divisions_is_meant(heavy):
    edges, order = blocks(200, 1_000, {50: 1.0}), np.random.default_rng(0).permutation(200)
    weights = np.repeat(np.roll([10, 1], heavy), 1_000)
    result = hw.cluster(of(np.vstack([edges, order[edges]]), 200).with_weights(weights), 4)
    assert ari(np.arange(200) // 50, result.labels[order if heavy else slice(None)]) > 0.95


def test_roles():
    edges = np.random.default_rng(0).integers(100, size=(1_200, 3)) + 100 * np.arange(3)
    result = hw.cluster(of(edges, 300))
    assert ari(np.arange(300) // 100, result.labels) > 0.98
    assert "roles" in result.notes[0]


def test_a_cycle_of_flows_shows_only_in_the_directions():
    rng = np.random.default_rng(0)
    tails = rng.integers(300, size=3_000)
    heads = (tails // 100 + rng.choice([1, 1, 0], 3_000)) % 3 * 100 + rng.integers(100, size=3_000)
    h = H.from_directed(list(zip(tails[:, None], heads[:, None], strict=True)), vertices=range(300))
    assert ari(np.arange(300) // 100, hw.cluster(h).labels) > 0.9
    assert hw.cluster(h.undirected()).verdict == "none"


def test_two_kinds_of_film_show_only_in_the_ratings():
    rng = np.random.default_rng(0)
    quality, seen = rng.normal(size=100), [rng.choice(100, 10, replace=False) for _ in range(500)]
    ratings = [
        dict(zip(films, 9 + quality[films] + 2 * (films % 2 == user % 2), strict=True))
        for user, films in enumerate(seen)
    ]
    assert ari(np.arange(100) % 2, hw.cluster(of(ratings, 100)).labels) == 1
    assert hw.cluster(of(seen, 100)).verdict == "none"


@pytest.mark.parametrize("kind", ["words", "numbers", "categories"])
def test_features_place_the_vertices_that_no_edge_does(kind):
    rng, truth = np.random.default_rng(0), np.arange(300) // 100
    h = of([edge for edge in blocks(300, 2_000, {100: 1.0}) if (edge % 5).all()], 300)
    likely = truth[:, None] == np.arange(30) % 3
    features = {
        "words": sp.csr_array(rng.random((300, 30)) < np.where(likely, 0.5, 0.02)),
        "numbers": rng.normal(size=(300, 30)) + 2 * likely,
        "categories": pd.DataFrame({name: np.array(list("xyz"))[truth] for name in "abc"}),
    }[kind]
    assert (hw.cluster(h, 3).labels[::5] == -1).all()
    assert ari(truth, hw.cluster(h, 3, features=features).labels) > 0.95


def test_features_of_noise_do_no_harm():
    noise = np.random.default_rng(0).normal(size=(600, 10))
    assert ari(np.arange(600) // 25, hw.cluster(NESTED, features=noise).labels) > 0.97


@pytest.mark.parametrize("k", [None, 3, 40])
def test_identical_vertices_share_a_cluster(k):
    incidence = of(blocks(90, 300, {30: 0.6, 90: 0.4}), 90).incidence
    result = hw.cluster(sp.vstack([incidence, incidence[:30]]), k)
    assert_array_equal(result.labels[:30], result.labels[90:])
    assert result.n_clusters == (k or result.n_clusters)


def test_an_edge_of_all_vertices_hides_nothing():
    incidence = sp.hstack([MANY.incidence, np.ones((3_000, 1))])
    assert ari(np.arange(3_000) // 15, hw.cluster(incidence).labels) > 0.99


def test_the_paths_for_large_inputs_do_not_depend_on_the_threads(monkeypatch):
    for name in ("THREADED", "LARGE"):
        monkeypatch.setattr(f"hyperweft.clustering.communities.partition.{name}", 0)
    results = []
    for threads in (1, 3):
        with hw.use_threads(threads):
            results.append(hw.cluster(MANY))
    assert_array_equal(results[0].confidence, results[1].confidence)
    assert ari(np.arange(3_000) // 15, results[0].labels) > 0.99


def test_shards_refuse_more_communities_than_they_can_find(tmp_path, monkeypatch):
    monkeypatch.setattr("hyperweft.clustering.communities.shards.WIDTHS", (16,))
    pins = MANY.incidence.tocoo()
    pd.DataFrame({"vertex": pins.row, "edge": pins.col}).to_parquet(tmp_path / "pins.parquet")
    with pytest.raises(hw.NotDistributedError, match="16 communities or more"):
        hw.cluster(hw.shard(tmp_path / "pins.parquet", memory_limit="1GB"))


def test_the_command_takes_a_level_and_features(tmp_path):
    hw.write(H.from_incidence(NESTED.incidence, vertices=range(1, 601)), tmp_path / "edges.hgr")
    np.save(tmp_path / "features.npy", np.arange(600)[:, None] // 150 == np.arange(4))
    options = "--level", 0, "--features", tmp_path / "features.npy", "-q"
    lines = run("cluster", tmp_path / "edges.hgr", *options).stdout.splitlines()[1:]
    assert ari(np.arange(600) // 150, [line.split(",")[1] for line in lines]) == 1
