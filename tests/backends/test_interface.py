"""One suite for every back end, against dense matrices."""

from typing import NamedTuple

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components, shortest_path

import hyperweft as hw
from hyperweft.backends.choice import backend_for
from hyperweft.backends.flow_backend import FlowBackend, Shares
from hyperweft.backends.interface import Backend
from hyperweft.backends.numba_backend import NumbaBackend
from hyperweft.backends.sharded_backend import Shard, ShardedBackend
from hyperweft.core.pins import Pattern, Pins, number_by_size
from hyperweft.sharding.source import pool_for
from hyperweft.solvers.operator import ROUGH_ERROR

NAMES = "scipy", "scipy, by edge", "numba", "numba, by edge", "disk", "dask", "strict"
NAMES += "flow, scipy", "flow, numba"


class Case(NamedTuple):
    """A back end, and its tails and heads as dense matrices. Without directions both are H."""

    backend: Backend
    tails: np.ndarray
    heads: np.ndarray

    @property
    def dense(self):
        return (self.tails + self.heads) / 2

    def gram(self, weights):
        flows = (self.tails * weights) @ self.heads.T
        return (flows + flows.T) / 2


@pytest.fixture(params=NAMES)
def case(request, monkeypatch, strict_backend):
    """A back end split among threads or shards, on pins with empty rows and columns."""
    monkeypatch.setattr("hyperweft.backends.row_ranges.PINS_PER_THREAD", 8)
    dense = (np.random.default_rng(0).random((40, 31)) < 0.06).astype(float)
    dense[[0, -1]] = dense[:, [0, -1]] = 0
    name, _, by_edge = request.param.partition(", ")
    if name == "flow":
        ends = [each / each.sum(axis=0).clip(min=1e-9) for each in dense * random(2, 40, 31)]
        with hw.use_backend(by_edge):
            yield Case(FlowBackend(*map(shares, ends)), *ends)
    elif name in ("disk", "dask"):
        if name == "dask":
            request.getfixturevalue("client")
        pool = pool_for("1GB" if name == "disk" else None)
        parts = np.split(dense, [1, 7, 7, 15, 24], axis=1)
        backends = [NumbaBackend(hw.Hypergraph.from_incidence(part).pins) for part in parts]
        shards = [pool.submit(Shard, each) for each in backends]
        yield Case(ShardedBackend(pool, shards), dense, dense)
    else:
        h = hw.Hypergraph.from_incidence(dense.T if by_edge else dense)
        with hw.use_threads(3), hw.use_backend(name):
            yield Case(backend_for((h.dual() if by_edge else h).pins), dense, dense)


def shares(dense):
    rows, columns = random(40), random(31)
    matrix = sp.csr_array((dense / rows[:, None] / columns).T)
    return Shares(
        Pins(by_edge=Pattern(matrix.indptr, matrix.indices, 40, matrix.data)), rows, columns
    )


def random(*shape):
    return np.random.default_rng(shape).random(shape) + 0.1


@pytest.mark.parametrize("columns", [(), (3,), (19,)])
def test_sums(case, columns):
    backend, dense = case.backend, case.dense
    assert_allclose(backend.edge_sizes(), dense.sum(axis=0))
    for dtype in (np.float64, np.float32):
        for sums, matrix in (backend.edge_sums, dense.T), (backend.vertex_sums, dense):
            values = random(matrix.shape[1], *columns)
            found = sums(values, dtype)
            assert found.dtype == dtype
            assert_allclose(found, matrix @ values, rtol=10 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("columns", "dtype"), [(1, "f8"), (7, "f8"), (7, "f4"), (19, "f4")])
@pytest.mark.parametrize("carry", [0, -1.5])
def test_product(case, columns, dtype, carry):
    backend, blocks = case.backend, case.backend.blocks
    diagonal, scales, weights = random(40), random(40)[::-1], random(31)
    matrix = np.diag(diagonal) - np.outer(scales, scales) * case.gram(weights)
    block = random(40, columns).astype(dtype)
    out = blocks.put(np.full_like(block, 2 if carry else np.nan), dtype)
    backend.product(diagonal, scales, weights)(blocks.put(block, dtype), out, 3, 0.5, carry, False)
    expected = 3 * matrix @ block + 0.5 * block + 2 * carry
    assert_allclose(
        blocks.get(out), expected, atol=100 * np.finfo(dtype).eps * np.abs(expected).max()
    )


@pytest.mark.parametrize("columns", [3, 19])
def test_a_rough_product_is_within_its_bound(case, columns, monkeypatch):
    monkeypatch.setattr("hyperweft.backends.numba_backend.CACHE_BYTES", 0)
    blocks, matrix, block = case.backend.blocks, case.gram(random(31)), random(40, columns) - 0.6
    out, product = (
        blocks.zeros(block.shape, "f4"),
        case.backend.product(np.zeros(40), np.ones(40), random(31)),
    )
    product(blocks.put(1e-20 * block, "f4"), out, -1, 0, 0, True)
    errors = np.linalg.norm(1e20 * blocks.get(out) - matrix @ block, axis=0)
    assert (errors < ROUGH_ERROR * np.linalg.norm(matrix, 2) * np.linalg.norm(block, axis=0)).all()


def test_no_eigenvalue_is_below_the_skew(case):
    gram, roots = case.gram(random(31)), np.sqrt((case.dense @ random(31)).clip(min=1e-9))
    assert np.linalg.eigvalsh(gram / np.outer(roots, roots))[0] > -case.backend.skew - 1e-12


def test_gram_on_either_side_and_on_a_part(case):
    backend, dense = case.backend, case.dense
    part = np.arange(3, 40, 2)
    assert_allclose(backend.gram(random(31)), case.gram(random(31)))
    if backend.local and backend.factored:
        assert_allclose(backend.dual().gram(random(40)), (dense.T * random(40)) @ dense)
    assert_allclose(backend.restricted(part).gram(np.ones(31)), case.gram(1)[part][:, part])


def test_components_and_nearest_use_only_the_usable_edges(case):
    backend, dense = case.backend, case.dense
    usable = np.arange(31) % 4 > 0
    graph = dense[:, usable] @ dense[:, usable].T
    expected = number_by_size(connected_components(graph)[1])
    assert_array_equal(number_by_size(backend.components(usable)), expected)
    sources, hops = np.array([3, 11, 20]), shortest_path(graph, unweighted=True)
    nearest, least = backend.nearest(sources, usable), hops[sources].min(axis=0)
    assert_array_equal(nearest >= 0, np.isfinite(least))
    assert_array_equal(hops[nearest[nearest >= 0], nearest >= 0], least[nearest >= 0])


@pytest.mark.parametrize("count", [3, 300])
def test_cuts_and_tally(case, count):
    labels = np.random.default_rng(1).choice([-1, 0, 1, count - 1], 40)
    classes, weights = labels == np.arange(count)[:, None], random(31)
    expected = ((classes @ case.tails) * (~classes @ case.heads)) @ weights
    assert_allclose(case.backend.cuts(labels, count, weights), expected, atol=1e-12)

    inside = classes.astype(int) @ (case.dense > 0)
    tally = [(row == j) @ weights * (j > 0) for row in inside for j in range(8)]
    assert_allclose(case.backend.tally(labels, 8 * np.arange(count + 1), weights), tally)


def test_the_approximate_inverse_is_close(case):
    backend, dense = case.backend, case.dense
    conductances, ground = random(31), np.full(40, 1e-5)
    couplings = conductances / dense.sum(axis=0).clip(min=1e-9)
    matrix = np.diag(dense @ conductances + ground) - (dense * couplings) @ dense.T
    solve = backend.approximate_inverse(conductances, ground)
    values = np.linalg.eigvals(backend.blocks.get(solve(backend.blocks.put(matrix, float)))).real
    assert (0.2 if backend.local else 0) < values.min() < values.max() < 5
    assert np.linalg.cond(matrix) > 1e4


def test_sum_over_shards(case):
    backend, dense = case.backend, case.dense

    def weighted_sums(shard, weights, values):
        return shard.vertex_sums(weights * shard.edge_sums(values)), weights.sum()

    sums, total = backend.sum_over_shards(weighted_sums, (random(31),), random(40))
    assert_allclose(sums, dense @ (random(31) * (dense.T @ random(40))))
    assert total == pytest.approx(random(31).sum())
