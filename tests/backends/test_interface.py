"""One suite for every back end, against dense matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components, shortest_path

import hyperweft as hw
from hyperweft.backends.choice import backend_for
from hyperweft.backends.numba_backend import NumbaBackend
from hyperweft.backends.sharded_backend import Shard, ShardedBackend
from hyperweft.core.pins import number_by_size
from hyperweft.sharding.source import pool_for


@pytest.fixture(params=["scipy", "scipy, by edge", "numba", "numba, by edge", "disk", "dask"])
def case(request, monkeypatch):
    """A back end split among threads or shards, on pins with empty rows and columns; and H."""
    monkeypatch.setattr("hyperweft.backends.numba_backend.PINS_PER_THREAD", 8)
    dense = (np.random.default_rng(0).random((40, 31)) < 0.06).astype(float)
    dense[[0, -1]] = dense[:, [0, -1]] = 0
    name, _, by_edge = request.param.partition(", ")
    if name in ("disk", "dask"):
        if name == "dask":
            request.getfixturevalue("client")
        pool = pool_for("1GB" if name == "disk" else None)
        parts = np.split(dense, [1, 7, 7, 15, 24], axis=1)
        backends = [NumbaBackend(hw.Hypergraph.from_incidence(part).pins) for part in parts]
        yield ShardedBackend(pool, [pool.submit(Shard, each) for each in backends]), dense
        return
    h = hw.Hypergraph.from_incidence(dense.T if by_edge else dense)
    with hw.use_threads(3), hw.use_backend(name):
        yield backend_for((h.dual() if by_edge else h).pins), dense


def random(*shape):
    return np.random.default_rng(shape).random(shape) + 0.1


@pytest.mark.parametrize("columns", [(), (3,), (19,)])
def test_sums(case, columns):
    backend, dense = case
    assert_array_equal(backend.edge_sizes(), dense.sum(axis=0))
    assert_allclose(backend.edge_sums(random(40, *columns)), dense.T @ random(40, *columns))
    assert_allclose(backend.vertex_sums(random(31, *columns)), dense @ random(31, *columns))


@pytest.mark.parametrize(("columns", "dtype"), [(1, "f8"), (7, "f8"), (7, "f4"), (19, "f4")])
@pytest.mark.parametrize("carry", [0, -1.5])
def test_product(case, columns, dtype, carry):
    backend, dense = case
    diagonal, scales, weights = random(40), random(40)[::-1], random(31)
    matrix = np.diag(diagonal) - np.outer(scales, scales) * ((dense * weights) @ dense.T)
    block = random(40, columns).astype(dtype)
    out = np.full_like(block, 2 if carry else np.nan)
    backend.product(diagonal, scales, weights)(block, out, 3, 0.5, carry)
    expected = 3 * matrix @ block + 0.5 * block + 2 * carry
    assert_allclose(out, expected, atol=100 * np.finfo(dtype).eps * np.abs(expected).max())


def test_gram_on_either_side_and_on_a_part(case):
    backend, dense = case
    part = np.arange(3, 40, 2)
    assert_allclose(backend.gram(random(31)), (dense * random(31)) @ dense.T)
    if backend.local:
        assert_allclose(backend.dual().gram(random(40)), (dense.T * random(40)) @ dense)
    assert_allclose(backend.restricted(part).gram(np.ones(31)), dense[part] @ dense[part].T)


def test_components_and_nearest_use_only_the_usable_edges(case):
    backend, dense = case
    usable = np.arange(31) % 4 > 0
    graph = dense[:, usable] @ dense[:, usable].T
    expected = number_by_size(connected_components(graph)[1])
    assert_array_equal(number_by_size(backend.components(usable)), expected)
    sources, hops = np.array([3, 11, 20]), shortest_path(graph, unweighted=True)
    nearest, least = backend.nearest(sources, usable), hops[sources].min(axis=0)
    assert_array_equal(nearest >= 0, np.isfinite(least))
    assert_array_equal(hops[nearest[nearest >= 0], nearest >= 0], least[nearest >= 0])


@pytest.mark.parametrize("count", [3, 300])
def test_cuts(case, count):
    backend, dense = case
    labels = np.random.default_rng(1).choice([-1, 0, 1, count - 1], 40)
    inside = (labels == np.arange(count)[:, None]) @ dense
    expected = (inside * (dense.sum(axis=0) - inside)) @ random(31)
    assert_allclose(backend.cuts(labels, count, random(31)), expected)


def test_the_approximate_inverse_is_close(case):
    backend, dense = case
    conductances, ground = random(31), np.full(40, 1e-4)
    couplings = conductances / np.maximum(dense.sum(axis=0), 1)
    matrix = np.diag(dense @ conductances + ground) - (dense * couplings) @ dense.T
    values = np.linalg.eigvals(backend.approximate_inverse(conductances, ground)(matrix)).real
    assert (0.2 if backend.local else 0) < values.min() < values.max() < 5
    assert np.linalg.cond(matrix) > 1e4


def test_sum_over_shards(case):
    backend, dense = case

    def weighted_sums(shard, weights, values):
        return shard.vertex_sums(weights * shard.edge_sums(values)), weights.sum()

    sums, total = backend.sum_over_shards(weighted_sums, (random(31),), random(40))
    assert_allclose(sums, dense @ (random(31) * (dense.T @ random(40))))
    assert total == pytest.approx(random(31).sum())
