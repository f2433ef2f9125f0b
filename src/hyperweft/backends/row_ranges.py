"""Running a kernel on ranges of rows, one thread to a range."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hyperweft.basics.threads import in_parallel, slices, thread_count
from hyperweft.core.pins import Pattern

PINS_PER_THREAD = 50_000
SHARDS_PER_THREAD = 8


def over_rows(
    kernel: Callable[..., Any], pattern: Pattern, *arguments: Any, each: int = SHARDS_PER_THREAD
) -> list[Any]:
    """Run `kernel(starts, indices, first_row, stop_row, *arguments)` on `each` shards a thread."""
    threads = thread_count()
    count = threads * min(each, 1 + len(pattern.indices) // (8 * threads * PINS_PER_THREAD))
    return in_parallel(
        lambda rows: kernel(pattern.starts, pattern.indices, *rows, *arguments),
        shards_of(pattern, count),
    )


def over_range(kernel: Callable[..., Any], length: int, *arguments: Any) -> list[Any]:
    """Run `kernel(first, stop, *arguments)` on a part of `range(length)` for each thread."""
    parts = slices(length, min(thread_count(), 1 + 10 * length // PINS_PER_THREAD))
    return in_parallel(lambda part: kernel(part.start, part.stop, *arguments), parts)


def shards_of(pattern: Pattern, most: int) -> list[tuple[int, int]]:
    """Ranges of rows with about equally many pins."""
    pins = len(pattern.indices)
    count = max(1, min(most, pins // PINS_PER_THREAD))
    goals = (np.arange(count) * pins // count).astype(pattern.starts.dtype)
    firsts = np.searchsorted(pattern.starts, goals).tolist()
    return list(zip(firsts, [*firsts[1:], pattern.n_rows], strict=True))
