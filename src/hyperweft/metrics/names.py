"""A short name for each cluster: from its traits in a table, and else from its typical members."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hyperweft.core.hypergraph import Hypergraph, TableEdge
from hyperweft.core.table_values import Range
from hyperweft.metrics.community_profile import typical_members
from hyperweft.metrics.profiles import Trait, traits
from hyperweft.tables.bins import Bins
from hyperweft.tables.column import Column
from hyperweft.tables.frames import JOINT
from hyperweft.tables.table import EncodedTable

YES, NO = ("yes", "true"), ("no", "false")
LONGEST_PART = 28
FEWEST_PARTS, MOST_PARTS = 2, 4
# A trait that leads the other rows by less says little of a cluster.
LEAST_LEAD = 0.15
# A column repeats another if their correlation, in so many rows, is above this.
REPEAT, COMPARED_ROWS = 0.9, 2_000


def cluster_names(
    hypergraph: Hypergraph, codes: np.ndarray, confidence: np.ndarray | None = None
) -> list[str]:
    """No two are the same. Every cluster from 0 to the highest of `codes` has a member."""
    count = int(codes.max()) + 1
    if count < 2:
        return ["all"] * count
    if hypergraph.is_of_table:
        parts = _phrases(hypergraph, codes)
    else:
        members = typical_members(hypergraph, codes, count, 3, confidence)
        parts = [[_short(each) for each in own] for own in members]
        if hypergraph.vertices.dtype != object:
            return [f"around {own[0]}" for own in parts]
    lengths = [FEWEST_PARTS + (not hypergraph.is_of_table)] * count
    for _ in range(FEWEST_PARTS, MOST_PARTS + 1):
        keys = [frozenset(own[:length]) for own, length in zip(parts, lengths, strict=True)]
        shared = Counter(keys)
        lengths = [length + (shared[key] > 1) for length, key in zip(lengths, keys, strict=True)]
    names = [", ".join(own[:n]) or "no clear trait" for own, n in zip(parts, lengths, strict=True)]
    repeats = Counter(names)
    return [name if repeats[name] == 1 else f"{name} ({code})" for code, name in enumerate(names)]


def _phrases(hypergraph: Hypergraph, codes: np.ndarray) -> list[list[str]]:
    """For each cluster. Where several lie in the middle of a column, numbers tell them apart."""
    table = hypergraph.table
    columns = {each.name: each for each in table.columns} if table else {}
    originals = _originals(table) if table else {}
    found = traits(hypergraph, codes, MOST_PARTS + len(originals))
    edges = [_telling(own, originals)[:MOST_PARTS] for own in found]
    middles = Counter(
        edge.column
        for own in edges
        for edge in own[:FEWEST_PARTS]
        if _place(edge.value, columns.get(edge.column)) == "middle"
    )
    phrases = ((_phrase(edge, columns, middles[edge.column] > 1) for edge in own) for own in edges)
    return [list(dict.fromkeys(own)) for own in phrases]


def _originals(table: EncodedTable) -> dict[Any, Any]:
    """For each column of numbers that repeats an earlier one, the first that it repeats."""
    scores = table[:: 1 + len(table) // COMPARED_ROWS].scores.astype(float)
    scores -= scores.mean(axis=0)
    scores /= np.linalg.norm(scores, axis=0) + 1e-12
    names = [table.columns[position].name for position in table.encoder.number_columns]
    originals: dict[Any, Any] = {}
    for position, name in enumerate(names):
        twins = np.flatnonzero(np.abs(scores[:, position] @ scores[:, :position]) > REPEAT)
        if len(twins):
            originals[name] = originals.get(names[twins[0]], names[twins[0]])
    return originals


def _telling(found: Sequence[Trait], originals: dict[Any, Any]) -> list[TableEdge]:
    """Of columns that repeat each other one speaks: the first, if it is telling too."""
    edges: dict[Any, TableEdge] = {}
    for edge, inside, outside in found:
        if inside - outside >= LEAST_LEAD and isinstance(edge, TableEdge):
            key = originals.get(edge.column, edge.column) if isinstance(edge.value, Range) else edge
            if key not in edges or edge.column == key:
                edges[key] = edge
    return list(edges.values())


def _place(value: Any, column: Column | None) -> str | None:
    """The word for where a range lies in its column."""
    if not (isinstance(value, Range) and value.low != value.high and isinstance(column, Bins)):
        return None
    low, high = ("early", "late") if column.kind == "date" else ("low", "high")
    if value.low == column.steps[0].low:
        return low
    return high if value.high == column.steps[-1].high else "middle"


def _phrase(edge: TableEdge, columns: dict[Any, Column], in_numbers: bool) -> str:
    column, value = columns.get(edge.column), edge.value
    title = str(edge.column).rpartition(JOINT)[2]
    title = f"column {title}" if title.isdigit() else _short(title)
    if place := _place(value, column):
        return f"{title} {value}" if place == "middle" and in_numbers else f"{place} {title}"
    text = str(value)
    if text.casefold() in YES + NO:
        return title if text.casefold() in YES else f"not {title}"
    # A word that no other column holds speaks for itself.
    is_own = column is not None and not any(
        value in c.values[:50] for c in columns.values() if c is not column and c.kind == "category"
    )
    if (is_own or len(text.split()) > 2) and len(text) > 3 and text[0].isalpha():
        return _short(text)
    return f"{title} = {_short(text)}"


def _short(value: Any) -> str:
    text = " ".join(str(value).split())
    if len(text) <= LONGEST_PART:
        return text
    return f"{text[: LONGEST_PART // 2 - 2].rstrip()}…{text[-LONGEST_PART // 2 - 1 :].lstrip()}"
