"""Paths, on this machine or anywhere that fsspec reaches: s3://bucket/table.parquet."""

import os
import re
from pathlib import Path
from typing import Any

from hyperweft.basics.errors import FormatError

# `Path` folds the two slashes into one. A drive has only one letter.
URL = re.compile(r"([a-z][a-z0-9+]+):[/\\]+(.*)", re.DOTALL)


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
    return path if isinstance(path, UPath) else UPath(f"{scheme}://{rest}")
