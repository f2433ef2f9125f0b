"""Spectral clustering on shards: memory under caps, time beside one process, and bytes moved."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import scipy.sparse as sp
from distributed import Client
from pyarrow import parquet

import hyperweft as hw
from benchmarks.harness import Job, peak_bytes, race, status_bytes
from hyperweft.backends.dask_pool import local_cluster
from hyperweft.operators.walk import laplacian_of

K = 8
FILE_PINS = 10**7
GB = 10**9


def run() -> None:
    with planted_files(10**8) as folder:
        beside_one_process(folder)
    with planted_files(3 * 10**8) as folder:
        under_caps(folder, workers=4, worker_cap=3 * GB, client_cap=5 * GB)


@contextmanager
def planted_files(pins: int) -> Iterator[Path]:
    """Planted input, written a file at a time. Vertex v is in class v % K."""
    with tempfile.TemporaryDirectory() as folder:
        edges = FILE_PINS // 7
        for number in range(pins // FILE_PINS):
            rng = np.random.default_rng(number)
            edge = np.repeat(np.arange(edges, dtype=np.int32), rng.integers(2, 13, edges))
            inside = (rng.random(edges) < 0.8)[edge]
            mixed = rng.integers(K, size=len(edge), dtype=np.int32)
            group = np.where(inside, rng.integers(K, size=edges, dtype=np.int32)[edge], mixed)
            vertex = K * rng.integers(pins // 20 // K, size=len(edge), dtype=np.int32) + group
            rows = pa.table({"vertex": vertex, "edge": edge + number * edges})
            parquet.write_table(rows, f"{folder}/{number}.parquet", use_dictionary=False)
        yield Path(folder)


def beside_one_process(folder: Path) -> None:
    def read() -> hw.Hypergraph:
        rows = parquet.read_table(folder)
        entries = np.ones(len(rows), bool), (rows["vertex"].to_numpy(), rows["edge"].to_numpy())
        return hw.Hypergraph.from_incidence(sp.csr_array(entries))

    with local_cluster(2) as cluster, Client(cluster):
        sharded, whole = timed("shard", lambda: hw.shard(folder)), timed("read whole", read)
        race(
            "cluster, spectral, 10^8 pins, two workers",
            lambda: solve(sharded),
            {"in memory": lambda: solve(whole)},
            score,
            repeats=1,
        )
        per_product(sharded)


def under_caps(folder: Path, workers: int, worker_cap: int, client_cap: int) -> None:
    """Dask restarts a worker that nears its cap. The client is held to its own by its peak."""
    print(f"{workers} workers capped at {worker_cap / GB:g} GB, the client at {client_cap / GB:g}")

    def job() -> None:
        sharded = timed("shard", lambda: hw.shard(folder))
        print(f"  {sharded}: {score(timed('cluster', lambda: solve(sharded)))}")
        per_product(sharded)

    with local_cluster(workers, worker_cap) as cluster, Client(cluster) as client:
        first = client.run(os.getpid)
        own = status_bytes("VmRSS") + peak_bytes(job)
        last = client.run(os.getpid)
        theirs = max(status_bytes("VmHWM", pid) for pid in last.values())
    restarts = len(last.items() - first.items())
    print(f"  peaks: client {own / GB:.2f} GB, a worker {theirs / GB:.2f}; {restarts} restarts")
    if own > client_cap or restarts:
        sys.exit("the job did not stay under its caps")


def per_product(sharded: hw.Hypergraph, repeats: int = 3) -> None:
    operator = laplacian_of(sharded, "zhou").operator()
    block = np.ones((sharded.n_vertices, K), np.float32)
    operator.apply(block)
    sent, start = loopback_bytes(), time.perf_counter()
    for _ in range(repeats):
        operator.apply(block)
    seconds, moved = (time.perf_counter() - start) / repeats, (loopback_bytes() - sent) / repeats
    print(f"  a product with {K} columns: {seconds:.2f} s, {moved / GB:.2f} GB moved")


def solve(hypergraph: hw.Hypergraph) -> hw.Clustering:
    return hw.cluster(hypergraph, K, "spectral")


def score(result: hw.Clustering) -> str:
    agreement = hw.metrics.adjusted_rand_index(result.vertices % K, result.labels)
    return f"ARI {agreement:.5f}, {result.iterations} products"


def timed(title: str, job: Job) -> Any:
    start = time.perf_counter()
    result = job()
    print(f"  {title}: {time.perf_counter() - start:.1f} s", flush=True)
    return result


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent
