"""The default on tables: what it finds, and what it says of it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score as agreement

import hyperweft as hw
from benchmarks import awkward_tables as awkward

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
    assert (result.n_clusters, result.verdict, result.converged) == (4, "groups", True)
    assert (result.method, "numbers or categories" in result.reason) == ("mixture", True)
    assert error(truth, result.labels) < 0.03
    assert result.confidence.mean() == pytest.approx(1 - error(truth, result.labels), abs=0.02)
    assert "unrelated to the other columns: 'coin', 'spread'" in result.notes[-1]
    placed = result.model.predict(result.data.table)
    assert_array_equal(placed.argmax(axis=1), result.labels)
    assert_allclose(placed.max(axis=1), result.confidence, atol=1e-6)
    assert_allclose(result.memberships.toarray(), placed, atol=1e-3)
    assert_allclose(result.memberships.sum(axis=1), 1, atol=1e-6)
    assert result.ncut == pytest.approx(hw.metrics.ncut(result.data, result.labels))
    assert 0 < result.ncut_lower_bound <= result.ncut


@pytest.mark.parametrize("name", sorted(set(awkward.GROUPS) - {"eighty_groups", "many_weak"}))
def test_groups_of_awkward_shapes(name):
    table, truth = awkward.GROUPS[name](np.random.default_rng(0))
    result = hw.cluster(table)
    assert result.verdict == "groups"
    assert agreement(truth, result.labels) > 0.88


def test_more_groups_than_a_first_descent_starts_from():
    table, truth = awkward.blobs(np.random.default_rng(0), 1_000, 28, 6, 8)
    assert error(truth, hw.cluster(table).labels) == 0


def test_two_rings_whose_columns_are_uncorrelated():
    rng, truth = np.random.default_rng(0), np.arange(800) % 2
    turns = (1 + 2 * truth) * np.exp(2j * np.pi * rng.random(800))
    assert error(truth, hw.cluster(rng.normal([turns.real, turns.imag], 0.15).T).labels) < 0.01


def test_confidence_falls_to_what_refits_keep():
    """Any cut across a round cloud in many dimensions is sharp, and none comes back."""
    rng = np.random.default_rng(0)
    table = awkward.frame(np.hstack([awkward.trait(rng, 600, 8, 0.3) for _ in range(4)]))
    result = hw.cluster(table)
    own = result.model.mixture.predict(result.model.variables.cells(result.data.table))
    assert result.confidence.mean() < own.max(axis=0).mean() - 0.05


def test_a_crowd_of_groups_in_a_plane():
    rng, truth = np.random.default_rng(0), np.arange(2_500) % 64
    points = rng.normal(12 * np.column_stack([truth // 8, truth % 8]))
    assert error(truth, hw.cluster(points).labels) < 0.01


def test_a_tiny_far_group_of_a_long_table_is_a_group():
    truth = np.arange(30_000) < 60
    result = hw.cluster(np.random.default_rng(0).normal(50 * truth[:, None], size=(30_000, 3)))
    assert (result.verdict, error(truth, result.labels)) == ("groups", 0)


@pytest.mark.parametrize(("inside", "outside"), [(0.05, 0.005), (0.02, 0.02)])
def test_a_wide_table_of_rare_ticks(inside, outside):
    truth, rng = np.arange(300) % 3, np.random.default_rng(0)
    ticks = rng.random((300, 600)) < np.where(np.arange(600) % 3 == truth[:, None], inside, outside)
    result = hw.cluster(np.where(ticks, "yes", "no"))
    assert error(truth, result.labels) < 0.05 if inside > outside else result.verdict == "none"


def test_a_fact_told_twice_that_bears_on_nothing_else_is_left_out():
    (table, truth), rng = awkward.blobs(np.random.default_rng(0)), np.random.default_rng(1)
    plan, age = rng.integers(4, size=900), rng.integers(18, 80, 900)
    usage = np.array(list("pqrs"))[np.where(rng.random(900) < 0.1, rng.permutation(plan), plan)]
    table = table.assign(plan=np.array(list("abcd"))[plan], usage=usage)
    result = hw.cluster(table.assign(age=age, band=np.array(list("xyz"))[age // 30]))
    assert error(truth, result.labels) < 0.01
    assert "Left out 'band', which follows from 'age'." in result.notes
    assert "other columns: 'plan', 'usage', 'age'" in result.notes[-1]


def test_columns_that_all_agree_are_the_groups():
    truth = np.arange(90) % 3
    result = hw.cluster(np.array([["a", "x"], ["b", "y"], ["c", "z"]])[truth])
    assert (result.verdict, error(truth, result.labels)) == ("groups", 0)


def test_many_weak_columns_together_hold_classes():
    table, truth = awkward.many_weak(np.random.default_rng(0))
    assert agreement(truth, hw.cluster(table).labels) > 0.93


@pytest.mark.parametrize("name", sorted(set(awkward.ONE_POPULATION) - {"five_factors"}))
def test_one_population_is_not_called_groups(name):
    result = hw.cluster(awkward.ONE_POPULATION[name](np.random.default_rng(0)))
    if name in ("coins", "idle_amounts"):
        assert (result.verdict, result.n_clusters) == ("none", 1)
    else:
        assert (result.verdict, result.n_clusters > 1) == ("continuum", True)
        assert any("cuts through one population" in note for note in result.notes)


def test_a_column_that_follows_from_another_counts_once():
    table, truth = customers()
    cities = np.random.default_rng(1).integers(6, size=len(table))
    table = table.assign(country=[f"n{c // 2}" for c in cities], city=[f"c{c}" for c in cities])
    result = hw.cluster(table)
    assert error(truth, result.labels) < 0.03
    assert "Left out 'country', which follows from 'city'." in result.notes


def test_a_value_that_several_columns_repeat_counts_once():
    (table, truth), rng = customers(), np.random.default_rng(1)
    offline = rng.random(len(table)) < 0.4
    for name in ("backup", "security", "support", "films"):
        table[name] = np.where(offline, "no internet", rng.choice(["yes", "no"], len(table)))
    assert error(truth, hw.cluster(table).labels) < 0.03


def test_groups_within_groups_are_levels():
    rng, truth = np.random.default_rng(0), np.arange(900) % 6
    points = rng.normal(np.hstack([25 * np.eye(2)[truth // 3], 6 * np.eye(3)[truth % 3]]))
    result = hw.cluster(points)
    assert [error(*pair) for pair in zip((truth // 3, truth), result.levels, strict=True)] == [0, 0]
    coarse = hw.cluster(points, level=0)
    assert_array_equal(coarse.labels, result.levels[0])
    assert_array_equal(hw.extend(points, coarse)(points).labels, coarse.labels)
    with pytest.raises(hw.InputError, match="levels are 0 to 1"):
        hw.cluster(points, level=2)


def test_stability_and_confidence_are_those_of_refits():
    rng = np.random.default_rng(0)
    table = awkward.frame(np.hstack([awkward.trait(rng, 400, 2, 0.7) for _ in range(3)]))
    result = hw.cluster(table, 5)
    parts = [np.sort(rng.choice(400, 320, replace=False)) for _ in range(10)]
    refits = [agreement(result.labels[p], hw.cluster(table.iloc[p], 5).labels) for p in parts]
    assert result.stability == pytest.approx(np.mean(refits), abs=0.12)
    assert result.stability < 0.75
    assert result.cluster_stability.shape == (5,)
    assert pickle.loads(pickle.dumps(result)).stability == result.stability


def coin_flips():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    table = awkward.frame(rng.normal(3 * np.eye(4)[truth]))
    return hw.Hypergraph.from_table(table.assign(**{c: rng.choice(["h", "t"], 600) for c in "abc"}))


@pytest.mark.parametrize("edge", [0, 20, 37, -1])
def test_a_small_change_of_weight_changes_little(edge):
    h = coin_flips()
    weights = h.weights.copy()
    weights[edge] *= 1.001
    before, after = hw.cluster(h), hw.cluster(h.with_weights(weights))
    assert (after.method, after.reason) == (before.method, before.reason)
    assert agreement(before.labels, after.labels) > 0.99


@pytest.mark.parametrize("heavy", [0, 1])
def test_weights_say_which_columns_matter(heavy):
    rng = np.random.default_rng(0)
    truths = rng.integers(2, size=(2, 400))
    h = hw.Hypergraph.from_table(rng.normal(5 * truths.T[:, [0, 0, 1, 1]]))
    factors = np.where(h.table.encoder.edge_columns // 2 == heavy, 1, 0.1)
    assert error(truths[heavy], hw.cluster(h.with_weights(h.weights * factors), 2).labels) < 0.01


CELLS = st.sampled_from([None, 0.0, 1.0, 2.5, -1e300, 1e300, 1e-300])


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(CELLS, CELLS, st.sampled_from([None, "a", "b", "c"])), min_size=1, max_size=12
    ),
    st.integers(1, 9),
    st.none() | st.integers(1, 9),
)
@example([(None, None, "a"), (-1e300, 2.5, None)], 1, 6)
@example([(None, None, "a"), (-1e300, -1e300, None)], 1, None)
def test_any_table_gets_a_whole_answer(rows, copies, k):
    table = pd.DataFrame(
        [*rows * copies, (0.0, 0.0, "a"), (0.0, 1.0, "a"), (2.5, 1.0, "b"), (2.5, 0.0, "c")]
    )
    filled = table.notna().any(axis=1).to_numpy()
    k = k and min(k, filled.sum())
    result = hw.cluster(table, k)
    assert result.n_clusters == (k or result.n_clusters) == result.memberships.shape[1]
    assert result.sizes.all()
    assigned = result.labels >= 0
    assert assigned[table.notna().all(axis=1)].all()
    assert not assigned[~filled].any()
    assert any("column that counts" in note for note in result.notes) == (filled > assigned).any()
    assert_allclose(result.memberships.sum(axis=1), assigned, atol=1e-5)
    assert ((result.confidence >= 0) & (result.confidence <= 1 + 1e-6)).all()
    assert any(np.array_equal(each, result.labels) for each in result.levels)


def test_shards_find_the_segments_and_none_in_noise(tmp_path):
    table, truth = customers(2_000)
    table.to_parquet(tmp_path / "customers.parquet")
    result = hw.cluster(hw.shard(tmp_path / "customers.parquet", memory_limit="2MB"))
    assert result.n_clusters == 4
    assert error(truth, result.labels) < 0.05
    table[["age", "coin", "spread"]].assign(age=np.arange(2_000.0) ** 0.5).to_parquet(
        tmp_path / "noise.parquet"
    )
    assert hw.cluster(hw.shard(tmp_path / "noise.parquet", memory_limit="2MB")).verdict == "none"


@pytest.mark.parametrize("code", [999_999, 1e300])
def test_one_row_that_is_wild_in_every_column_leaves_the_clusters_as_they_are(code):
    truth = np.arange(600) % 3
    numbers = np.random.default_rng(0).normal(size=(600, 3)) + 8 * np.eye(3)[truth]
    numbers[0] = code
    assert error(truth, hw.cluster(pd.DataFrame(numbers)).labels) < 0.01
