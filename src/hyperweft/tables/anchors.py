"""Neighbour edges. Each is named for one row, its anchor, and holds the rows that it is near.

A row joins the edges of its nearest anchors. So equal rows join the same edges, every row has the
same degree, and a new row is treated just as the first ones were.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from hyperweft.core.table_values import Near
from hyperweft.tables.column import Column
from hyperweft.tables.encoder import ORDERED
from hyperweft.tables.neighbours import nearest_among, principal_axes

if TYPE_CHECKING:
    from hyperweft.tables.table import EncodedTable

NEIGHBOURS = 10
# Every different row is an anchor, or in a longer table a sample of this many.
MAX_ANCHORS = 2**15
# Categories and tags count towards distance along this many of their principal axes.
CATEGORY_AXES = 16
# A row's neighbour edges together weigh this much for each ordered column.
WEIGHT = 4.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Anchors(Column):
    """The neighbour edges of a table.

    Attributes:
        points: Where each anchor is.
        axes: From a row's edges of categories and tags to its coordinates beside the numbers.
        count: How many anchors each row joins.
    """

    points: np.ndarray = field(repr=False)
    axes: np.ndarray = field(repr=False)
    count: int = field(repr=False)

    def place(self, numbers: np.ndarray, incidence: sp.csr_array) -> np.ndarray:
        """Where some rows are."""
        return _points(numbers, incidence, self.axes)

    def join(self, points: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """A row that is in no other edge has nothing to measure a distance by, and joins none."""
        found = nearest_among(points, self.points, self.count, np.random.default_rng(0))
        found.sort(axis=1)
        found[~filled] = -1
        return found


def anchors_of(name: str, table: "EncodedTable", ids: np.ndarray) -> Anchors:
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(table.memberships)
    if len(rows) > 2 * MAX_ANCHORS:
        rows = np.sort(rng.choice(rows, 2 * MAX_ANCHORS, replace=False))
    numbers, sample = (some := table[rows]).scores, some.incidence()
    unordered = ~table.encoder.edges_of_kind(*ORDERED)
    axes = np.zeros((len(unordered), min(unordered.sum(), CATEGORY_AXES)), np.float32)
    axes[unordered] = principal_axes(sample[:, unordered].astype(np.float32), CATEGORY_AXES, rng)
    points = _points(numbers, sample, axes)
    # A hash of their place finds the different rows, and lists them in no telling order.
    hashes = points.view(np.uint32) @ rng.integers(0, 2**63, points.shape[1], np.uint64)
    chosen = np.unique(hashes, return_index=True)[1][:MAX_ANCHORS]
    count = int(np.clip(len(chosen) // 4, 1, NEIGHBOURS))
    return Anchors(
        name=name,
        kind="neighbours",
        reading=f"each row is joined to its {count} nearest of {len(chosen):,} different rows",
        values=list(map(Near, ids[rows[chosen]].tolist())),
        weight=WEIGHT * numbers.shape[1] / count,
        points=points[chosen],
        axes=axes,
        count=count,
    )


def _points(numbers: np.ndarray, incidence: sp.csr_array, axes: np.ndarray) -> np.ndarray:
    if not axes.size:
        return np.ascontiguousarray(numbers, np.float32)
    return np.hstack([numbers, incidence @ axes], dtype=np.float32)
