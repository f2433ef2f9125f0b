"""NetworkX's graphs: ordinary ones, and those with a node for each vertex and for each edge."""

from collections.abc import Iterable
from typing import Any

from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.records import Records, check_sides

SIDE = "bipartite"
TAG = "edge"


def from_networkx(graph: Any, edges: Iterable[Any] | None = None) -> Hypergraph:
    """From a bipartite graph, with its attributes. An arc runs from tail to edge to head.

    Args:
        edges: The nodes that stand for edges. By default, those whose `bipartite` is 1. Their
            `weight` becomes the weights; that of the graph's own edges, the pin weights.

    Returns:
        The hypergraph, with the other nodes as its vertices.

    Example:
        >>> import networkx as nx
        >>> hw.from_networkx(nx.Graph([("tea", 1), ("jam", 1), ("tea", 2)]), edges=[1, 2])
        Hypergraph(2 vertices, 2 edges, 3 pins)
    """
    if not hasattr(graph, "is_multigraph"):
        raise InputError(f"from_networkx takes a NetworkX graph, not a {type(graph).__name__}")
    chosen = _edge_nodes(graph, edges)
    tagged = all(isinstance(node, tuple) and len(node) == 2 and node[0] == TAG for node in chosen)
    ids = {node: node[1] if tagged else node for node in chosen}
    records = Records(metadata=graph.graph)
    for node, given in graph.nodes(data=True):
        fields = {name: value for name, value in given.items() if name != SIDE}
        (records.edges if node in ids else records.vertices)[ids.get(node, node)] = fields
    for start, end, fields in graph.edges(data=True):
        if (start in ids) == (end in ids):
            raise InputError(f"the graph is not bipartite: {start!r} and {end!r} are on one side")
        vertex, edge, side = (end, start, "head") if start in ids else (start, end, "tail")
        direction = {"direction": side} if graph.is_directed() else {}
        records.add_pin(vertex, ids[edge], fields | direction)
    return records.hypergraph()


def from_graph(graph: Any) -> Hypergraph:
    """As `from_networkx` if the nodes are marked for it. Else each link is an edge of two."""
    if len(graph) and all(side in (0, 1) for _, side in graph.nodes(data=SIDE)):
        return from_networkx(graph)
    links = list(graph.edges(data="weight", default=1))
    weights = [weight for _, _, weight in links]
    if graph.is_directed():
        return Hypergraph.from_directed([([a], [b]) for a, b, _ in links], weights, graph.nodes)
    return Hypergraph.from_edges([(a, b) for a, b, _ in links], weights, graph.nodes)


def _edge_nodes(graph: Any, edges: Iterable[Any] | None) -> list[Any]:
    if edges is not None:
        edges = list(edges)
        if strangers := [node for node in edges if node not in graph]:
            raise InputError(f"the graph has no node {strangers[0]!r}")
        return edges
    sides = dict(graph.nodes(data=SIDE))
    if unmarked := [node for node, side in sides.items() if side not in (0, 1)]:
        raise InputError(
            f"node {unmarked[0]!r} needs the attribute {SIDE!r}, 0 for a vertex or 1 for an edge, "
            "unless edges= lists the nodes that are edges; the verbs take an ordinary graph as "
            "it is"
        )
    return [node for node, side in sides.items() if side == 1]


def to_networkx(hypergraph: Hypergraph) -> Any:
    """A bipartite `Graph`, or a `DiGraph` if there are directions, with all attributes.

    A vertex is the node of its own id, with `bipartite` 0. An edge is the node `("edge", id)`,
    with `bipartite` 1, so that a vertex and an edge may share an id.

    Returns:
        The graph, which `from_networkx` turns back into the same hypergraph.

    Example:
        >>> list(hw.to_networkx(hw.Hypergraph.from_edges([["jam", "tea"]])).edges)
        [('jam', ('edge', 0)), ('tea', ('edge', 0))]
    """
    import networkx as nx

    check_sides(hypergraph)
    records = Records.of(hypergraph)
    graph = nx.DiGraph() if hypergraph.is_directed else nx.Graph()
    graph.graph.update(records.metadata)
    graph.add_nodes_from((id, fields | {SIDE: 0}) for id, fields in records.vertices.items())
    graph.add_nodes_from(((TAG, id), fields | {SIDE: 1}) for id, fields in records.edges.items())
    if len(graph) < hypergraph.n_vertices + hypergraph.n_edges:
        raise InputError(f"a vertex has the id ({TAG!r}, ...), which is needed for an edge")
    graph.add_edges_from(
        ((TAG, edge), vertex, fields)
        if hypergraph.is_directed and fields.pop("direction") == "head"
        else (vertex, (TAG, edge), fields)
        for vertex, edge, fields in records.pins()
    )
    return graph
