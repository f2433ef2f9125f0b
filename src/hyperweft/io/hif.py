"""The Hypergraph Interchange Format, a JSON document of nodes, edges and incidences."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import as_ids, encode
from hyperweft.core.records import Fields, Listing, assembled
from hyperweft.io.files import FilePath
from hyperweft.io.limits import MAX_NESTING

NETWORK_TYPES = ("undirected", "directed", "asc")
# The lists of a document, and the ids of their records.
LISTS = {"nodes": ("node",), "edges": ("edge",), "incidences": ("node", "edge")}
# The key in `metadata` for a network type that the directions do not imply.
TYPE_KEY = "hif:network-type"
# An entry of "attrs" with one of these names is held as "attrs.weight", and so on.
RESERVED = re.compile(r"(attrs\.)*(weight|direction|tail|head)")
WEIGHT_ATTRIBUTE = "attrs.weight"
TOO_DEEP = f"values are nested more than {MAX_NESTING} deep"


def parse_json(path: FilePath, text: str, first_line: int = 1) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        if "\\u" in text and re.search(
            r"\\u[dD][89a-fA-F]", text
        ):  # Half a surrogate pair is no character.
            json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise FormatError(path, f"this is not valid JSON ({error.msg})", line) from None
    except RecursionError:
        raise FormatError(path, TOO_DEEP) from None
    except ValueError as error:
        raise FormatError(path, f"this is not valid JSON ({str(error)[:80]})") from None
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would keep the last value of a repeated key, and lose the others."""
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:40]!r} twice")
    return found


def hif_hypergraph(document: Any, scanned: Mapping[str, Listing] | None = None) -> Hypergraph:
    """`scanned` has the lists that were taken out of the document."""
    optional = ("network-type", "metadata", "nodes", "edges")
    _check_keys(document, "a HIF document", ("incidences",), optional)
    kind = document.get("network-type", "undirected")
    if kind not in NETWORK_TYPES:
        raise InputError(f"network-type must be one of {listing(NETWORK_TYPES)}, not {_show(kind)}")
    metadata = _object(document.get("metadata", {}), "metadata")
    nodes, edges, pins = ((scanned or {}).get(key) or _listing(document, key) for key in LISTS)
    h = assembled(nodes, edges, pins, metadata)
    notes = list(h.notes)
    if (weights := weights_in_attrs(h)) is not None:
        if h._weights is None:
            h = h.with_weights(weights)
            notes.append("Took the edge weights from 'weight' in the edges' attrs.")
        elif np.array_equal(h.weights, weights):  # A copy, for XGI.
            kept = {n: each for n, each in h.edge_attributes.items() if n != WEIGHT_ATTRIBUTE}
            h = replace(h, edge_attributes=kept)
    if kind != implied_type(h) and "network-type" in document:
        h = replace(h, metadata={**h.metadata, TYPE_KEY: kind})
    return replace(h, notes=tuple(notes))


def _listing(document: dict[str, Any], key: str) -> Listing:
    items, keys, fields = _list(document, key), LISTS[key], {}
    if (ids := _bare_ids(items, keys)) is None:
        records = [_record(item, f"{key}[{index}]", keys) for index, item in enumerate(items)]
        ids = [[own[place] for own, _ in records] for place in range(len(keys))]
        fields = {index: given for index, (_, given) in enumerate(records) if given}
    return Listing(tuple(encode(as_ids(each)) for each in ids), fields)


def _bare_ids(items: list[Any], keys: tuple[str, ...]) -> list[list[Any]] | None:
    """The usual case at speed: the ids, if all records are sound and hold nothing else."""
    with suppress(TypeError, KeyError):
        if set(map(len, items)) == {len(keys)}:
            ids = [list(map(itemgetter(key), items)) for key in keys]
            if set(map(type, chain(*ids))) <= {int, str}:
                return ids
    return None


def _record(item: Any, where: str, keys: tuple[str, ...]) -> tuple[list[Any], Fields]:
    """The ids and the fields of a node, an edge or an incidence."""
    optional = ("weight", "attrs", "direction") if len(keys) == 2 else ("weight", "attrs")
    _check_keys(item, where, keys, optional)
    ids = [checked_id(item[key], f"{key} in {where}") for key in keys]
    fields = {name: item[name] for name in ("weight", "direction") if name in item}
    if type(fields.get("weight", 1)) not in (int, float):
        raise InputError(f"weight in {where} must be a number, not {_show(item['weight'])}")
    if fields.get("direction", "head") not in ("head", "tail"):
        shown = _show(item["direction"])
        raise InputError(f"direction in {where} must be 'head' or 'tail', not {shown}")
    return ids, fields | attributes_in(item["attrs"], where) if "attrs" in item else fields


def attributes_in(attrs: Any, where: str) -> Fields:
    given = _object(attrs, f"attrs in {where}").items()
    return {f"attrs.{name}" if RESERVED.fullmatch(name) else name: value for name, value in given}


def _check_keys(item: Any, where: str, required: Iterable[str], optional: Iterable[str]) -> None:
    if type(item) is not dict:
        raise InputError(f"{where} must be an object, not {_show(item)}")
    for key in required:
        if key not in item:
            raise InputError(f"{where} lacks the field {key!r}")
    for key in item:
        if key not in required and key not in optional:
            allowed = listing([*required, *optional])
            raise InputError(f"{where} has the unknown field {_show(key)}; HIF allows {allowed}")


def checked_id(value: Any, what: str) -> int | str:
    if type(value) is float and value.is_integer():  # JSON does not tell 1.0 from 1.
        return int(value)
    if type(value) not in (int, str):
        raise InputError(f"{what} must be a string or an integer, not {_show(value)}")
    return value


def _list(document: dict[str, Any], key: str) -> list[Any]:
    if type(items := document.get(key, [])) is not list:
        raise InputError(f"{key} must be a list, not {_show(items)}")
    return items


def _object(value: Any, what: str) -> dict[str, Any]:
    if type(value) is not dict:
        raise InputError(f"{what} must be an object, not {_show(value)}")
    level = [value]
    for _ in range(MAX_NESTING):
        inside = chain.from_iterable(x.values() if type(x) is dict else x for x in level)
        if not (level := [each for each in inside if type(each) in (dict, list)]):
            return value
    raise InputError(f"in {what}, {TOO_DEEP}")


def _show(value: Any) -> str:
    return {"dict": "an object", "list": "a list"}.get(type(value).__name__) or repr(value)[:40]


def weights_in_attrs(h: Hypergraph) -> np.ndarray | None:
    """XGI puts the weights of edges among their attrs."""
    values = [
        1 if x is None else x
        for x in np.ravel(h.edge_attributes.get(WEIGHT_ATTRIBUTE, [])).tolist()
    ]
    usable = all(type(each) in (int, float) and abs(each) < 1e308 for each in values)
    return np.array(values, float) if values and usable else None


def implied_type(h: Hypergraph) -> str:
    return "directed" if h.is_directed else "undirected"
