"""Bytes to text on the way in, and all or nothing on the way out."""

import gzip
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from hyperweft.basics.errors import FormatError

FilePath = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 8 * 2**30
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def extension(path: FilePath) -> str:
    """The extension that names the format, looking through `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_gzipped(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"


def read_text(path: FilePath) -> str:
    """The whole file, unpacked and decoded, with every line ending as a line feed."""
    data = _unpack(path) if is_gzipped(path) else Path(path).read_bytes()
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        raise FormatError(path, "this is not text in UTF-8, UTF-16 or Windows-1252")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _unpack(path: FilePath) -> bytes:
    chunks, size = [], 0
    try:
        with gzip.open(path) as packed:
            while chunk := packed.read(2**24):
                chunks.append(chunk)
                if (size := size + len(chunk)) > MAX_UNPACKED_BYTES:
                    raise FormatError(path, f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(path, f"this is not a whole gzip file ({error})") from None
    return b"".join(chunks)


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `path` only if the block ends without error."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device is not replaced.
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
