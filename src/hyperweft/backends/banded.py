"""An exact preconditioner for long, thin hypergraphs: Cholesky's factor of a band matrix.

Sampled elimination leaves weak links here and there, and along a chain the weakest one decides.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from scipy.linalg import LinAlgError, cho_solve_banded, cholesky_banded
from scipy.sparse.csgraph import breadth_first_order

from hyperweft.basics.threads import in_parallel
from hyperweft.core.pins import Pins

Array = np.ndarray
# The band may hold this many entries for each pin, and be at most this wide.
ENTRIES_A_PIN, WIDEST = 3, 128


def factorise_band(
    pins: Pins, conductances: Array, ground: Array
) -> Callable[[Array], Array] | None:
    """As `elimination.factorise`; `None` if no order that was tried makes the band narrow."""
    edges, n = pins.by_edge, pins.n_vertices
    widest = min(ENTRIES_A_PIN * pins.count // n, WIDEST)
    if not pins.count or edges.lengths.max() > widest:
        return None
    order = np.arange(n, dtype=edges.indices.dtype)
    places, firsts = edges.indices, edges.starts[:-1][edges.lengths > 0]
    if (width := _width(places, firsts)) > widest:
        order = _from_one_end(pins)
        places = np.argsort(order).astype(order.dtype)[edges.indices]
        if (width := _width(places, firsts)) > widest:
            return None
    links = sp.csr_array((conductances, places, edges.starts), (edges.n_rows, n))
    totals = links.sum(axis=1)
    halves = sp.diags_array(np.where(totals > 0, totals, np.inf) ** -0.5) @ links
    couplings = sp.tril(halves.T @ halves, format="coo")
    band = np.zeros((width, n), order="F")
    band[couplings.row - couplings.col, couplings.col] = -couplings.data
    band[0] += links.sum(axis=0) + ground[order]
    band[0, band[0] == 0] = np.inf  # Such a vertex takes no part.
    try:
        factor = cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False), True
    except LinAlgError:  # Weights too far apart for subtraction, which elimination does without.
        return None

    def solve(block: Array) -> Array:
        result = np.empty(block.shape[::-1], block.dtype)

        def column(j: int) -> None:
            result[j, order] = cho_solve_banded(factor, block[order, j], check_finite=False)

        in_parallel(column, range(block.shape[1]))
        return np.ascontiguousarray(result.T)

    return solve


def _width(places: Array, firsts: Array) -> int:
    spans = np.maximum.reduceat(places, firsts) - np.minimum.reduceat(places, firsts)
    return int(spans.max()) + 1


def _from_one_end(pins: Pins) -> Array:
    """The vertices, breadth first from a far end of each component (Cuthill and McKee)."""
    n, star = pins.n_vertices, pins.star().astype(bool)
    graph, components = (star + star.T).tocsr(), pins.components()
    order = np.arange(n)
    for _ in range(2):
        # One more node leads to the last vertex reached in each component, so one search does all.
        ends = np.zeros(components.max() + 1, graph.indices.dtype)
        ends[components[order]] = order
        starts = np.append(graph.indptr, graph.nnz + len(ends)).astype(graph.indptr.dtype)
        arcs = np.ones(starts[-1]), np.append(graph.indices, ends), starts
        rooted = sp.csr_array(arcs, (len(starts) - 1,) * 2)
        order = breadth_first_order(rooted, len(starts) - 2, return_predecessors=False)
        order = order[order < n]
    return order[np.argsort(components[order], kind="stable")]
