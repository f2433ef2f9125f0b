"""The hypergraph of a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel
from hyperweft.core.hypergraph import Hypergraph, TableEdge
from hyperweft.core.ids import distinct_ids
from hyperweft.core.pins import Pattern, Pins
from hyperweft.tables.categories import Categories, categorise
from hyperweft.tables.frames import columns_of, find_column, index_ids


def hypergraph_of_table(
    frame: Any, ignore: Iterable[Any], id: Any, columns: Any, keep_case: bool
) -> Hypergraph:
    """See `Hypergraph.from_table`."""
    columns = columns_of(frame)
    left_out = [find_column(columns, n) for n in ([ignore] if isinstance(ignore, str) else ignore)]
    if id is None:
        vertices = index_ids(frame)
    else:
        left_out.append(id := find_column(columns, id))
        vertices = _column_ids(id, columns[id])
    names = [name for name in columns if name not in left_out]
    if not names:
        raise InputError("the table has no columns to learn from")

    def read(name: Any) -> Categories:
        try:
            return categorise(columns[name], keep_case)
        except InputError as error:
            raise InputError(f"column {name!r}: {error}") from None

    categories = dict(zip(names, in_parallel(read, names), strict=True))
    edges = [TableEdge(name, value) for name, each in categories.items() for value in each.values]
    return Hypergraph(
        Pins(by_vertex=_rows(list(categories.values()))),
        vertices,
        np.fromiter(edges, object, len(edges)),
        notes=tuple(note for name, each in categories.items() for note in merge_notes(name, each)),
    )


def merge_notes(name: Any, categories: Categories) -> tuple[str, ...]:
    if not categories.merged:
        return ()
    spellings, words = (
        listing(categories.merged),
        listing(dict.fromkeys(categories.merged.values())),
    )
    return (f"In column {name!r}, read {spellings} as {words}.",)


def _column_ids(name: Any, column: Any) -> np.ndarray:
    categories = categorise(column, keep_case=True)
    if (categories.codes < 0).any():
        raise InputError(f"the id column {name!r} is empty in row {categories.codes.argmin() + 1}")
    return distinct_ids(categories.cells(), "vertex")


def _rows(columns: list[Categories]) -> Pattern:
    """Number the values of all columns in one sequence, and list each row's numbers."""
    firsts = np.cumsum([0, *(len(column.values) for column in columns)])
    codes = np.array([column.codes for column in columns]).T
    members = np.add(codes, firsts[:-1].astype(np.int32), order="C")
    if codes.min(initial=0) >= 0:
        return Pattern.of_rows(
            np.arange(len(codes) + 1) * len(columns), members.ravel(), firsts[-1]
        )
    filled = codes >= 0
    return Pattern.of_rows(np.append(0, filled.sum(axis=1).cumsum()), members[filled], firsts[-1])
