"""What the default's models are fitted to, and what each hands to the stack."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.models.random_walk import RandomWalk
from hyperweft.models.stacked_rows import RowModel


@dataclass(frozen=True, eq=False)
class Problem:
    """`reached` marks the vertices that some evidence reaches."""

    hypergraph: Hypergraph
    known: KnownLabels
    walk: RandomWalk
    reached: np.ndarray
    rng: np.random.Generator

    @cached_property
    def labels(self) -> np.ndarray:
        """Known labels by outputs."""
        return (self.known.codes[:, None] == np.arange(len(self.known.classes))).astype(np.float32)

    @cached_property
    def mean(self) -> np.ndarray:
        """What a model says where it knows nothing. Scores are departures from it."""
        return np.full(len(self.known.classes), 1 / len(self.known.classes), np.float32)

    @cached_property
    def targets(self) -> np.ndarray:
        return self.labels - self.mean

    def sources(self, training: np.ndarray | slice) -> np.ndarray:
        """Vertices by outputs: these known labels, and zeros elsewhere."""
        sources = np.zeros((self.known.n_vertices, len(self.mean)), np.float32)
        sources[self.known.positions[training]] = self.labels[training]
        return sources


class Candidate(NamedTuple):
    """A fitted model in a few variants. Scores are variants by vertices by outputs.

    Attributes:
        priors: Each variant's weight before any label has been held out.
        held_out: The scores of each known vertex, made without its own label.
        scores: Those of all vertices or, from a `model` of rows, of a sample.
        affinity: 1 if it expects the members of an edge to agree, -1 to differ, 0 if neither.
    """

    name: str
    priors: tuple[float, ...]
    held_out: np.ndarray
    scores: np.ndarray
    model: RowModel | None = None
    affinity: int = 0
