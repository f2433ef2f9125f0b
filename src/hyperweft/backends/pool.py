"""Where the shards of a hypergraph live: on a cluster's workers, or in files."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

Handle = Any
"""Stands for a value that the pool holds. As an argument, or in a list, it becomes that value."""

Combine = Callable[[Any, Any], Any]


class Pool(Protocol):
    name: str
    width: int  # How many tasks keep it busy.
    memory_limit: int | None
    """What this process may use, if that is less than it has."""

    shard_memory: int
    """What a process that works on a shard may use."""

    def shard_count(self, pins: int) -> int: ...

    def submit(
        self, function: Callable[..., Any], *arguments: Any, home: int | None = None
    ) -> Handle:
        """Hold the result of a call; beside shard number `home`, if that is given."""

    def submit_parts(
        self, count: int, function: Callable[..., list], *arguments: Any
    ) -> list[Handle]:
        """Hold each of the `count` results of a call by itself."""

    def fetch(self, handles: Sequence[Handle]) -> list[Any]: ...

    def reduce(
        self,
        function: Callable[..., Any],
        shards: Sequence[Handle],
        ranges: Sequence[slice],
        edge_arrays: tuple[np.ndarray, ...],
        arguments: tuple[Any, ...],
        combine: Combine,
    ) -> Any:
        """Combine, in order, `function(shard, *(its range of each edge array), *arguments)`.

        `combine` must be associative. It may overwrite its first argument.
        """
