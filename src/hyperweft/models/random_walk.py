"""Lazy label spreading: x ← y + P·x, which after t steps sums P⁰y to Pᵗy, with P = I − L.

This is the spreading of Zhou, Huang and Schölkopf (2006, Learning with hypergraphs) with a horizon
in place of a decay, so that one run passes through every range.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.models.algebra import has_length, lengths_of
from hyperweft.operators.laplacian import Laplacian
from hyperweft.operators.walk import laplacian_of
from hyperweft.solvers import blocks
from hyperweft.solvers.operator import Operator

FAINTEST, LEAST_LEVEL, ROUNDING = 1e-30, 1e-4, 1e-5


@dataclass(frozen=True, eq=False)
class RandomWalk:
    """Steps to another member of an edge; or, if `contrary`, away from the edges' means."""

    hypergraph: Hypergraph
    contrary: bool = False

    @cached_property
    def laplacian(self) -> Laplacian:
        # Zhou's L is largest on the vectors that sum to zero in every edge, whatever its size.
        kind = "saito" if self.hypergraph.is_plain and not self.contrary else "zhou"
        return laplacian_of(self.hypergraph, kind)

    @cached_property
    def roots(self) -> np.ndarray:
        degrees = self.laplacian.degrees
        return np.sqrt(degrees / (degrees.max() or 1)).astype(np.float32)

    @cached_property
    def _operator(self) -> Operator:
        return self.laplacian.operator()

    def walk(
        self, sources: np.ndarray, steps: int, start: np.ndarray | None = None, decay: float = 1.0
    ) -> np.ndarray:
        """Go on from `start`, by default the sources. No argument is changed."""
        rows = np.flatnonzero(rowwise(has_length, sources))
        sparse, few = 4 * len(rows) < len(sources), sources[rows]
        step: dict[str, Any] = (
            {"scale": decay} if self.contrary else {"scale": -decay, "shift": decay}
        )
        values, spare = sources if start is None else start, [np.empty_like(sources) for _ in "ab"]
        for turn in range(steps):
            values = self._operator.apply(values, spare[turn % 2], **step)
            if sparse:
                values[rows] += few
            else:
                blocks.add_multiple(values, 1.0, sources)
        return values

    def contrast(self, masses: np.ndarray) -> np.ndarray:
        """Scores from the mass of each class at each vertex; 0 where none has arrived.

        A walk levels every class towards its share of the whole, so what counts is the departure
        from that share, in units of its noise. Large departures are damped, and the whole is
        brought to unit size.
        """
        level = blocks.gram(self.roots[:, None], masses)[0]
        level = level / max(level.sum(), FAINTEST)
        # A class whose labels are in no edge must still count against what has arrived.
        level = (level * (1 - LEAST_LEVEL) + LEAST_LEVEL / len(level)).astype(np.float32)
        scores = np.empty(masses.shape, np.float32)

        def depart(rows: slice) -> tuple[float, int]:
            totals, part = np.einsum("ij->i", masses[rows]), scores[rows]
            arrived = (totals > FAINTEST) & (self.roots[rows] > 0)
            np.divide(masses[rows], totals.clip(min=FAINTEST)[:, None], out=part)
            part -= level
            part /= np.sqrt(level)
            lengths = lengths_of(part)
            kept = arrived[:, None] & (lengths > ROUNDING)
            part *= kept / np.sqrt(lengths)
            return (lengths * kept).sum(dtype=float), int(np.count_nonzero(arrived))

        squares, count = np.sum(by_chunks(depart, masses), axis=0)
        size = float(np.sqrt(squares / max(count, 1))) or 1
        by_chunks(lambda rows: np.divide(scores[rows], size, out=scores[rows]), scores)
        return scores

    def means(self, masses: np.ndarray) -> np.ndarray:
        """Each column's share but the last's, less what a walk without end would bring to all."""
        totals, level = masses.sum(axis=1, keepdims=True), self.roots @ masses
        means = masses / totals.clip(min=FAINTEST) - level / max(level.sum(), FAINTEST)
        return means[:, :-1] * (totals > FAINTEST)

    def fill_in(self, scores: np.ndarray, distant: np.ndarray) -> None:
        """Give each `distant` vertex that has no scores those of the nearest that has, in place."""
        within = rowwise(has_length, scores[-1])
        beyond = np.flatnonzero(distant & self.laplacian.active & ~within)
        if len(beyond) and within.any():
            usable = self.laplacian.couplings > 0
            nearest = self.laplacian.backend.nearest(np.flatnonzero(within), usable)[beyond]
            scores[:, beyond[nearest >= 0]] = scores[:, nearest[nearest >= 0]]
