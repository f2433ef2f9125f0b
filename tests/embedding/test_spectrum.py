from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from truth import KINDS, chain, dense_eigenvalues, hypergraphs, random_hypergraph

import hyperweft as hw
from hyperweft.operators.laplacian import Laplacian

H = hw.Hypergraph


def check(h, k, kind="zhou", expected=None, atol=1e-9):
    result = hw.spectrum(h, k, kind)
    values, vectors = result.eigenvalues, result.eigenvectors
    assert_allclose(
        values, (dense_eigenvalues(h, kind) if expected is None else expected)[:k], atol=atol
    )
    assert_allclose(vectors.T @ vectors, np.eye(k), atol=1e-8)
    assert np.linalg.norm(hw.laplacian(h, kind) @ vectors - vectors * values, axis=0).max() < 2e-6
    return result


def test_worked_cases():
    check(H.from_edges([[0, 1, 2, 3], [3, 4]]), 5, expected=[0, 3 / 8, 1, 1, 1])
    check(H.from_edges([[0, 1, 2], [2, 3]], [3, 5]), 4, expected=[0, 19 / 48, 1, 1])


@given(hypergraphs(), st.sampled_from(KINDS), st.integers(1, 9))
def test_small_awkward_input(h, kind, k):
    check(h, min(k, len(dense_eigenvalues(h, kind))), kind)


@pytest.mark.parametrize("kind", KINDS)
def test_an_edge_listed_twice_is_that_edge_with_the_weights_added(kind):
    once = H.from_edges([[0, 1, 2], [2, 3]], [5, 1])
    check(
        H.from_edges([[0, 1, 2], [2, 3], [2, 1, 0]], [2, 1, 3]),
        4,
        kind,
        dense_eigenvalues(once, kind),
    )


@pytest.mark.parametrize(("kind", "k"), [("zhou", 3), ("zhou", 12), ("saito", 5), ("clique", 5)])
def test_the_iterative_solver(each_backend, kind, k):
    assert check(random_hypergraph(700, 1_000), k, kind).parameters["solver"] == "chebyshev"


def test_few_edges_are_solved_on_the_edge_side(each_backend):
    h = H.from_table(np.random.default_rng(0).integers(0, 3, (600, 5)), columns="category")
    assert check(h, 6).parameters["solver"] == "edge side"
    check(h, 14)  # Beyond the rank of the incidence.


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_unit_of_weight_does_not_matter(each_backend, unit):
    h = random_hypergraph(700, 1_000)
    check(h.with_weights(h.weights * unit), 3, expected=dense_eigenvalues(h))


def test_repeated_eigenvalues_are_all_found_and_reported(each_backend):
    cube = H.from_edges([[v, v ^ (1 << bit)] for v in range(1024) for bit in range(10)])
    expected = [0] + [0.1] * 10 + [0.2] * 45
    assert not check(cube, 11, expected=expected).notes
    assert "repeated" in check(cube, 3, expected=expected).notes[0]
    assert "repeated" in check(cube, 14, expected=expected).notes[0]


def test_three_chains_have_exactly_three_zeros():
    h = H.from_edges(chain(300) + chain(250, 300) + chain(200, 550))
    assert np.count_nonzero(check(h, 5).eigenvalues == 0) == 3


def test_a_long_chain_has_tiny_gaps(each_backend):
    n = 30_000
    result = hw.spectrum(H.from_edges(chain(n)), 4)
    assert_allclose(result.eigenvalues, np.sin(np.pi * np.arange(4) / (2 * n - 2)) ** 2, rtol=1e-5)
    assert result.iterations < 400


def test_a_chain_hanging_from_an_expander():
    core = np.random.default_rng(0).integers(0, 500, (1_500, 3)).tolist()
    assert check(H.from_edges(core + chain(900, 0 + 499, 3)), 4).parameters["solver"] == "lobpcg"


def test_an_unconverged_solve_raises(monkeypatch):
    monkeypatch.setattr("hyperweft.solvers.eigen.MAX_PRODUCTS", 5)
    with pytest.raises(hw.ConvergenceError):
        hw.spectrum(random_hypergraph(700, 1_000), 5)


def test_signs_do_not_depend_on_the_seed_or_the_back_end():
    h, found = random_hypergraph(700, 1_000), []
    for backend, seed in product(["scipy", "numba"], [0, 1]):
        with hw.use_backend(backend):
            found.append(hw.embed(h, 2, random_state=seed).coordinates)
    assert_allclose(found, [hw.spectrum(h, 3).eigenvectors[:, 1:]] * 4, atol=1e-4)


def test_embedding_leaves_out_the_trivial_vector_and_tiny_components():
    h = H.from_edges(chain(90) + chain(60, 90) + [[150, 151]], vertices=range(153))
    result = hw.embed(h, 2)
    points = result.coordinates
    assert_allclose(points.T @ points, np.eye(2), atol=1e-12)
    assert_allclose(np.sqrt(h.degrees) @ points, 0, atol=1e-10)
    assert_allclose(hw.laplacian(h) @ points, points * result.eigenvalues, atol=1e-12)
    assert result.eigenvalues[0] == 0 < result.eigenvalues[1]
    assert not points[150:].any()
    assert len(result.notes) == 2


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("closed", [False, True])
def test_a_thin_hypergraph_is_preconditioned_exactly(shuffled, closed):
    n, rng = 300, np.random.default_rng(0)
    chain = (np.arange(n if closed else n - 3)[:, None] + np.arange(4)) % n
    edges = np.vstack([chain, n + chain])  # Two components, and then two isolated vertices.
    names = rng.permutation(2 * n + 2) if shuffled else np.arange(2 * n + 2)
    h = hw.Hypergraph.from_edges(names[edges], rng.uniform(1, 9, len(edges)), range(2 * n + 2))
    operator = Laplacian.of(h).operator()
    wanted = rng.normal(size=(2 * n + 2, 3)) * operator.support[:, None]
    found = operator.preconditioner(1e-6)(operator.dot(wanted, shift=1e-6))
    assert_allclose(found, wanted, atol=1e-5)


def test_fewer_vectors_than_clusters_take_few_products():
    h = hw.generators.planted_partition(8_000, 24_000, 8).hypergraph
    few, all_eight = hw.spectrum(h, 2, tolerance=1e-4), hw.spectrum(h, 8, tolerance=1e-4)
    assert_allclose(few.eigenvalues, all_eight.eigenvalues[:2], atol=1e-6)
    assert few.iterations < 4 * all_eight.iterations
