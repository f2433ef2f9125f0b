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
    """`names[codes[v]]` is the group of a vertex; the code -1 is no group.

    Numbers are grouped in quarters. Tags overlap, so they have `members`, vertices by tags, and a
    vertex's code is that of its rarest.
    """

    names: list[Any]
    codes: np.ndarray
    confidence: np.ndarray | None = None
    known: np.ndarray | None = None
    members: np.ndarray | None = None

    @classmethod
    def of(cls, result: Reportable) -> Self:
        if isinstance(result, Clustering):
            return cls(list(range(result.n_clusters)), result.labels, result.confidence)
        if isinstance(result, Labelling) and result.kind == "number":
            return cls(*_quarters(result.labels, result.reached), known=result.known)
        if isinstance(result, Labelling) and result.kind == "tags":
            names = result.classes.tolist()
            rows = {
                tags: [n in (tags or ()) for n in names] for tags in set(result.labels.tolist())
            }
            members = np.array([rows[tags] for tags in result.labels.tolist()])
            rarest = (members / members.sum(axis=0).clip(min=1)).argmax(axis=1)
            codes = np.where(members.any(axis=1), rarest, -1)
            return cls(names, codes, result.confidence, result.known, members)
        if isinstance(result, Labelling):
            return cls(result.classes.tolist(), result.codes, result.confidence, result.known)
        if isinstance(result, Recovery):
            return cls(["+1", "−1"], np.array([-1, 0, 1])[result.labels], result.confidence)
        return cls([""], np.zeros(len(result.vertices), int))

    @cached_property
    def sizes(self) -> np.ndarray:
        if self.members is not None:
            return self.members.sum(axis=0)
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    @cached_property
    def judged(self) -> np.ndarray:
        """A mask of the vertices whose group was found, not given."""
        if self.members is not None and self.confidence is not None:  # No tag is an answer too.
            return (self.confidence > 0) & ~np.asarray(self.known)
        return self.codes >= 0 if self.known is None else (self.codes >= 0) & ~self.known

    @cached_property
    def doubtful(self) -> np.ndarray:
        return self.judged & (self.confidence is not None and self.confidence < DOUBT)

    def largest(self, limit: int) -> list[int]:
        """The codes of the largest groups that are not empty."""
        order = np.argsort(-self.sizes, kind="stable")[:limit]
        return order[self.sizes[order] > 0].tolist()


def _quarters(values: np.ndarray, reached: np.ndarray) -> tuple[list[Any], np.ndarray]:
    cuts = np.unique(np.quantile(values[reached], [0.25, 0.5, 0.75]))
    codes = np.full(len(values), -1)
    used, codes[reached] = np.unique(np.searchsorted(cuts, values[reached]), return_inverse=True)
    parts = (values[codes == code] for code in range(len(used)))
    ends = (dict.fromkeys(map(amount, (part.min(), part.max()))) for part in parts)
    return [" to ".join(each) for each in ends], codes


def amount(value: float, digits: int = 4) -> str:
    """With no exponent at everyday sizes."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def colour(code: int) -> str:
    if code < len(COLOURS):
        return NO_GROUP if code < 0 else COLOURS[code]
    shade = hls_to_rgb(code * 0.381966 % 1, (0.36, 0.5, 0.62)[code % 3], 0.55)
    return "#" + bytes(round(255 * part) for part in shade).hex()


def shortened(value: Any, limit: int = LONGEST_TEXT) -> str:
    text = str(value)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
