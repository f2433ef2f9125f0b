"""Clusters, classes and signs, seen alike: as named and coloured groups of vertices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.core.results.ranking import Ranking
from hyperweft.core.results.recovery import Recovery
from hyperweft.report.colours import COLOURS, NO_GROUP
from hyperweft.report.words import amount

Reportable = Clustering | Labelling | Embedding | Ranking | Recovery
# Below this confidence a vertex is called doubtful.
DOUBT = 0.7
# More groups than this get a number each, to tell them apart without their colours.
UNMARKED = 6
MOST_ALIKE = 50


@dataclass(frozen=True, eq=False)
class Groups:
    """`names[codes[v]]` is the group of a vertex; the code -1 is no group.

    Numbers are grouped in quarters. Tags overlap, so they have `members`, vertices by tags, and a
    vertex's code is that of its rarest. If `is_numbered`, users know the groups by their codes.
    """

    names: list[Any]
    codes: np.ndarray
    confidence: np.ndarray | None = None
    known: np.ndarray | None = None
    members: np.ndarray | None = None
    is_numbered: bool = False

    @classmethod
    def of(cls, result: Reportable) -> Self:
        if isinstance(result, Clustering):
            return cls(list(result.names), result.labels, result.confidence, is_numbered=True)
        if isinstance(result, Labelling) and result.kind == "number":
            return cls(*_quarters(result.labels, result.reached), known=result.known)
        if isinstance(result, Labelling) and result.kind == "tags":
            names, cells = result.classes.tolist(), result.labels.tolist()
            rows = {tags: [name in (tags or ()) for name in names] for tags in set(cells)}
            members = np.array([rows[tags] for tags in cells])
            rarest = (members / members.sum(axis=0).clip(min=1)).argmax(axis=1)
            codes = np.where(members.any(axis=1), rarest, -1)
            return cls(names, codes, result.confidence, result.known, members)
        if isinstance(result, Labelling):
            return cls(result.classes.tolist(), result.codes, result.confidence, result.known)
        if isinstance(result, Recovery):
            return cls(["+1", "−1"], np.array([-1, 0, 1])[result.labels], result.confidence)
        if isinstance(result, Ranking):
            codes = np.full(len(result.vertices), -1)
            codes[result.seeds], codes[result.order[:MOST_ALIKE]] = 0, 1
            return cls(["the examples", "the most alike"], codes)
        return cls(["all"], np.zeros(len(result.vertices), int))

    @cached_property
    def matrix(self) -> sp.csr_array:
        """Groups by vertices."""
        if self.members is not None:
            return sp.csr_array(self.members.T)
        rows, shape = np.flatnonzero(self.codes >= 0), (len(self.names), len(self.codes))
        return sp.csr_array((np.ones(len(rows), bool), (self.codes[rows], rows)), shape)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)

    @cached_property
    def judged(self) -> np.ndarray:
        """A mask of the vertices whose group was found, not given."""
        if self.members is not None and self.confidence is not None:  # No tag is an answer too.
            return (self.confidence > 0) & ~np.asarray(self.known)
        return self.codes >= 0 if self.known is None else (self.codes >= 0) & ~self.known

    @cached_property
    def doubtful(self) -> np.ndarray:
        return self.judged & (self.confidence is not None and self.confidence < DOUBT)

    @cached_property
    def coloured(self) -> list[int]:
        """The codes of the groups that have a colour, which no other has: the largest."""
        codes = self.largest(len(COLOURS))
        return sorted(codes) if self.confidence is None and self.known is not None else codes

    def largest(self, limit: int) -> list[int]:
        """The codes of the largest groups that are not empty."""
        order = np.argsort(-self.sizes, kind="stable")[:limit]
        return order[self.sizes[order] > 0].tolist()

    def colour(self, code: int) -> str:
        return COLOURS[self.coloured.index(code)] if code in self.coloured else NO_GROUP

    def mark(self, code: int) -> str:
        """What stands for a group where its name has no room; nothing if there are few."""
        if self.is_numbered:
            return str(code)
        if len(self.coloured) <= UNMARKED or code not in self.coloured:
            return ""
        are_short = all(len(str(self.names[each])) <= 3 for each in self.coloured)
        return str(self.names[code]) if are_short else chr(ord("A") + self.coloured.index(code))

    def title(self, code: int) -> str:
        return f"{code}: {self.names[code]}" if self.is_numbered else str(self.names[code])


def _quarters(values: np.ndarray, reached: np.ndarray) -> tuple[list[Any], np.ndarray]:
    cuts = np.unique(np.quantile(values[reached], [0.25, 0.5, 0.75]))
    codes = np.full(len(values), -1)
    used, codes[reached] = np.unique(np.searchsorted(cuts, values[reached]), return_inverse=True)
    parts = (values[codes == code] for code in range(len(used)))
    ends = (dict.fromkeys(map(amount, (part.min(), part.max()))) for part in parts)
    return [" to ".join(each) for each in ends], codes
