"""Files with no ids: a line, or a row of a matrix, for each vertex."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import locate


@dataclass(frozen=True)
class Numbering:
    """Which vertex line i of a file stands for: the id `base` + i, or else simply the i-th.

    Attributes:
        base: `None` for the rows of a table.
        is_ordered: Whether the input puts its vertices in an order of its own.
    """

    base: int | None
    is_ordered: bool

    def count(self, filled: np.ndarray, h: Hypergraph) -> int:
        """The labels in a file with these lines `filled`. Blank lines after them all are none."""
        count = int(np.count_nonzero(filled))
        if not filled[:count].all():
            return len(filled)
        lowest = h.vertices.min() if h.vertices.dtype != object and h.n_vertices else 0
        # Where ids run from 1, a stray blank line would pass for a label and shift all the others.
        short = self._ids_fit(h, len(filled)) and not self._ids_fit(h, count)
        return len(filled) if short and (lowest == self.base or len(filled) > count + 1) else count

    def declare(self, h: Hypergraph, count: int, what: str) -> Hypergraph:
        """With the vertices that `count` lines stand for, whether or not they are in edges."""
        if self.base is not None and self._ids_fit(h, count):
            ids = range(self.base, self.base + count)
            return h if count == h.n_vertices else h.with_vertices(ids)
        if self.base is None or self.is_ordered:
            return h
        outside = h.vertices[locate(self.base + np.arange(count), h.vertices) < 0].tolist()[-1]
        advice = (
            "say --base 1"
            if (self.base, outside) == (0, count)
            else "give it ids, as in vertex,label lines"
        )
        raise InputError(
            f"{what} stands for the vertices {self.base} to {self.base + count - 1}, but the "
            f"data has the vertex {outside!r}; {advice}"
        )

    def rows(self, h: Hypergraph) -> np.ndarray:
        if self.base is not None and self._ids_fit(h, h.n_vertices):
            return h.vertices - self.base
        return np.arange(h.n_vertices)

    def _ids_fit(self, h: Hypergraph, count: int) -> bool:
        if self.base is None or h.vertices.dtype == object:
            return False
        return bool(((h.vertices >= self.base) & (h.vertices < self.base + count)).all())
