"""What a command may write: nothing that it reads, and no file twice."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from hyperweft.basics.errors import FormatError
from hyperweft.io.files import is_standard_stream, names_something
from hyperweft.io.locations import is_remote, located

# These name a column if the table has one, and else a file.
COLUMN_OR_FILE = ("target", "truth", "seeds", "more")


def check_destinations(destinations: Iterable[Path | None]) -> None:
    """Fail before the work, not after it. A file is known by its identity, not by its name."""
    written = [path for path in destinations if path is not None]
    sources = _named_files()
    for path in written:
        if path in sources:
            sources.remove(path)
    sources = [place if isinstance(place := located(each), Path) else each for each in sources]
    used = [_identity(path, sys.stdin) for path in sources]
    folders = [identity for identity, path in zip(used, sources, strict=True) if path.is_dir()]
    for path in filter(is_remote, written):
        if any(each == path or each in path.parents for each in sources) or written.count(path) > 1:
            raise FormatError(located(path), "this command already uses that; choose another name")
    for path in (located(each) for each in written if isinstance(located(each), Path)):
        if not path.parent.is_dir():
            raise FormatError(path, "its folder does not exist")
        if (identity := _identity(path, sys.stdout)) is None:
            continue
        name = "standard output" if is_standard_stream(path) else path
        if identity in used:
            raise FormatError(name, "this command already uses that file; choose another name")
        parents = [] if is_standard_stream(path) else path.resolve().parents
        if any(_identity(parent) in folders for parent in parents):
            raise FormatError(path, "this command reads all of that folder; write outside it")
        used.append(identity)
    for folder in filter(Path.is_dir, sources):
        # A link may lead out of the folder.
        members = {_identity(each) for each in folder.rglob("*")}
        if linked := [path for path in written if path.is_file() and _identity(path) in members]:
            raise FormatError(linked[0], f"this command reads that file, as a part of {folder}")


def _named_files() -> list[Path]:
    """Every path among the arguments, as often as it is given."""
    found = []
    for name, given in click.get_current_context().params.items():
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(value, Path) or (
                name in COLUMN_OR_FILE and value and names_something(value)
            ):
                found.append(Path(value))
    return found


def _identity(path: Path, stream: Any = None) -> object:
    """What all names of a file share; `None` for a pipe or a device, which keeps nothing."""
    with suppress(OSError, ValueError):
        status = os.fstat(stream.fileno()) if stream and is_standard_stream(path) else path.stat()
        is_kept = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        return (status.st_dev, status.st_ino) if is_kept else None
    return None if is_standard_stream(path) else os.path.normcase(path.resolve())
