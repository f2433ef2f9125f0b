"""Spectral `cluster` and spread `label` on planted input, beside the SciPy scripts."""

import numpy as np
import scipy.sparse as sp
from sknetwork.classification import DiffusionClassifier

import hyperweft as hw
from benchmarks.harness import baselines, race


def run() -> None:
    for exponent, repeats in ((5, 9), (6, 5), (7, 3)):
        compare(exponent, repeats)


def compare(exponent: int, repeats: int) -> None:
    peers = baselines()
    incidence, truth = peers.planted(10**exponent)
    race(
        f"cluster, spectral, k = 8, 10^{exponent} pins",
        lambda: hw.cluster(incidence, 8, "spectral").labels,
        {"SciPy script": lambda: peers.scipy_cluster(incidence, 8)},
        lambda labels: f"ARI {hw.metrics.adjusted_rand_index(truth, labels):.5f}",
        repeats,
    )
    chosen = np.random.default_rng(0).choice(len(truth), len(truth) // 100, replace=False)
    known = dict(zip(chosen.tolist(), truth[chosen].tolist(), strict=True))
    race(
        f"label, spread, 1% known, 10^{exponent} pins",
        lambda: hw.label(incidence, known, method="spread", alpha=0.9).labels,
        {
            "SciPy script": lambda: peers.scipy_label(incidence, chosen, truth[chosen]),
            "scikit-network": lambda: DiffusionClassifier().fit_predict(
                sp.csr_matrix(incidence), labels_row=known
            ),
        },
        lambda labels: f"error {np.mean(labels != truth):.5f}",
        repeats,
    )
