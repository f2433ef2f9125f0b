"""Dense algebra on one thread at a time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limits = threading.Lock(), ExitStack()
_users = 0


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep BLAS to one thread, until the last of the callers that overlap has left.

    The models' matrices are small, and NumPy and SciPy each bring a BLAS whose idle threads spin
    against the other's. Our own threads share out the work instead.
    """
    global _users
    with _lock:
        if not _users:
            _limits.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (Only the libraries that are loaded are found.)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
