import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from hyperweft import InputError, use_threads
from hyperweft.tables import neighbours
from hyperweft.tables.neighbours import nearest_among, nearest_neighbours


def distances(points, found):
    """To the rows found, and to the truly nearest."""
    all_pairs = cdist(points, points)
    np.fill_diagonal(all_pairs, np.inf)
    return np.take_along_axis(all_pairs, found, 1), np.sort(all_pairs)[:, : found.shape[1]]


@pytest.fixture
def approximate(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_PAIRS", 0)


@given(st.integers(1, 300), st.integers(1, 4), st.integers(1, 12), st.booleans())
def test_small_inputs_are_exact_even_with_ties(n, width, k, sparse):
    rng = np.random.default_rng(n)
    points = rng.integers(0, 4, (n, width)).astype(float)
    found = nearest_neighbours(sp.csr_array(points) if sparse else points, k, rng)
    assert found.shape == (n, min(k, n - 1))
    np.testing.assert_allclose(*distances(points, found))


def test_a_large_offset_costs_no_precision():
    points = np.random.default_rng(0).random((200, 2)) + 1e7
    np.testing.assert_allclose(*distances(points, nearest_neighbours(points, 3, None)))


@pytest.mark.parametrize(
    ("n", "width", "sparse"),
    [(90, 3, False), (2000, 7, False), (1000, 200, False), (1000, 200, True)],
)
def test_the_forest_finds_nearly_all(approximate, n, width, sparse):
    rng = np.random.default_rng(0)
    points = np.maximum(rng.normal(size=(n, 7)) @ rng.normal(size=(7, width)), -0.5) + 0.5
    points[:, 0] += rng.random(n)
    found = nearest_neighbours(sp.csr_array(points) if sparse else points, 10, rng)
    ours, best = distances(points, found)
    assert np.mean(ours <= best[:, -1:]) > 0.95
    assert (np.diff(ours) > -1e-3 * ours[:, 1:]).all()
    assert (np.diff(np.sort(found)) > 0).all()


def test_the_forest_copes_with_equal_rows(approximate):
    rng = np.random.default_rng(0)
    points = rng.integers(0, 2, (1500, 2)).astype(float)
    found = nearest_neighbours(points, 5, rng)
    assert (np.diff(np.sort(found)) > 0).all()
    assert np.mean(distances(points, found)[0] == 0) > 0.95


def test_threads_do_not_change_what_is_found(approximate):
    points = np.random.default_rng(0).normal(size=(3000, 30))
    results = []
    for threads in (1, 3):
        with use_threads(threads):
            results.append(nearest_among(points[:700], points[700:], 6, np.random.default_rng(1)))
    np.testing.assert_array_equal(*results)


def test_nan_is_refused():
    with pytest.raises(InputError, match="finite"):
        nearest_neighbours(np.array([[0.0], [np.nan]]), 1, None)
