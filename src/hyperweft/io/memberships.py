"""Long tables: a row for each membership of a vertex in an edge."""

from collections.abc import Callable
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy, whole
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel
from hyperweft.core.construction import pin_numbers, pins_of_pairs
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import in_order_of
from hyperweft.core.records import SIDES, directed_pins, with_entries
from hyperweft.io.ids import case_notes, encode_ids, spell_ids, stray_id_notes
from hyperweft.io.losses import losses
from hyperweft.io.output import Columns
from hyperweft.io.table import FileTable, filled_text, id_texts
from hyperweft.tables.numbers import EITHER, parse_numbers
from hyperweft.tables.text import by_runs, first, is_filled, matches

NOT_FINITE = "(?i)^[-+]?(inf|nan)$"


def read_memberships(table: FileTable, parts: dict[str, str]) -> Hypergraph:
    """A row with no edge declares a vertex, and a row with no vertex declares an edge."""
    (vertices, rows), (edges, columns) = in_parallel(
        lambda part: encode_column(table, parts[part]), ("vertex", "edge")
    )
    notes = stray_id_notes(vertices)
    # A till may print each receipt's number on its first line only.
    is_once = 0 < np.count_nonzero(columns >= 0) == len(edges) < len(columns) / 1.5
    if is_once and columns[0] >= 0 and (rows >= 0).all() and parts["edge"].casefold() != "edge":
        columns = columns[np.maximum.accumulate(np.where(columns >= 0, np.arange(len(columns)), 0))]
        notes.append(f"Took a row with no {parts['edge']!r} for a part of the one above.")
    notes += case_notes(vertices, "vertex") + case_notes(edges, "edge")
    vertices, rows = in_order_of(vertices, rows, rows[columns < 0])
    edges, columns = in_order_of(edges, columns, columns)
    full = (rows >= 0) & (columns >= 0)
    pairs = (rows, columns) if full.all() else (rows[full], columns[full])
    pins = pins_of_pairs(*pairs, len(vertices), len(edges))

    if partial := np.count_nonzero(~full):
        notes.append(f"{counted(partial, 'row')} named only a vertex or only an edge.")

    h = Hypergraph(pins, vertices, edges, notes=tuple(notes))
    if len(parts) == 2:
        return h

    places = pin_numbers(pins, *pairs[::-1])
    if "weight" in parts:
        given, weights = read_weights(table, parts["weight"], full), np.ones(len(edges))
        weights[columns[columns >= 0]] = given[columns >= 0]
        if np.array_equal(weights[columns[full]], given[full], equal_nan=True):
            h = h.with_weights(weights)
        elif "pin_weight" in parts:
            raise InputError("the weights differ within an edge, and there is also pin_weight")
        else:  # Amounts, such as quantities bought, which add up.
            h = with_entries(h, np.bincount(places, given[full], pins.count))
    if "pin_weight" in parts:
        of_pins = np.empty(pins.count)
        of_pins[places] = read_weights(table, parts["pin_weight"], full)[full]
        h = h.with_attributes("pin", weight=of_pins)
    if "direction" in parts:
        sides = _sides(table.columns[parts["direction"]])
        marked = {side: np.bincount(places, sides[side][full], pins.count) > 0 for side in sides}
        h = h.with_attributes("pin", **marked)
    return h


def encode_column(table: FileTable, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids in a column, ascending, and each row's position among them, or -1."""
    column = whole(table.columns[name])
    kind = getattr(column.type, "value_type", column.type)
    is_text = table.is_typed and "string" in str(kind)
    if pa.types.is_signed_integer(column.type):
        filled = to_numpy(column.is_valid())
    else:
        filled = is_filled(column := id_texts(column))
    if filled.all():
        return encode_ids(column, is_text)
    positions = np.full(len(column), -1)
    ids, positions[filled] = encode_ids(column.filter(from_numpy(filled)), is_text)
    return ids, positions


def read_weights(table: FileTable, name: str, required: np.ndarray) -> np.ndarray:
    """A column of weights. An empty cell, where that is allowed, is 1."""
    column = whole(table.columns[name])
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float64()).cast(pa.large_string())  # NaN is a weight, not a gap.
    encoded = filled_text(column).dictionary_encode()
    texts, codes = encoded.dictionary, to_numpy(encoded.indices)
    has_commas = pc.any(pc.match_substring(texts, ",")).as_py()
    parsed = parse_numbers(texts, None if has_commas else "decimal-point")
    if has_commas and not parsed.shown and matches(texts, EITHER).any():
        cause = f"{first(texts, matches(texts, EITHER))!r} in the column {name!r}"
        raise InputError(f"{cause} may have a decimal mark or thousands; write it without a comma")
    numbers, special = parsed.values.copy(), matches(texts, NOT_FINITE)
    numbers[special] = list(map(float, texts.filter(from_numpy(special)).to_pylist()))
    gaps = np.isnan(numbers) & ~special
    if (wrong := gaps[codes] & (required | is_filled(texts)[codes])).any():
        cell, row = texts[codes[wrong.argmax()]].as_py(), wrong.argmax() + 1
        raise InputError(f"the column {name!r} has {cell[:40]!r}, not a number, in row {row:,}")
    return np.where(gaps, 1, numbers)[codes]


def _sides(column: Any) -> dict[str, np.ndarray]:
    texts = pc.utf8_lower(filled_text(column))
    sides = {side: to_numpy(pc.equal(texts, from_strings([side])[0])) for side in ("tail", "head")}
    if (wrong := is_filled(texts) & ~sides["tail"] & ~sides["head"]).any():
        cell, row = texts[wrong.argmax()].as_py(), wrong.argmax() + 1
        raise InputError(f"a direction is 'tail' or 'head', not {cell[:40]!r} as in row {row:,}")
    return sides


def write_memberships(
    write: Callable[[Columns, Any], None], is_typed: bool, h: Hypergraph, stream: IO[bytes]
) -> list[str]:
    kept = "edge weights", "pin weights", "directions", "vertex ids", "edge ids", "empty edges"
    lost = losses(h, *kept)
    spelled = {"vertex": spell_ids(h.vertices, "vertex"), "edge": spell_ids(h.edges, "edge")}
    read_back = {part: encode_ids(ids, is_typed) for part, ids in spelled.items()}
    for part, ids in (("vertex", h.vertices), ("edge", h.edges)):
        found, positions = read_back[part]
        if ids.dtype == object and _integers(found[positions]) != _integers(ids):
            lost.append(f"which {part} ids are integers and which are text")

    by_edge, directions = h.pins.by_edge, None
    pins: Any = slice(None)
    if h.is_directed:
        pins, directions = directed_pins(h.pin_attributes["tail"], h.pin_attributes["head"])
    declared = np.arange(h.n_vertices)
    if (read_back["vertex"][1] == declared).all():  # Ascending ids come back in order anyway.
        declared = declared[np.bincount(by_edge.indices, minlength=h.n_vertices) == 0]
    # Each row's vertex, edge and place in `pins`, or -1; the empty edges go in between.
    edge = np.repeat(np.arange(h.n_edges, dtype=by_edge.indices.dtype), h.edge_sizes)[pins]
    vertex, place = by_edge.indices[pins], np.arange(len(edge), dtype=edge.dtype)
    if len(empty := np.flatnonzero(h.edge_sizes == 0)) or len(declared):
        at = np.append(np.searchsorted(edge, empty), np.full(len(declared), len(edge)))
        vertex = np.insert(vertex, at, np.pad(declared, (len(empty), 0), constant_values=-1))
        edge = np.insert(edge, at, np.pad(empty, (0, len(declared)), constant_values=-1))
        place = np.insert(place, at, -1)

    columns = {"vertex": _take(spelled["vertex"], vertex), "edge": _take(spelled["edge"], edge)}
    if (h.weights != 1).any():
        columns["weight"] = _take(_spell_numbers(h.weights, is_typed), edge)
    if "weight" in h.pin_attributes:
        of_pins = _spell_numbers(h.pin_attributes["weight"][pins], is_typed)
        columns["pin_weight"] = _take(of_pins, place)
    if directions is not None:
        columns["direction"] = _take(
            from_numpy(np.array(SIDES)).take(from_numpy(directions)), place
        )
    write(columns, stream)
    return lost


def _integers(ids: np.ndarray) -> list[bool]:
    return [isinstance(each, int) for each in ids.tolist()]


def _spell_numbers(numbers: np.ndarray, is_typed: bool) -> pa.Array:
    """In text, NaN must not become an empty cell."""
    array = from_numpy(np.asarray(numbers, float))
    return array if is_typed or not np.isnan(numbers).any() else array.cast(pa.large_string())


def _take(values: pa.Array, positions: np.ndarray) -> pa.Array:
    return by_runs(values.take, from_numpy(positions, positions >= 0))
