"""One thread pool for work that releases the GIL.

Numba's own threading layers abort when entered from two Python threads (workqueue) or after a
fork (OpenMP). Serial `nogil` kernels on this pool are safe in both cases. `ThreadPoolExecutor`
will not do: Ctrl-C while it starts a thread makes Python hang at exit.
"""

import math
import os
from _thread import LockType
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from itertools import batched, pairwise
from queue import SimpleQueue
from threading import Lock, Thread

from hyperweft.basics import cgroups
from hyperweft.basics.checks import check_count

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def thread_count() -> int:
    return _limit.get() or _cores()


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Within the block, run on `count` threads. `None` means one for each core.

    Example:
        >>> with hw.use_threads(1):
        ...     result = hw.embed(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]]))
    """
    token = _limit.set(None if count is None else check_count("threads", count))
    try:
        yield
    finally:
        _limit.reset(token)


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """`[work(item) for item in items]`, on the calling thread and the pool."""
    todo = list(items)
    if len(todo) <= 1 or (workers := min(thread_count(), len(todo))) == 1:
        return [work(item) for item in todo]

    # Each thread takes the next item when it is free, so a slow core holds up no other.
    waiting, results = deque(enumerate(todo)), {}

    failures: list[BaseException] = []

    def run() -> None:
        # Nested calls run in place: a worker that waits for the pool could deadlock it.
        with use_threads(1):
            try:
                while taken := _take(waiting):
                    results[taken[0]] = work(taken[1])
            except BaseException as error:
                waiting.clear()
                failures.append(error)

    def assist(turn: LockType) -> None:
        with turn:
            run()

    turns = [Lock() for _ in range(workers - 1)]
    try:
        for turn in turns:
            _pool().put(partial(assist, turn))
        run()
    finally:
        # Wait for the threads that have begun. One that begins later finds nothing to do.
        waiting.clear()
        for turn in turns:
            with turn:
                pass
    if failures:
        raise failures[0]
    return [results[place] for place in range(len(todo))]


def in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """As `in_parallel`, a few items at a time, so that a stream of any length fits in memory."""
    for some in batched(items, 2 * thread_count(), strict=False):
        yield from in_parallel(work, some)


def _take[Item](waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def slices(length: int, count: int) -> list[slice]:
    """Split `range(length)` into `count` nearly equal parts."""
    return [slice(*ends) for ends in pairwise(length * i // count for i in range(count + 1))]


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cgroups.cpu_quota()))


@cache
def _pool() -> SimpleQueue[Callable[[], None]]:
    """Its threads are daemons, so exit never waits for an idle one."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    for _ in range(_cores()):
        Thread(target=serve, name="hyperweft", daemon=True).start()
    return tasks


if hasattr(os, "register_at_fork"):
    # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
