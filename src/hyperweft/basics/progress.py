"""Progress of long work. The library never prints: it tells a listener, if there is one."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def on_progress(listener: Listener | None) -> Iterator[None]:
    """Within the block, call `listener(stage, fraction_done)` as work advances.

    `None` silences the inner steps of a stage that reports for itself.

    Example:
        >>> stages = {}
        >>> with hw.on_progress(stages.__setitem__):
        ...     result = hw.cluster(hw.generators.planted_partition(90, 300, 3)[0], 3, "spectral")
        >>> stages["Running k-means"]
        1.0
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, fraction: float) -> None:
    if (listener := _listener.get()) is not None:
        listener(stage, min(max(fraction, 0.0), 1.0))


def report_residual(stage: str, residual: float, target: float) -> None:
    """Report the share of its digits that a residual has gained on its way from 1 to `target`."""
    report(stage, math.log(min(max(residual, target), 1.0)) / math.log(min(target, 0.5)))
