"""How single columns are read for the mixture."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hyperweft.clustering.tables.amounts import atoms_of, scaled
from hyperweft.clustering.tables.answers import ranks_of
from hyperweft.models.cells import Amount

NONE = np.zeros(0)


@pytest.mark.parametrize(
    ("answers", "ranks"),
    [
        (["Agree", "Strongly disagree", "Neutral", "Strongly agree", "Disagree"], [3, 0, 2, 4, 1]),
        (["Very unlikely", "Don't know", "Somewhat likely", "Not very likely"], [0, np.nan, 2, 1]),
        (["often", "never", "sometimes"], [2, 0, 1]),
        (["agree", "disagree"], []),
        (["good", "red", "poor", "green", "fair"], []),
    ],
)
def test_ordered_answers(answers, ranks):
    assert_array_equal(ranks_of(answers), ranks)


def test_atoms_are_spikes_of_zeros_and_far_codes():
    rng = np.random.default_rng(0)
    amounts = rng.normal(50, 10, 300)
    assert atoms_of(np.append(amounts, [0] * 100 + [9999] * 8)).tolist() == [0, 9999]
    assert not len(atoms_of(amounts))
    assert not len(atoms_of(rng.poisson(0.7, 300).astype(float)))


def test_the_transform_is_chosen_inside_the_clusters():
    labels, noise = (
        (np.arange(1_000) < 150).astype(int),
        np.random.default_rng(0).normal(size=1_000),
    )
    amount, shifted = Amount(0, NONE, NONE), noise + 6 * labels
    steps = np.random.default_rng(1).geometric(0.3, 1_000)
    assert scaled(amount, noise + 3 * steps, 0 * steps).curved
    assert not scaled(amount, noise + 3 * steps, steps).curved
    assert not scaled(amount, shifted, 0 * labels).curved
    scores = scaled(amount, np.exp(shifted), labels).scores(np.exp(shifted))
    assert np.corrcoef(scores, shifted)[0, 1] > 0.99
