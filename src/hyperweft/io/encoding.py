"""Bytes to text."""

import codecs
import re
import string
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path

from hyperweft.basics.errors import FormatError, InputError

CANDIDATES = (
    "utf-16",
    *(f"cp{page}" for page in (1250, 1251, 1252, 1253, 1254, 932, 949)),
    "gb18030",
)
# A few words may fit several. The commonest then wins.
PRIOR = {"cp1252": 1.5}
SAMPLE_WORDS = 20_000
LETTERS = string.ascii_letters.encode()


@dataclass(frozen=True)
class _Decoding:
    encoding: str | None = None
    source: str | PathLike[str] | None = None
    notes: list[str] = field(default_factory=list)


_current: ContextVar[_Decoding | None] = ContextVar("decoding", default=None)


@contextmanager
def decoding(
    encoding: str | None = None, source: str | PathLike[str] | None = None
) -> Iterator[list[str]]:
    """Within the block, read `source` in this encoding, and so any other file that is not UTF-8.

    Gives a list, which gets a note on each file that is not UTF-8.
    """
    if encoding is not None:
        try:
            "".encode(encoding)
        except LookupError, TypeError:
            raise InputError(f"there is no encoding {encoding!r}; one is 'cp1251'") from None
    state = _Decoding(encoding or _state().encoding, source)
    token = _current.set(state)
    try:
        yield state.notes
    finally:
        _current.reset(token)


def encoding_notes() -> list[str]:
    return _state().notes


def encoding_of(path: str | PathLike[str], chunks: Iterable[bytes]) -> str:
    """The one that the user named, or else the likeliest."""
    state = _state()
    encoding = state.encoding
    if encoding is None or path != state.source:
        words = list(dict.fromkeys(islice(_foreign_words(chunks), SAMPLE_WORDS)))
        # A stray byte must not turn all the other letters into nonsense.
        if 2 * sum("\ufffd" not in word.decode(errors="replace") for word in words) >= len(words):
            return "utf-8-sig"
        encoding = encoding or _detected(words)
    name = re.sub(r"^cp(125\d)$", r"Windows-\1", codecs.lookup(encoding).name)
    if name.startswith("utf-8"):
        return "utf-8-sig"
    note = f"Read {Path(str(path)).name} as {name}" + (
        "." if state.encoding else "; --encoding names another."
    )
    if note not in state.notes:
        state.notes.append(note)
    return name


def decode(path: str | PathLike[str], data: bytes, encoding: str | None = None) -> str:
    """The text of a file, with every line ending as a line feed."""
    encoding = encoding or encoding_of(path, [data])
    try:
        text = _with_line_feeds(data.decode(encoding))
    except UnicodeDecodeError as error:
        before = _with_line_feeds(error.object[: error.start].decode(encoding, "replace"))
        name = encoding.replace("utf-8-sig", "UTF-8")
        cause = f"the byte {error.object[error.start]:#04x} is not text in {name}"
        advice = "mend that line, or name the file's encoding with --encoding"
        raise FormatError(path, f"{cause}; {advice}", before.count("\n") + 1) from None
    if (zero := text.find("\0")) >= 0:
        cause = "a zero byte is not text; UTF-16 needs its byte-order mark, or --encoding utf-16-le"
        raise FormatError(path, cause, text.count("\n", 0, zero) + 1)
    return text


def _state() -> _Decoding:
    return _current.get() or _Decoding()


def _foreign_words(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The words that are not ASCII. The digits and English around them only mislead a detector."""
    for chunk in chunks:
        for match in () if chunk.isascii() else re.finditer(rb"[\x80-\xff][@-\xff]*", chunk):
            before = chunk[max(match.start() - 12, 0) : match.start()]
            yield before[len(before.rstrip(LETTERS)) :] + match[0]


def _detected(words: list[bytes]) -> str:
    import chardet

    found = chardet.detect_all(
        b" ".join(words), ignore_threshold=True, include_encodings=CANDIDATES, compat_names=False
    )
    best = max(found, key=lambda each: each["confidence"] * PRIOR.get(str(each["encoding"]), 1))
    return best["encoding"] or "utf-8"


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
