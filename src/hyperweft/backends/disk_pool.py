"""Shards in a private temporary folder, loaded one at a time."""

import pickle
import tempfile
import weakref
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from hyperweft.backends.pool import Combine
from hyperweft.basics.errors import InputError
from hyperweft.basics.signals import Scratch

# Building a shard takes about 40 bytes a pin, and may have a sixth of the limit.
LIMIT_PER_PIN = 240
MOST_SHARDS = 1_000


class Stored:
    """A value in a file that only this process has written, and that goes when the handle does."""

    def __init__(self, path: Path, value: Any) -> None:
        self._path = path
        weakref.finalize(self, path.unlink, missing_ok=True)
        with path.open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    def load(self) -> Any:
        with self._path.open("rb") as file:
            return pickle.load(file)


class DiskPool:
    name, width = "disk", 1

    def __init__(self, memory_limit: int) -> None:
        self.memory_limit: int | None = memory_limit
        self.shard_memory = memory_limit // 2  # The solver's vectors share this process.
        self._shard_pins = max(1, memory_limit // LIMIT_PER_PIN)
        self._folder = tempfile.TemporaryDirectory(prefix="hyperweft-")
        self._scratch = Scratch(self._folder.name)
        self._numbers = count()

    def shard_count(self, pins: int) -> int:
        if (shards := 1 + pins // self._shard_pins) > MOST_SHARDS:
            least = pins * LIMIT_PER_PIN / MOST_SHARDS / 1e6
            raise InputError(
                f"for this input, the memory limit must be at least {least + 1:,.0f}MB"
            )
        return shards

    def submit(
        self, function: Callable[..., Any], *arguments: Any, home: int | None = None
    ) -> Stored:
        return self._store(function(*map(_load, arguments)))

    def submit_parts(
        self, count: int, function: Callable[..., list], *arguments: Any
    ) -> list[Stored]:
        return list(map(self._store, function(*map(_load, arguments))))

    def fetch(self, handles: Sequence[Stored]) -> list[Any]:
        return [handle.load() for handle in handles]

    def reduce(
        self,
        function: Callable[..., Any],
        shards: Sequence[Stored],
        ranges: Sequence[slice],
        edge_arrays: tuple[np.ndarray, ...],
        arguments: tuple[Any, ...],
        combine: Combine,
    ) -> Any:
        results = (
            function(shard.load(), *(array[edges] for array in edge_arrays), *arguments)
            for shard, edges in zip(shards, ranges, strict=True)
        )
        return reduce(combine, results)

    def _store(self, value: Any) -> Stored:
        return Stored(Path(self._folder.name, str(next(self._numbers))), value)


def _load(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_load, argument))
    return argument.load() if isinstance(argument, Stored) else argument
