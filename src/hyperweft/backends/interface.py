"""What a back end provides.

A back end owns the pins, wherever they lie, and the blocks of tall vectors that solvers iterate on.
Whatever is not a `Block` comes and goes as a NumPy array with a row for each vertex or edge. Each
method is a sum over edges, so shards of edges on other machines can each compute their part. H is
the 0/1 incidence, vertices by edges.
"""

from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from hyperweft.solvers.operator import Blocks, Preconditioner

Product = Callable[[Any, Any, float, float, float, bool], None]
"""From `(block, out, scale, shift, carry, rough)`, sets `out = scale·A·block + shift·block +
carry·out`. With no carry, `out` is not read. If `rough`, A·block
may be off by `ROUGH_ERROR`."""


class Backend(Protocol):
    name: str
    blocks: Blocks
    """Makes the blocks that `product` and `approximate_inverse` take, and computes with them."""
    precision: type
    """The narrowest float type that makes products faster."""
    local: bool
    """Whether all the pins are in this process."""
    factored: bool
    """Whether H·W·Hᵀ means just that, so that a problem can be moved to the edge side."""
    n_vertices: int
    n_edges: int
    n_pins: int

    @property
    def skew(self) -> float:
        """How far H·W·Hᵀ may fall below zero, as a share of its row sums: 0 if `factored`."""

    def edge_sizes(self) -> np.ndarray:
        """Hᵀ·1."""

    def edge_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        """Hᵀ·values, for a vector or a matrix. In float32, 16 columns cost as much as one."""

    def vertex_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        """H·values, likewise."""

    def product(self, diagonal: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> Product:
        """Prepare to multiply by A = diag(diagonal) − S·H·diag(weights)·Hᵀ·S, S = diag(scales).

        This is where the time goes, so the three arrays are sent or converted only once.
        """

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """H·diag(weights)·Hᵀ as a dense matrix, for few vertices."""

    def components(self, usable_edges: np.ndarray) -> np.ndarray:
        """A component number below `n_vertices` for each vertex, linking by the usable edges."""

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        """Σ_e weights(e)·|e ∩ A|·|e ∖ A| for each class A of `count`. The label -1 is in none."""

    def tally(self, labels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """At `offsets[c] + j`, the weight of the edges with j > 0 members in class c."""

    def nearest(self, sources: np.ndarray, usable_edges: np.ndarray) -> np.ndarray:
        """For each vertex, a source that is fewest usable edges away; negative if there is none."""

    def approximate_inverse(self, conductances: np.ndarray, ground: np.ndarray) -> Preconditioner:
        """Roughly solve with diag(H·c + ground) − H·diag(c / edge size)·Hᵀ, as a preconditioner."""

    def sum_over_shards(
        self, function: Callable[..., Any], edge_arrays: tuple[np.ndarray, ...], *arguments: Any
    ) -> Any:
        """Add up `function(shard, *edge_arrays, *arguments)` over shards of the edges.

        This is how a method runs a kernel of its own. A shard is a local back end with all the
        vertices and some whole edges, to which `edge_arrays` are cut. `function` must be
        importable, and return a number, an array or a tuple of them. Pass the same `edge_arrays`
        objects each time, and they are sent only once.
        """

    def dual(self) -> Self:
        """The same pins with vertices and edges swapped."""

    def restricted(self, vertices: np.ndarray) -> Self:
        """Only the given rows of H; every edge stays."""
