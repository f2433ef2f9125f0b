"""Clusters, classes and signs, seen alike: as named and coloured groups of vertices."""

from colorsys import hls_to_rgb
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.core.results.recovery import Recovery

Reportable = Clustering | Labelling | Embedding | Recovery

COLOURS = (
    *("#2f6fb5", "#e58a1f", "#2a9d78", "#d1495b", "#8a63bd"),
    *("#8c6a48", "#e07fbd", "#9aa32b", "#3db4d1", "#27406b"),
)
NO_GROUP = "#b9bec6"
# Below this confidence a vertex is called doubtful.
DOUBT = 0.7
LONGEST_TEXT = 60


@dataclass(frozen=True, eq=False)
class Groups:
    """`names[codes[v]]` is the group of a vertex; the code -1 is no group."""

    names: list[Any]
    codes: np.ndarray
    confidence: np.ndarray | None = None
    known: np.ndarray | None = None

    @classmethod
    def of(cls, result: Reportable) -> Self:
        if isinstance(result, Clustering):
            return cls(list(range(result.n_clusters)), result.labels, result.confidence)
        if isinstance(result, Labelling):
            return cls(result.classes.tolist(), result.codes, result.confidence, result.known)
        if isinstance(result, Recovery):
            return cls(["+1", "−1"], np.array([-1, 0, 1])[result.labels], result.confidence)
        return cls([""], np.zeros(len(result.vertices), int))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @cached_property
    def judged(self) -> np.ndarray:
        """A mask of the vertices whose group was found, not given."""
        return self.codes >= 0 if self.known is None else (self.codes >= 0) & ~self.known

    @cached_property
    def doubtful(self) -> np.ndarray:
        return self.judged & (self.confidence is not None and self.confidence < DOUBT)

    def largest(self, limit: int) -> list[int]:
        """The codes of the largest groups that are not empty."""
        order = np.argsort(-self.sizes, kind="stable")[:limit]
        return order[self.sizes[order] > 0].tolist()


def colour(code: int) -> str:
    if code < len(COLOURS):
        return NO_GROUP if code < 0 else COLOURS[code]
    shade = hls_to_rgb(code * 0.381966 % 1, (0.36, 0.5, 0.62)[code % 3], 0.55)
    return "#" + bytes(round(255 * part) for part in shade).hex()


def shortened(value: Any, limit: int = LONGEST_TEXT) -> str:
    text = str(value)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
