"""Chunked and threaded arithmetic against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hyperweft as hw
from hyperweft.solvers import blocks


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_arithmetic_across_chunks(dtype):
    rng = np.random.default_rng(0)
    (a, b), small = rng.random((2, 70_001, 5)).astype(dtype), rng.random((5, 5))
    expected = (3 * a @ small + 2 * b - b @ small).astype(float)
    with hw.use_threads(3):
        blocks.transform(a, small)
        blocks.add_multiple(a, 2, b, keep=3)
        blocks.subtract_product(a, b, small)
        assert_allclose(a, expected, atol=1e-5)
        assert_allclose(blocks.gram(a, b), expected.T @ b, rtol=1e-4)
        assert blocks.inner(a, b) == pytest.approx(np.vdot(expected, b), rel=1e-5)
    assert a.dtype == dtype
