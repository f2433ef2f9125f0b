"""The default `cluster` on networks: accuracy with k not given, false claims, speed and memory."""

import time

import numpy as np

import hyperweft as hw
from benchmarks.datasets import load
from benchmarks.harness import peak_bytes, race, shared_module

SEEDS = range(3)
REAL = (
    "contact-high-school",
    "contact-primary-school",
    "email-Eu-core",
    "coauthorship-cora",
    "coauthorship-dblp",
    "cocitation-citeseer",
    "cocitation-cora",
    "cocitation-pubmed",
    "walmart-trips",
)
ari = hw.metrics.adjusted_rand_index


def run() -> None:
    for part in (planted, nulls, real, features, large):
        part()


def planted(with_peers: bool = True) -> None:
    networks = shared_module("networks")
    peers = (networks.leiden, networks.infomap, networks.bethe_hessian) if with_peers else ()
    methods, rows = [lambda incidence: hw.cluster(incidence).labels, *peers], []
    print("ARI: hyperweft", *(peer.__name__ for peer in peers))
    for name, case in networks.CASES.items():
        draws = [case(seed) for seed in SEEDS]
        rows.append([np.mean([ari(truth, f(data)) for data, truth in draws]) for f in methods])
        _print(name, rows[-1])
    _print("mean", np.mean(rows, axis=0))


def nulls() -> None:
    networks = shared_module("networks")
    for name, draw in {
        "stray=1": lambda seed: networks.communities([20] * 100, 10, 1, seed),
        "signal=0.5": lambda seed: networks.sparse_blocks(6000, 2, 3, 0.5, seed),
        "lift=1": lambda seed: networks.baskets(150, 5, 10000, 1, seed),
    }.items():
        none = sum(hw.cluster(draw(seed)[0]).verdict == "none" for seed in range(20))
        print(f"  {name:<24}no structure in {none} of 20", flush=True)


def real(with_peers: bool = True) -> None:
    print("ARI on the largest components: k chosen, k given", "Leiden" * with_peers)
    rows = []
    for name in REAL:
        data = load(name).largest_component()
        row = [
            np.mean(
                [ari(data.truth, hw.cluster(data.data, k, random_state=s).labels) for s in SEEDS]
            )
            for k in (None, data.n_classes)
        ]
        if with_peers:
            row.append(ari(data.truth, shared_module("networks").leiden(data.data)))
        rows.append(row)
        _print(name, row)
    _print("mean", np.mean(rows, axis=0))


def features() -> None:
    print("ARI on whole networks with features, k given")
    for name in ("coauthorship-cora", "cocitation-citeseer"):
        data = load(name)
        results = (
            hw.cluster(data.data, data.n_classes, features=data.features, random_state=seed)
            for seed in SEEDS
        )
        _print(name, [np.mean([ari(data.truth, result.labels) for result in results])])


def large() -> None:
    networks = shared_module("networks")
    hw.cluster(networks.communities([50] * 3000, 10, 0.3)[0])  # Loads the kernels.
    incidence, truth = networks.communities([50] * 20000, 10, 0.3)
    start, peak = time.perf_counter(), peak_bytes(lambda: hw.cluster(incidence))
    print(f"{peak / incidence.nnz:.0f} bytes a pin, in {time.perf_counter() - start:.1f} s")
    race(
        "20,000 communities, 10^7 pins",
        lambda: hw.cluster(incidence).labels,
        {"NetworKit": lambda: networks.map_equation(incidence)},
        lambda labels: f"ARI {ari(truth, labels):.4f}",
        repeats=1,
        warm_up=False,
    )


def _print(name: str, scores: list[float]) -> None:
    print(f"  {name:<24}", *(f"{score:.3f}" for score in scores), flush=True)
