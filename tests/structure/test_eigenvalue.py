from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import hyperweft as hw
from hyperweft import structure as hs
from hyperweft.structure import quotients
from hyperweft.structure.forms import laplacian_with_gradient
from hyperweft.structure.uniform import Uniform


def random_edges(n, m, count):
    rng = np.random.default_rng(n)
    return [rng.permutation(n)[:m] for _ in range(count)]


@pytest.mark.parametrize(("n", "m"), [(5, 4), (7, 4), (7, 6)])
def test_the_bounds_enclose_a_dense_sample_of_the_sphere(n, m):
    edges = random_edges(n, m, 9)
    found = hs.lambda_2(edges)
    sample = np.random.default_rng(0).normal(size=(20_000, n))
    sample -= sample.mean(axis=1, keepdims=True)
    sample /= np.linalg.norm(sample, axis=1, keepdims=True)
    lowest = sample[hs.zeta(sample[:, edges]).sum(axis=1).argmin()]
    assert 0 < found.lower < found.upper <= hs.rayleigh_quotient(edges, lowest)
    assert found.witness.sum() == pytest.approx(0, abs=1e-12)
    assert hs.rayleigh_quotient(edges, found.witness) == pytest.approx(found.upper)
    with pytest.raises(hw.InputError, match="only bounds are known"):
        _ = found.value


def test_the_gradient_is_the_slope():
    edges, v = random_edges(8, 6, 9), np.linspace(-1, 1, 8) ** 3
    slope = approx_fprime(v, lambda x: hs.laplacian_form(edges, x))
    assert laplacian_with_gradient(Uniform(edges), v)[1] == pytest.approx(slope, rel=1e-4)


def test_separate_parts_give_zero():
    edges = ["abcd", "efgh"]
    found = hs.lambda_2(map(list, edges))
    assert found.value == hs.laplacian_form(map(list, edges), found.witness) == 0


def test_past_the_dense_limit_only_the_upper_bound_is_sharp(monkeypatch):
    edges = random_edges(40, 2, 150)
    truth = hs.lambda_2(edges).value
    monkeypatch.setattr(quotients, "MAX_DENSE", 10)
    found = hs.lambda_2(edges)
    assert not found.exact
    assert found.upper == pytest.approx(truth)


def test_the_papers_cheeger_inequality_fails_on_five_vertices():
    complete = list(combinations(range(5), 2))
    phi, eigenvalue = hs.expansion(complete).value, hs.lambda_2(complete).value
    assert (phi, eigenvalue) == pytest.approx((3, 5))
    assert eigenvalue < phi**2
