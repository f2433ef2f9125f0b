import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import run
from truth import chain, hypergraphs

import hyperweft as hw

H = hw.Hypergraph
planted = hw.generators.planted_partition
error = hw.metrics.matching_error


def edges_of(h):
    return [h.members(edge).tolist() for edge in range(h.n_edges)]


def latent_classes(rows, k, strength, numbers=0):
    rng = np.random.default_rng(0)
    truth = rng.integers(k, size=rows)
    frame = pd.DataFrame(rng.normal(size=(k, numbers))[truth] + rng.normal(size=(rows, numbers)))
    for name in "abcdefgh":
        codes = np.where(rng.random(rows) < strength, truth, rng.integers(k, size=rows))
        frame[name] = np.array(list("uvwxyz"))[codes]
    return frame, truth


@pytest.mark.parametrize("k", [2, 5, 14, 50])
def test_the_planted_k_is_chosen(k):
    h, truth = planted(40 * k + 500, 150 * k + 1_500, k)
    result = hw.cluster(h)
    assert (result.n_clusters, result.structured, result.converged) == (k, True, True)
    assert error(truth, result.labels) < 0.005
    assert max(result.savings, key=result.savings.get) == k
    assert "Found groups" in result.notes[0]


def test_refinement_beats_its_start_and_knows_its_errors(each_backend):
    h, truth = planted(2_000, 4_000, 4, purity=0.3)
    result = hw.cluster(h, 4)
    wrong = error(truth, result.labels)
    assert wrong < 0.75 * error(truth, hw.cluster(h, 4, "spectral").labels)
    assert result.confidence.mean() == pytest.approx(1 - wrong, abs=0.04)
    sure = result.confidence > 0.99
    assert error(truth[sure], result.labels[sure]) < 0.01
    assert result.ncut == pytest.approx(hw.metrics.ncut(h, result.labels))
    assert (np.diff(result.sizes) <= 0).all()


def test_numbers_do_not_count_twice_towards_confidence():
    frame, truth = latent_classes(1_500, 3, 0.3, numbers=3)
    result = hw.cluster(frame, 3)
    assert result.confidence.mean() == pytest.approx(1 - error(truth, result.labels), abs=0.04)


def test_classes_that_overlap_are_still_structure():
    frame, truth = latent_classes(1_500, 3, 0.3)
    result = hw.cluster(frame)
    assert (result.n_clusters, result.structured) == (3, True)
    assert 0.2 < error(truth, result.labels) < 0.3


def test_the_classes_of_a_table_are_counted():
    frame, truth = latent_classes(800, 4, 0.6)
    result = hw.cluster(frame)
    assert result.n_clusters == 4
    assert error(truth, result.labels) < 0.05


def test_blobs_with_independent_columns_are_found():
    rng, truth = np.random.default_rng(0), np.arange(400) % 4
    points = 12 * np.column_stack([truth // 2, truth % 2]) + rng.normal(size=(400, 2))
    assert error(truth, hw.cluster(points).labels) == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: planted(400, 1_200, purity=0).hypergraph,
        lambda: H.from_edges(3 * edges_of(planted(300, 500, purity=0).hypergraph)),
        lambda: latent_classes(500, 4, 0)[0],
        lambda: np.random.default_rng(0).normal(size=(400, 3)),
    ],
    ids=["edges", "repeated edges", "categories", "numbers"],
)
def test_noise_is_reported_as_noise(make):
    data = make()
    free, forced = hw.cluster(data), hw.cluster(data, 3)
    assert (free.n_clusters, free.structured, free.verdict) == (1, False, "none")
    assert (forced.n_clusters, forced.structured) == (3, False)
    assert_allclose(forced.confidence, forced.sizes[forced.labels] / len(forced.labels))
    assert any("no structure" in note for note in forced.notes)


def test_too_large_a_k_is_met_and_noted():
    h, truth = planted(240, 1_500, 3)
    result = hw.cluster(h, 8)
    assert result.n_clusters == 8
    assert result.sizes.all()
    assert "supports only" in result.notes[0]
    assert hw.metrics.normalized_mutual_information(truth, result.labels) > 0.8


@pytest.mark.parametrize("k", [3, None])
def test_separate_chains_are_the_clusters(k):
    h = H.from_edges(chain(30) + chain(50, 30) + chain(40, 80), vertices=range(121))
    result = hw.cluster(h, k)
    assert_array_equal(result.labels, np.repeat([2, 0, 1, -1], [30, 50, 40, 1]))
    assert_array_equal(result.confidence, result.labels >= 0)
    assert "1 isolated vertex" in result.notes[-1]


def test_a_chain_is_cut_into_intervals():
    labels = hw.cluster(H.from_edges(chain(450, width=3)), 4).labels
    assert np.count_nonzero(np.diff(labels)) == 3


@pytest.mark.parametrize("k", [3, None])
def test_tiny_components_do_not_use_up_k(k):
    core, truth = planted(1_000, 4_000, 3)
    pairs = np.arange(1_000, 1_600).reshape(-1, 2).tolist()
    result = hw.cluster(H.from_edges(edges_of(core) + pairs), k)
    assert error(truth, result.labels[:1_000]) < 0.005
    assert (result.labels[1_000:] == -1).all()
    assert "600 vertices in small components" in result.notes[-1]


def test_one_huge_edge():
    h = H.from_edges([range(200_000)])
    assert hw.cluster(h).n_clusters == 1
    assert "identical vertices stay together" in hw.cluster(h, 2).notes[-1]


def test_copies_of_an_edge_and_the_unit_of_weight_change_nothing():
    edges = edges_of(planted(300, 700, 3, purity=0.5).hypergraph)
    weights = np.where(np.arange(700) < 200, 2.0, 1.0)
    twice = hw.cluster(H.from_edges(edges + edges[:200]), 3)
    for unit in (1, 1e-9):
        once = hw.cluster(H.from_edges(edges, unit * weights), 3)
        assert_array_equal(once.labels, twice.labels)
        assert_allclose(once.confidence, twice.confidence, atol=1e-3)


@given(hypergraphs(), st.none() | st.integers(1, 9))
def test_any_small_input_gets_a_whole_answer(h, k):
    if not h.weights[h.edge_sizes > 1].any():
        return
    k = k and min(k, np.count_nonzero(h.degrees))
    result = hw.cluster(h, k)
    assert result.n_clusters == result.parameters["n_clusters"]
    rows = h.incidence.toarray()[result.labels >= 0][:, h.weights > 0]
    assert result.n_clusters == min(k or result.n_clusters, len(np.unique(rows, axis=0)))
    assert np.allclose(result.memberships.sum(axis=1), result.labels >= 0)
    assert not result.n_clusters > 1 or 0 <= result.stability <= 1
    assert result.sizes.all()
    assert (result.labels[h.degrees == 0] == -1).all()
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert not result.confidence[result.labels < 0].any()


@pytest.mark.parametrize(("purity", "k"), [(0.8, 4), (0.8, None), (0.35, 4)])
def test_shards_on_disk_give_the_labels_in_memory(tmp_path, purity, k):
    h = planted(1_200, 6_000, 4, purity=purity).hypergraph
    pins = h.incidence.tocoo()
    pd.DataFrame({"vertex": pins.row, "edge": pins.col}).to_parquet(tmp_path / "pins.parquet")
    sharded = hw.shard(tmp_path / "pins.parquet", memory_limit="2MB")
    assert len(sharded.pins.backend.shards) > 1
    ours, theirs = hw.cluster(sharded, k), hw.cluster(h, k)
    assert error(theirs.labels, ours.labels) < 0.005
    assert ours.method == "dirichlet-multinomial"
    assert "On shards" in ours.notes[-1]


def test_the_command_on_mushroom(shared, tmp_path):
    path, summary = shared / "data" / "tables" / "agaricus-lepiota.data", tmp_path / "summary.json"
    result = run("cluster", path, "-k", 2, "--truth", 1, "--confidence", "--summary", summary)
    assert result.stdout.partition("\n")[0].endswith("cluster,confidence")
    assert json.loads(summary.read_text())["scores"]["error"] < 0.12


def test_a_small_command_imports_nothing_slow():
    table = Path(__file__).parents[3] / "examples" / "customers.csv"
    command = sys.executable, "-X", "importtime", "-m", "hyperweft", "cluster", table
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "hyperweft.clustering.tables.search" in imported
    assert not imported & {"numba", "pandas", "sklearn"}


@pytest.mark.parametrize("k", [8, None])
def test_a_crowd_of_components_does_not_keep_the_largest_whole(k):
    core, truth = planted(300, 1_500, 5)
    scraps = np.arange(300, 420).reshape(-1, 6).tolist()
    labels = hw.cluster(H.from_edges(edges_of(core) + scraps), k).labels
    assert error(truth, labels[:300]) < 0.05


@pytest.mark.parametrize(("purity", "k"), [(0, 1), (0.9, 3)])
def test_pin_weights_do_not_make_structure(purity, k):
    rng, edges = np.random.default_rng(0), edges_of(planted(150, 900, 3, purity=purity).hypergraph)
    result = hw.cluster(H.from_edges([{v: rng.integers(1, 5) for v in edge} for edge in edges]))
    assert (result.n_clusters, result.structured) == (k, k > 1)


def test_too_little_data_is_not_called_noise():
    result = hw.cluster(H.from_edges([[0, 1, 2], [0, 1], [2, 3], [3, 4, 5], [4, 5]]), 2)
    assert error([0, 0, 0, 1, 1, 1], result.labels) == 0
    assert result.structured is None
    assert "too little data" in result.notes[0]


def test_a_vertex_is_in_its_cluster_at_least_as_surely_as_by_a_guess():
    result = hw.cluster(planted(1_000, 2_000, 4, purity=0.3).hypergraph, 4)
    assert result.confidence[result.labels >= 0].min() >= 1 / 4
