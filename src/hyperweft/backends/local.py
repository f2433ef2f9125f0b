"""What the back ends that hold their pins in this process share."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from hyperweft.core.pins import Pins
from hyperweft.solvers import blocks as numpy_blocks
from hyperweft.solvers.operator import Blocks, Preconditioner


class LocalBackend:
    blocks: Blocks = numpy_blocks
    local = True
    factored, skew = True, 0.0

    def __init__(self, pins: Pins) -> None:
        self.pins = pins
        self.n_vertices, self.n_edges, self.n_pins = pins.n_vertices, pins.n_edges, pins.count

    def edge_sizes(self) -> np.ndarray:
        return self.pins.edge_sizes

    def nearest(self, sources: np.ndarray, usable_edges: np.ndarray) -> np.ndarray:
        from scipy.sparse.csgraph import dijkstra

        star = self.pins.star(usable_edges)
        origins = dijkstra(
            star, directed=False, indices=sources, min_only=True, return_predecessors=True
        )[2]
        return origins[: self.n_vertices]

    def approximate_inverse(self, conductances: np.ndarray, ground: np.ndarray) -> Preconditioner:
        from hyperweft.backends.banded import factorise_band

        on_pins = self._on_pins(conductances)
        if (solve := factorise_band(self.pins, on_pins, ground)) is None:
            from hyperweft.backends.elimination import factorise

            solve = factorise(self.pins.by_edge, on_pins, ground)
        return lambda block: self.blocks.put(solve(self.blocks.get(block)), block.dtype)

    def _on_pins(self, values: np.ndarray) -> np.ndarray:
        """Each edge's value times its entries in H, edge by edge."""
        return np.repeat(values, self.pins.by_edge.lengths)

    def sum_over_shards(
        self, function: Callable[..., Any], edge_arrays: tuple[np.ndarray, ...], *arguments: Any
    ) -> Any:
        return function(self, *edge_arrays, *arguments)

    def dual(self) -> Self:
        return type(self)(self.pins.dual())

    def restricted(self, vertices: np.ndarray) -> Self:
        return type(self)(self.pins.restricted(vertices))
