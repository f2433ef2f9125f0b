"""Threads, forks, cache folders and imports."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hyperweft as hw


@pytest.fixture(scope="module")
def large():
    return hw.generators.planted_partition(2_000, 40_000, 8).hypergraph


def solve(h):
    result = hw.cluster(h, 8, "spectral")
    assert result.parameters["backend"] == "numba"
    return np.append(result.labels, result.eigenvalues)


def test_the_thread_count_does_not_change_a_bit(large):
    with hw.use_threads(1):
        alone = solve(large)
    with hw.use_threads(5):
        assert_array_equal(solve(large), alone)


def test_several_threads_at_once(large):
    operator, blocks = hw.laplacian(large), np.random.default_rng(0).random((8, 2_000, 3))
    with ThreadPoolExecutor(4) as pool:
        results, products = pool.map(solve, [large] * 4), pool.map(operator.dot, blocks)
    assert_array_equal(list(results), [solve(large)] * 4)
    assert_array_equal(list(products), [operator @ block for block in blocks])


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork(large):
    expected = solve(large)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(solve, [large]).get(120), expected)


def run(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_with_no_writable_cache_folder():
    # Permissions do not bind the superuser, so the refusal is staged where Numba probes.
    program = """
import tempfile
def refuse(*args, **options): raise PermissionError
tempfile.TemporaryFile = refuse
import hyperweft as hw
from hyperweft.backends import kernels
with hw.use_backend("numba"):
    print(*hw.stationary_distribution(hw.Hypergraph.from_edges([[0, 1], [1, 2]])))
print(kernels.gather.stats.cache_path)
"""
    assert run(program) == ["0.25", "0.5", "0.25", "None"]


def test_small_linear_jobs_import_nothing_heavy():
    program = """
import sys, hyperweft as hw
h = hw.generators.planted_partition(900, 3000, 3).hypergraph
hw.cluster(h, 3, "spectral"), hw.embed(h), hw.label(h, {0: "a", 1: "b"}, method="spread")
print(*{"numba", "sklearn", "pandas", "scipy"} & set(sys.modules))
"""
    assert run(program) == ["scipy"]
