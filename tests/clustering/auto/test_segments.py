import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.datasets import make_circles, make_moons

import hyperweft as hw
from hyperweft.clustering.auto.cells import Cells
from hyperweft.clustering.auto.gaussian import Gaussians

error = hw.metrics.matching_error


def customers(rows=1_200):
    """Four segments, one of them small, beside a coin flip and an even spread."""
    rng = np.random.default_rng(0)
    truth = rng.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    usual = np.where(rng.random(rows) < 0.6, truth, rng.integers(4, size=rows))
    table = pd.DataFrame(
        {
            "age": rng.normal(np.array([35, 20, 65, 45])[truth], 5),
            "spend": rng.lognormal(np.array([6, 4, 5, 8])[truth], 0.5),
            "visits": rng.poisson(np.array([10, 4, 8, 25])[truth]),
            "channel": np.array(list("abcd"))[usual],
            "coin": rng.choice(["heads", "tails"], rows),
            "spread": rng.random(rows),
        }
    )
    return table.mask(rng.random(table.shape) < 0.03), truth


@pytest.mark.parametrize("k", [4, None])
def test_a_small_segment_is_found_and_a_coin_flip_is_not(k):
    table, truth = customers()
    result = hw.cluster(table, k)
    assert (result.n_clusters, result.structured, result.converged) == (4, True, True)
    assert error(truth, result.labels) < 0.03
    assert result.confidence.mean() == pytest.approx(1 - error(truth, result.labels), abs=0.02)
    assert "unrelated to the other columns: 'coin', 'spread'" in result.notes[-1]
    placed = result.model.predict(hw.Hypergraph.from_table(table).table)
    assert_array_equal(placed.argmax(axis=1), result.labels)
    assert_allclose(placed.max(axis=1), result.confidence)


def test_a_column_that_follows_from_another_counts_once():
    table, truth = customers()
    cities = np.random.default_rng(1).integers(6, size=len(table))
    table = table.assign(country=[f"n{c // 2}" for c in cities], city=[f"c{c}" for c in cities])
    result = hw.cluster(table)
    assert error(truth, result.labels) < 0.03
    assert "Left out 'country', which follows from 'city'." in result.notes


def test_correlated_numbers_are_not_clusters():
    points = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 800)
    result = hw.cluster(points)
    assert (result.n_clusters, result.structured) == (1, False)


def test_clusters_inside_islands_are_found():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    points = np.array([0, 3, 20])[truth, None] + rng.normal(size=(600, 3))
    assert error(truth, hw.cluster(points).labels) < 0.02


@pytest.mark.parametrize("k", [2, None])
@pytest.mark.parametrize("make", [make_moons, lambda *a, **b: make_circles(*a, factor=0.4, **b)])
def test_curved_clusters_are_left_to_the_neighbour_edges(make, k):
    points, truth = make(500, noise=0.05, random_state=0)
    assert error(truth, hw.cluster(points, k).labels) == 0


@pytest.mark.parametrize("correlated", [False, True])
def test_missing_numbers_are_integrated_out(correlated):
    rng = np.random.default_rng(0)
    roots, means, numbers = (rng.normal(size=shape) for shape in ((2, 4, 4), (2, 4), (30, 4)))
    covariances, sizes = roots @ roots.mT * (np.eye(4) + correlated), np.array([0.3, 0.7])
    numbers[:, 1:][rng.random((30, 3)) < 0.5] = np.nan
    model = Gaussians(sizes, means, covariances, np.zeros(4), np.zeros((2, 0)), 0)
    guess = model.guess(Cells(numbers, sp.csr_array((30, 0)), np.zeros(0, int)))
    for row, ours in zip(numbers, guess.memberships.T, strict=True):
        seen = ~np.isnan(row)
        odds = sizes * [
            multivariate_normal(mean[seen], covariance[seen][:, seen]).pdf(row[seen])
            for mean, covariance in zip(means, covariances, strict=True)
        ]
        assert_allclose(ours, odds / odds.sum(), atol=1e-9)


def test_shards_find_the_segments_and_none_in_noise(tmp_path):
    table, truth = customers(2_000)
    table.to_parquet(tmp_path / "customers.parquet")
    result = hw.cluster(hw.shard(tmp_path / "customers.parquet", memory_limit="2MB"))
    assert result.n_clusters == 4
    assert error(truth, result.labels) < 0.05
    table[["age", "coin", "spread"]].assign(age=np.arange(2_000.0) ** 0.5).to_parquet(
        tmp_path / "noise.parquet"
    )
    assert hw.cluster(hw.shard(tmp_path / "noise.parquet", memory_limit="2MB")).structured is False
