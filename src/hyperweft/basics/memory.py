"""How much memory there is, and the refusal of a job that needs more."""

import re

from hyperweft.basics import cgroups
from hyperweft.basics.errors import InputError

NEGLIGIBLE_BYTES = 2**26
WAYS_OUT = (
    "run it on a Dask cluster (--scheduler or --workers), or stream it from disk "
    "(--memory-limit); in Python, both are hw.shard"
)


def capacity() -> int:
    """The bytes that this process could ever use: the machine's, or its container's limit."""
    import psutil

    limits = [psutil.virtual_memory().total, cgroups.memory_limit()]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return int(min(limit for limit in limits if limit > 0))


def check_fits(needed: float, what: str, limit: int | None = None, advice: str = WAYS_OUT) -> None:
    """`needed` should be a low estimate, so that no job that would have run is refused."""
    if needed > NEGLIGIBLE_BYTES and needed > (room := limit or capacity()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.2f} GB of memory, and there are "
            f"{room / 1e9:,.2f}; {advice}"
        )


def parse_size(size: int | str) -> int:
    """Bytes, from a number or from text such as '4GB' or '512 MiB'."""
    match = re.fullmatch(r"(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if match is None or float(match[1]) == 0:
        raise InputError(f"{size!r} is not a size of memory, such as 4GB")
    if isinstance(size, str) and not match[2] and float(match[1]) < NEGLIGIBLE_BYTES:
        raise InputError(f"{size!r} needs a unit, such as {match[1]}GB")
    power = " kmgt".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)
