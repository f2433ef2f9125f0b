"""Whether ten times the pins cost ten times the time and memory, for each way in."""

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

import hyperweft as hw
from benchmarks.harness import Job, baselines, peak_bytes

SIZES = (10**6, 10**7)


def run() -> None:
    print(f"{'':<28}" + "".join(f"{f'{pins:,} pins':>30}" for pins in SIZES))
    for name in jobs(10**4):
        # A fresh process has no freed memory to reuse.
        command = [sys.executable, "-m", "benchmarks.growth", name]
        cells = (subprocess.check_output([*command, str(pins)], text=True) for pins in SIZES)
        print(f"  {name:<26}{''.join(cells)}", flush=True)


def jobs(pins: int) -> dict[str, Callable[[], Job]]:
    """For each name, a function that prepares the input and gives the job."""
    incidence, truth = baselines().planted(pins)
    known = dict(enumerate(truth[: len(truth) // 100].tolist()))

    def from_names() -> Job:
        by_edge, names = incidence.T.tocsr(), np.array([f"v{i}" for i in range(len(truth))], object)
        edges = [each.tolist() for each in np.split(names[by_edge.indices], by_edge.indptr[1:-1])]
        return lambda: hw.Hypergraph.from_edges(edges)

    def on_chain() -> Job:
        edges = np.arange(pins // 10)[:, None] + np.arange(10)
        return lambda: hw.cluster(hw.Hypergraph.from_edges(edges), 4, "spectral")

    def with_pin_weights(method: str = "auto") -> Job:
        incidence.data = np.random.default_rng(0).uniform(1, 3, incidence.nnz)
        return lambda: hw.cluster(
            hw.Hypergraph.from_incidence(incidence, pin_weights=True), 8, method
        )

    def call(function: Callable, *arguments: object, **options: object) -> Callable[[], Job]:
        return lambda: lambda: function(incidence, *arguments, **options)

    return {
        "from_edges, string ids": from_names,
        "embed": call(hw.embed, 7),
        "cluster, spectral": call(hw.cluster, 8, "spectral"),
        "cluster, default": call(hw.cluster, 8),
        "cluster, p-spectral, k = 2": call(hw.cluster, 2, "p-spectral", p=1.5),
        "cluster, a chain": on_chain,
        "cluster, pin weights": with_pin_weights,
        "the same, spectral": lambda: with_pin_weights("spectral"),
        "label, spread": call(hw.label, known, method="spread"),
        "label, default": call(hw.label, known),
        "label, p = 1.5": call(hw.label, known, method="p-laplacian", p=1.5, mu=1 / 9),
    }


def _measure(name: str, pins: int) -> None:
    jobs(3 * 10**5)[name]()()
    job, start = jobs(pins)[name](), time.perf_counter()
    size = peak_bytes(job)
    print(f"{time.perf_counter() - start:10.2f} s {size / pins:5.0f} bytes a pin", end="")


if __name__ == "__main__":
    _measure(sys.argv[1], int(sys.argv[2]))
