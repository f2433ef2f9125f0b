"""Reading: edge lists beside `str.split`, and each reader's time and memory as files grow."""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import hyperweft as hw
from benchmarks.harness import baselines, peak_bytes, race

SIZES = (10**6, 10**7)
FILES = ("txt", "named.txt", "hgr", "mtx", "npz", "csv", "parquet", "json", "table.csv")


def run(files: tuple[str, ...] = FILES) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if "txt" in files:
            for pins in (10**5, *SIZES):
                path = make(Path(folder), "txt", pins)
                peers = {"str.split": partial(baselines().split_read, path)}
                race(f"An edge list of {pins:,} pins", partial(hw.read, path), peers)
        print(f"{'':<14}" + "".join(f"{f'{pins:,} pins':>32}" for pins in SIZES))
        for kind in files:
            costs = [cost(make(Path(folder), kind, pins)) for pins in SIZES]
            cells = (f"{seconds:10.2f} s {size:8.0f} bytes a pin" for seconds, size in costs)
            print(f"  {kind:<12}{''.join(cells)}", flush=True)


def make(folder: Path, kind: str, pins: int) -> Path:
    path = folder / f"{pins}.{kind}"
    if path.exists():
        return path
    if kind == "table.csv":
        from hyperweft.io.output import write_table

        words = np.array([f"kind {letter}" for letter in "abcdefghijkl"])
        cells = np.random.default_rng(0).choice(words, (20, pins // 20))
        write_table({f"column {number}": column for number, column in enumerate(cells)}, path)
        return path
    incidence, _ = baselines().planted(pins)
    names = sorted(f"item{i}" for i in range(incidence.shape[0])) if "named" in kind else None
    hypergraph = hw.Hypergraph.from_incidence(incidence, vertices=names)
    with warnings.catch_warnings(action="ignore"):
        hw.write(hypergraph.subhypergraph(hypergraph.degrees > 0), path)
    return path


def cost(path: Path) -> tuple[float, float]:
    """Seconds, and peak bytes a pin, in a fresh process that has no freed memory to reuse."""
    command = [sys.executable, "-m", "benchmarks.reading", str(path)]
    seconds, size = subprocess.run(command, check=True, capture_output=True).stdout.split()
    return float(seconds), float(size)


def _measure(path: Path) -> None:
    from hyperweft.io.scan import scan_integers

    scan_integers(b"1")
    read, found = hw.read, []
    size = peak_bytes(lambda: found.append(read(path).n_pins))
    start = time.perf_counter()
    read(path)
    print(time.perf_counter() - start, size / found[0])


if __name__ == "__main__":
    _measure(Path(sys.argv[1]))
