import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der

from hyperweft.solvers.quasi_newton import QuasiNewton


def descend(function, gradient, start, memory, steps, precondition=np.copy):
    search = QuasiNewton(start, memory)
    for _ in range(steps):
        if search.stalled or np.abs(slope := gradient(search.trial)).max() < 1e-9:
            break
        search.tell(function(search.trial), slope, precondition)
    return search.trial


def test_it_follows_a_curved_valley():
    assert_allclose(descend(rosen, rosen_der, np.zeros(6), 5, 200), 1, atol=1e-6)


@pytest.mark.parametrize("memory", [0, 5])
def test_an_exact_preconditioner_takes_one_step(memory):
    scales = np.geomspace(1, 1e8, 20)
    problem = lambda x: scales @ x**2 / 2, lambda x: scales * x, np.ones(20)
    assert_allclose(descend(*problem, memory, 1, lambda slope: slope / scales), 0, atol=1e-12)
