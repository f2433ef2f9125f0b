"""The back end for edges whose members are not alike: directions, or weights on pins.

An edge takes flow from its tail and hands it to its head. T and G hold each vertex's share of
the two, so their columns add up to 1. Where the other back ends have H·W·Hᵀ, this one has the
flow in both directions, (T·W·Gᵀ + G·W·Tᵀ)/2; and where they have H, it has (T + G)/2.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.choice import local_backend_for
from hyperweft.backends.interface import Backend, Product
from hyperweft.backends.scipy_backend import ScipyBackend, class_matrix
from hyperweft.basics.chunks import CHUNK_ENTRIES, rowwise
from hyperweft.basics.threads import in_parallel, slices
from hyperweft.core.pins import Pattern, Pins

# A cut takes a pass for each panel of classes. Past so many classes, one sparse product is faster.
PANEL, MOST_CLASSES = 4, 64


@dataclass(frozen=True, eq=False)
class Shares:
    """diag(rows)·M·diag(columns), for the vertices-by-edges matrix M of some pins."""

    pins: Pins
    rows: np.ndarray
    columns: np.ndarray

    @cached_property
    def backend(self) -> Backend:
        return local_backend_for(self.pins)

    @cached_property
    def matrix(self) -> sp.csr_array:
        """Without zeros."""
        entries = self.pins.by_vertex.matrix()
        return sp.csr_array(sp.diags_array(self.rows) @ entries @ sp.diags_array(self.columns))

    def to_edges(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        sums = self.backend.edge_sums(_scaled(values, self.rows, dtype), dtype)
        return _scaled(sums, self.columns, dtype)

    def to_vertices(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        sums = self.backend.vertex_sums(_scaled(values, self.columns, dtype), dtype)
        return _scaled(sums, self.rows, dtype)


def _scaled(values: np.ndarray, factors: np.ndarray, dtype: type) -> np.ndarray:
    column = factors if values.ndim == 1 else factors[:, None]
    return rowwise(lambda a, b: (a * b).astype(dtype, copy=False), values, column)


class FlowBackend(ScipyBackend):
    """The matrices T and G are formed only for small jobs, and for what is done rarely."""

    factored = False

    def __init__(self, tails: Shares, heads: Shares, links: np.ndarray | None = None) -> None:
        """`links` are the `components` by all the edges, where those are known."""
        self.tails, self.heads, self._links = tails, heads, links
        self.n_vertices, self.n_edges = tails.pins.n_vertices, tails.pins.n_edges
        larger = max(tails, heads, key=lambda each: each.pins.count).backend
        self.n_pins, self.name, self.precision = larger.n_pins, larger.name, larger.precision

    @cached_property
    def _incidence(self) -> sp.csr_array:
        return (self.tails.matrix + self.heads.matrix) / 2

    @cached_property
    def _transpose(self) -> sp.csr_array:
        return self._incidence.T.tocsr()

    @cached_property
    def pins(self) -> Pins:  # type: ignore[override]
        return Pins(by_edge=Pattern.of_matrix(self._transpose))

    @cached_property
    def skew(self) -> float:  # type: ignore[override]
        """With s and d half the sum and difference of an edge's shares, the most Σ d²/s."""
        tails, heads = self.tails.pins.by_edge, self.heads.pins.by_edge
        if tails.indices is not heads.indices:
            return 1.0

        def highest(edges: slice) -> float:
            lengths = tails.lengths[edges]
            pins = slice(first := tails.starts[edges.start], first + lengths.sum())
            t, g = (
                each.rows.take(tails.indices[pins])
                * np.repeat(each.columns[edges], lengths)
                * (1 if pattern.entries is None else pattern.entries[pins])
                for each, pattern in ((self.tails, tails), (self.heads, heads))
            )
            terms = np.square(t - g) / (2 * (t + g)).clip(min=1e-300)
            return np.bincount(np.repeat(np.arange(len(lengths)), lengths), terms).max(initial=0)

        return min(
            max(in_parallel(highest, slices(self.n_edges, 1 + self.n_pins // CHUNK_ENTRIES))), 1.0
        )

    def edge_sizes(self) -> np.ndarray:
        return self.edge_sums(np.ones(self.n_vertices))

    def edge_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return (self.tails.to_edges(values, dtype) + self.heads.to_edges(values, dtype)) / 2

    def vertex_sums(self, values: np.ndarray, dtype: type = float) -> np.ndarray:
        return (self.tails.to_vertices(values, dtype) + self.heads.to_vertices(values, dtype)) / 2

    def product(self, diagonal: np.ndarray, scales: np.ndarray, weights: np.ndarray) -> Product:
        if self.name == ScipyBackend.name:
            return super().product(diagonal, scales, weights)
        from hyperweft.backends.numba_backend import Scratch, product_between

        tails, heads, scratch = self.tails, self.heads, Scratch(self.n_vertices, self.n_edges)
        middle = rowwise(lambda w, t, g: w * t * g / 2, weights, tails.columns, heads.columns)
        ends = scales * tails.rows, scales * heads.rows
        there = product_between(tails.pins, heads.pins, diagonal, ends, middle, scratch)
        back = product_between(heads.pins, tails.pins, 0 * diagonal, ends[::-1], middle, scratch)

        def multiply(
            block: np.ndarray,
            out: np.ndarray,
            scale: float,
            shift: float,
            carry: float,
            rough: bool,
        ) -> None:
            there(block, out, scale, shift, carry, rough)
            back(block, out, scale, 0.0, 1.0, rough)

        return multiply

    def components(self, usable_edges: np.ndarray) -> np.ndarray:
        if self._links is not None and (usable_edges | (self.heads.columns == 0)).all():
            return self._links
        return super().components(usable_edges)

    def cuts(self, labels: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        if count > MOST_CLASSES:
            classes = class_matrix(labels, count).T
            leaving = classes @ self.tails.matrix
            return (leaving - leaving * (classes @ self.heads.matrix)) @ weights
        totals = np.zeros(count)
        for first in range(0, count, PANEL):
            inside = labels[:, None] == np.arange(first, min(first + PANEL, count))
            ends = self.tails.to_edges(inside), self.heads.to_edges(~inside)
            totals[first : first + PANEL] = np.einsum("i,ij,ij->j", weights, *ends)
        return totals

    def _on_pins(self, values: np.ndarray) -> np.ndarray:
        return super()._on_pins(values) * self._transpose.data

    def dual(self) -> Self:
        raise TypeError("a flow has no edge side")

    def restricted(self, vertices: np.ndarray) -> Self:
        tails, heads = (
            Shares(each.pins.restricted(vertices), each.rows[vertices], each.columns)
            for each in (self.tails, self.heads)
        )
        return type(self)(tails, heads)

    def _factors(
        self, scales: np.ndarray, weights: np.ndarray
    ) -> tuple[sp.csr_array, sp.csr_array]:
        rows, columns = sp.diags_array(scales), sp.diags_array(np.sqrt(weights / 2))
        tails, heads = rows @ self.tails.matrix @ columns, rows @ self.heads.matrix @ columns
        return sp.hstack([tails, heads], format="csr"), sp.hstack([heads, tails], format="csr")
