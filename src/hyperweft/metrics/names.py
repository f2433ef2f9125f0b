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

YES, NO = ("yes", "true"), ("no", "false")
LONGEST_PART = 28
FEWEST_PARTS, MOST_PARTS = 2, 4
# A trait that leads the other rows by less says little of a cluster.
LEAST_LEAD = 0.15


def cluster_names(
    hypergraph: Hypergraph, codes: np.ndarray, confidence: np.ndarray | None = None
) -> list[str]:
    """No two are the same. Every cluster from 0 to the highest of `codes` has a member."""
    count = int(codes.max()) + 1
    if count < 2:
        return ["all"] * count
    if hypergraph.is_of_table:
        parts = [_phrases(each, hypergraph) for each in traits(hypergraph, codes, MOST_PARTS)]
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


def _phrases(found: Sequence[Trait], hypergraph: Hypergraph) -> list[str]:
    columns = {each.name: each for each in hypergraph.table.columns} if hypergraph.table else {}
    telling = [each.edge for each in found if each.inside - each.outside >= LEAST_LEAD]
    phrases = (_phrase(edge, columns) for edge in telling if isinstance(edge, TableEdge))
    return list(dict.fromkeys(phrases))


def _phrase(edge: TableEdge, columns: dict[Any, Column]) -> str:
    column, value = columns.get(edge.column), edge.value
    title = str(edge.column).rpartition(JOINT)[2]
    title = f"column {title}" if title.isdigit() else _short(title)
    if isinstance(value, Range) and value.low != value.high and isinstance(column, Bins):
        low, high = ("early", "late") if column.kind == "date" else ("low", "high")
        if value.low == column.steps[0].low:
            return f"{low} {title}"
        return f"{high} {title}" if value.high == column.steps[-1].high else f"middle {title}"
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
