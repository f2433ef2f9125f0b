"""Child processes, for work that holds the GIL.

`multiprocessing` will not do in a library: it forks a process that has threads, or runs the user's
script again. These children only help. The caller works too, and does whatever they fail to.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import Any, Self

from hyperweft.basics.threads import thread_count, use_threads

# Work that ends within so many seconds starts no child.
PATIENCE = 0.15
PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Processes[Item, Result]:
    """Within the block, `map` shares out calls of `work` among as many processes as threads."""

    def __init__(self, work: Callable[[Item], Result]) -> None:
        self._work, self._ended, self._lock = work, Event(), Lock()
        self._waiting: deque[tuple[int, Item]] = deque()
        self._calls: SimpleQueue[None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[int, list[Result]]] = SimpleQueue()
        self._tenders: list[Thread] = []
        self._children: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._ended.set()
        for child in self._children:
            child.kill()
        for _tender in self._tenders:
            self._calls.put(None)
        for tender in self._tenders:
            tender.join()

    def map(self, items: Sequence[Item]) -> list[Result]:
        """`[work(item) for item in items]`."""
        self._waiting.extend(enumerate(items))
        for _ in items:
            self._calls.put(None)
        # In a frozen or embedded interpreter, the executable is some other program.
        is_python = Path(sys.executable or "").name.lower().startswith("python")
        while is_python and len(self._tenders) < min(thread_count(), len(items)) - 1:
            (tender := Thread(target=self._tend, daemon=True)).start()
            self._tenders.append(tender)
        results = {}
        while taken := self._take():
            results[taken[0]] = self._work(taken[1])
        while len(results) < len(items):
            place, answer = self._answers.get()
            results[place] = answer[0] if answer else self._work(items[place])
        return [results[place] for place in range(len(items))]

    def _take(self) -> tuple[int, Item] | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self._ended.is_set() else None

    def _tend(self) -> None:
        """Start a child and pass it items, until the block ends or anything goes wrong."""
        self._ended.wait(PATIENCE)
        taken = None
        with suppress(Exception), self._started() as child:
            _ask(child, self._work)
            while not self._ended.is_set():
                self._calls.get()
                if taken := self._take():
                    self._answers.put((taken[0], [_ask(child, taken[1])]))
                    taken = None
        if taken:
            self._answers.put((taken[0], []))

    def _started(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._ended.is_set():
                raise TimeoutError
            child = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | ONE_THREAD,
            )
            self._children.append(child)
            return child


def _ask(child: subprocess.Popen[bytes], question: object) -> Any:
    assert child.stdin is not None
    assert child.stdout is not None
    child.stdin.write(pickle.dumps(question))
    child.stdin.flush()
    return pickle.load(child.stdout)


def serve() -> None:
    """A child's loop. It ends with its input, and so with its parent."""
    questions, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    work, answer = pickle.load(questions), None
    with use_threads(1):
        while True:
            answers.write(pickle.dumps(answer))
            answers.flush()
            answer = work(pickle.load(questions))
