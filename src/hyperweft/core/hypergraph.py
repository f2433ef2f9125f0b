"""The hypergraph."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from hyperweft.basics.checks import check_choice, counted
from hyperweft.basics.errors import InputError
from hyperweft.core.construction import (
    matrix_entries,
    pins_of_groups,
    pins_of_matrix,
    pins_of_members,
)
from hyperweft.core.ids import Index, as_ids, distinct_ids, require
from hyperweft.core.pins import Pattern, Pins, number_by_size, read_only

if TYPE_CHECKING:
    from hyperweft.tables.table import EncodedTable

MAX_CLIQUE_PAIRS = 2 * 10**8

Attributes = Mapping[str, np.ndarray]


class TableEdge(NamedTuple):
    """The id of the edge that holds the rows with one value in one column.

    Example:
        >>> str(hw.TableEdge("region", "south"))
        'region=south'
    """

    column: Any
    value: Any

    def __str__(self) -> str:
        return f"{self.column}={self.value}"


@dataclass(frozen=True, eq=False, repr=False)
class Hypergraph:
    """Vertices, and weighted edges that each hold any number of them. Immutable.

    Build one with `from_edges`, `from_incidence` or `from_table`.

    Attributes:
        pins: The memberships, as compressed sparse rows.
        vertex_attributes: Named arrays with an entry for each vertex.
        edge_attributes: Named arrays with an entry for each edge.
        pin_attributes: Named arrays with an entry for each pin, edge by edge and, within an
            edge, in the order of `vertices`. Three have a meaning: `weight`, and the Booleans
            `tail` and `head`, which come together and make the hypergraph directed.
        metadata: Facts about the whole, such as a file's title.
        table: The encoded rows, and how each column was read, if this is the hypergraph of a table.
        notes: What was assumed or merged while the input was read.
        id_column: The name of the table's column that gave the vertex ids, if one did.
        key_columns: The cells of a table's columns that were left out. Labels may name rows so.

    Example:
        >>> h = hw.Hypergraph.from_edges({"lunch": ["ann", "bo", "cy"], "chess": ["cy", "di"]})
        >>> h, h.edges_of("cy").tolist()
        (Hypergraph(4 vertices, 2 edges, 5 pins), ['lunch', 'chess'])
    """

    pins: Pins
    # None stands for 0, 1, 2, ... and for unit weights, which then take no memory.
    _vertices: np.ndarray | None = None
    _edges: np.ndarray | None = None
    _weights: np.ndarray | None = None
    vertex_attributes: Attributes = field(default_factory=dict)
    edge_attributes: Attributes = field(default_factory=dict)
    pin_attributes: Attributes = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    table: "EncodedTable | None" = None
    notes: tuple[str, ...] = ()
    id_column: Any = None
    key_columns: Mapping[Any, Any] = field(default_factory=dict)
    # The edge ids are only the places that the edges had in an edge list.
    _cut_from_list: bool = False

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Iterable[Any]] | Mapping[Any, Iterable[Any]],
        weights: ArrayLike | Mapping[Any, float] | None = None,
        vertices: Iterable[Any] | None = None,
    ) -> Self:
        """From lists of vertex ids, or from a mapping of edge ids to such lists.

        `vertices` sets the order of the vertices and may add some that are in no edge. A member
        listed twice in an edge counts once. An edge that is a mapping gives its members weights.
        """
        return cls._from_groups(edges, vertices, directed=False).with_weights(weights)

    @classmethod
    def from_directed(
        cls,
        edges: Iterable[Any] | Mapping[Any, Any],
        weights: ArrayLike | Mapping[Any, float] | None = None,
        vertices: Iterable[Any] | None = None,
    ) -> Self:
        """As `from_edges`, with each edge a pair `(tail, head)` of lists of vertex ids."""
        return cls._from_groups(edges, vertices, directed=True).with_weights(weights)

    @classmethod
    def _from_groups(cls, edges: Any, vertices: Iterable[Any] | None, directed: bool) -> Self:
        edge_ids = None
        # NetworkX's view of a graph's edges is a set of pairs, and a mapping to their attributes.
        if isinstance(edges, Mapping) and not isinstance(edges, Set):
            edge_ids, edges = as_ids(edges), edges.values()
        pins, vertex_ids, attributes = pins_of_groups(edges, vertices, directed)
        return cls(pins, vertex_ids, edge_ids, pin_attributes=attributes)

    @classmethod
    def from_incidence(
        cls,
        matrix: Any,
        weights: ArrayLike | None = None,
        vertices: Iterable[Any] | None = None,
        edges: Iterable[Any] | None = None,
        *,
        pin_weights: bool = False,
    ) -> Self:
        """From a matrix with a row for each vertex. Every non-zero entry is a membership.

        With `pin_weights`, the entry is also that member's weight in that edge.
        """
        pins = pins_of_matrix(matrix)
        if edges is None and vertices is not None:
            edges = range(pins.n_edges)  # Unlike a line of an edge list, a column has an identity.
        return cls(
            pins,
            None if vertices is None else distinct_ids(vertices, "vertex", pins.n_vertices),
            None if edges is None else distinct_ids(edges, "edge", pins.n_edges),
            pin_attributes={"weight": matrix_entries(matrix, pins)} if pin_weights else {},
        ).with_weights(weights)

    @staticmethod
    def from_table(
        frame: Any,
        *,
        ignore: Iterable[Any] = (),
        id: Any = None,
        columns: Mapping[Any, str] | str | None = None,
        keep_case: bool = False,
    ) -> "Hypergraph":
        """From a pandas, Polars or Arrow table, a 2-D array, or a dict of columns.

        Each row is a vertex, and each edge's id is a `TableEdge`. The rows that share a category
        are an edge. Numbers and dates, also as text, keep their order: they become overlapping
        ranges, and edges that join rows near each other. An empty cell joins no edge, and
        columns that look like ids are left out. The result's `table` says how each was read.

        Args:
            ignore: Columns to leave out.
            id: The column of vertex ids. By default they come from a pandas index of distinct
                integers or strings, else they are the row numbers.
            columns: Kinds by column name, or one kind for all: `"category"`, `"number"`,
                `"date"`, `"tags"` or `"words"`. For ambiguous text there are also
                `"decimal-point"`, `"decimal-comma"`, `"day-first"` and `"month-first"`.
            keep_case: Keep words apart that differ only in case.
        """
        from hyperweft.tables.hypergraph import hypergraph_of_table

        return hypergraph_of_table(
            frame, ignore=ignore, id=id, columns=columns, keep_case=keep_case
        )

    @property
    def n_vertices(self) -> int:
        return self.pins.n_vertices

    @property
    def n_edges(self) -> int:
        return self.pins.n_edges

    @property
    def n_pins(self) -> int:
        return self.pins.count

    @property
    def is_of_table(self) -> bool:
        """Whether the vertices are the rows of a table, whole or cut, here or on shards."""
        first = next(iter(self._edges), None) if self._edges is not None else None
        return self.table is not None or isinstance(first, TableEdge)

    @property
    def has_ids(self) -> bool:
        """Whether the vertices came with ids, and are not merely counted from 0."""
        return self._vertices is not None

    @property
    def is_directed(self) -> bool:
        return "tail" in self.pin_attributes

    @property
    def is_plain(self) -> bool:
        """Whether all members of an edge are alike: no directions, and no weights on pins."""
        return not self.is_directed and "weight" not in self.pin_attributes

    @property
    def is_sharded(self) -> bool:
        """Whether the pins lie on disk or on workers, where only a back end can reach them."""
        return self.pins.backend is not None

    @property
    def is_edge_list(self) -> bool:
        """Whether the vertices have ids and the edges only numbers, from their order."""
        return self._cut_from_list or (self._vertices is not None and self._edges is None)

    @cached_property
    def vertices(self) -> np.ndarray:
        """The vertex ids. Every result is in this order."""
        return read_only(np.arange(self.n_vertices) if self._vertices is None else self._vertices)

    @cached_property
    def edges(self) -> np.ndarray:
        """The edge ids."""
        return read_only(np.arange(self.n_edges) if self._edges is None else self._edges)

    @property
    def weights(self) -> np.ndarray:
        """The weight of each edge."""
        if self._weights is None:
            return np.broadcast_to(1.0, self.n_edges)
        return read_only(self._weights)

    @property
    def edge_sizes(self) -> np.ndarray:
        """The number of members of each edge."""
        return self.pins.edge_sizes

    @property
    def memberships(self) -> np.ndarray:
        """The number of edges that hold each vertex."""
        return self.pins.memberships

    @cached_property
    def degrees(self) -> np.ndarray:
        """The total weight of each vertex's edges."""
        return read_only(self.incidence @ self.weights)

    @property
    def incidence(self) -> sp.csr_array:
        """The 0/1 matrix with a row for each vertex and a column for each edge."""
        return self.pins.by_vertex.matrix()

    def members(self, edge: Any) -> np.ndarray:
        """The ids of the vertices in an edge."""
        return self.vertices[self.pins.by_edge.row(self._edge_position(edge))]

    def edges_of(self, vertex: Any) -> np.ndarray:
        """The ids of the edges that hold a vertex."""
        return self.edges[self.pins.by_vertex.row(self._vertex_position(vertex))]

    @cached_property
    def _vertex_position(self) -> Index:
        return Index(self.vertices, "vertex")

    @cached_property
    def _edge_position(self) -> Index:
        return Index(self.edges, "edge")

    def components(self) -> np.ndarray:
        """The connected component of each vertex; 0 is the largest."""
        return number_by_size(self.pins.components())

    def with_weights(self, weights: ArrayLike | Mapping[Any, float] | None) -> Self:
        """The same edges with other weights: in order, by edge id, or `None` for all ones."""
        if weights is None:
            return replace(self, _weights=None)
        try:
            if isinstance(weights, Mapping):
                weights = [weights[edge] for edge in self.edges.tolist()]
            array = np.array(weights, dtype=float)
        except KeyError as error:
            raise InputError(f"edge {error} has no weight") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"weights must be numbers: {error}") from None
        if array.shape != (self.n_edges,):
            raise InputError(f"weights must be a list of {counted(self.n_edges, 'number')}")
        return replace(self, _weights=array)

    def unweighted(self) -> Self:
        """Without the weights of edges and pins."""
        kept = {name: array for name, array in self.pin_attributes.items() if name != "weight"}
        return replace(self, _weights=None, pin_attributes=kept)

    def undirected(self) -> Self:
        """With tails and heads as plain members."""
        kept = {n: array for n, array in self.pin_attributes.items() if n not in ("tail", "head")}
        return replace(self, pin_attributes=kept)

    def with_vertices(self, vertices: Iterable[Any]) -> Self:
        """The same edges on a list of vertices that may reorder these, and add others."""
        if self.vertex_attributes or self.pin_attributes:
            raise InputError("vertices cannot be declared once vertices or pins have attributes")
        edges = self.pins.by_edge
        pins, ids = pins_of_members(edges.starts, self.vertices[edges.indices], vertices)
        return replace(self, pins=pins, _vertices=ids, table=None, key_columns={})

    def with_attributes(self, of: str, /, **arrays: ArrayLike) -> Self:
        """Attach named arrays to each `"vertex"`, `"edge"` or `"pin"`."""
        counts = {"vertex": self.n_vertices, "edge": self.n_edges, "pin": self.n_pins}
        slot = f"{check_choice('the first argument', of, counts)}_attributes"
        added = {name: read_only(np.array(array, ndmin=1)) for name, array in arrays.items()}
        for name, array in added.items():
            if len(array) != counts[of]:
                raise InputError(f"{name} has {len(array):,} entries, not one for each {of}")
        changes: dict[str, Any] = {slot: {**getattr(self, slot), **added}}
        return replace(self, **changes)

    def subhypergraph(
        self, vertices: Iterable[Any] | None = None, edges: Iterable[Any] | None = None
    ) -> Self:
        """Keep some vertices or edges, given as ids or as a Boolean mask. The order is kept.

        Unless `edges` is given, an edge that loses all its members is dropped.
        """
        rows = _selection(self.vertices, vertices, "vertex")
        columns = _selection(self.edges, edges, "edge")
        numbered = self._numbered_pins()[columns][:, rows]
        if edges is None:
            remains = (np.diff(numbered.indptr) > 0) | (self.edge_sizes == 0)
            columns, numbered = columns[remains], numbered[remains]
        return replace(
            self,
            pins=Pins(by_edge=Pattern.of_matrix(numbered)),
            _vertices=self.vertices[rows],
            _edges=self.edges[columns],
            _cut_from_list=self.is_edge_list,
            _weights=None if self._weights is None else self._weights[columns],
            vertex_attributes=_take(self.vertex_attributes, rows),
            edge_attributes=_take(self.edge_attributes, columns),
            pin_attributes=_take(self.pin_attributes, numbered.data),
            table=None,
            key_columns={},
        )

    def largest_component(self) -> Self:
        return self.subhypergraph(self.components() == 0)

    def dual(self) -> Self:
        """Swap vertices and edges. Edge weights and the vertex attribute `weight` swap too."""
        of_vertices, of_edges = dict(self.edge_attributes), dict(self.vertex_attributes)
        if self._weights is not None:
            of_vertices["weight"] = self.weights
        weights = of_edges.pop("weight", None)
        of_pins = self.pin_attributes and _take(
            self.pin_attributes, self._numbered_pins().T.tocsr().data
        )
        return replace(
            self,
            pins=self.pins.dual(),
            _vertices=self._edges,
            _edges=self._vertices,
            _cut_from_list=False,
            vertex_attributes=of_vertices,
            edge_attributes=of_edges,
            pin_attributes=of_pins,
            table=None,
            key_columns={},
        ).with_weights(weights)

    def clique_expansion(self) -> sp.csr_array:
        """The graph that joins two vertices by the total weight of the edges they share.

        Its size is quadratic in the edge sizes, so more than `MAX_CLIQUE_PAIRS` are refused.
        """
        pairs = min(np.square(self.edge_sizes, dtype=float).sum(), self.n_vertices**2)
        if pairs > MAX_CLIQUE_PAIRS:
            raise InputError(
                f"the clique expansion could have {pairs:,.0f} entries, over the limit of "
                f"{MAX_CLIQUE_PAIRS:,}; use star_expansion(), or laplacian='clique' in the verbs"
            )
        shared = self._weighted_incidence() @ self.incidence.T
        return sp.csr_array(shared - sp.diags_array(shared.diagonal()))

    def star_expansion(self) -> sp.csr_array:
        """The bipartite graph that joins each edge to its members; vertices come first."""
        weighted = self._weighted_incidence()
        return sp.block_array([[None, weighted], [weighted.T, None]], format="csr")

    def __repr__(self) -> str:
        vertices = counted(self.n_vertices, "vertex", "vertices")
        edges, pins = counted(self.n_edges, "edge"), counted(self.n_pins, "pin")
        return f"Hypergraph({vertices}, {edges}, {pins})"

    def _weighted_incidence(self) -> sp.csr_array:
        matrix = self.incidence
        matrix.data = self.weights[matrix.indices]
        return matrix

    def _numbered_pins(self) -> sp.csr_array:
        """Edges by vertices, each entry its pin's number, to follow pins through a reshuffle."""
        matrix = self.pins.by_edge.matrix(bool)
        matrix.data = np.arange(self.n_pins, dtype=matrix.indptr.dtype)
        return matrix


def _selection(ids: np.ndarray, chosen: Iterable[Any] | None, what: str) -> np.ndarray:
    if chosen is None:
        return np.arange(len(ids))
    items: Any = chosen if isinstance(chosen, np.ndarray) else list(chosen)
    if len(items) and isinstance(items[0], bool | np.bool_):
        if len(items) != len(ids):
            raise InputError(f"the mask has {len(items):,} entries, not one for each {what}")
        return np.flatnonzero(items)
    return np.unique(require(ids, as_ids(items), what))


def _take(attributes: Attributes, positions: np.ndarray) -> Attributes:
    return {name: read_only(array[positions]) for name, array in attributes.items()}
