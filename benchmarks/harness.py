"""Timing, memory and printing for the benchmarks."""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

SHARED = Path(os.environ.get("HYPERWEFT_SHARED", Path(__file__).resolve().parents[2] / "shared"))

Job = Callable[[], Any]


def baselines() -> ModuleType:
    """The planted inputs and the peers' scripts."""
    return shared_module("baselines")


@cache
def shared_module(name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path := SHARED / f"{name}.py")
    if spec is None or spec.loader is None or not path.exists():
        sys.exit(f"{SHARED} has no {name}.py; set HYPERWEFT_SHARED to the folder that does")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def race(
    title: str,
    ours: Job,
    peers: Mapping[str, Job],
    score: Callable[[Any], str] = lambda _: "",
    repeats: int = 3,
    warm_up: bool = True,
) -> dict[str, float]:
    """Print and return median times, taken in turns after a warm-up. A ratio over 1 is our gain."""
    jobs = {"hyperweft": ours, **peers}
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    scores = {}
    for _ in range(repeats + warm_up):
        for name, job in jobs.items():
            start = time.perf_counter()
            result = job()
            seconds[name].append(time.perf_counter() - start)
            scores[name] = score(result)
    medians = {name: statistics.median(times[warm_up:]) for name, times in seconds.items()}
    print(title)
    for name, median in medians.items():
        ratio = "" if name == "hyperweft" else f"{median / medians['hyperweft']:.2f}×"
        print(f"  {name:<22}{median:9.3f} s {ratio:>9}  {scores[name]}".rstrip(), flush=True)
    return medians


def peak_bytes(job: Job) -> int:
    """How far resident memory rises above its present level during the job. Linux only."""
    Path("/proc/self/clear_refs").write_text("5")
    before = status_bytes("VmRSS")
    job()
    return status_bytes("VmHWM") - before


def status_bytes(field: str, process: int | str = "self") -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def python_process(*arguments: object) -> Job:
    """A job that is a whole Python process, imports included."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)
