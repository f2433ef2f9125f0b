"""The speed of the default `label`: on planted input beside the SciPy script, and on tables."""

import tempfile
from pathlib import Path

import numpy as np

import hyperweft as hw
from benchmarks.harness import baselines, python_process, race
from benchmarks.mixed_tables import WEAK_SIGNS, mixed_table


def run() -> None:
    planted(7)
    table(20_000)
    command(50_000)


def planted(exponent: int) -> None:
    incidence, truth = baselines().planted(10**exponent)
    chosen = np.random.default_rng(0).choice(len(truth), len(truth) // 100, replace=False)
    known = dict(zip(chosen.tolist(), truth[chosen].tolist(), strict=True))
    race(
        f"label, default method, 1% known, 10^{exponent} pins",
        lambda: hw.label(incidence, known).labels,
        {"SciPy script": lambda: baselines().scipy_label(incidence, chosen, truth[chosen])},
        lambda labels: f"error {np.mean(labels != truth):.5f}",
    )


def table(rows: int) -> None:
    frame, truth = mixed_table(0, rows=rows, **WEAK_SIGNS)
    for count in (100, 1_000):
        race(
            f"label, default method, a mixed table of {rows:,} rows, {count:,} known",
            lambda count=count: hw.label(frame, dict(enumerate(truth[:count]))).labels,
            {},
            lambda labels: f"error {np.mean(labels != truth):.3f}",
        )


def command(rows: int) -> None:
    frame, truth = mixed_table(0, rows=rows, **WEAK_SIGNS)
    frame["kind"] = np.where(np.arange(rows) < 30, truth.astype(str), "")
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), index=False)
        for more in ([], ["--suggest", "40"]):
            race(
                f"hyperweft label --target {' '.join(more)}, {rows:,} mixed rows, whole process",
                python_process("-m", "hyperweft", "label", path, "--target", "kind", *more),
                {},
            )
