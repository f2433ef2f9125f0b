"""A hypergraph as lists of ids with dictionaries of attributes, the way other libraries hold it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat
from numbers import Real
from typing import Any, Self

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.chunks import rowwise
from hyperweft.basics.errors import InputError
from hyperweft.core.construction import pin_numbers, pins_of_pairs
from hyperweft.core.hypergraph import Attributes, Hypergraph
from hyperweft.core.ids import as_ids, encode, in_order_of, locate

Fields = dict[str, Any]

# A member that is both tail and head has the head's fields, and the tail's under this name.
AS_TAIL = "hyperweft:as-tail"
SIDES = (None, "tail", "head")
# An attribute takes a slot in every record, so those that few records have are limited.
FREE_SLOTS = 10**7
SLOTS_PER_VALUE = 100


@dataclass(frozen=True)
class Records:
    """Vertices and edges that only a pin names need no record of their own.

    Attributes:
        vertices, edges: The fields of each id. `weight` is a number.
        pin_vertices, pin_edges: The ids at the two ends of each pin.
        pin_fields: The fields of some pins, by position. `direction` is "tail" or "head"; a
            member that is both has two records.
    """

    vertices: dict[Any, Fields] = field(default_factory=dict)
    edges: dict[Any, Fields] = field(default_factory=dict)
    pin_vertices: list[Any] = field(default_factory=list)
    pin_edges: list[Any] = field(default_factory=list)
    pin_fields: dict[int, Fields] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, h: Hypergraph) -> Self:
        rows, columns, of_pins = pin_records(h)
        of_edges = {**h.edge_attributes, **({} if h._weights is None else {"weight": h.weights})}
        return cls(
            dict(zip(h.vertices.tolist(), _fields(h.vertex_attributes), strict=False)),
            dict(zip(h.edges.tolist(), _fields(of_edges), strict=False)),
            h.vertices[rows].tolist(),
            h.edges[columns].tolist(),
            dict(enumerate(_fields(of_pins))) if of_pins else {},
            h.metadata,
        )

    def add_pin(self, vertex: Any, edge: Any, fields: Fields) -> None:
        if fields:
            self.pin_fields[len(self.pin_edges)] = fields
        self.pin_vertices.append(vertex)
        self.pin_edges.append(edge)

    def pins(self) -> Iterator[tuple[Any, Any, Fields]]:
        fields = map(self.pin_fields.get, range(len(self.pin_edges)), repeat({}))
        return zip(self.pin_vertices, self.pin_edges, fields, strict=True)

    def hypergraph(self) -> Hypergraph:
        vertices, edges = (
            Listing((encode(as_ids(each)),), {i: f for i, f in enumerate(each.values()) if f})
            for each in (self.vertices, self.edges)
        )
        ends = encode(as_ids(self.pin_vertices)), encode(as_ids(self.pin_edges))
        return assembled(vertices, edges, Listing(ends, self.pin_fields), self.metadata)


@dataclass(frozen=True)
class Listing:
    """Records of vertices, edges or pins, by column. An id may be listed again.

    Attributes:
        ids: What `encode` gives for the ids. Pins have two: their vertices, and their edges.
        fields: Those of some records, by position.
        weights: For many records, their `weight` is better kept here, with NaN for none.
        sides: Likewise their `direction`, as its place in `SIDES`.
    """

    ids: tuple[tuple[np.ndarray, np.ndarray], ...]
    fields: dict[int, Fields]
    weights: np.ndarray | None = None
    sides: np.ndarray | None = None

    @property
    def is_bare(self) -> bool:
        return not self.fields and self.weights is None and self.sides is None

    def fields_of(self, record: int) -> Fields:
        """A fresh dictionary."""
        fields: Fields = {}
        if self.weights is not None and not math.isnan(weight := self.weights.item(record)):
            fields["weight"] = weight
        if self.sides is not None and (side := self.sides.item(record)):
            fields["direction"] = SIDES[side]
        return fields | self.fields.get(record, {})


def assembled(
    vertices: Listing, edges: Listing, pins: Listing, metadata: Mapping[str, Any]
) -> Hypergraph:
    """Ids keep the order of their records; those with none follow, ascending."""
    vertex_ids, own_rows, rows = _number(vertices.ids[0], pins.ids[0])
    edge_ids, own_columns, columns = _number(edges.ids[0], pins.ids[1])
    found = pins_of_pairs(rows, columns, len(vertex_ids), len(edge_ids))
    places = rows[:0] if pins.is_bare else pin_numbers(found, columns, rows)
    of_pins, pin_clashes = _attributes(pins, places, found.count)
    of_edges, edge_clashes = _attributes(edges, own_columns, len(edge_ids))
    of_vertices, vertex_clashes = _attributes(vertices, own_rows, len(vertex_ids))
    clashes = {("pin",): pin_clashes, ("node or edge", "ids"): vertex_clashes + edge_clashes}
    return Hypergraph(
        found,
        vertex_ids,
        edge_ids,
        of_edges.pop("weight", None),
        of_vertices,
        of_edges,
        of_pins,
        dict(metadata),
        notes=tuple(
            f"Kept the first values of {counted(count, *nouns)} listed again."
            for nouns, count in clashes.items()
            if count
        ),
    )


def _attributes(
    listing: Listing, places: np.ndarray, count: int
) -> tuple[dict[str, np.ndarray], int]:
    """An array for each field, and the number of records that contradict an earlier one."""
    if listing.is_bare:
        return {}, 0
    are_pins = len(listing.ids) == 2
    # Only a record with fields of its own, or of something listed again, is taken by itself.
    is_simple = np.bincount(places, minlength=count)[places] == 1
    is_simple[list(listing.fields)] = False
    others = np.flatnonzero(~is_simple)
    sides: dict[Any, dict[int, Fields]] = {side: {} for side in SIDES}
    clashes = 0
    for record, place in zip(others.tolist(), places[others].tolist(), strict=True):
        fields = listing.fields_of(record)
        has_side = are_pins and fields.get("direction") in SIDES[1:]
        clashes += _merge(sides[fields.pop("direction") if has_side else None], place, fields)
    merged = sides["tail"] | sides["head"]
    for place in sides["tail"].keys() & sides["head"].keys():
        if sides["tail"][place] != merged[place]:
            merged[place][AS_TAIL] = sides["tail"][place]
    clashes += sum(_merge(merged, place, fields) for place, fields in sides[None].items())
    arrays = _arrays(merged.items(), count)
    if listing.weights is not None:
        given = is_simple & ~np.isnan(listing.weights)
        arrays.setdefault("weight", np.ones(count))[places[given]] = listing.weights[given]
    if are_pins:
        arrays = {f"attrs.{name}" if name in sides else name: each for name, each in arrays.items()}
    if listing.sides is not None or sides["tail"] or sides["head"]:
        for code, side in enumerate(("tail", "head"), 1):
            arrays[side] = np.zeros(count, bool)
            arrays[side][list(sides[side])] = True
            if listing.sides is not None:
                arrays[side][places[listing.sides == code]] = True
    return arrays, clashes


def _merge(records: dict[Any, Fields], key: Any, fields: Fields) -> bool:
    """Add to a record, keeping what it has. Tells whether that contradicts the new fields."""
    known = records.setdefault(key, fields)
    return known is not fields and sum(known.setdefault(n, x) != x for n, x in fields.items()) > 0


def with_entries(hypergraph: Hypergraph, entries: np.ndarray) -> Hypergraph:
    """Weigh by a number for each pin: the edges if no edge's numbers differ, or else the pins."""
    if (entries == 1).all():
        return hypergraph
    sizes, weights = hypergraph.edge_sizes, np.ones(hypergraph.n_edges)
    weights[sizes > 0] = entries[hypergraph.pins.by_edge.starts[:-1][sizes > 0]]
    if np.array_equal(np.repeat(weights, sizes), entries, equal_nan=True):
        return hypergraph.with_weights(weights)
    note = "The weights differ within edges, so they were read as weights of pins."
    weighted = hypergraph.with_attributes("pin", weight=entries)
    return replace(weighted, notes=(*hypergraph.notes, note))


def directed_pins(tail: np.ndarray, head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pin, twice if it is both a tail and a head; and for each, its place in `SIDES`."""
    pins = np.repeat(np.arange(len(tail)), 1 + (tail & head))
    sides = np.where(tail, np.int8(1), head * np.int8(2))[pins]
    sides[1:][pins[1:] == pins[:-1]] = 2
    return pins, sides


def pin_records(h: Hypergraph) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Each record's vertex and edge by position, and its fields, with `None` for a missing one."""
    rows, columns = h.pins.by_edge.indices, np.repeat(np.arange(h.n_edges), h.edge_sizes)
    fields = dict(h.pin_attributes)
    as_tail = fields.pop(AS_TAIL, None)
    if not h.is_directed:
        return rows, columns, fields
    pins, sides = directed_pins(fields.pop("tail"), fields.pop("head"))
    fields = {name: np.asarray(array)[pins] for name, array in fields.items()}
    if as_tail is not None:
        fields = {name: array.astype(object) for name, array in fields.items()}
        for record in np.flatnonzero(sides == 1).tolist():
            if isinstance(own := as_tail[pins[record]], dict):
                fields |= {name: np.full(len(pins), None) for name in own if name not in fields}
                for name, array in fields.items():
                    array[record] = own.get(name)
    return rows[pins], columns[pins], fields | {"direction": np.array(SIDES)[sides]}


def check_sides(h: Hypergraph) -> None:
    """HIF lets a member of a directed edge be on neither side; other libraries do not."""
    if h.is_directed and not (h.pin_attributes["tail"] | h.pin_attributes["head"]).all():
        raise InputError("some members are neither tail nor head; use undirected()")


def portable_ids(ids: np.ndarray) -> list[int | str]:
    """Integers and strings. A tuple, such as the id of a table's edge, becomes its text."""
    spelled = [each if isinstance(each, int) else str(each) for each in ids.tolist()]
    if len(set(spelled)) < len(spelled):
        raise InputError(f"two ids are both spelled {Counter(spelled).most_common(1)[0][0]!r}")
    return spelled


def _number(
    declared: tuple[np.ndarray, np.ndarray], mentioned: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All ids, and the position among them of each declaration and each mention."""
    own, own_codes = in_order_of(*declared, declared[1])
    named, codes = mentioned
    positions = locate(own, named) if len(own) else np.full(len(named), -1)
    new = np.flatnonzero(positions < 0)
    positions[new] = len(own) + np.arange(len(new))
    ids = np.concatenate([own, named[new]]) if len(new) else own
    return ids, own_codes, rowwise(positions.astype(np.int32).take, codes)


def _arrays(records: Iterable[tuple[int, Fields]], count: int) -> dict[str, np.ndarray]:
    """An array for each field. Where a record lacks it, a weight is 1 and all else is `None`."""
    columns: dict[str, dict[int, Any]] = {}
    for position, fields in records:
        for name, value in fields.items():
            columns.setdefault(name, {})[position] = np.nan if value is None else value
    if len(columns) * count > FREE_SLOTS + SLOTS_PER_VALUE * sum(map(len, columns.values())):
        raise InputError(f"{count:,} records have {len(columns):,} different attributes; too many")
    return {name: _array(name, values, count) for name, values in columns.items()}


def _array(name: str, values: dict[int, Any], count: int) -> np.ndarray:
    kinds = set(map(type, values.values()))
    array = np.full(count, 1 if name == "weight" else None, object)
    array[list(values)] = np.fromiter(values.values(), object, len(values))
    if name == "weight" and not all(issubclass(kind, Real) for kind in kinds):
        culprit = next(each for each in array if not isinstance(each, Real))
        raise InputError(f"a weight must be a number, not {culprit!r}")
    try:
        if name == "weight":
            return array.astype(float)
        if len(values) == count and kinds in ({int}, {float}, {bool}):
            return array.astype(kinds.pop())
    except OverflowError:
        if name == "weight":
            raise InputError("a weight is too large for a floating-point number") from None
    return array


def _fields(attributes: Attributes) -> Iterator[Fields]:
    """The fields of one record after another, without end if there are no attributes."""
    rows = zip(*(array.tolist() for array in attributes.values()), strict=True)
    for row in rows if attributes else repeat(()):
        yield {name: each for name, each in zip(attributes, row, strict=True) if each is not None}
