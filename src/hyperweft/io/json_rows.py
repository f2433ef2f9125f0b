"""JSON: a HIF document, a list of rows, or JSON lines."""

import json
import re
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import pyarrow as pa

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.errors import FormatError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.records import Listing
from hyperweft.io.encoding import decode, encoding_of
from hyperweft.io.files import FilePath, check_room, read_bytes
from hyperweft.io.hif import hif_hypergraph, parse_json
from hyperweft.io.limits import MAX_COLUMNS, check_declared
from hyperweft.io.table import FileTable

DEEPEST_NAME = 4
# Below this, loading the compiled scanner takes longer than it saves.
SCANNED_BYTES = 2**23


def read_json(path: FilePath, lines: bool = False) -> FileTable | Hypergraph:
    """An object is a row, and a list is an edge."""
    data = read_bytes(path, swell=2)
    if len(data) >= SCANNED_BYTES and not lines and (scanned := _scanned(path, data)):
        del data
        return hif_hypergraph(*scanned)
    check_room(path, 4 * len(data))
    text = decode(path, data)
    del data
    if (lines and text.lstrip().startswith("{")) or re.match(r"\s*[\[{].*[\]}] *\n\s*[\[{]", text):
        numbered = enumerate(text.split("\n"), 1)
        document = [parse_json(path, line, number) for number, line in numbered if line.strip()]
    else:
        document = parse_json(path, text)
    if not isinstance(document, list):
        return hif_hypergraph(document)
    if (kinds := set(map(type, document))) == {list}:
        return Hypergraph.from_edges(document)
    if kinds != {dict}:
        raise FormatError(
            path, "a list must hold objects, which are rows, or lists, which are edges"
        )
    is_nested = {dict, list} & set(map(type, chain.from_iterable(map(dict.values, document))))
    rows = list(map(_flat, document)) if is_nested else document
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    if not 0 < len(names) <= MAX_COLUMNS:
        raise FormatError(path, f"the rows must have from 1 to {MAX_COLUMNS:,} different keys")
    check_declared(path, len(names) * len(rows), "cells", len(text))
    check_room(path, 8 * len(names) * len(rows))
    columns = {name: _column(list(map(dict.get, rows, repeat(name)))) for name in names}
    return FileTable(columns, (), True)


def _scanned(path: FilePath, data: bytes) -> tuple[Any, dict[str, Listing]] | None:
    if not data.startswith(b"[") and encoding_of(path, [data]) == "utf-8-sig":
        from hyperweft.io.hif_scan import scan_hif

        with suppress(ValueError):
            rest, found = scan_hif(data)
            return parse_json(path, decode(path, rest)), found
    return None


def _flat(row: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """An object within a row gives the columns `outer.inner`, and a list of them a list in each."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            items = [_flat(each, depth + 1) for each in value] if depth < DEEPEST_NAME else []
            keys = dict.fromkeys(key for each in items for key in each)
            value = {key: [each.get(key) for each in items] for key in keys} or value
        if isinstance(value, dict) and value and depth < DEEPEST_NAME:
            inner = {f"{name}.{key}": each for key, each in _flat(value, depth + 1).items()}
            flat |= {name: value} if inner.keys() & row.keys() else inner
        else:
            flat[name] = value
    return flat


def _column(cells: list[Any]) -> pa.Array:
    """Typed if the cells are alike and simple, and else as text."""
    try:
        array = pa.array(cells)
        if not pa.types.is_nested(
            array.type.value_type if pa.types.is_list(array.type) else array.type
        ):
            return array
    except pa.ArrowException, OverflowError:
        pass
    texts = (c if isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells)
    return from_strings(["" if c is None else text for c, text in zip(cells, texts, strict=True)])
