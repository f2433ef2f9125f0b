"""From edge lists and matrices to checked pins."""

from collections.abc import Iterable, Mapping, Sized
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.chunks import extremes
from hyperweft.basics.errors import InputError
from hyperweft.core.ids import RUN, as_ids, distinct_ids, encode, encode_if_many, require
from hyperweft.core.pins import Pattern, Pins, read_only


def flatten(edges: Iterable[Iterable[Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Where each edge starts, and the ids of all members in one array."""
    starts, rows = _checked(edges)
    return starts, _members(rows)


def _members(rows: Any) -> np.ndarray:
    if isinstance(rows, np.ndarray):
        return as_ids(rows.ravel())
    runs = range(0, len(rows) or 1, RUN)
    return np.concatenate([as_ids(chain.from_iterable(rows[i : i + RUN])) for i in runs])


def _checked(edges: Iterable[Iterable[Any]]) -> tuple[np.ndarray, Any]:
    """Where each edge starts, and the edges as a 2-D array or a list of collections."""
    if isinstance(edges, np.ndarray) and edges.ndim == 2:
        return np.arange(len(edges) + 1) * edges.shape[1], edges
    rows: list[Any] = edges if type(edges) is list else list(edges)
    kinds = set(map(type, rows))
    for kind in kinds:
        if issubclass(kind, str | bytes) or not issubclass(kind, Iterable):
            culprit = next(row for row in rows if type(row) is kind)
            raise InputError(f"an edge must be a list of vertex ids, not {culprit!r}")
    if not all(issubclass(kind, Sized) for kind in kinds):
        rows = list(map(list, rows))
    sizes = np.fromiter(chain([0], map(len, rows)), np.int64, len(rows) + 1)
    return np.cumsum(sizes, out=sizes), rows


def pins_of_members(
    starts: np.ndarray, members: np.ndarray, vertices: Iterable[Any] | None
) -> tuple[Pins, np.ndarray]:
    """The pins and the vertex ids of flattened edges."""
    ids, positions = _among(vertices, *encode(members))
    return Pins(by_edge=Pattern.of_rows(starts, positions, len(ids))), ids


def _among(
    vertices: Iterable[Any] | None, ids: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number encoded members by the declared vertices, if there are any."""
    if vertices is None:
        return ids, positions
    declared = distinct_ids(vertices, "vertex")
    return declared, require(declared, ids, "declared vertex")[positions]


def pins_of_groups(
    edges: Any, vertices: Iterable[Any] | None, directed: bool
) -> tuple[Pins, np.ndarray, dict[str, np.ndarray]]:
    """Pins, vertex ids and pin attributes, from edges that are groups or pairs of groups."""
    is_ready = type(edges) is list or (isinstance(edges, np.ndarray) and not directed)
    groups = edges if is_ready else list(edges)
    if directed:
        if any(not isinstance(edge, Sized) or len(edge) != 2 for edge in groups):
            raise InputError("a directed edge must be a pair: (tail, head)")
        groups = list(chain.from_iterable(groups))
    starts, rows = _checked(groups)
    names = encode_if_many(rows) if isinstance(rows, list) else None
    ids, positions = _among(vertices, *(names or encode(_members(rows))))
    pins = Pins(by_edge=Pattern.of_rows(starts[:: 1 + directed], positions, len(ids)))
    weights = member_weights(groups) if isinstance(groups, list) else None
    attributes: dict[str, np.ndarray] = {}
    if directed or weights is not None:
        owners = np.repeat(np.arange(len(groups)), np.diff(starts))
        numbers = pin_numbers(pins, owners // (1 + directed), positions)
        in_head = owners % 2 == 1 if directed else np.ones(len(owners), bool)
        if directed:
            for name, chosen in (("tail", ~in_head), ("head", in_head)):
                attributes[name] = np.bincount(numbers[chosen], minlength=pins.count) > 0
        if weights is not None:
            # A member of both ends keeps its weight in the head, which is the one that counts.
            attributes["weight"] = np.empty(pins.count)
            for chosen in (~in_head, in_head):
                attributes["weight"][numbers[chosen]] = weights[chosen]
    return pins, ids, {name: read_only(array) for name, array in attributes.items()}


def matrix_entries(matrix: Any, pins: Pins) -> np.ndarray:
    """The matrix's entry at each pin."""
    columns = sp.csc_array(matrix)
    if columns.nnz == pins.count:  # So there is no stored zero, and no repeat.
        ordered = columns if columns.has_sorted_indices else columns.sorted_indices()
        return read_only(ordered.data.astype(float))
    edges = np.repeat(np.arange(pins.n_edges), pins.by_edge.lengths)
    entries = sp.csr_array(matrix)[pins.by_edge.indices, edges] if pins.count else []
    return read_only(np.array(entries, float))


def pins_of_pairs(vertices: np.ndarray, edges: np.ndarray, n_vertices: int, n_edges: int) -> Pins:
    """From pairs of positions, in any order and perhaps repeated."""
    pairs = np.ones(len(edges), bool), (edges, vertices)
    matrix = sp.csr_array(pairs, (n_edges, n_vertices))
    return Pins(by_edge=Pattern.of_rows(matrix.indptr, matrix.indices, n_vertices))


def pin_numbers(pins: Pins, edges: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """The place in a pin attribute of each pair of an edge's and a vertex's position."""
    by_edge, n = pins.by_edge, pins.n_vertices
    keys = np.repeat(np.arange(pins.n_edges) * n, by_edge.lengths) + by_edge.indices
    return np.searchsorted(keys, edges.astype(np.int64) * n + vertices)


def member_weights(groups: list[Any]) -> np.ndarray | None:
    """If any group maps its members to weights, the weight of each member of each group."""
    if not any(issubclass(kind, Mapping) for kind in set(map(type, groups))):
        return None
    weights = (each.values() if isinstance(each, Mapping) else [1] * len(each) for each in groups)
    try:
        return np.fromiter(chain.from_iterable(weights), float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the weights of members must be numbers: {error}") from None


def pins_of_matrix(matrix: Any) -> Pins:
    """A pin for each non-zero entry. The matrix is neither changed nor shared."""
    if np.ndim(matrix) != 2:
        raise InputError("an incidence matrix has two dimensions: vertices by edges")
    by_edge = sp.issparse(matrix) and matrix.format == "csc"
    rows = sp.csr_array(matrix.T if by_edge else matrix)
    if rows.nnz and not extremes(rows.data)[0] > 0:
        if np.isnan(rows.data).any():
            raise InputError("the incidence matrix holds NaN; use 1 for a member and 0 otherwise")
        rows = rows.copy()
        rows.eliminate_zeros()
        _refuse_features(rows.T if by_edge else rows)
    try:
        pattern = Pattern.of_rows(rows.indptr, rows.indices, rows.shape[1])
    except IndexError as error:
        raise InputError(f"the incidence matrix is malformed: {error}") from None
    return Pins(by_edge=pattern) if by_edge else Pins(by_vertex=pattern)


def _refuse_features(matrix: Any) -> None:
    """Signs may orient an edge, but not one that holds most vertices with many different values."""
    if matrix.data.min(initial=0) < 0:
        columns = sp.csc_array(matrix)
        for column in np.flatnonzero(2 * np.diff(columns.indptr) > columns.shape[0]):
            values = columns.data[columns.indptr[column] : columns.indptr[column + 1]]
            if values.min() < 0 and len(np.unique(values)) > 10:
                raise InputError(
                    f"column {column} of the matrix holds measurements, but in an incidence matrix "
                    "an entry only marks a member; pass a dense array to have it read as a table, "
                    "or use hyperweft.estimators"
                )
