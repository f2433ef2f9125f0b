"""The objects of other libraries, known by the module that defines them."""

from typing import Any

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.interop.networkx import from_graph
from hyperweft.interop.xgi import from_xgi


def of_other_library(data: Any) -> Hypergraph | None:
    """A graph of NetworkX, or a hypergraph of XGI or HyperNetX; `None` for anything else."""
    libraries = {each.__module__.partition(".")[0] for each in type(data).__mro__}
    if "networkx" in libraries and hasattr(data, "is_multigraph"):
        return from_graph(data)
    if "xgi" in libraries:
        return from_xgi(data)
    if "hypernetx" in libraries:
        edges = data.incidence_dict
        return Hypergraph.from_edges(edges, [data.edges[edge].weight for edge in edges], data.nodes)
    return None
