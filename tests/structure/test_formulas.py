import math

import pytest
from scipy.stats import binom

import hyperweft as hw
from hyperweft import structure as hs


@pytest.mark.parametrize(("phi", "n", "m", "edges"), [(50, 100, 2, 4950), (20, 10, 6, 210)])
def test_epsilon_1_is_the_papers_formula(phi, n, m, edges):
    signal = 0.8**2 * phi ** (2 * m)
    first = 2 * n**m * math.exp(-signal / (8 * n**m * max(edges, n ** (m - 1))))
    for as_proved, factor in (False, 0.9), (True, 0.09):
        found = hs.epsilon_1(phi, n, 0.1, order=m, n_edges=edges, as_proved=as_proved)
        assert found == pytest.approx(first + 16 * factor * edges / signal, rel=1e-9, abs=0)


def test_epsilon_1_at_the_extremes():
    assert hs.epsilon_1(0, 10, 0.1, order=6, n_edges=210) == math.inf
    assert hs.epsilon_1(1e40, 10**6, 0.1, order=10, n_edges=10**9) == 0
    with pytest.raises(hw.InputError, match="p must be a probability"):
        hs.epsilon_1(1, 10, 0.7, order=6, n_edges=210)


@pytest.mark.parametrize("n", [1, 10, 201])
@pytest.mark.parametrize("q", [0, 0.2, 0.45])
def test_epsilon_2_bounds_the_chance_of_a_wrong_vote(n, q):
    assert binom.sf(math.ceil(n / 2) - 1, n, q) <= hs.epsilon_2(n, q) < 1


def test_reference_values():
    assert hs.epsilon_2(10, 0.25) == pytest.approx(math.exp(-1.25))
    assert hs.expander_degree(100, 2) == pytest.approx(146.491, abs=1e-3)
