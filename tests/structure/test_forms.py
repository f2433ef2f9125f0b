"""Lemmas 3.11 to 3.15 of Ke and Honorio, and the forms against their definitions."""

from itertools import combinations, permutations, product
from math import comb, factorial, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft import structure as hs


@st.composite
def cases(draw, orders=(2, 4, 6, 8, 10)):
    """A weighted uniform hypergraph, a vector and signs."""
    m = draw(st.sampled_from(orders))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = m + draw(st.integers(0, 4))
    edges = [rng.permutation(n)[:m] for _ in range(draw(st.integers(1, 8)))]
    h = hw.Hypergraph.from_edges(edges, rng.uniform(0.5, 2, len(edges)), range(n))
    return h, rng.normal(size=n), rng.choice([-1, 1], n)


def slow_zeta(v):
    m = len(v)
    return sum((2 * sum(half) - sum(v)) ** m for half in combinations(v, m // 2))


@pytest.mark.parametrize("m", [2, 4, 6, 10])
def test_zeta_is_its_definition(m):
    rows = np.random.default_rng(m).normal(size=(3, m))
    assert hs.zeta(rows) == pytest.approx([slow_zeta(row) for row in rows])
    assert hs.zeta(rows[0]) == pytest.approx(slow_zeta(rows[0]))


@given(cases(orders=(2, 4)))
def test_forms_are_sums_over_ordered_edges(case):
    h, v, y = case
    m = h.edge_sizes[0]
    ordered = [(h.weights[e], list(p)) for e in h.edges for p in permutations(h.members(e))]
    signed = sum(w * slow_zeta((y * v)[p]) for w, p in ordered) / factorial(m) / comb(m, m // 2)
    assert hs.laplacian_form(h, v, signs=y) == pytest.approx(signed)
    assert hs.adjacency_form(h, v) == pytest.approx(sum(w * v[p].prod() for w, p in ordered))


@given(cases(orders=(2,)))
def test_order_two_is_the_graph_laplacian(case):
    h, v, _ = case
    laplacian = np.diag(h.degrees) - h.clique_expansion().toarray()
    assert hs.laplacian_form(h, v) == pytest.approx(v @ laplacian @ v)
    assert hs.degree_form(h, v) == pytest.approx(h.degrees @ v**2)
    assert hs.lambda_2(h).value == pytest.approx(np.linalg.eigvalsh(laplacian)[1])


@given(cases())
def test_the_least_eigenvalue_is_zero_at_the_signs(case):
    h, v, y = case
    assert hs.laplacian_form(h, np.ones(len(v))) == hs.laplacian_form(h, y, signs=y) == 0
    assert hs.laplacian_form(h, v) > 0
    assert hs.laplacian_form(h, v, signs=y) > 0


@given(cases(), st.sampled_from([-3.0, 0.5, 1e-200, 1e200]))
def test_the_quotient_ignores_scale(case, scale):
    h, v, _ = case
    quotient = hs.laplacian_form(h, v) / np.linalg.norm(v) ** h.edge_sizes[0]
    assert hs.rayleigh_quotient(h, scale * v) == pytest.approx(quotient)


@given(cases(), st.floats(-3, 3))
def test_a_shift_never_raises_the_quotient(case, shift):
    h, v, y = case
    plain, signed = v - v.mean(), v - y * (y @ v) / len(v)
    slack = 1 + 1e-9
    assert slack * hs.rayleigh_quotient(h, plain) >= hs.rayleigh_quotient(h, plain + shift)
    assert slack * hs.rayleigh_quotient(h, signed, y) >= hs.rayleigh_quotient(h, signed * y + shift)


@pytest.mark.parametrize(("m", "sign"), [(2, -1), (6, -1), (4, 1), (8, 1)])
def test_l_is_d_minus_a_unless_four_divides_m(m, sign):
    edge, v = [range(m)], np.random.default_rng(m).normal(size=m)

    def coefficient_of_the_product(form):
        return np.mean([prod(s) * form(edge, s) for s in product([-1, 1], repeat=m)])

    assert coefficient_of_the_product(hs.degree_form) == pytest.approx(0, abs=1e-6)
    assert coefficient_of_the_product(hs.laplacian_form) == pytest.approx(sign * factorial(m))
    whole = hs.degree_form(edge, v) + sign * hs.adjacency_form(edge, v)
    assert hs.laplacian_form(edge, v) == pytest.approx(whole)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hs.zeta([1, 2, 3]), "even size"),
        (lambda: hs.laplacian_form([range(200_000)], [0]), "from 2 to 20, not 200,000"),
        (lambda: hs.laplacian_form([[0, 1], [0, 1, 2, 3]], [0] * 4), "sizes 2, 4"),
        (lambda: hs.laplacian_form([], []), "no edges"),
        (lambda: hs.laplacian_form([[0, 1]], [1, 2, 3]), "2 finite numbers"),
        (lambda: hs.laplacian_form([[0, 1]], [1, 2], signs=[1, 0]), "signs must"),
        (lambda: hs.rayleigh_quotient([[0, 1]], [0, 0]), "zero vector"),
        (lambda: hs.lambda_2(hw.Hypergraph.from_edges([[0, 1]], [-1])), "edge 0 has a negative"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hw.InputError, match=message):
        call()
