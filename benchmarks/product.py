"""The block product beside the rate at which this machine can read rows at random."""

import timeit

import numpy as np

import hyperweft as hw
from benchmarks.harness import Job, baselines
from hyperweft.backends.jit import kernel, prefetch
from hyperweft.backends.lanes import aligned_zeros
from hyperweft.basics.threads import in_parallel, slices, thread_count
from hyperweft.operators.laplacian import Laplacian

COLUMNS = 8


def run() -> None:
    for exponent in (7, 8):
        h = hw.Hypergraph.from_incidence(baselines().planted(10**exponent)[0])
        operator = Laplacian.of(h).operator()
        block = np.ones((h.n_vertices, COLUMNS), np.float32)
        out = np.empty_like(block)
        ours = fastest(lambda o=operator, b=block, out=out: o.apply(b, out))
        # A product reads a vertex's row for each pin, and then an edge's.
        least = sum(random_reads(rows, h.n_pins) for rows in (h.n_vertices, h.n_edges))
        rate = 2 * h.n_pins / 1e6
        print(
            f"10^{exponent} pins, {COLUMNS} columns: {ours:.3f} s, {rate / ours:,.0f} million "
            f"rows a second; bare reads {rate / least:,.0f} million: {least / ours:.0%} of that"
        )


def random_reads(rows: int, count: int) -> float:
    """Seconds to read one number from each of `count` rows, at the best prefetch distance."""
    table = aligned_zeros((rows, COLUMNS), np.dtype(np.float32))
    table += 1
    picks = np.random.default_rng(0).integers(rows, size=count, dtype=np.uint32)
    parts = [picks[part] for part in slices(count, thread_count())]
    return min(
        fastest(lambda ahead=ahead: in_parallel(lambda part: _read(table, part, ahead), parts))
        for ahead in (16, 32, 64, 128, 256)
    )


def fastest(job: Job) -> float:
    return min(timeit.repeat(job, number=1, repeat=4))


@kernel
def _read(table: np.ndarray, picks: np.ndarray, ahead: int) -> float:
    total, later = 0.0, picks[ahead:]
    for i in range(len(later)):
        prefetch(table, later[i])
        total += table[picks[i], 0]
    return total
