import numpy as np
import pytest
import scipy.sparse as sp

import hyperweft as hw
from hyperweft.tables.sparse import MEMBERSHIPS, number_columns, table_of_matrix

RNG = np.random.default_rng(0)
SCALED, AGES = RNG.normal(size=(200, 1)), RNG.integers(18, 90, (200, 1))
ONE_HOT = np.eye(50)[RNG.integers(50, size=200)]
COUNTS = np.column_stack(
    [RNG.poisson(3, 200), RNG.poisson(1, (200, 400)) * (ONE_HOT @ np.eye(50).repeat(8, 1))]
)
WEIGHTS = COUNTS * RNG.random(COUNTS.shape)


@pytest.mark.parametrize(
    ("parts", "numbers"),
    [
        ([ONE_HOT, SCALED, AGES], [50, 51]),
        ([ONE_HOT * RNG.random(50)], []),
        ([COUNTS], []),
        ([WEIGHTS], []),
        ([SCALED, AGES, WEIGHTS], [0, 1]),
        ([0 * ONE_HOT], []),
    ],
)
def test_which_columns_are_numbers(parts, numbers):
    assert number_columns(sp.csr_array(np.hstack(parts))).tolist() == numbers


def test_a_wide_matrix_of_signed_weights_is_refused():
    with pytest.raises(hw.InputError, match="too many columns"):
        number_columns(sp.csr_array(-WEIGHTS))


def test_the_other_columns_become_tags():
    table = table_of_matrix(sp.csr_array([[1, -0.5, 2], [0, 0, 0], [0, 3, 1]]), np.array([1]))
    assert table[1].tolist() == [-0.5, 0, 3]
    assert table[MEMBERSHIPS].to_pylist() == [[0, 2], [], [2]]


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array])
def test_the_verbs_refuse_measurements_but_not_orientations(form):
    with pytest.raises(hw.InputError, match="column 50 of the matrix holds measurements"):
        hw.cluster(form(np.hstack([ONE_HOT, SCALED])))
    signed = np.hstack([ONE_HOT * SCALED, np.sign(SCALED)])
    assert hw.Hypergraph.from_incidence(form(signed)).n_pins == 400
