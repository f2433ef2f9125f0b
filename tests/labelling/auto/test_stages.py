"""For each model and step of the default, an input on which it is the one that decides."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import hyperweft as hw
from hyperweft.labelling.auto import rows
from hyperweft.models.novelty import Novelty


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def accuracy(data, truth, count, features=None):
    result = hw.label(data, dict(enumerate(truth[:count].tolist())), features)
    return np.mean(result.labels[count:] == truth[count:])


def test_trees_cut_sharp_steps(rng):
    points = rng.random((2_000, 3))
    truth = (points[:, 0] * 14).astype(int) % 2
    assert accuracy(points, truth, 400) > 0.75


def test_a_forest_finds_a_step_in_a_number(rng):
    points = rng.random((1_000, 3))
    values = 10 * (points[:, 0] > 0.5) + 0.1 * rng.normal(size=1_000)
    result = hw.label(points, dict(enumerate(values[:100])))
    assert np.median(np.abs(result.labels - values)[100:]) < 0.105


def test_the_spectrum_of_the_edges_finds_broad_groups_from_a_label_or_two(rng):
    truth = np.arange(1_500) % 2
    cells = np.where(
        rng.random((1_500, 40)) < 0.25,
        truth[:, None] + 2 * rng.integers(5, size=(1_500, 40)),
        rng.integers(10, size=(1_500, 40)),
    )
    assert accuracy(pd.DataFrame(np.array(list("abcdefghij"))[cells]), truth, 6) > 0.67


def test_columns_of_noise_are_held_back(rng):
    truth = np.arange(1_000) % 2
    points = np.hstack(
        [2 * truth[:, None] + rng.normal(size=(1_000, 3)), rng.normal(size=(1_000, 60))]
    )
    assert accuracy(points, truth, 8) > 0.92


def test_a_second_round_of_walks_corrects_the_first():
    h, truth = hw.generators.planted_partition(3_000, 7_000, 3, purity=0.45)
    assert accuracy(h, truth, 60) > 0.865


def test_where_walks_say_little_the_classes_shares_count(rng):
    h, truth = hw.generators.planted_partition(3_000, 6_000, 10, purity=0.3)
    assert accuracy(h, np.where(rng.random(3_000) < 0.4, 0, truth), 900) > 0.573


def test_labels_reach_the_far_end_of_a_chain():
    chain = hw.Hypergraph.from_edges([[v, v + 1] for v in range(399)])
    assert hw.label(chain, {0: "a", 399: "b"}).labels[[190, 210]].tolist() == ["a", "b"]


def documents(rng, topics, signal):
    """Words that lean towards a vertex's topic, and edges that say nothing."""
    lean = np.arange(600) % (topics.max() + 1) == topics[:, None]
    words = sp.csr_array(rng.random(lean.shape) < 0.02 * (1 + signal * lean))
    return hw.Hypergraph.from_edges([[0, 1]], vertices=range(len(topics))), words


def test_features_are_self_trained(rng):
    h, words = documents(rng, truth := np.arange(900) % 3, 2)
    assert accuracy(h, truth, 15, words) > 0.8


def test_features_predict_numbers(rng):
    h, words = documents(rng, topics := np.arange(600) % 3, 5)
    result = hw.label(h, dict(enumerate(topics[:150] + 0.0)), words, kind="number")
    assert np.abs(result.labels - topics)[150:].mean() < 0.35


def test_many_texts_are_told_apart_by_pieces_of_their_words(rng, monkeypatch):
    monkeypatch.setattr(rows, "MANY_TEXTS", 0)
    truth, stems = np.arange(300) % 3, ("borrow", "charge", "plastic")
    endings = ("".join(each) for each in rng.choice(list("qxzjkwv"), (300, 5)))
    texts = [f"{rng.choice(['why', 'how'])} is my {stems[t]}{next(endings)}" for t in truth]
    assert accuracy(pd.DataFrame({"text": texts}), truth, 60) > 0.95


def test_few_repeated_labels_promise_less_than_as_many_fair_ones_would(rng):
    values, truth = rng.normal(size=(300, 2)), np.arange(300) % 2
    values[:, 0] += 1.5 * truth
    once = hw.label(values, dict(enumerate(truth[:20])))
    repeated = hw.label(np.repeat(values, 8, 0), dict(enumerate(np.repeat(truth, 8)[:160])))
    assert repeated.expected_accuracy < once.expected_accuracy - 0.02


def test_the_gaussian_process_finds_two_columns_that_decide_together(rng):
    points = rng.normal(size=(1_000, 10))
    assert accuracy(points, 1 * (points[:, 0] * points[:, 1] > 0), 140) > 0.85


def test_the_feature_machine_finds_mixtures_of_many_columns(rng):
    points = rng.normal(size=(1_500, 12))
    truth = 1 * (np.abs(points.sum(axis=1)) > 2.3)
    assert accuracy(points, truth, 300) > 0.88


def test_the_weights_do_not_flatter_the_labels_that_chose_them():
    promises = []
    for rng in map(np.random.default_rng, range(6)):
        points, labels = rng.normal(size=(200, 8)), rng.permutation(np.arange(140) % 2)
        promises.append(hw.label(points, dict(enumerate(labels.tolist()))).expected_accuracy)
    assert np.mean(promises) < 0.53


def test_suggestions_go_to_a_rare_class_before_a_common_border(rng):
    truth, points = rng.choice(3, 2_000, p=[0.485, 0.485, 0.03]), rng.normal(size=(2_000, 4))
    points[:, :2] += np.array([[0, 0], [1.5, 0], [0, 2]])[truth]
    suggested = hw.label(points, dict(enumerate(truth[:300].tolist()))).suggest(40)
    assert np.mean(truth[suggested] == 2) > 0.12


def test_classes_seen_once_lower_every_confidence_by_their_share(rng):
    truth = np.append([2, 3, 4], np.arange(300) % 2)
    result = hw.label(9 * np.eye(5)[truth] + rng.normal(size=(303, 5)), dict(enumerate(truth[:30])))
    assert (result.confidence / result.scores.max(axis=1))[30:].max() == pytest.approx(
        0.9, abs=0.01
    )


def test_a_crowd_just_beyond_the_labels_is_unfamiliar_though_one_row_there_is_not():
    held_out, beyond = np.linspace(1, 2, 50), np.array([2.2])
    usual = np.linspace(1, 2, 700)
    assert Novelty.fit(held_out, np.append(usual, beyond), 0.1).familiarity(beyond) > 0.5
    assert (
        Novelty.fit(held_out, np.append(usual, beyond.repeat(300)), 0.1).familiarity(beyond) < 0.1
    )


def test_on_hard_data_some_suggestions_check_the_surer_rows(rng):
    def surer_share(gap):
        truth, points = np.arange(800) % 2, rng.normal(size=(800, 4))
        points[:, 0] += gap * truth
        result = hw.label(points, dict(enumerate(truth[:100].tolist())))
        return np.mean(result.confidence[result.suggest(60)] > np.median(result.confidence[100:]))

    assert surer_share(4) < 0.05 < 0.2 < surer_share(1)
