"""What a file may ask of memory. Each limit grows with the file, so only lies reach it."""

import io
import zipfile
from os import PathLike

from hyperweft.basics.errors import FormatError

FREE_COUNT = 10**7
FREE_BYTES = 2**28
MAX_PACKING_RATIO = 100
MAX_NESTING = 100
MAX_COLUMNS = 100_000


def check_declared(path: str | PathLike[str], count: float, what: str, size: int) -> None:
    """Vertices and edges with no pin take memory, but no room in a file of `size` bytes."""
    if count > (limit := FREE_COUNT + size):
        cause = f"it declares {count:,.0f} {what}"
        raise FormatError(path, f"{cause}, over the limit of {limit:,} for a file of this size")


def check_unpacked(path: str | PathLike[str], unpacked: int, packed: int) -> None:
    if unpacked > (limit := FREE_BYTES + MAX_PACKING_RATIO * packed):
        raise FormatError(
            path, f"it unpacks to over {limit:,} bytes, the limit for a file of this size"
        )


def open_archive(path: str | PathLike[str], data: bytes) -> zipfile.ZipFile:
    """A zip archive, whose members cannot be read past the sizes that are checked here."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(path, sum(member.file_size for member in archive.infolist()), len(data))
    return archive
