"""The fast way through a large HIF file: its lists go to columns, with no object for each record.

Whatever is amiss, or unusual, is left to the plain reader, which names the fault.
"""

import re
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.backends.jit import kernel
from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel, thread_count
from hyperweft.core.ids import as_ids, encode, in_order_of
from hyperweft.core.names import encode_names
from hyperweft.core.records import SIDES, Fields, Listing
from hyperweft.io.hif import LISTS, attributes_in, checked_id, parse_json
from hyperweft.io.ids import plain_decimals
from hyperweft.tables.text import floats, matches

PIECE_BYTES = 2**21
KEYS = ("node", "edge", "weight", "direction", "attrs")
SPELLINGS = np.array([list(f'"{key}"'.encode().ljust(12, b"\0")) for key in KEYS], np.uint8)
MEMBER = re.compile(rb'(?:\xef\xbb\xbf)?\s*[{,]\s*"([^"\\]*)"\s*:\s*')
BETWEEN_RECORDS = re.compile(rb"\}\s*,(?=\s*\{)")
NUMBER = r"^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$"
SHORTEST_RECORD = len('{"node":0}')
QUOTE, BACKSLASH, COLON, COMMA, SPACE, TAB, LINE_FEED, RETURN = b'"\\:, \t\n\r'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST = b"{}[]"


@dataclass(frozen=True)
class Piece:
    """Some records, up to `end`. For each key that occurs: which records have it, and as what."""

    end: int
    count: int
    values: dict[str, tuple[np.ndarray | None, pa.Array]]


def scan_hif(data: bytes) -> tuple[bytes, dict[str, Listing]]:
    """The document with its lists left empty, and those lists. Raises `ValueError` to give up."""
    text, rest, found = np.frombuffer(data, np.uint8), list[bytes](), {}
    at = kept = 0
    while member := MEMBER.match(data, at):
        key, start = member[1].decode(), member.end()
        if key in found:
            raise ValueError
        if key in LISTS and re.compile(rb"\[\s*\{").match(data, start):
            pieces = _pieces(data, text, start + 1, LISTS[key])
            found[key], at = _listing(pieces, LISTS[key]), pieces[-1].end + 1
            rest, kept = [*rest, data[kept:start], b"[]"], at
        else:
            at = _value_end(text, start)
    if not found or data[at:].strip() != b"}":
        raise ValueError
    return b"".join([*rest, data[kept:]]), found


def _pieces(data: bytes, text: np.ndarray, start: int, ids: tuple[str, ...]) -> list[Piece]:
    """Cuts are guessed. One holds if the piece before it ends there, and not inside a value."""
    pieces: list[Piece] = []
    while not pieces or text[start - 1] != CLOSE_LIST:
        cuts = [start]
        while len(cuts) <= 4 * thread_count() and cuts[-1] < len(data):
            between = BETWEEN_RECORDS.search(data, cuts[-1] + PIECE_BYTES)
            cuts.append(between.end() if between else len(data))
        found = in_parallel(lambda run: _piece(text, run, ids), map(slice, cuts, cuts[1:]))
        for cut, piece in zip(cuts, found, strict=False):
            if cut != start or text[start - 1] == CLOSE_LIST:
                break
            if piece is None:
                raise ValueError
            pieces.append(piece)
            start = piece.end + 1
        if not found:
            raise ValueError
    return pieces


def _piece(text: np.ndarray, run: slice, ids: tuple[str, ...]) -> Piece | None:
    spans = np.empty((len(KEYS), (run.stop - run.start) // SHORTEST_RECORD + 1, 2), np.int64)
    end, count, seen = _scan(text, run.start, run.stop, spans)
    keys = {key for place, key in enumerate(KEYS) if seen >> place & 1}
    if end < 0 or not {*ids} <= keys <= {*ids, "weight", "attrs", *["direction"] * (len(ids) - 1)}:
        return None
    values = {}
    for key in keys:
        own = spans[KEYS.index(key), :count]
        given = None if own[:, 1].all() else np.flatnonzero(own[:, 1])
        if key in ids and given is not None:
            return None
        # Every other cell is a value, and those between them are the rest of the text.
        ends = (own if given is None else own[given]).ravel()
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(text)]
        cells = pa.Array.from_buffers(pa.large_string(), len(ends) - 1, buffers)
        cells = cells.take(from_numpy(np.arange(0, len(ends), 2)))
        if (cells := _converted(key, cells)) is None:
            return None
        values[key] = given, cells
    return Piece(end, count, values)


def _converted(key: str, cells: pa.Array) -> pa.Array | None:
    if key == "weight":
        numbers = floats(cells) if matches(cells, NUMBER).all() else np.array([np.nan])
        return None if np.isnan(numbers).any() else from_numpy(numbers)
    if key == "direction":
        codes = pc.index_in(cells, from_strings(["", *(f'"{side}"' for side in SIDES[1:])]))
        return None if codes.null_count else codes.cast(pa.int8())
    if key != "attrs" and (ids := plain_decimals(cells)) is not None:
        return from_numpy(
            ids.astype(np.int32) if -(2**31) <= ids.min() <= ids.max() < 2**31 else ids
        )
    return cells


def _listing(pieces: list[Piece], ids: tuple[str, ...]) -> Listing:
    firsts = [0, *accumulate(each.count for each in pieces)]
    weights: np.ndarray | None = None
    sides: np.ndarray | None = None
    fields: dict[int, Fields] = {}
    for first, piece in zip(firsts, pieces, strict=False):
        for key in piece.values.keys() - set(ids):
            given, cells = piece.values.pop(key)
            records = first + (np.arange(piece.count) if given is None else given)
            if key == "weight":
                weights = np.full(firsts[-1], np.nan) if weights is None else weights
                weights[records] = to_numpy(cells)
            elif key == "direction":
                sides = np.zeros(firsts[-1], np.int8) if sides is None else sides
                sides[records] = to_numpy(cells)
            else:
                fields |= _attributes(records, cells)
    columns = tuple(_encoded([each.values.pop(key)[1] for each in pieces]) for key in ids)
    return Listing(columns, fields, weights, sides)


def _attributes(records: np.ndarray, cells: pa.Array) -> dict[int, Fields]:
    filled = ~matches(cells, r"^\{\}$")
    found = _parsed(cells.filter(from_numpy(filled)).to_pylist())
    return dict(zip(records[filled].tolist(), (attributes_in(x, "") for x in found), strict=True))


def _encoded(parts: list[pa.Array]) -> tuple[np.ndarray, np.ndarray]:
    if all(pa.types.is_integer(each.type) for each in parts):
        ids, codes = encode(np.concatenate(list(map(to_numpy, parts))))
        return ids.astype(np.int64), codes
    spellings, codes = encode_names(pa.chunked_array([x.cast(pa.large_string()) for x in parts]))
    found = _parsed(spellings.tolist())
    if set(map(type, found)) != {str}:  # These keep the order in which they come.
        spellings, codes = in_order_of(spellings, codes, codes)
        found = [checked_id(each, "") for each in _parsed(spellings.tolist())]
    ids, positions = encode(as_ids(found))
    return ids, positions.astype(np.int32)[codes]


def _parsed(values: list[str]) -> list:
    found = parse_json("", f"[{','.join(values)}]")
    if len(found) != len(values):
        raise InputError
    return found


@kernel
def _scan(text: np.ndarray, at: int, stop: int, spans: np.ndarray) -> tuple[int, int, int]:
    """Note where each value of each record lies, or 0 and 0, until `stop` or the end of the list.

    Gives the place of the mark after the last record, or -1; their count; a bit for each key.
    """
    count = seen = 0
    while True:
        at = _after_spaces(text, at)
        if _byte(text, at) != OPEN_OBJECT or count == spans.shape[1]:
            return -1, 0, 0
        for key in range(len(spans)):
            spans[key, count, 0] = spans[key, count, 1] = 0
        mark = COMMA
        while mark == COMMA:
            at = _after_spaces(text, at + 1)
            key = length = 0
            while key < len(spans) and SPELLINGS[key, 1] != _byte(text, at + 1):
                key += 1
            if key == len(spans) or spans[key, count, 1]:
                return -1, 0, 0
            while SPELLINGS[key, length] and SPELLINGS[key, length] == _byte(text, at + length):
                length += 1
            at = _after_spaces(text, at + length)
            if SPELLINGS[key, length] or _byte(text, at) != COLON:
                return -1, 0, 0
            start = _after_spaces(text, at + 1)
            at = _value_end(text, start)
            if at == start:
                return -1, 0, 0
            spans[key, count, 0], spans[key, count, 1], seen = start, at, seen | 1 << key
            at = _after_spaces(text, at)
            mark = _byte(text, at)
        count, at = count + 1, _after_spaces(text, at + 1)
        following = _byte(text, at)
        if mark != CLOSE_OBJECT or (following != COMMA and following != CLOSE_LIST):
            return -1, 0, 0
        if following == CLOSE_LIST or at + 1 >= stop:
            return at, count, seen
        at += 1


@kernel
def _value_end(text: np.ndarray, at: int) -> int:
    """By its brackets and quotation marks alone. What lies within is checked later."""
    depth = 0
    while at < len(text):
        mark = _byte(text, at)
        if mark == QUOTE:
            at += 1
            while at < len(text) and _byte(text, at) != QUOTE:
                at += 1 + (_byte(text, at) == BACKSLASH)
        elif mark in (OPEN_OBJECT, OPEN_LIST):
            depth += 1
        elif not depth and (mark <= SPACE or mark in (COMMA, CLOSE_OBJECT, CLOSE_LIST)):
            break
        elif mark in (CLOSE_OBJECT, CLOSE_LIST):
            depth -= 1
        at += 1
    return min(at, len(text))


@kernel
def _after_spaces(text: np.ndarray, at: int) -> int:
    while _byte(text, at) in (SPACE, LINE_FEED, TAB, RETURN):
        at += 1
    return at


@kernel
def _byte(text: np.ndarray, at: int) -> int:
    """0 past the end."""
    return text[np.uintp(at)] if at < len(text) else 0
