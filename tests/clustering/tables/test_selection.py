"""Which of the fitted mixtures is returned."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score as agreement

import hyperweft as hw
from benchmarks import awkward_tables as awkward


@pytest.mark.parametrize(
    ("name", "k", "least"),
    [("iris", 3, 0.9), ("wine", None, 0.94), ("breast_cancer", 2, 0.77), ("digits", 10, 0.73)],
)
def test_public_tables(name, k, least):
    points, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert agreement(truth, hw.cluster(points, k).labels) > least


def test_classes_that_differ_in_their_correlations():
    """Breiman's waveforms: each class mixes two of three triangles."""
    rng, truth = np.random.default_rng(0), np.arange(3_000) % 3
    waves, mix = (6 - np.abs(np.arange(21) - [[6], [10], [14]])).clip(min=0), rng.random((3_000, 1))
    points = rng.normal(mix * waves[truth] + (1 - mix) * waves[truth - 1])
    assert agreement(truth, hw.cluster(points, 3).labels) > 0.5


def test_thin_slabs_among_wide_directions():
    rng, truth = np.random.default_rng(0), np.arange(1_200) % 2
    points = rng.normal(size=(1_200, 7)) * [60, 50, 40, 30, 20, 10, 1] + np.outer(
        truth, [0] * 6 + [8]
    )
    points = points @ np.linalg.qr(rng.normal(size=(7, 7)))[0]
    assert agreement(truth, hw.cluster(points).labels) > 0.99


def test_the_stray_rows_of_several_groups_are_no_cluster():
    rng, truth = np.random.default_rng(0), np.arange(1_500) % 3
    points = rng.normal(size=(1_500, 30)) / rng.gamma(1.5, 1 / 1.5, (1_500, 1)) ** 0.5
    assert agreement(truth, hw.cluster(points + 12 * np.eye(30)[truth]).labels) > 0.97


def test_a_correlated_population_is_cut_along_its_length():
    points = awkward.trait(np.random.default_rng(0), 1_000, 5, 0.5)
    result = hw.cluster(points)
    along = result.labels[np.argsort(points.sum(axis=1))]
    assert (result.verdict, result.parameters["covariance"]) == ("continuum", "tied diagonal")
    assert np.count_nonzero(np.diff(along)) < 100


def test_groups_are_not_doubted_because_a_repeat_missed_them():
    for seed in range(4):
        table, truth = awkward.three_slabs(np.random.default_rng(seed))
        result = hw.cluster(table, random_state=seed)
        assert agreement(truth, result.labels) > 0.99
        assert result.confidence.mean() > 0.99


def test_a_category_that_the_clusters_only_restate_is_set_aside():
    rng = np.random.default_rng(0)
    sex = rng.integers(2, size=2_500)
    table = awkward.frame(awkward.trait(rng, 2_500, 6, 1) + 0.3 * np.outer(sex, [1, -1] * 3))
    result = hw.cluster(table.assign(sex=np.array(["f", "m"])[sex]))
    assert agreement(sex, result.labels) < 0.1
    assert result.verdict == "continuum"
    assert any("only restated 'sex'" in note for note in result.notes)


def test_stability_does_not_depend_on_how_many_processes_measure_it():
    points, found = awkward.trait(np.random.default_rng(0), 600, 4, 0.5), []
    for threads in (1, 3):
        with hw.use_threads(threads):
            found.append(hw.cluster(points, 7).cluster_stability)
    assert found[0].min() < 0.99
    assert found[0].tolist() == found[1].tolist()
