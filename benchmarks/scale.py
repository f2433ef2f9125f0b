"""Clustering 10⁸ pins: time beside the SciPy script, and memory above the input."""

import hyperweft as hw
from benchmarks.harness import baselines, peak_bytes, race


def run() -> None:
    peers = baselines()
    hw.cluster(peers.planted(10**6)[0], 8, "spectral")
    incidence, truth = peers.planted(10**8)
    used = peak_bytes(lambda: hw.cluster(incidence, 8, "spectral"))
    print(f"cluster, spectral, 10^8 pins: {used / incidence.nnz:.1f} bytes a pin above the input")
    race(
        "cluster, spectral, k = 8, 10^8 pins",
        lambda: hw.cluster(incidence, 8, "spectral").labels,
        {"SciPy script": lambda: peers.scipy_cluster(incidence, 8)},
        lambda labels: f"ARI {hw.metrics.adjusted_rand_index(truth, labels):.6f}",
        repeats=1,
        warm_up=False,
    )
