import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from truth import KINDS, hypergraphs, random_hypergraph

import hyperweft as hw
from hyperweft.operators.energies.dirichlet import DirichletSum
from hyperweft.operators.laplacian import Laplacian


@given(hypergraphs(), st.sampled_from(KINDS), st.sampled_from([1, 1.5, 3]))
def test_a_batch_gives_each_points_value_and_gradient(h, kind, p):
    points = np.random.default_rng(0).standard_normal((3, h.n_vertices))
    measures = DirichletSum(Laplacian.of(h, kind), p).measure(list(points), [1e-7] * 3)
    for point, measure in zip(points, measures, strict=True):
        value, gradient = hw.calculus.dirichlet_sum_and_gradient(h, point, p, kind)
        assert measure.value == pytest.approx(value, abs=1e-6)
        assert_allclose(measure.gradient, gradient, atol=1e-7)


@pytest.mark.parametrize("p", [1, 1.5, 3])
def test_gauss_jacobi_divides_by_the_diagonal_of_the_papers_operator(p):
    h, point = random_hypergraph(12, 40), np.random.default_rng(0).standard_normal(12)
    (measure,) = DirichletSum(Laplacian.of(h, "saito"), p).measure([point], [0], diagonals=True)
    matrix = hw.calculus.p_laplacian_operator(h, point, p, "saito") @ np.eye(12)
    assert_allclose(measure.diagonal, p * matrix.diagonal())


@pytest.mark.parametrize("p", [1, 1.5])
def test_the_smoothed_energy_has_the_gradient_that_it_reports(p):
    h = random_hypergraph(12, 40)
    point, step = np.random.default_rng(0).standard_normal((2, 12)) * [[1], [1e-6]]
    width = np.median(hw.calculus.gradient_norm(h, point))
    points = [point, point + step, point - step]
    here, above, below = DirichletSum(Laplacian.of(h), p).measure(points, [width] * 3)
    assert here.gradient @ step == pytest.approx((above.value - below.value) / 2, rel=1e-5)
    assert here.slack > 0
