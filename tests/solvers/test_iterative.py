"""The eigensolvers and conjugate gradients on dense matrices whose spectrum is known."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from strict import StrictBlocks

from hyperweft import ConvergenceError
from hyperweft.solvers import blocks as numpy_blocks
from hyperweft.solvers.eigen import smallest_eigenpairs
from hyperweft.solvers.linear import conjugate_gradients
from hyperweft.solvers.operator import ROUGH_ERROR
from hyperweft.solvers.ritz import orthonormalise

N = 200
BASIS = np.linalg.qr(np.random.default_rng(0).normal(size=(N, N)))[0]
NULL = BASIS[:, :1]


@dataclass
class Dense:
    """An `Operator` with the eigenvalue 0 and then `values`. `noise` spoils each product."""

    values: np.ndarray
    blocks: object
    precision: type = np.float32
    noise: float = 0.0
    support = np.ones(N, bool)
    upper_bound = 1.0

    def __post_init__(self):
        self.matrix = (BASIS[:, 1:] * self.values) @ BASIS[:, 1:].T
        self.rng = np.random.default_rng(0)

    def apply(self, block, out=None, *, scale=1.0, shift=0.0, carry=0.0, rough=False):
        entries = self.blocks.get(block)
        image = scale * self.matrix @ entries + shift * entries
        image += self.noise * np.abs(entries).max() * self.rng.normal(size=image.shape)
        if rough:
            sizes = ROUGH_ERROR / 4 * abs(scale) * np.linalg.norm(entries, axis=0) / N**0.5
            image += sizes * self.rng.normal(size=image.shape)
        out = self.blocks.zeros(block.shape, block.dtype) if out is None else out
        self.blocks.add_multiple(out, 1.0, self.blocks.put(image, block.dtype), keep=carry)
        return out

    def preconditioner(self, shift=0.0):
        inverse = np.linalg.inv(self.matrix + (3 * shift + 1e-6) * np.eye(N))
        return lambda block: self.blocks.put(inverse @ self.blocks.get(block), block.dtype)


@pytest.fixture(params=[numpy_blocks, StrictBlocks()], ids=["numpy", "strict"])
def blocks(request):
    return request.param


@pytest.mark.parametrize(
    ("values", "solver"),
    [
        (np.linspace(0.1, 1, N - 1), "chebyshev"),
        (np.append([0.2] * 3, np.linspace(0.5, 1, N - 4)), "chebyshev"),
        (np.geomspace(1e-6, 1, N - 1), "lobpcg"),
    ],
    ids=["spread out", "repeated", "crowded"],
)
@pytest.mark.parametrize("tolerance", [1e-3, 1e-7])
def test_eigenvectors_lie_within_the_tolerance(blocks, values, solver, tolerance):
    pairs = smallest_eigenpairs(Dense(values, blocks), 3, NULL, tolerance, np.random.default_rng(0))
    assert pairs.solver == solver
    assert_allclose(pairs.values, values[:3], rtol=tolerance)
    assert np.linalg.norm(np.delete(BASIS, [1, 2, 3], 1).T @ pairs.vectors, 2) < 3 * tolerance


@pytest.mark.parametrize(
    ("shift", "tolerance", "solver"),
    [(0.1, 1e-4, "cg"), (0.1, 1e-12, "cg"), (1e-7, 1e-8, "preconditioned cg")],
)
@pytest.mark.parametrize("null", [None, NULL], ids=["whole", "deflated"])
def test_the_true_residual_meets_the_tolerance(blocks, shift, tolerance, solver, null):
    operator = Dense(np.geomspace(1e-7, 1, N - 1), blocks)
    sources = np.random.default_rng(1).normal(size=(N, 3))
    solution = conjugate_gradients(operator, shift, sources.copy(), tolerance, null)
    residuals = sources - operator.matrix @ solution.values - shift * solution.values
    assert solution.solver == solver
    assert np.linalg.norm(residuals) < 1.1 * tolerance * np.linalg.norm(sources)
    assert_allclose(solution.residuals, residuals, atol=tolerance)


def test_an_unconverged_answer_is_never_returned(monkeypatch):
    monkeypatch.setattr("hyperweft.solvers.eigen.MAX_PRODUCTS", 300)
    operator = Dense(np.linspace(0.1, 1, N - 1), numpy_blocks, noise=1e-5)
    with pytest.raises(ConvergenceError, match="eigenvectors"):
        smallest_eigenpairs(operator, 3, NULL, 1e-8, np.random.default_rng(0))
    with pytest.raises(ConvergenceError, match="linear solver"):
        conjugate_gradients(operator, 0.1, BASIS[:, :2], 1e-10)


def test_nearly_dependent_columns_become_orthonormal(blocks):
    columns = BASIS[:, :1] + BASIS[:, 1:2] + 1e-6 * BASIS[:, 2:6]
    block = blocks.put(columns.copy(), float)
    orthonormalise(blocks, block, blocks.put(NULL, float))
    found = blocks.get(block)
    assert_allclose(found.T @ found, np.eye(4), atol=1e-6)
    assert_allclose(NULL.T @ found, 0, atol=1e-9)
    assert_allclose(found @ (found.T @ columns), columns - NULL, atol=1e-8)
