import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft.generators.parities import (
    complete_edges,
    noisy_parities,
    observations_needed,
    random_edges,
    regular_edges,
)


def test_random_edges_are_uniform_over_sets():
    sets, counts = np.unique(random_edges(6, 4, 30_000), axis=0, return_counts=True)
    assert np.array_equal(sets, complete_edges(6, 4))
    assert len(sets) == 15 and np.abs(counts - 2000).max() < 200


@given(st.integers(1, 6), st.integers(0, 9), st.integers(1, 3))
def test_regular_edges_are_regular(order, extra, rounds):
    edges = regular_edges(order + extra, order, order * rounds)
    assert (np.bincount(edges.ravel()) == order * rounds).all()
    assert (np.diff(edges) > 0).all()


def test_noise_comes_at_the_stated_rates():
    edges, signs, hints, labels = noisy_parities(
        random_edges(8000, 3, 40_000), 0.1, 0.3, hinted=0.5
    )
    assert (signs != labels[edges].prod(axis=1)).mean() == pytest.approx(0.1, abs=0.01)
    assert np.count_nonzero(hints) == 4000
    assert (hints != labels)[hints != 0].mean() == pytest.approx(0.3, abs=0.03)


def test_parities_on_a_given_hypergraph():
    drawn = noisy_parities([["a", "b"], ["a", "b", "c"]], 0, 0, labels=[1, -1, -1])
    assert drawn.signs.tolist() == [-1, 1] and drawn.hints.tolist() == [1, -1, -1]


def test_the_thresholds_follow_their_formulas():
    needed = observations_needed(200, 4, 0.1)
    assert needed.threshold == math.ceil(200 * math.log(200) / 1.6)
    assert needed.start == pytest.approx(1.25 * 200**2 / (12 * 0.64), rel=0.01)
    # With no noise, a label is lost only half the time that its vertex is in no edge.
    assert observations_needed(1000, 3, 0).exact == pytest.approx(
        1000 * math.log(500 / 0.10536) / 3, rel=0.001
    )


@pytest.mark.parametrize(("order", "q", "hinted"), [(3, 0.2, 1), (4, 0.35, 1), (4, 0.1, 0.2)])
def test_the_estimate_parts_success_from_failure(order, q, hinted):
    enough = observations_needed(3000, order, 0.1, q, hinted).enough
    for multiple in (0.5, 1.4):
        edges = random_edges(3000, order, int(multiple * enough))
        *data, truth = noisy_parities(edges, 0.1, q, hinted=hinted)
        result = hw.recover(*data, "belief-propagation")
        assert np.array_equal(result.labels, truth) == (multiple > 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: complete_edges(1000, 500),
        lambda: random_edges(3, 4, 10),
        lambda: random_edges(10, 4, 10**12),
        lambda: regular_edges(10, 4, 3),
        lambda: noisy_parities([[0, 1]], 0.6),
        lambda: noisy_parities([[0, 1]], labels=[0, 1]),
        lambda: noisy_parities(np.array([[0, 10**15]])),
        lambda: observations_needed(100, 4, 0.5),
    ],
)
def test_impossible_requests_are_refused(call):
    with pytest.raises(hw.InputError):
        call()
