import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose

from hyperweft.solvers.stationary import stationary


def test_tiny_masses_are_accurate_and_each_class_adds_up_to_one():
    """Two chains that drift towards their first state, whose masses halve from there."""
    n = 25
    chain = np.eye(n, k=1) / 3 + 2 * np.eye(n, k=-1) / 3
    chain += np.diag(1 - chain.sum(axis=1))
    exits = sp.csr_array(sp.block_diag([chain, chain]))
    found = stationary(lambda masses: masses @ exits, np.repeat([0, 1], n), np.ones(2 * n))
    masses = 0.5 ** np.arange(n)
    assert_allclose(found, np.tile(masses / masses.sum(), 2), rtol=1e-7)
