"""Bytes on the way in, and all or nothing on the way out."""

import gzip
import io
import os
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError
from hyperweft.basics.memory import WAYS_OUT, check_fits
from hyperweft.basics.signals import Scratch
from hyperweft.io.encoding import decode
from hyperweft.io.limits import check_unpacked, open_archive
from hyperweft.io.locations import is_remote, located, reaching

FilePath = str | os.PathLike[str]


def extension(path: FilePath) -> str:
    """The extension that names the format, looking through `.gz` and `.zip`."""
    name = Path(str(path)).name
    if _is_zip(path) and located(path).is_file():
        with parsing(path, "a zip file"), located(path).open("rb") as stream:
            name = _only_member(path, zipfile.ZipFile(stream)).filename
    return Path(name.lower().removesuffix(".gz")).suffix


def _is_zip(path: FilePath) -> bool:
    return Path(str(path)).suffix.lower() == ".zip"


def _only_member(path: FilePath, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [each for each in archive.infolist() if not each.is_dir()]
    files = [each for each in files if not Path(each.filename).name.startswith(".")]
    if len(files) != 1:
        names = listing(each.filename for each in files) or "no file"
        raise FormatError(path, f"it holds {names}; unpack it, and name one file")
    return files[0]


def names_something(text: str) -> bool:
    """As `Path.exists`, which fails on text that is too long for a file's name."""
    return is_remote(text) or os.path.exists(text)  # noqa: PTH110


def is_standard_stream(path: FilePath) -> bool:
    return str(path) == "-"


def read_bytes(path: FilePath, swell: float = 1) -> bytes:
    """The whole file, or standard input for `-`; unpacked, if it is gzipped or zipped.

    The reader is going to need at least `swell` bytes of memory for each of these.
    """
    if is_standard_stream(path):
        data = _drain(path, sys.stdin.buffer, swell)
    else:
        with reaching(place := located(path)):
            check_room(path, swell * place.stat().st_size)
            data = place.read_bytes()
    if _is_zip(path):
        with parsing(path, "a zip file"):
            archive = open_archive(path, data)
            data = _drain(path, archive.open(_only_member(path, archive)), swell, len(data))
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _drain(path, gzip.open(io.BytesIO(data)), swell, len(data))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(path, f"this is not a whole gzip file ({error})") from None


def _drain(path: FilePath, stream: Any, swell: float, packed: int | None = None) -> bytes:
    """A stream does not tell its size, so it is checked as it comes."""
    data = io.BytesIO()
    while data.write(stream.read(2**24)):
        check_unpacked(path, data.tell(), packed or data.tell())
        check_room(path, swell * data.tell())
    return data.getvalue()


def check_room(path: FilePath, needed: float) -> None:
    """Refuse a file that cannot fit in memory. Only plain tables can be read in pieces."""
    as_it_is = (
        Path(str(path)).suffix.lower() in (".csv", ".tsv", ".parquet") or not Path(str(path)).suffix
    )
    first = "" if as_it_is else "save it as a plain CSV or Parquet table, and then "
    check_fits(needed, "reading it", advice=first + WAYS_OUT)


def read_text(path: FilePath, swell: float = 2) -> str:
    return decode(path, read_bytes(path, swell))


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
        stream = sys.stdout.buffer
        if isinstance(stream, io.FileIO):  # Unbuffered, it may write only a part, with no error.
            with open(stream.fileno(), "wb", closefd=False) as stream:
                yield stream
        else:
            yield stream
            stream.flush()
    elif Path(str(path)).suffix.lower() == ".gz":
        with replacing(path) as stream, gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            yield packed
    else:
        with replacing(path) as stream:
            yield stream


def print_text(text: str) -> None:
    """To standard output in UTF-8, which holds any text, whatever the locale."""
    with writing("-") as stream:
        stream.write(f"{text}\n".encode(errors="backslashreplace"))


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `path` only if the block ends without error."""
    if not isinstance(place := located(path), Path):
        # A store shows an object only once it is whole.
        with TemporaryDirectory(prefix="hyperweft-") as folder:
            with (scratch := Scratch(folder)).path.joinpath("draft").open("wb") as stream:
                yield stream
            with reaching(place):
                place.fs.put_file(str(scratch.path / "draft"), place.path)
        return
    if place.exists() and not place.is_file():  # A pipe or a device is not replaced.
        with place.open("wb") as stream:
            yield stream
        return
    target = place.resolve()
    scratch = Scratch(target.with_name(f".{os.urandom(8).hex()}.part"))
    draft = scratch.path
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())  # Some file systems tell of a full disk only now.
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
