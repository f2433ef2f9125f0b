"""Bytes to text on the way in, and all or nothing on the way out."""

import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from hyperweft.basics.errors import FormatError
from hyperweft.io.limits import check_unpacked

FilePath = str | os.PathLike[str]

ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le"]


def extension(path: FilePath) -> str:
    """The extension that names the format, looking through `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_standard_stream(path: FilePath) -> bool:
    return os.fspath(path) == "-"


def read_bytes(path: FilePath) -> bytes:
    """The whole file, or standard input for `-`; unpacked, if it is gzipped."""
    data = sys.stdin.buffer.read() if is_standard_stream(path) else Path(path).read_bytes()
    return _unpack(path, data) if data.startswith(b"\x1f\x8b") else data


def read_text(path: FilePath) -> str:
    return decode(path, read_bytes(path))


def decode(path: FilePath, data: bytes) -> str:
    """The text of a file, with every line ending as a line feed."""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0)
    # Left to its own ranking, the library can take short UTF-8 for Windows-1252.
    match = min(matches, key=lambda m: ("\0" in str(m), ENCODINGS.index(m.encoding)), default="\0")
    if "\0" in (text := str(match)):
        raise FormatError(path, "this is not text in UTF-8, UTF-16 or Windows-1252")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _unpack(path: FilePath, data: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as packed:
            while unpacked.write(packed.read(2**24)):
                check_unpacked(path, unpacked.tell(), len(data))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(path, f"this is not a whole gzip file ({error})") from None
    return unpacked.getvalue()


@contextmanager
def parsing(path: FilePath, kind: str) -> Iterator[None]:
    """Around another library's parser, which may meet a damaged file with any exception."""
    try:
        yield
    except FormatError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise FormatError(path, f"this cannot be read as {kind} ({reason})") from None


@contextmanager
def writing(path: FilePath) -> Iterator[Any]:
    """As `replacing`, but `-` is standard output, and a name that ends in `.gz` is gzipped."""
    if is_standard_stream(path):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif Path(path).suffix.lower() == ".gz":
        with replacing(path) as stream, gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            yield packed
    else:
        with replacing(path) as stream:
            yield stream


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


def is_gzipped(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"
