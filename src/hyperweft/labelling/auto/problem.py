"""What the default's models are fitted to, and what each hands to the stack."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.models.conformal_interval import BoxCox
from hyperweft.models.folds import Folds
from hyperweft.models.random_walk import RandomWalk
from hyperweft.models.stacked_rows import RowModel

# The classes' shares among a few labels say little, so each class starts with this many.
EVEN_LABELS = 15


@dataclass(frozen=True, eq=False)
class Problem:
    """Every kind of label is a row of outputs: indicators of a class or of tags, or one score.

    Attributes:
        reached: A mask of the vertices that some evidence reaches.
        groups: Labels with the same number here are held out together.
        power: For numbers, that of the Box–Cox scale on which they are fitted.
        mended: The numbers to fit in place of the known ones, if some of those are wild.
    """

    hypergraph: Hypergraph
    known: KnownLabels
    kind: str
    walk: RandomWalk
    reached: np.ndarray
    rng: np.random.Generator
    groups: np.ndarray | None = None
    power: float | None = None
    mended: np.ndarray | None = None

    @cached_property
    def classes(self) -> np.ndarray:
        """What each indicator stands for."""
        if self.kind != "tags":
            return self.known.classes[: None if self.kind == "category" else 0]
        tags = sorted({tag for tags in self.known.classes for tag in tags}, key=str)
        return np.array(tags, None if len(set(map(type, tags))) == 1 else object)

    @cached_property
    def values(self) -> np.ndarray:
        """The number that is fitted for each known vertex."""
        return self.known.classes[self.known.codes] if self.mended is None else self.mended

    @cached_property
    def scale(self) -> BoxCox:
        return BoxCox.of(self.values, self.power)

    @cached_property
    def labels(self) -> np.ndarray:
        """Known labels by outputs."""
        given, codes = self.known.classes, self.known.codes
        if self.kind == "number":
            return self.scale.scores(self.values).astype(np.float32)[:, None]
        if self.kind == "tags":
            names = self.classes.tolist()
            return np.array([[name in tags for name in names] for tags in given], np.float32)[codes]
        return (codes[:, None] == np.arange(len(given))).astype(np.float32)

    @cached_property
    def mean(self) -> np.ndarray:
        """What a model says where it knows nothing. Scores are departures from it."""
        if self.kind != "category":
            return self.labels.mean(axis=0)
        counts = self.labels[self.folds(1).leaders].sum(axis=0) + EVEN_LABELS
        return counts / counts.sum()

    @cached_property
    def targets(self) -> np.ndarray:
        return self.labels - self.mean

    @cached_property
    def strata(self) -> np.ndarray:
        return self.known.codes * (self.kind == "category")

    @cached_property
    def unknown(self) -> np.ndarray:
        """The positions of the vertices that are to be labelled."""
        return np.flatnonzero(self.reached & (self.known.all_codes() < 0))

    def folds(self, count: int) -> Folds:
        return Folds.deal(self.strata, count, self.rng, self.groups)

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
        remoteness: How far each vertex is from the labels, and each label from those it was held
            out from, if the model can tell.
        directions: Of an anchor graph's anchors; see `AnchorGraph.fit`.
    """

    name: str
    priors: tuple[float, ...]
    held_out: np.ndarray
    scores: np.ndarray
    model: RowModel | None = None
    affinity: int = 0
    remoteness: tuple[np.ndarray, np.ndarray] | None = None
    directions: np.ndarray | None = None
