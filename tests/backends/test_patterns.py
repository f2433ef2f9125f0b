"""The threaded steps on patterns, against SciPy, at sizes that split them many ways."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components

import hyperweft as hw
from hyperweft.backends import transposition, union_find
from hyperweft.core.pins import Pattern, number_by_size


@pytest.fixture(autouse=True, scope="module")
def small_parts():
    with pytest.MonkeyPatch.context() as patch, hw.use_threads(4):
        patch.setattr("hyperweft.backends.row_ranges.PINS_PER_THREAD", 20)
        patch.setattr("hyperweft.backends.transposition.BUCKETS", 8)
        patch.setattr("hyperweft.basics.chunks.CHUNK_ENTRIES", 50)
        yield


@st.composite
def matrices(draw):
    shape = draw(st.integers(1, 400)), draw(st.sampled_from([1, 7, 64, 256, 700, 3_000]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    ends = rng.integers(shape, size=(draw(st.integers(0, 9_000)), 2)).T
    # Some rows are rare, and so lie outside any giant component.
    ends = ends[:, (ends[0] % 20 > 0) | (rng.random(ends.shape[1]) < 0.03)]
    return sp.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape)


@settings(deadline=None, derandomize=True)
@given(matrices())
def test_transposed(matrix):
    found = transposition.transposed(
        Pattern.of_rows(matrix.indptr, matrix.indices, matrix.shape[1])
    )
    expected = matrix.T.tocsr()
    assert_array_equal(found.starts, expected.indptr)
    assert_array_equal(found.indices, expected.indices)
    weighted = Pattern(matrix.indptr, matrix.indices, matrix.shape[1], matrix.data)
    assert_array_equal(transposition.transposed(weighted).entries, expected.data)


@settings(deadline=None, derandomize=True)
@given(matrices(), st.sampled_from([0.1, 0.9, 1]))
def test_components(matrix, share):
    usable = np.random.default_rng(0).random(matrix.shape[1]) < share
    found = union_find.components(*hw.Hypergraph.from_incidence(matrix).pins.both(), usable)
    expected = connected_components(matrix[:, usable] @ matrix[:, usable].T)[1]
    assert_array_equal(found, np.unique(expected, return_index=True)[1][expected])


@pytest.mark.parametrize("place", [1, 49, 50, 51, 199])
def test_one_repeat_is_found_wherever_a_chunk_ends(place):
    indices = np.arange(200)
    indices[place] -= 1
    assert_array_equal(
        Pattern.of_rows(np.array([0, 200]), indices, 200).indices, np.unique(indices)
    )
    assert len(Pattern.of_rows(np.array([0, place, 200]), indices, 200).indices) == 200


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(-1, 2), max_size=300))
def test_groups_are_numbered_by_size_and_then_by_first_member(groups):
    order = sorted(set(groups) - {-1}, key=lambda each: (-groups.count(each), groups.index(each)))
    expected = [order.index(each) if each >= 0 else -1 for each in groups]
    assert number_by_size(np.array(groups, int)).tolist() == expected
