"""XGI's hypergraphs, directed or not."""

import warnings
from typing import Any

import numpy as np

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.records import Records, check_sides


def from_xgi(network: Any) -> Hypergraph:
    """From an `xgi.Hypergraph`, `DiHypergraph` or `SimplicialComplex`, with its attributes.

    The edge attribute `weight` becomes the weights.

    Returns:
        The hypergraph, with the same ids.

    Example:
        >>> import xgi
        >>> hw.from_xgi(xgi.Hypergraph([[1, 2, 3], [3, 4]]))
        Hypergraph(4 vertices, 2 edges, 5 pins)
    """
    if not hasattr(network, "_net_attr"):
        raise InputError(f"from_xgi takes an XGI hypergraph, not a {type(network).__name__}")
    records = Records(
        {node: dict(network.nodes[node]) for node in network.nodes},
        {edge: dict(network.edges[edge]) for edge in network.edges},
        metadata=network._net_attr,
    )
    if hasattr(network.edges, "dimembers"):
        for edge, ends in network.edges.dimembers(dtype=dict).items():
            for side, members in zip(("tail", "head"), ends, strict=True):
                for member in members:
                    records.add_pin(member, edge, {"direction": side})
    else:
        for edge, members in network.edges.members(dtype=dict).items():
            records.pin_vertices.extend(members)
            records.pin_edges.extend([edge] * len(members))
    return records.hypergraph()


def to_xgi(hypergraph: Hypergraph) -> Any:
    """An `xgi.Hypergraph`, or a `DiHypergraph`, with weights as the attribute `weight`.

    XGI has no place for what belongs to a pin: weights are refused, and attributes warned of.

    Returns:
        The XGI object, with the same ids.

    Example:
        >>> hw.to_xgi(hw.Hypergraph.from_edges([[1, 2, 3], [3, 4]])).edges.size.aslist()
        [3, 2]
    """
    import xgi

    check_sides(hypergraph)
    if np.any(hypergraph.pin_attributes.get("weight", 1) != 1):
        raise InputError("XGI cannot hold pin weights; drop them with unweighted()")
    if lost := sorted(hypergraph.pin_attributes.keys() - {"weight", "tail", "head"}):
        warnings.warn(f"XGI does not hold the pin attributes {listing(lost)}.", stacklevel=2)

    records, is_directed = Records.of(hypergraph), hypergraph.is_directed
    ends: dict[Any, tuple[list[Any], list[Any]]] = {edge: ([], []) for edge in records.edges}
    for vertex, edge, fields in records.pins():
        ends[edge][is_directed and fields["direction"] == "head"].append(vertex)
    network = xgi.DiHypergraph() if is_directed else xgi.Hypergraph()
    network.add_nodes_from(records.vertices.items())
    network.add_edges_from(ends if is_directed else {edge: each[0] for edge, each in ends.items()})
    network.set_edge_attributes(records.edges)
    for name, value in records.metadata.items():
        network[name] = value
    return network
