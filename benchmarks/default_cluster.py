"""The speed of the default `cluster`: beside the scripts, and on jobs that have no peer."""

import compileall
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hyperweft as hw
from benchmarks.datasets import DATA
from benchmarks.harness import SHARED, baselines, python_process, race
from benchmarks.mixed_tables import WEAK_SIGNS, mixed_table

MUSHROOM = DATA / "tables" / "agaricus-lepiota.data"
CUSTOMERS = Path(__file__).resolve().parents[1] / "examples" / "customers.csv"
COMMAND = "-m", "hyperweft", "cluster"


def run() -> None:
    commands()
    for exponent in (5, 6, 7):
        planted(exponent, 8)
    planted(6, 100)
    planted(7, 8, given=False)
    for given in (True, False):
        table(given)


def commands() -> None:
    compileall.compile_dir(hw.__path__[0], quiet=1)  # As installing does, and did for the peers.
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.csv")
        script = (
            f"import sys; sys.path.insert(0, {str(SHARED)!r}); import baselines; "
            f"baselines.pandas_cluster({str(MUSHROOM)!r}, 2, {str(out)!r})"
        )

        def error(_: object) -> str:
            table = pd.read_csv(out)
            return f"error {hw.metrics.matching_error(table.iloc[:, 0], table.cluster):.1%}"

        race(
            "hyperweft cluster on mushroom, whole process",
            python_process(*COMMAND, MUSHROOM, "-k", 2, "--truth", 1, "-o", out),
            {"pandas and KMeans": python_process("-c", script)},
            error,
            repeats=5,
        )
        demo = python_process(*COMMAND, CUSTOMERS, "--truth", "segment", "-o", out)
        race("hyperweft cluster on examples/customers.csv, whole process", demo, {})


def planted(exponent: int, k: int, given: bool = True) -> None:
    """The script is told k in either case."""
    incidence, truth = baselines().planted(10**exponent, k)
    race(
        f"cluster, default, k = {k}{'' if given else ' not given'}, 10^{exponent} pins",
        lambda: hw.cluster(incidence, k if given else None).labels,
        {"SciPy script": lambda: baselines().scipy_cluster(incidence, k)},
        lambda labels: agreement(truth, labels),
        repeats=3 if given else 1,
    )


def table(given: bool, rows: int = 100_000, k: int = 5) -> None:
    frame, truth = mixed_table(0, rows=rows, k=k, **WEAK_SIGNS)
    race(
        f"cluster, default, k = {k}{'' if given else ' not given'}, a mixed table of {rows:,} rows",
        lambda: hw.cluster(frame, k if given else None).labels,
        {},
        lambda labels: agreement(truth, labels),
        repeats=1,
    )


def agreement(truth: np.ndarray, labels: np.ndarray) -> str:
    return f"{labels.max() + 1} clusters, ARI {hw.metrics.adjusted_rand_index(truth, labels):.5f}"
