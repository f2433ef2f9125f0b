"""The default method, on inputs whose classes are planted."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import hyperweft as hw
from hyperweft.basics.threads import use_threads


def table(rows=600, signal=0.55, shares=(1 / 3,) * 3):
    """Six columns of categories and one of numbers, each a noisy copy of the class."""
    rng = np.random.default_rng(0)
    truth = rng.choice(len(shares), rows, p=shares)
    cells = np.where(rng.random((6, rows)) < signal, truth, rng.integers(3, size=(6, rows)))
    frame = pd.DataFrame(dict(zip("abcdef", np.array(["x", "y", "z"])[cells], strict=True)))
    return frame.assign(size=truth + rng.normal(size=rows)), truth


def network():
    return hw.generators.planted_partition(600, 1_700, 3, purity=0.6)


def first(truth, count):
    return dict(enumerate(truth[:count].tolist()))


def accuracy(result, truth):
    return (result.labels == truth)[~result.known].mean()


@pytest.mark.parametrize("make", [table, network])
def test_one_label_a_class_is_enough_but_promises_nothing(make):
    data, truth = make()
    result = hw.label(data, {int(np.argmax(truth == c)): c for c in range(3)})
    assert accuracy(result, truth) > 0.75
    assert result.expected_accuracy is None
    assert "the accuracy is unknown" in " ".join(result.notes)


def test_confidence_and_expected_accuracy_are_calibrated():
    frame, truth = table(2_000, signal=0.3)
    result = hw.label(frame, first(truth, 200))
    assert result.expected_accuracy == pytest.approx(accuracy(result, truth), abs=0.05)
    confidence, right = result.confidence[200:], (result.labels == truth)[200:]
    for part in np.array_split(np.argsort(confidence), 3):
        assert confidence[part].mean() == pytest.approx(right[part].mean(), abs=0.08)


def test_labels_that_the_data_cannot_explain_are_reported():
    truth = np.random.default_rng(1).integers(2, size=600)
    result = hw.label(table()[0], first(truth, 100))
    assert result.expected_accuracy < 0.62
    assert "no better than" in " ".join(result.notes)


def test_a_rare_class_is_found():
    frame, truth = table(1_500, signal=0.7, shares=(0.94, 0.06))
    result = hw.label(frame, first(truth, 100))
    assert accuracy(result, truth) > 0.97
    assert np.mean(result.labels[truth == 1] == 1) > 0.7


@pytest.mark.parametrize("make", [table, network])
def test_wrong_labels_are_kept_outvoted_and_named(make):
    data, truth = make()
    wrong = {vertex: int(truth[vertex] + 1) % 3 for vertex in range(5)}
    result = hw.label(data, first(truth, 80) | wrong)
    assert result.labels[:5].tolist() == list(wrong.values())
    assert accuracy(result, truth) > accuracy(hw.label(data, first(truth, 80)), truth) - 0.03
    # One of the five is a near thing, and may go either way with the seed.
    runs = [hw.label(data, first(truth, 80) | wrong, random_state=seed) for seed in range(3)]
    suspects = [each for run in runs for each in run.suspects]
    caught = [each for each in suspects if each.vertex in wrong]
    assert len(caught) >= 11 > len(suspects) - len(caught)
    assert all((s.given, s.likely) == (wrong[s.vertex], truth[s.vertex]) for s in caught)


@pytest.mark.parametrize("teams", [[(0, 1)], [(0, 1, 2)], [(0, 1), (2, 3)]])
def test_groups_whose_members_differ(teams):
    rng, count = np.random.default_rng(0), np.max(teams) + 1
    edges = rng.integers(120, size=(500 * count, len(teams[0]))) * count
    edges += rng.choice(teams, len(edges))
    truth = np.arange(120 * count) % count
    h = hw.Hypergraph.from_edges(edges, vertices=range(len(truth)))
    assert accuracy(hw.label(h, first(truth, 15 * count)), truth) > 0.95


def test_learned_weights_find_the_columns_that_decide():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["x", "y"], (800, 12)), columns=list("abcdefghijkl"))
    truth = ((frame.c == "x") & (frame.h == "y")).to_numpy()
    h = hw.Hypergraph.from_table(frame)
    result = hw.label(h, first(truth, 100))
    assert accuracy(result, truth) > 0.98
    assert set(list(result.importance)[:2]) == {"c", "h"}
    assert sum(result.importance.values()) == pytest.approx(1)
    assert {edge.column for edge in h.edges[result.edge_weights > 0.2]} == {"c", "h"}
    why = result.explain(int(np.flatnonzero(truth)[-1]))
    assert (why.label, why.rival) == (True, False)
    assert {tuple(each.edge) for each in why.edges[:2]} == {("c", "x"), ("h", "y")}


def test_an_explanation_names_the_edge_and_the_label_that_decided():
    h = hw.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d"], ["d", "e"], ["y", "z"]])
    result = hw.label(h, {"a": "left", "e": "right"})
    why = result.explain("b")
    assert (why.label, why.rival, why.edges[0].edge) == ("left", "right", 0)
    assert [(each.vertex, each.share > 0) for each in why.known] == [("a", True), ("e", False)]
    assert result.explain("z").label is None
    with pytest.raises(hw.InputError, match="no vertex 'q'"):
        result.explain("q")
    with pytest.raises(hw.InputError, match="'spread' cannot suggest"):
        hw.label(h, {"a": 1}, method="spread").suggest(1)


def test_suggestions_go_to_the_groups_that_no_label_covers():
    rng, group = np.random.default_rng(0), np.arange(600) % 6
    cells = np.where(rng.random((8, 600)) < 0.9, group, rng.integers(6, size=(8, 600)))
    frame = pd.DataFrame(dict(zip("abcdefgh", np.array(list("uvwxyz"))[cells], strict=True)))
    edges = rng.integers(100, size=(1_500, 4)) * 6 + rng.integers(6, size=(1_500, 1))
    for data in (frame, hw.Hypergraph.from_edges(edges, vertices=range(600))):
        result = hw.label(data, {vertex: vertex % 2 for vertex in (0, 1, 6, 7, 12, 13)})
        assert set(group[result.suggest(5)]) >= {2, 3, 4, 5}
        assert sorted(result.suggest(10**6)) == np.flatnonzero(~result.known).tolist()


@pytest.mark.parametrize("kind", ["dense", "sparse", "frame"])
def test_features_label_what_edges_cannot(kind):
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    h = hw.Hypergraph.from_edges(rng.integers(200, size=(300, 3)), vertices=range(300))
    words = rng.random((300, 150)) < np.where(np.arange(150) % 3 == truth[:, None], 0.2, 0.02)
    points = 5 * np.eye(3)[truth] + rng.normal(size=(300, 3))
    points[7, 0] = np.nan
    features = {"dense": points, "sparse": sp.coo_array(words), "frame": pd.DataFrame(points)}[kind]
    result = hw.label(h, first(truth, 45), features)
    assert result.reached.all()
    assert accuracy(result, truth) > 0.9
    with pytest.raises(hw.InputError, match="rest on features"):
        hw.extend(h, result)


def test_no_evidence_gives_no_confidence():
    result = hw.label(hw.Hypergraph.from_edges([range(5_000)]), dict(enumerate("abab")))
    assert result.confidence[4:].max() < 0.6


def test_a_label_in_no_edge_does_not_spread():
    h = hw.Hypergraph.from_edges([[0, 2], [2]], vertices=range(3))
    assert hw.label(h, {2: "a", 1: "b"}).labels.tolist() == ["a", "b", "a"]


def test_results_repeat_pickle_and_extend_to_the_same_rows():
    frame, truth = table(2_500)
    result = hw.label(frame, first(truth, 160))
    assert "extremely randomised trees" in result.parameters["models"]
    with use_threads(1):
        assert_array_equal(hw.label(frame, first(truth, 160)).scores, result.scores)
    copy = pickle.loads(pickle.dumps(result))
    assert_allclose(hw.extend(frame, copy)(frame[:50]).probabilities, result.scores[:50], atol=1e-4)


def test_pin_weights_and_shards_get_the_methods_that_suit_them(tmp_path):
    h, truth = network()
    known, features = first(truth, 60), np.eye(3)[truth]
    weighted = h.with_attributes("pin", weight=np.linspace(1, 2, h.n_pins))
    result = hw.label(weighted, known, features)
    assert result.method == "stacking"
    assert result.expected_accuracy == pytest.approx(accuracy(result, truth), abs=0.05)
    edges = [h.members(edge).tolist() for edge in range(h.n_edges)]
    directed = hw.Hypergraph.from_directed([(e[:1], e[1:]) for e in edges], vertices=range(600))
    result = hw.label(directed, known)
    assert result.expected_accuracy == pytest.approx(accuracy(result, truth), abs=0.07)
    assert accuracy(result, truth) > 0.9
    assert len(result.suggest(3)) == 3
    assert result.explain(100).edges

    pins = h.incidence.tocoo()
    pd.DataFrame({"vertex": pins.row, "edge": pins.col}).to_parquet(tmp_path / "pins.parquet")
    sharded = hw.shard(tmp_path / "pins.parquet", memory_limit="1GB")
    result = hw.label(sharded, known)
    assert accuracy(result, truth) > 0.95 < result.expected_accuracy
    assert (result.method, "p-Laplacian" in result.notes[-1]) == ("spread", False)
    noisy = known | {vertex: (known[vertex] + 1) % 3 for vertex in range(8)} | {99: 7}
    assert re.search(r"the p-Laplacian \d", hw.label(sharded, noisy).notes[-1])
    assert "too few labels" in hw.label(sharded, first(truth, 9)).notes[-1]
    with pytest.raises(hw.InputError, match=r"features.*cannot run on shards"):
        hw.label(sharded, known, features)


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=12), min_size=1, max_size=8),
    st.dictionaries(st.integers(0, 11), st.sampled_from("abc"), min_size=1),
    st.sampled_from(["edges", "features", "table"]),
)
def test_any_small_input_gives_probabilities(edges, known, kind):
    data = hw.Hypergraph.from_edges([*edges, [0, 1]], vertices=range(12))
    features = data.incidence.toarray() if kind == "features" else None
    if kind == "table":
        data = pd.DataFrame(data.incidence.toarray() > 0).assign(size=data.degrees / 3)
    result = hw.label(data, known, features)
    assert {vertex: result.labels[vertex] for vertex in known} == known
    assert_allclose(result.scores.sum(axis=1), result.reached, atol=1e-5)
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert not result.known[result.suggest(3)].any()
    assert np.isfinite([each.effect for each in result.explain(0).edges]).all()


def test_a_little_more_weight_on_one_edge_changes_little():
    frame, truth = table()
    h, known = hw.Hypergraph.from_table(frame), first(truth, 40)
    heavier = h.with_weights(h.weights * np.where(np.arange(h.n_edges) == 0, 1.001, 1))
    before, after = hw.label(h, known), hw.label(heavier, known)
    assert before.reason == after.reason != ""
    assert np.abs(before.scores - after.scores).mean() < 0.005


def test_classes_that_no_label_names_lower_the_confidence():
    rng, truth = np.random.default_rng(0), np.arange(1_200) % 40
    frame = pd.DataFrame(6 * rng.normal(size=(40, 10))[truth] + rng.normal(size=(1_200, 10)))
    known = {int(v): int(truth[v]) for v in rng.choice(1_200, 60, replace=False)}
    result = hw.label(frame, known)
    assert result.expected_accuracy < accuracy(result, truth) + 0.07 < 0.95


def test_two_rings_are_followed_from_two_labels_each():
    rng, truth = np.random.default_rng(0), np.arange(800) % 2
    angles = np.linspace(0, 2 * np.pi, 800)
    rings = (1 + truth)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    known = {vertex: vertex % 2 for vertex in range(0, 800, 67)}
    assert accuracy(hw.label(rings + rng.normal(0, 0.04, (800, 2)), known), truth) > 0.97


def test_values_too_rare_to_be_coordinates_are_heard():
    rng = np.random.default_rng(0)
    shop = rng.integers(1_500, size=4_500)
    frame = pd.DataFrame({"shop": [f"s{each}" for each in shop]})
    h = hw.Hypergraph.from_table(frame, columns={"shop": "category"})
    result = hw.label(h, first(shop % 2, 140))
    assert (result.labels == shop % 2)[140:][np.isin(shop[140:], shop[:140])].mean() > 0.97
