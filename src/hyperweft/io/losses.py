"""What a format cannot hold. What would change results is refused; the rest is reported."""

import numpy as np

from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph

REMEDIES = {
    "edge weights": "--unweighted",
    "pin weights": "--unweighted",
    "directions": "--undirected",
}


def losses(hypergraph: Hypergraph, *kept: str) -> list[str]:
    """What is lost in a format that holds the memberships, and the parts named in `kept`."""
    h = hypergraph
    essential = {
        "edge weights": (h.weights != 1).any(),
        "pin weights": np.any(h.pin_attributes.get("weight", 1) != 1),
        "directions": h.is_directed,
    }
    for part, remedy in REMEDIES.items():
        if essential[part] and part not in kept:
            cause = f"this format cannot hold {part}"
            raise InputError(f"{cause}; write HIF (.json), or drop them with {remedy}")

    attributes = {
        "vertex": h.vertex_attributes.keys() - {"weight"},
        "edge": h.edge_attributes.keys(),
        "pin": h.pin_attributes.keys() - {"weight", "tail", "head"},
    }
    empty = np.count_nonzero(h.edge_sizes == 0)
    parts = {
        "vertex ids": not counts_from(h.vertices, 0) and "the vertex ids",
        "edge ids": not counts_from(h.edges, 0) and "the edge ids",
        "empty edges": empty and counted(empty, "empty edge"),
        "vertex weights": "weight" in h.vertex_attributes and "the vertex weights",
        "metadata": h.metadata and "the metadata",
    }
    return [str(lost) for part, lost in parts.items() if lost and part not in kept] + [
        f"the {of} attributes {listing(sorted(names))}" for of, names in attributes.items() if names
    ]


def counts_from(ids: np.ndarray, first: int) -> bool:
    return not len(ids) or (ids.dtype != object and (ids == first + np.arange(len(ids))).all())


def filled_starts(hypergraph: Hypergraph) -> np.ndarray:
    """Where each edge starts, with the empty ones left out."""
    return hypergraph.pins.by_edge.starts[np.append(True, hypergraph.edge_sizes > 0)]
