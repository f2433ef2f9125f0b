"""What a container, or any control group above this process, lets it use."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

MEMBERSHIP, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_limit() -> float:
    """In bytes; infinite if there is none."""
    found = _settings("memory", "memory.max", "memory.limit_in_bytes")
    return min((numbers[0] for numbers in found), default=math.inf)


@cache
def cpu_quota() -> float:
    """In cores; infinite if there is none."""
    found = _settings("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min((quota / period for quota, period in found if quota > 0), default=math.inf)


def _settings(controller: str, unified: str, *separate: str) -> Iterator[list[int]]:
    """The numbers in some files of this process's group and of each above it, in either version."""
    groups = {"": "/", controller: "/"}
    with suppress(OSError):
        for _, names, path in (line.split(":", 2) for line in MEMBERSHIP.read_text().splitlines()):
            groups |= {name: path for name in names.split(",") if name in groups}
    for name, path in groups.items():
        for group in (own := PurePosixPath(path.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):  # No such file, or "max".
                files = (ROOT / name / group / each for each in (separate if name else [unified]))
                yield [int(word) for file in files for word in file.read_text().split()]
