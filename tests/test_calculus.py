"""The O(pins) operators against the paper's definitions, and against their identities."""

from itertools import permutations
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from truth import KINDS, dense_laplacian, hypergraphs, random_hypergraph

import hyperweft as hw
from hyperweft import calculus

POWERS = st.sampled_from([1, 1.3, 2, 2.5, 4])
kinds = st.sampled_from(KINDS)


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def by_orderings(h, psi, p):
    """Saito's ‖∇ψ(v)‖ and Δ_p ψ, as sums over every ordering of every edge."""
    edges = [
        (np.flatnonzero(c), w) for c, w in zip(h.incidence.T.toarray(), h.weights, strict=True)
    ]
    edges = [(members, w) for members, w in edges if len(members) > 1 and w > 0]
    degrees, squares, outflows = np.zeros((3, h.n_vertices))
    for members, w in edges:
        degrees[members] += w
    terms = []
    for members, w in edges:
        for order in map(list, permutations(members)):
            row = np.zeros(h.n_vertices)  # The gradient on this ordered edge is row·ψ.
            row[order] = degrees[order] ** -0.5
            row[order[0]] *= 1 - len(order)
            terms.append((order[0], row * np.sqrt(w / (len(order) - 1)), factorial(len(order))))
    for first, row, count in terms:
        squares[first] += (row @ psi) ** 2 / count
    for first, row, count in terms:
        outflows += squares[first] ** (p / 2 - 1) * (row @ psi) * row / count
    return np.sqrt(squares), outflows


@given(hypergraphs(), POWERS)
def test_the_papers_sums_over_orderings(h, p):
    psi = noise(h.n_vertices)
    norms, outflows = by_orderings(h, psi, p)
    assert_allclose(calculus.gradient_norm(h, psi, "saito"), norms, atol=1e-12)
    assert calculus.dirichlet_sum(h, psi, p, "saito") == pytest.approx((norms**p).sum())
    assert_allclose(calculus.p_laplacian(h, psi, p, "saito"), outflows, atol=1e-9)


def test_one_edge(each_backend):
    h, psi = hw.Hypergraph.from_edges([[0, 1, 2]]), [1, 0, 0]
    assert_allclose(calculus.p_laplacian(h, psi, 1, "saito"), np.array([4, -2, -2]) / 6**0.5)
    assert calculus.dirichlet_sum(h, psi, 1, "saito") == pytest.approx(4 / 6**0.5)
    assert calculus.dirichlet_sum(h, psi, 2, "saito") == pytest.approx(1)


@given(hypergraphs(), kinds)
def test_stokes_identity(h, kind):
    psi, field = noise(h.n_vertices), noise(h.incidence.shape, 1)
    left = (calculus.gradient(h, psi, kind) * field).sum()
    assert left == pytest.approx(-psi @ calculus.divergence(h, field, kind), abs=1e-10)


@given(hypergraphs(), kinds, POWERS)
def test_the_p_laplacian_is_minus_the_divergence_of_the_weighted_gradient(h, kind, p):
    psi = noise(h.n_vertices)
    slopes = calculus.gradient(h, psi, kind).toarray()
    norms = np.linalg.norm(slopes, axis=1)
    flows = np.where(norms > 0, norms, 1)[:, None] ** (p - 2) * slopes
    outflows = calculus.p_laplacian(h, psi, p, kind)
    assert_allclose(calculus.gradient_norm(h, psi, kind), norms, atol=1e-12)
    assert_allclose(outflows, -calculus.divergence(h, flows, kind), atol=1e-9)
    assert psi @ outflows == pytest.approx(calculus.dirichlet_sum(h, psi, p, kind))


@given(hypergraphs(), kinds, POWERS)
def test_the_derivative_against_finite_differences(h, kind, p):
    psi, step = noise(h.n_vertices), 1e-6 * noise(h.n_vertices, 1)
    above, below = (calculus.dirichlet_sum(h, psi + way * step, p, kind) for way in (1, -1))
    derivative = calculus.dirichlet_sum_and_gradient(h, psi, p, kind)[1]
    assert derivative @ step == pytest.approx((above - below) / 2, rel=1e-5, abs=1e-12)


@given(hypergraphs(), kinds, POWERS)
def test_the_operator_is_symmetric_and_at_2_is_the_laplacian(h, kind, p):
    psi, identity = noise(h.n_vertices), np.eye(h.n_vertices)
    matrix = calculus.p_laplacian_operator(h, psi, p, kind) @ identity
    assert_allclose(matrix, matrix.T, atol=1e-9)
    assert_allclose(matrix @ psi, calculus.p_laplacian(h, psi, p, kind), atol=1e-9)
    linear = calculus.p_laplacian_operator(h, psi, 2, kind) @ identity
    assert_allclose(linear, dense_laplacian(h, kind), atol=1e-12)


@pytest.mark.parametrize("p", [1, 1.5, 2, 3])
def test_an_ordinary_graph(p):
    """The p-Laplacian of Zhou and Schölkopf, with each edge shared between its two ends."""
    upper = np.triu(np.abs(noise((7, 7))), 1)
    h = hw.Hypergraph.from_edges(np.argwhere(upper).tolist(), upper[upper > 0])
    weights, psi = upper + upper.T, noise(7, 1)
    roots = np.sqrt(weights.sum(axis=1))
    steps = np.subtract.outer(psi / roots, psi / roots)
    gains = ((weights * steps**2).sum(axis=1) / 2) ** (p / 2 - 1)
    expected = (weights * np.add.outer(gains, gains) / 2 * steps).sum(axis=1) / roots
    assert_allclose(calculus.p_laplacian(h, psi, p, "saito"), expected)


@pytest.mark.parametrize("p", [1, 1.5, 3])
def test_the_square_root_of_the_degrees_is_in_the_null_space(p):
    h = random_hypergraph(30, 60)
    assert_allclose(calculus.p_laplacian(h, np.sqrt(h.degrees), p), 0, atol=1e-12)


@pytest.mark.parametrize("p", [1, 1.5, 3])
def test_quotients(p):
    h, psi = random_hypergraph(30, 60), noise(30)
    energy = calculus.dirichlet_sum(h, psi, p)
    least = minimize_scalar(lambda t: (np.abs(psi - t * np.sqrt(h.degrees)) ** p).sum()).fun
    assert calculus.rayleigh_quotient(h, psi, p) == pytest.approx(energy / (abs(psi) ** p).sum())
    assert calculus.second_rayleigh_quotient(h, psi, p) == pytest.approx(energy / least)


@pytest.mark.parametrize("kind", KINDS)
def test_the_p_normalised_cut_at_2_is_the_normalised_cut(kind):
    h, labels = random_hypergraph(30, 90), np.arange(30) % 3 == 0
    assert calculus.p_ncut(h, labels, 2, kind) == pytest.approx(hw.metrics.ncut(h, labels, kind))


def test_the_range_sum():
    h = hw.Hypergraph.from_edges([[0, 1, 2], [2, 3], [3]], weights=[3, 5, 7])
    assert calculus.range_sum(h, [1, 0, 0, 0]) == 3
    assert calculus.range_sum(h, [4, 1, 2, 0], 2) == 3 * 3**2 + 5 * 2**2


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (calculus.p_laplacian, ([1, 0, 0], 0.5), "at least 1"),
        (calculus.p_laplacian, ([1, 0],), "3 finite numbers"),
        (calculus.gradient, ([1, 0, np.nan],), "3 finite numbers"),
        (calculus.divergence, (np.ones((2, 2)),), "shaped like the incidence"),
        (calculus.rayleigh_quotient, ([0, 0, 0],), "no quotient"),
        (calculus.second_rayleigh_quotient, ([2, 2, 2],), "no second quotient"),
        (calculus.p_ncut, ([0, 1, 2],), "2 classes"),
        (calculus.range_sum, ([1, 0, 0], 3), "1 or 2"),
    ],
)
def test_refusals(function, arguments, message):
    with pytest.raises(hw.InputError, match=message):
        function(hw.Hypergraph.from_edges([[0, 1, 2]]), *arguments)
