"""Temporary files that go even when the system ends the process, which Python leaves behind."""

import os
import shutil
import signal
import threading
from pathlib import Path
from weakref import WeakSet


class Scratch:
    """While this object lives, SIGTERM or SIGHUP removes the file or folder at `path` first.

    A program's own handler stays. Only the main thread may set one.
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.process = Path(path), os.getpid()
        _scratches.add(self)
        if threading.current_thread() is threading.main_thread():
            for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, _clear_and_end)


_scratches: WeakSet[Scratch] = WeakSet()


def _clear_and_end(number: int, _: object) -> None:
    """An exception would not do: one that is raised inside a finaliser is ignored."""
    try:
        for each in [each for each in _scratches if each.process == os.getpid()]:
            shutil.rmtree(each.path, ignore_errors=True)
            each.path.unlink(missing_ok=True)
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
