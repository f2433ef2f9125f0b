"""What each verb's first call spends on compiling, and a later process on loading the kernels."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hyperweft as hw
from benchmarks.harness import Job
from benchmarks.mixed_tables import mixed_table
from benchmarks.threads import jobs

PINS, ROWS = 10**7, 20_000
ON_TABLES = "cluster, table", "label, table", "embed, table"


def run(*names: str) -> None:
    print(f"{'':<22}{'compiling':>12}{'loading':>12}   (processor time, above a second call)")
    for name in names or (*jobs(10**4), *ON_TABLES):
        with tempfile.TemporaryDirectory() as cache:
            command = sys.executable, "-m", "benchmarks.first_call", name
            options = {
                "env": os.environ | {"NUMBA_CACHE_DIR": cache},
                "cwd": Path(__file__).parents[1],
            }
            cells = [float(subprocess.check_output(command, **options)) for _ in range(2)]
        print(f"{name:<22}{cells[0]:10.1f} s{cells[1]:10.1f} s", flush=True)


def _job(name: str) -> Job:
    if name not in ON_TABLES:
        return jobs(PINS)[name]
    table, classes = mixed_table(0, rows=ROWS, k=5, numbers=6, categories=6)
    known = [dict(enumerate(classes[:100].tolist()))] if name.startswith("label") else []
    return lambda: getattr(hw, name.partition(",")[0])(table, *known)


def _seconds(job: Job) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


if __name__ == "__main__":
    chosen = _job(sys.argv[1])
    print(_seconds(chosen) - _seconds(chosen))
