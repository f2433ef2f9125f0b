"""A hypergraph as lists of ids with dictionaries of attributes, the way other libraries hold it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat
from numbers import Real
from typing import Any, Self

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Attributes, Hypergraph
from hyperweft.core.ids import as_ids, encode, locate
from hyperweft.core.pins import Pattern, Pins

Fields = dict[str, Any]

# A member that is both tail and head has the head's fields, and the tail's under this name.
AS_TAIL = "hyperweft:as-tail"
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
        pins, edges = np.arange(h.n_pins), np.repeat(np.arange(h.n_edges), h.edge_sizes)
        of_pins, of_edges = dict(h.pin_attributes), dict(h.edge_attributes)
        if h.is_directed:
            pins, directions = directed_pins(of_pins.pop("tail"), of_pins.pop("head"))
            of_pins = {name: np.asarray(array)[pins] for name, array in of_pins.items()}
            of_pins["direction"] = directions
        if h._weights is not None:
            of_edges["weight"] = h.weights
        return cls(
            dict(zip(h.vertices.tolist(), _fields(h.vertex_attributes), strict=False)),
            dict(zip(h.edges.tolist(), _fields(of_edges), strict=False)),
            h.vertices[h.pins.by_edge.indices[pins]].tolist(),
            h.edges[edges[pins]].tolist(),
            dict(enumerate(map(_for_its_side, _fields(of_pins)))) if of_pins else {},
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
        """Ids keep the order of their records; those with none follow, ascending."""
        vertices, rows = _number(self.vertices, self.pin_vertices)
        edges, columns = _number(self.edges, self.pin_edges)
        pins, places = pins_of_pairs(rows, columns, len(vertices), len(edges))

        of_pins, clashes = self._pin_attributes(places, pins.count)
        of_edges = _arrays(enumerate(self.edges.values()), len(edges))
        note = f"Kept the first values of {counted(clashes, 'pin')} listed again."
        return Hypergraph(
            pins,
            vertices,
            edges,
            of_edges.pop("weight", None),
            _arrays(enumerate(self.vertices.values()), len(vertices)),
            of_edges,
            of_pins,
            dict(self.metadata),
            notes=(note,) if clashes else (),
        )

    def _pin_attributes(self, places: np.ndarray, count: int) -> tuple[dict[str, np.ndarray], int]:
        """Also gives the number of records that contradict an earlier one."""
        sides: dict[Any, dict[int, Fields]] = {None: {}, "tail": {}, "head": {}}
        clashes = 0
        for place, given in zip(
            places[list(self.pin_fields)].tolist(), self.pin_fields.values(), strict=True
        ):
            fields = dict(given)
            side = fields.pop("direction") if fields.get("direction") in ("tail", "head") else None
            clashes += merge(sides[side], place, fields)
        merged = sides["tail"] | sides["head"]
        for place in sides["tail"].keys() & sides["head"].keys():
            if sides["tail"][place] != merged[place]:
                merged[place][AS_TAIL] = sides["tail"][place]
        clashes += sum(merge(merged, place, fields) for place, fields in sides[None].items())
        arrays = _arrays(merged.items(), count)
        arrays = {f"attrs.{name}" if name in sides else name: each for name, each in arrays.items()}
        if sides["tail"] or sides["head"]:
            arrays |= {s: np.isin(np.arange(count), list(sides[s])) for s in ("tail", "head")}
        return arrays, clashes


def merge(records: dict[Any, Fields], key: Any, fields: Fields) -> bool:
    """Add to a record, keeping what it has. Tells whether that contradicts the new fields."""
    known = records.setdefault(key, fields)
    return known is not fields and sum(known.setdefault(n, x) != x for n, x in fields.items()) > 0


def pins_of_pairs(
    vertices: np.ndarray, edges: np.ndarray, n_vertices: int, n_edges: int
) -> tuple[Pins, np.ndarray]:
    """The pins of some pairs of positions, and the number of each pair's pin."""
    keys = edges.astype(np.int64) * n_vertices + vertices
    places = np.arange(len(keys))
    if (keys[1:] <= keys[:-1]).any():
        keys, places = np.unique(keys, return_inverse=True)
        edges, vertices = np.divmod(keys, n_vertices)
    starts = np.append(0, np.bincount(edges, minlength=n_edges).cumsum())
    return Pins(by_edge=Pattern.of_rows(starts, vertices, n_vertices)), places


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
    """Each pin, twice if it is both a tail and a head; and "tail", "head" or `None` for each."""
    pins = np.repeat(np.arange(len(tail)), 1 + (tail & head))
    directions = np.array([None, "head", "tail"])[np.where(tail, 2, head)[pins]]
    directions[1:][pins[1:] == pins[:-1]] = "head"
    return pins, directions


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


def _for_its_side(fields: Fields) -> Fields:
    as_tail = fields.pop(AS_TAIL, None)
    if isinstance(as_tail, dict) and fields.get("direction") == "tail":
        return {**as_tail, "direction": "tail"}
    return fields


def _number(declared: Mapping[Any, Fields], mentions: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """All ids, and the position of each mention."""
    mentioned, codes = encode(as_ids(mentions))
    ids = as_ids(declared)
    ids = as_ids([*ids.tolist(), *mentioned[locate(ids, mentioned) < 0].tolist()])
    return ids, locate(ids, mentioned)[codes]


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
