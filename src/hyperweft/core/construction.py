"""From edge lists and matrices to checked pins."""

from collections.abc import Iterable, Sized
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import InputError
from hyperweft.core.ids import as_ids, distinct_ids, encode, require
from hyperweft.core.pins import Pattern, Pins


def flatten(edges: Iterable[Iterable[Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Where each edge starts, and the ids of all members in one array."""
    if isinstance(edges, np.ndarray) and edges.ndim == 2:
        return np.arange(len(edges) + 1) * edges.shape[1], as_ids(edges.ravel())
    rows: list[Any] = list(edges)
    kinds = set(map(type, rows))
    for kind in kinds:
        if issubclass(kind, str | bytes) or not issubclass(kind, Iterable):
            culprit = next(row for row in rows if type(row) is kind)
            raise InputError(f"an edge must be a list of vertex ids, not {culprit!r}")
    if not all(issubclass(kind, Sized) for kind in kinds):
        rows = list(map(list, rows))
    sizes = np.fromiter(chain([0], map(len, rows)), np.int64, len(rows) + 1)
    return np.cumsum(sizes), as_ids(chain.from_iterable(rows))


def pins_of_members(
    starts: np.ndarray, members: np.ndarray, vertices: Iterable[Any] | None
) -> tuple[Pins, np.ndarray]:
    """The pins and the vertex ids of flattened edges."""
    if vertices is None:
        ids, positions = encode(members)
    else:
        ids = distinct_ids(vertices, "vertex")
        positions = require(ids, members, "declared vertex")
    return Pins(by_edge=Pattern.of_rows(starts, positions, len(ids))), ids


def pins_of_matrix(matrix: Any) -> Pins:
    """A pin for each non-zero entry. The matrix is neither changed nor shared."""
    if np.ndim(matrix) != 2:
        raise InputError("an incidence matrix has two dimensions: vertices by edges")
    by_edge = sp.issparse(matrix) and matrix.format == "csc"
    rows = sp.csr_array(matrix.T if by_edge else matrix)
    if rows.nnz and not rows.data.min() > 0:
        if np.isnan(rows.data).any():
            raise InputError("the incidence matrix holds NaN; use 1 for a member and 0 otherwise")
        rows = rows.copy()
        rows.eliminate_zeros()
    try:
        pattern = Pattern.of_rows(rows.indptr, rows.indices, rows.shape[1])
    except IndexError as error:
        raise InputError(f"the incidence matrix is malformed: {error}") from None
    return Pins(by_edge=pattern) if by_edge else Pins(by_vertex=pattern)
