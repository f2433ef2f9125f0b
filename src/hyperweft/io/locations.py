"""Paths, on this machine or anywhere that fsspec reaches: s3://bucket/table.parquet."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hyperweft.basics.errors import FormatError, InputError

# `Path` folds the two slashes into one. A drive has only one letter.
URL = re.compile(r"([a-z][a-z0-9+]+):[/\\]+(.*)", re.DOTALL)
# Each store is tried once, so that a command fails before its work.
_reached: set[str] = set()


def is_remote(path: Any) -> bool:
    return URL.fullmatch(str(path)) is not None and not os.path.exists(str(path))  # noqa: PTH110


def located(path: Any) -> Path:
    """A `Path`, or for an address something that acts as one."""
    if not is_remote(path) or (address := URL.fullmatch(str(path))) is None:
        return Path(path)
    scheme, rest = address[1], address[2].replace(os.sep, "/")
    if scheme == "file":
        return Path("/", rest)
    try:
        from fsspec import get_filesystem_class
        from upath import UPath
    except ImportError:
        raise FormatError(
            f"{scheme}://{rest}", "to read or write that, install the extra 'distributed'"
        ) from None
    try:
        get_filesystem_class(scheme)
    except (ImportError, ValueError) as error:
        raise FormatError(f"{scheme}://{rest}", str(error)) from None
    place = path if isinstance(path, UPath) else UPath(f"{scheme}://{rest}")
    if place.anchor not in _reached:
        # One may be allowed to write where one may not look.
        with reaching(place), suppress(PermissionError):
            place.exists()
        _reached.add(place.anchor)
    return place


@contextmanager
def reaching(place: Any) -> Iterator[None]:
    """Each store's library has its own errors, as for credentials, and seldom names the file."""
    try:
        yield
    except Exception as error:
        if isinstance(place, Path) or isinstance(error, InputError | MemoryError):
            raise
        kind = type(error) if type(error) in (FileNotFoundError, PermissionError) else OSError
        cause = str(error) or type(error).__name__
        cause = (
            os.strerror(errno.ENOENT)
            if kind is FileNotFoundError and place.name in cause
            else cause
        )
        raise kind(None, cause, str(place)) from None
