"""For each verb at 10⁷ pins: the share of its work that is serial, and its speed-up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from unittest.mock import patch

import numpy as np

import hyperweft as hw
from benchmarks.harness import Job, baselines
from hyperweft.basics import threads


def run(pins: int = 10**7) -> None:
    print(f"{'':<22}{'one thread':>12}{f'{threads.thread_count()} threads':>12}   serial share")
    for name, job in jobs(pins).items():
        job()
        with hw.use_threads(1):
            alone = seconds(job)
        print(
            f"{name:<22}{alone:10.2f} s{seconds(job):10.2f} s{serial_share(job):15.0%}", flush=True
        )


def jobs(pins: int) -> dict[str, Job]:
    peers = baselines()
    incidence, truth = peers.planted(pins)
    known = {vertex: truth[vertex] for vertex in range(0, len(truth), 100)}
    _, edges, signs, hints = peers.parities(pins // 50, 4, 0.1, 0.2, pins // 4)
    return {
        "cluster": lambda: hw.cluster(incidence),
        "cluster, spectral": lambda: hw.cluster(incidence, 8, "spectral"),
        "embed": lambda: hw.embed(incidence, 7),
        "label": lambda: hw.label(incidence, known),
        "label, spread": lambda: hw.label(incidence, known, method="spread"),
        "rank": lambda: hw.rank(incidence, np.flatnonzero(truth == 0)[:3].tolist()),
        "recover": lambda: hw.recover(edges, signs, hints),
    }


def seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def serial_share(job: Job) -> float:
    """Of the processor time, that spent outside work which is split for 16 threads.

    The pool takes none of that work here, so other jobs on the machine do not sway the figure.
    """
    shared, limited = [], threads.use_threads

    @contextmanager
    def timed(count: int) -> Iterator[None]:
        begun = time.thread_time()
        with limited(count):
            yield
        shared.append(time.thread_time() - begun)

    with limited(16), patch.multiple(threads, _pool=SimpleQueue, use_threads=timed):
        start = time.thread_time()
        job()
        return 1 - sum(shared) / (time.thread_time() - start)
