"""What `rank` returns."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.checks import check_count, counted
from hyperweft.core.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ranking(Result):
    """How like the seeds each vertex is.

    Attributes:
        scores: For each vertex, from 0 if it is too far from the seeds to matter, to 1.
        seeds: The positions of the seeds.
        order: The positions of the other vertices that have a score, most alike first.

    Example:
        >>> h = hw.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["y", "z"]])
        >>> hw.rank(h, ["a"]).to_frame().index.tolist()
        ['b', 'c']
    """

    vertices: np.ndarray
    scores: np.ndarray
    seeds: np.ndarray
    order: np.ndarray

    def top(self, count: int = 10) -> np.ndarray:
        """The ids of the `count` vertices most like the seeds, without them; fewer if few are."""
        return self.vertices[self.order[: check_count("count", count)]]

    def _columns(self) -> dict[str, np.ndarray]:
        return {"vertex": self.vertices[self.order], "score": self.scores[self.order]}

    def _facts(self) -> list[str]:
        return [counted(len(self.seeds), "seed"), f"{len(self.order):,} ranked"]
