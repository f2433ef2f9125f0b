"""Which row is meant: the one place where labels, features and cells meet the vertices.

Whatever has ids is matched by them, and only what has none by position. Where both could be meant,
and they differ, it is refused.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.ids import distinct_ids, locate


def index_ids(frame: Any) -> np.ndarray | None:
    """A pandas index, if it can serve as vertex ids."""
    if not hasattr(frame, "iloc"):
        return None
    index = frame.index
    values = index.to_numpy(object if index.dtype.kind in "Mm" else None)
    if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any():
        values = values.astype(np.int64)
    try:
        return distinct_ids(values, "vertex")
    except InputError:
        return None


def vertices_meant(
    data: Any, count: int, vertices: np.ndarray, what: str, *, named: bool = True
) -> np.ndarray:
    """For each of the `count` rows of a list, a matrix or a frame, its vertex's position or -1.

    Args:
        what: The name of `data`, for messages.
        named: Whether the vertices have ids of their own, and not just their positions.
    """
    ids, in_order = index_ids(data), np.arange(len(vertices))
    if ids is None:
        readings = {"position": in_order} if count == len(vertices) else {}
    else:
        by_id = locate(vertices, ids)
        readings = {"index": by_id} if (by_id >= 0).any() else {}
        # An index that only counts the rows off, or vertices that only do, may not be ids at all.
        is_default = np.array_equal(ids, in_order)
        if count == len(vertices) and (is_default or not named or not readings):
            readings = {"position": in_order} | (readings if (by_id >= 0).all() else {})
    if not readings:
        if ids is not None:
            raise InputError(f"there is no vertex {ids.tolist()[0]!r}, nor any other of {what}")
        raise InputError(
            f"{what} have {counted(count, 'row')} for {len(vertices):,} vertices; give one for "
            "each, or name the vertices by an index in which none repeats"
        )
    if (chosen := only_reading(readings)) is None:
        raise InputError(
            f"{what} could be meant by position or by their index, and the two differ; put them "
            "in the order of the data and drop the index, with .reset_index(drop=True) on both"
        )
    return readings[chosen]


def rows_meant(
    data: Any, count: int, vertices: np.ndarray, what: str, *, named: bool = True
) -> np.ndarray:
    """The converse of `vertices_meant`: for each vertex its row, which it must have."""
    rows = inverse(vertices_meant(data, count, vertices, what, named=named), len(vertices))
    if (rows < 0).any():
        raise InputError(f"{what} have no row for the vertex {vertices[rows < 0].tolist()[0]!r}")
    return rows


def only_reading(readings: Mapping[Any, np.ndarray]) -> Any:
    """The name of the first of several ways to match some rows; `None` if they do not agree."""
    (name, first), *others = readings.items()
    return name if all(np.array_equal(first, each) for _, each in others) else None


def inverse(positions: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` positions, the row that has it, or -1."""
    rows = np.full(count + 1, -1)
    rows[positions] = np.arange(len(positions))
    return rows[:-1]
