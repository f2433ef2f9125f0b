"""The options that change a hypergraph once it is read."""

from dataclasses import replace

import numpy as np

from hyperweft.basics.checks import check_count, counted
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.io.options import ReadOptions


def reinterpret(hypergraph: Hypergraph, options: ReadOptions) -> Hypergraph:
    """Apply `dual`, `unweighted` and `undirected`."""
    if options.dual:
        hypergraph = hypergraph.dual()
    if options.unweighted:
        kept = {
            name: each for name, each in hypergraph.vertex_attributes.items() if name != "weight"
        }
        hypergraph = replace(hypergraph.unweighted(), vertex_attributes=kept)
    return hypergraph.undirected() if options.undirected else hypergraph


def cut(hypergraph: Hypergraph, options: ReadOptions) -> tuple[Hypergraph, np.ndarray]:
    """Apply the bounds on edge sizes, then `largest_component`. Also gives the vertices kept."""
    h, notes, rows = hypergraph, [], np.arange(hypergraph.n_vertices)
    if options.given("min_edge_size", "max_edge_size"):
        fits = h.edge_sizes >= check_count("min_edge_size", options.min_edge_size or 0, 0)
        if options.max_edge_size is not None:
            fits &= h.edge_sizes <= check_count("max_edge_size", options.max_edge_size)
        if h.n_edges and not fits.any():
            sizes = f"{h.edge_sizes.min():,} to {h.edge_sizes.max():,}"
            raise InputError(f"no edge is within the bounds on size; the sizes run from {sizes}")
        if not fits.all():
            h = h.subhypergraph(edges=fits)
            notes.append(f"Left out {counted(np.count_nonzero(~fits), 'edge')} for their size.")
    if options.largest_component and not (inside := h.components() == 0).all():
        h, rows = h.subhypergraph(inside), rows[inside]
        outside = counted(np.count_nonzero(~inside), "vertex", "vertices")
        notes.append(f"Left out {outside} outside the largest component.")
    return replace(h, notes=(*h.notes, *notes)), rows
