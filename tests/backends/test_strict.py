"""The verbs run on a back end whose arrays are not NumPy's, and give the same answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from strict import StrictArray

import hyperweft as hw

PLANTED = hw.generators.planted_partition(900, 3_000, 3).hypergraph
CHAIN = hw.Hypergraph.from_edges([[v, v + 1] for v in range(1_500)])


def on_both(job, solver):
    with hw.use_backend("strict"):
        strict = job()
    assert (strict.parameters["backend"], strict.parameters["solver"]) == ("strict", solver)
    return strict, job()


@pytest.mark.parametrize("misuse", [np.asarray, np.sum, np.sqrt, len, np.ones((2, 2)).__matmul__])
def test_the_array_is_strict(misuse):
    with pytest.raises(TypeError):
        misuse(StrictArray(np.ones((2, 2)))) + 1


def test_spectral(strict_backend):
    strict, usual = on_both(lambda: hw.cluster(PLANTED, 3, "spectral"), "chebyshev")
    assert_array_equal(strict.labels, usual.labels)


@pytest.mark.parametrize(("h", "solver"), [(PLANTED, "chebyshev"), (CHAIN, "lobpcg")])
def test_embed(strict_backend, h, solver):
    strict, usual = on_both(lambda: hw.embed(h), solver)
    assert_allclose(strict.coordinates, usual.coordinates, atol=1e-5)


@pytest.mark.parametrize(
    ("h", "alpha", "solver"),
    [(PLANTED, 0.9, "cg"), (CHAIN, 0.9, "cg"), (CHAIN, 1 - 1e-6, "preconditioned cg")],
)
def test_spread(strict_backend, h, alpha, solver):
    known = {0: "a", 1: "a", 898: "b"}
    strict, usual = on_both(lambda: hw.label(h, known, method="spread", alpha=alpha), solver)
    assert_allclose(strict.scores, usual.scores, atol=1e-4 * usual.scores.max())
    assert np.mean(strict.labels == usual.labels) > 0.99
