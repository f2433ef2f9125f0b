"""Shards on the workers of a Dask cluster, one each.

Every shard is the result of tasks that start from the input, so Dask rebuilds one that is lost
with its worker. What this process sent to that worker is sent again.
"""

import copy
import logging
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import reduce
from importlib.metadata import version
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from hyperweft.backends.pool import Combine
from hyperweft.basics.errors import ClusterError, InputError
from hyperweft.basics.memory import capacity
from hyperweft.basics.threads import thread_count, use_threads

try:
    import dask
    import distributed
except ImportError:
    raise InputError(
        "a cluster needs the extra 'distributed': in the checkout, pip install '.[distributed]'"
    ) from None

CONNECT_SECONDS = 5
WAIT_SECONDS = 120
ATTEMPTS = 4
# Results are added up in groups of this many on the workers, until this few are left.
FAN_IN = 4
# Arrays up to this size travel with their task.
INLINE_BYTES = 2**16


class DaskPool:
    name = "dask"
    memory_limit: int | None = None

    def __init__(self, client: distributed.Client) -> None:
        self.client = client
        # An adaptive cluster starts a worker only for a task, and keeps it while it holds a result.
        self._first_task = client.submit(int, pure=False)
        try:
            self._first_task.result(WAIT_SECONDS)
        except TimeoutError:
            raise ClusterError(f"the cluster has no workers after {WAIT_SECONDS} seconds") from None
        ours = version("hyperweft")
        theirs = client.run(version, "hyperweft", on_error="return")
        for worker, found in theirs.items():
            if found != ours:
                has = f"hyperweft {found}" if isinstance(found, str) else "no hyperweft"
                raise ClusterError(f"worker {worker} has {has}; install {ours} on every worker")
        self._workers = sorted(theirs)
        self.width = 2 * len(self._workers)
        self.shard_memory = min(client.run(_worker_memory).values())
        self._placed: dict[tuple[int, int], tuple[Sequence[slice], list[Any]]] = {}
        self._lock = threading.Lock()

    def shard_count(self, pins: int) -> int:
        return len(self._workers)

    def submit(
        self, function: Callable[..., Any], *arguments: Any, home: int | None = None
    ) -> distributed.Future:
        return self._submit(function, arguments, None if home is None else self._workers[home])

    def submit_parts(
        self, count: int, function: Callable[..., list], *arguments: Any
    ) -> list[distributed.Future]:
        parts = self.submit(function, *arguments)
        return self.client.map(getitem, [parts] * count, range(count), pure=False, priority=1)

    def fetch(self, handles: Sequence[distributed.Future]) -> list[Any]:
        try:
            return self.client.gather(list(handles), direct=True)
        except distributed.KilledWorker as error:
            raise ClusterError(
                f"workers keep dying, most likely for lack of memory; use more of them ({error})"
            ) from None

    def reduce(
        self,
        function: Callable[..., Any],
        shards: Sequence[distributed.Future],
        ranges: Sequence[slice],
        edge_arrays: tuple[np.ndarray, ...],
        arguments: tuple[Any, ...],
        combine: Combine,
    ) -> Any:
        with self._lock:
            for _ in range(ATTEMPTS):
                try:
                    results = self._start(function, shards, ranges, edge_arrays, arguments)
                    while len(results) > FAN_IN:
                        groups = (results[i : i + FAN_IN] for i in range(0, len(results), FAN_IN))
                        results = [self.submit(_combined, combine, group) for group in groups]
                    # One at a time, so that this process holds two results at most.
                    return reduce(combine, (self.fetch([each])[0] for each in results))
                except (CancelledError, ConnectionError, distributed.comm.CommClosedError) as error:
                    self._placed.clear()
                    cause = str(error)
        raise ClusterError(f"the cluster keeps losing workers or its connection ({cause})")

    def _start(
        self,
        function: Callable[..., Any],
        shards: Sequence[distributed.Future],
        ranges: Sequence[slice],
        edge_arrays: tuple[np.ndarray, ...],
        arguments: tuple[Any, ...],
    ) -> list[distributed.Future]:
        homes = self._homes(shards)
        placed = [self._place(array, ranges, homes) for array in edge_arrays]
        # Sent to one worker; the others fetch it from those that have it.
        shared = [self._send(argument, homes[0]) for argument in arguments]
        return [
            self._submit(function, (shard, *(each[i] for each in placed), *shared), home)
            for i, (shard, home) in enumerate(zip(shards, homes, strict=True))
        ]

    def _homes(self, shards: Sequence[distributed.Future]) -> list[str]:
        """The worker that holds each shard, once any that were lost are back."""
        while True:
            holders = self.client.who_has(shards)
            if all(holders.get(shard.key) for shard in shards):
                return [holders[shard.key][0] for shard in shards]
            self.fetch([self.submit(bool, shard) for shard in shards])

    def _place(self, array: np.ndarray, ranges: Sequence[slice], homes: list[str]) -> list[Any]:
        """The array's parts on the workers, where they stay for as long as the array lives."""
        key = id(array), id(ranges)
        if key not in self._placed:
            parts = zip((array[edges].copy() for edges in ranges), homes, strict=True)
            self._placed[key] = ranges, [self._send(part, home) for part, home in parts]
            weakref.finalize(array, self._placed.pop, key, None)
        return self._placed[key][1]

    def _send(self, value: Any, worker: str) -> Any:
        if not isinstance(value, np.ndarray) or value.nbytes <= INLINE_BYTES:
            return value
        try:
            return self.client.scatter(value, [worker], direct=True, hash=False, timeout=1)
        except (TimeoutError, OSError) as error:
            raise ConnectionError(f"worker {worker} is gone") from error

    def _submit(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], worker: str | None
    ) -> distributed.Future:
        where = {"workers": [worker], "allow_other_workers": True} if worker else {}
        return self.client.submit(_on_worker, function, *arguments, pure=False, **where)


def _on_worker(function: Callable[..., Any], *arguments: Any) -> Any:
    with use_threads(distributed.get_worker().state.nthreads):
        return function(*arguments)


def _worker_memory(dask_worker: Any) -> int:
    return dask_worker.memory_manager.memory_limit or capacity()


def _combined(combine: Combine, results: list[Any]) -> Any:
    """A task must leave its inputs as they were: it may be run again."""
    return reduce(combine, results[1:], copy.deepcopy(results[0]))


def local_cluster(
    workers: int, memory_limit: int | None = None, folder: Path | None = None
) -> distributed.LocalCluster:
    """Worker processes on this machine. Nothing listens beyond loopback."""
    # Every product needs every shard, so spilling one early only costs time.
    with dask.config.set(
        {"distributed.worker.memory.spill": 0.85, "distributed.worker.memory.pause": 0.9}
    ):
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=max(1, thread_count() // workers),
            memory_limit=memory_limit or "auto",
            local_directory=folder and str(folder),
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard the scheduler serves HTTP, by default on every interface.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )


def connect(address: str | distributed.LocalCluster) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ClusterError(f"cannot reach a scheduler at {address}: {error}") from None
