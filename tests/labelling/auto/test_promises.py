"""What the default says of its own labels must come true, on labels that invite false hope."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hyperweft as hw


def given(truth, rows):
    return {int(row): truth[row].item() for row in rows}


def accuracy(result, truth):
    return (result.labels == truth)[~result.known].mean()


def blobs(rng, count=600, classes=4, gap=6):
    truth = np.arange(count) % classes
    return pd.DataFrame(gap * np.eye(classes, 6)[truth] + rng.normal(size=(count, 6))), truth


def rare_class(rng, count=2_000):
    values = rng.normal(size=(count, 5))
    return pd.DataFrame(values), 1 * (
        rng.random(count) < 1 / (1 + np.exp(3.6 - 1.3 * values[:, 0]))
    )


@pytest.mark.parametrize(("repeats", "count"), [(2, 240), (4, 480)])
def test_repeated_rows_of_noise_promise_no_more_than_chance(repeats, count):
    gaps = []
    for rng in map(np.random.default_rng, range(3)):
        values = np.repeat(rng.normal(size=(240, 8)), repeats, 0)
        truth = np.repeat(rng.permutation(np.arange(240) % 2), repeats)
        result = hw.label(values + 0.05 * rng.normal(size=values.shape), given(truth, range(count)))
        gaps.append(result.expected_accuracy - accuracy(result, truth))
        assert "held out in 120 groups" in " ".join(result.notes)
    assert np.mean(gaps) < 0.05


def test_a_class_with_no_label_is_unfamiliar_doubted_and_suggested_first():
    frame, truth = blobs(np.random.default_rng(0), gap=9)
    result = hw.label(frame, given(truth, np.flatnonzero(truth > 0)[:60]))
    assert np.mean(result.unfamiliar == (truth == 0)) > 0.95
    assert np.median(result.confidence[truth == 0]) < 0.2
    assert result.expected_accuracy == pytest.approx(accuracy(result, truth), abs=0.05)
    assert truth[result.suggest(1)] == 0
    new = hw.extend(frame, result)(frame)
    assert (new.unfamiliar == result.unfamiliar).all()
    assert new.confidence[~result.known] == pytest.approx(
        result.confidence[~result.known], abs=1e-3
    )


def test_a_community_with_no_label_is_unfamiliar():
    h, truth = hw.generators.planted_partition(900, 3_000, 3, purity=0.97)
    result = hw.label(h, given(truth, np.flatnonzero(truth > 0)[:60]))
    assert np.mean(result.unfamiliar == (truth == 0)) > 0.9


def test_expectations_by_class_and_the_baseline_come_true():
    frame, truth = blobs(np.random.default_rng(0), 1_500, 3, 2)
    frame, truth = frame[keep := (truth > 0) | (np.arange(1_500) < 600)].to_numpy(), truth[keep]
    result = hw.label(frame, given(truth, np.random.default_rng(0).choice(1_200, 300, False)))
    found, true = result.labels[~result.known], truth[~result.known]
    low, high = result.accuracy_interval
    assert low < accuracy(result, truth) < high < low + 0.12
    assert result.baseline_accuracy == pytest.approx(np.bincount(true).max() / 900, abs=0.04)
    for each in range(3):
        hits = np.sum((found == each) & (true == each))
        assert result.expected_recall[each] == pytest.approx(hits / np.sum(true == each), abs=0.1)
        assert result.expected_precision[each] == pytest.approx(
            hits / np.sum(found == each), abs=0.1
        )
    assert result.unfamiliar.mean() < 0.02


def test_a_rare_class_is_not_suspected_and_can_be_hunted():
    frame, truth = rare_class(np.random.default_rng(0))
    h, known = hw.Hypergraph.from_table(frame), given(truth, range(400))
    plain, balanced = hw.label(h, known), hw.label(h, known, balanced=True)
    assert sum(each.given == 1 for each in plain.suspects) <= 0.2 * truth[:400].sum()
    assert plain.expected_recall[1] < 0.25
    assert truth[plain.suggest(50)].mean() > 2 * truth.mean()
    recall = np.mean(balanced.labels[400:][truth[400:] == 1])
    assert 0.5 < recall == pytest.approx(balanced.expected_recall[1], abs=0.15)
    assert balanced.scores == pytest.approx(plain.scores)
    assert (hw.extend(h, balanced)(frame).labels == balanced.labels)[400:].mean() > 0.999


def test_wrong_labels_are_found_in_a_rare_class_too():
    rng = np.random.default_rng(0)
    truth = 1 * (np.arange(1_000) % 12 == 0)
    frame = pd.DataFrame(3 * truth[:, None] + rng.normal(size=(1_000, 4)))
    wrong = {1: 1, 2: 1, 12: 0, 24: 0}
    result = hw.label(frame, given(truth, range(300)) | wrong)
    assert {each.vertex for each in result.suspects} == set(wrong)


def test_seeds_of_one_class_are_sent_to_rank():
    result = hw.label(blobs(np.random.default_rng(0))[0], dict.fromkeys([0, 4, 8], "in"))
    assert result.confidence[~result.known].max() <= 0.5
    assert "use rank" in " ".join(result.notes)


def test_the_first_suggestions_cover_every_group():
    frame, truth = blobs(np.random.default_rng(0), classes=6, gap=8)
    assert len(set(truth[hw.suggest(frame, 7)])) == 6
    assert sorted(hw.suggest(frame[:30], 99)) == list(range(30))


def test_a_dense_network_is_labelled_along_an_eigenvector_that_walks_forget():
    rng, (era, party) = np.random.default_rng(0), np.divmod(np.arange(300) % 20, 2)
    leanings = rng.integers((10, 2), size=(4_000, 2))
    odds = np.exp(-2.0 * np.abs(era - leanings[:, :1]) + 0.8 * (party == leanings[:, 1:]))
    edges = np.argsort(rng.exponential(size=odds.shape) / odds)[:, :4]
    result = hw.label(
        hw.Hypergraph.from_edges(edges, vertices=range(300)), given(party, range(140))
    )
    assert accuracy(result, party) > 0.9
    assert next(iter(result.parameters["models"])) == "Gaussian field on the spectrum"


def test_many_classes_are_promised_what_they_get():
    """Over several draws, since 600 labels measure one accuracy only to about .02."""
    gaps, truth = [], np.arange(3_000) % 50
    for rng in map(np.random.default_rng, range(6)):
        points = rng.normal(size=(50, 12))[truth] + 0.9 * rng.normal(size=(3_000, 12))
        result = hw.label(points, given(truth, rng.choice(3_000, 600, False)))
        gaps.append(result.expected_accuracy - accuracy(result, truth))
    assert abs(np.mean(gaps)) < 0.03
    assert max(gaps) < 0.05


def test_an_easy_network_with_many_labels_keeps_its_accuracy_and_promise():
    h, truth = hw.generators.planted_partition(12_000, 30_000, 3, purity=0.9)
    result = hw.label(h, given(truth, range(1_200)))
    assert 0.97 < result.expected_accuracy < accuracy(result, truth) > 0.995


def test_weak_signs_in_many_columns_are_added_up():
    rng = np.random.default_rng(0)
    truth = 1 * (rng.random(2_000) < 0.15)
    points = rng.normal(size=(2_000, 60)) + 0.2 * truth[:, None]
    result = hw.label(points, given(truth, range(140)))
    assert roc_auc_score(truth[140:], result.scores[140:, 1]) > 0.7
    assert next(iter(result.parameters["models"])) == "ridge regression"


def test_suggestions_are_unlike_each_other():
    frame, truth = blobs(np.random.default_rng(1), classes=6, gap=8)
    result = hw.label(frame, given(truth, [0, 1, 6, 7, 12, 13]))
    assert set(truth[result.suggest(6)]) >= {2, 3, 4, 5}


def test_the_baseline_is_of_the_commonest_class_among_the_rows_to_label():
    group = np.repeat([0, 1, 2], [60, 300, 60])
    points = 10.0 * group[:, None] + np.random.default_rng(0).normal(size=(420, 2))
    known = {i: int(group[i]) for i in [*range(14), *range(60, 72), *range(360, 372)]}
    assert hw.label(points, known).baseline_accuracy == pytest.approx(288 / 382, abs=0.08)


def test_labels_that_were_picked_by_their_value_promise_little():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1_000, 8))
    prices = np.exp(points[:, 0] + 0.1 * rng.normal(size=1_000))
    cheap = rng.choice(np.flatnonzero(prices < 1.5), 150, replace=False)
    result = hw.label(points, dict(zip(cheap.tolist(), prices[cheap].tolist(), strict=True)))
    assert result.expected_r2 < 0.6
    assert result.unfamiliar[prices > 4].mean() > 0.9 > 0.05 > result.unfamiliar[prices < 1].mean()
    assert "no fair sample" in " ".join(result.notes)
