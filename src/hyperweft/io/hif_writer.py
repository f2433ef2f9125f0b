"""A hypergraph as HIF, with one record a line."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_order, slices
from hyperweft.core.hypergraph import Attributes, Hypergraph
from hyperweft.core.ids import as_ids
from hyperweft.core.records import pin_records, portable_ids
from hyperweft.io.hif import RESERVED, TYPE_KEY, WEIGHT_ATTRIBUTE, implied_type, weights_in_attrs
from hyperweft.io.json_text import NEXT_ITEM, json_cells, json_objects, json_of, write_list

RUN_RECORDS = 2**15

# For each key, the JSON of all the ids, and each record's position among them.
type Ids = dict[str, tuple[pa.Array, np.ndarray]]


def write_hif(h: Hypergraph, stream: IO[bytes]) -> list[str]:
    if h._weights is not None:
        in_attrs = weights_in_attrs(h)
        if in_attrs is not None and np.array_equal(h.weights, in_attrs):
            h = h.with_weights(None)
        elif WEIGHT_ATTRIBUTE not in h.edge_attributes:  # XGI reads no other.
            h = h.with_attributes("edge", **{WEIGHT_ATTRIBUTE: h.weights})
    nodes, edges = (
        json_cells(as_ids(portable_ids(ids)) if ids.dtype == object else ids)
        for ids in (h.vertices, h.edges)
    )
    rows, columns, of_pins = pin_records(h)
    of_edges = {**h.edge_attributes, **({} if h._weights is None else {"weight": h.weights})}
    own = ("weight", "direction")[: 1 + h.is_directed]
    lists = {
        "nodes": _records({"node": (nodes, np.arange(h.n_vertices))}, h.vertex_attributes, own[:1]),
        "edges": _records({"edge": (edges, np.arange(h.n_edges))}, of_edges, own[:1]),
        "incidences": _records({"edge": (edges, columns), "node": (nodes, rows)}, of_pins, own),
    }
    metadata = dict(h.metadata)
    kind = metadata.pop(TYPE_KEY, implied_type(h))
    stream.write(f'{{"network-type": {json_of(kind)},\n"metadata": {json_of(metadata)}'.encode())
    for key, runs in lists.items():
        stream.write(f',\n"{key}": ['.encode())
        write_list(runs, stream)
        stream.write(b"]")
    stream.write(b"}\n")
    return []


def _records(ids: Ids, fields: Attributes, own: tuple[str, ...]) -> Iterator[pa.Array]:
    """The fields other than HIF's `own` go under "attrs"."""

    def spelled(run: slice) -> pa.Array:
        named = {key: texts.take(from_numpy(places[run])) for key, (texts, places) in ids.items()}
        cells = {str(name): json_cells(np.asarray(each[run])) for name, each in fields.items()}
        members = named | {name: cells.pop(name) for name in own if name in cells}
        if "weight" in members:
            _check_weights(members["weight"], fields["weight"][run], named)
        if cells:
            attrs = json_objects({_as_given(name): each for name, each in cells.items()})
            nothing, null = from_strings(["{}", ""], np.array([True, False]))
            members["attrs"] = pc.if_else(pc.equal(attrs, nothing), null, attrs)
        return json_objects(members, NEXT_ITEM)

    count = len(next(iter(ids.values()))[1])
    return in_order(spelled, slices(count, count // RUN_RECORDS + 1))


def _as_given(name: str) -> str:
    return name.removeprefix("attrs.") if RESERVED.fullmatch(name) else name


def _check_weights(texts: pa.Array, weights: np.ndarray, ids: dict[str, pa.Array]) -> None:
    wrong = pc.indices_nonzero(pc.match_substring_regex(texts, r"^[^-\d]"))
    for record in wrong[:1].to_pylist():
        named = ", ".join(f'"{key}": {each[record].as_py()}' for key, each in ids.items())
        cause = f"JSON cannot hold the weight {weights[record]} of {named}"
        raise InputError(f"{cause}; try --unweighted")
