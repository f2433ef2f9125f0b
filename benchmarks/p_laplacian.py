"""The non-linear methods beside the linear ones that they extend."""

from functools import partial

import numpy as np

import hyperweft as hw
from benchmarks import datasets
from benchmarks.harness import baselines, race

ALPHA = 0.9
MU = (1 - ALPHA) / ALPHA


def run() -> None:
    for pins in (10**5, 10**7):
        _labelling(pins)
    _cuts()


def _labelling(pins: int) -> None:
    incidence, classes = baselines().planted(pins)
    chosen = np.random.default_rng(0).choice(len(classes), len(classes) // 100, replace=False)
    known = dict(zip(chosen.tolist(), classes[chosen].tolist(), strict=True))
    ours = partial(hw.label, incidence, known, method="p-laplacian", p=1.5, mu=MU)
    seconds = race(
        f"label, p = 1.5, {pins:,} pins, 1% known",
        ours,
        {"spread, same μ": partial(hw.label, incidence, known, method="spread", alpha=ALPHA)},
        lambda result: f"error {np.mean(result.labels != classes):.4f}, {result.iterations} passes",
    )
    multiple = seconds["hyperweft"] / seconds["spread, same μ"]
    print(f"  {multiple:.1f}× the time of spread")


def _cuts() -> None:
    mushroom = datasets.table("mushroom", as_published=True)
    cluster = partial(hw.cluster, hw.Hypergraph.from_table(mushroom.data, columns="category"), 2)
    race(
        "cluster mushroom, p-spectral with p chosen",
        partial(cluster, "p-spectral"),
        {
            "p = 1.5": partial(cluster, "p-spectral", p=1.5),
            "total-variation": partial(cluster, "total-variation"),
            "spectral": partial(cluster, "spectral"),
        },
        lambda result: (
            f"Ncut {result.ncut:.4f}, "
            f"error {hw.metrics.matching_error(mushroom.truth, result.labels):.4f}"
        ),
    )
