"""What `label` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from hyperweft.basics.checks import check_count, counted
from hyperweft.basics.errors import InputError
from hyperweft.core.ids import as_ids, require
from hyperweft.core.results.base import Result

if TYPE_CHECKING:
    from hyperweft.models.predictor import Predictor


class Suspect(NamedTuple):
    """A known label that the others speak against: they make it `likely`, with `probability`."""

    vertex: Any
    given: Any
    likely: Any
    probability: float


class EdgeReason(NamedTuple):
    """What an edge adds to the log-odds of a label against its rival; negative if it takes away."""

    edge: Any
    effect: float


class LabelReason(NamedTuple):
    """A known label's share of the pull between a label and its rival; negative for the rival."""

    vertex: Any
    label: Any
    share: float


class Explanation(NamedTuple):
    """Why the models put `label` above `rival`, the next likeliest class. Strongest reasons first.

    For a known vertex, `label` is what the models make of it, which may not be the label given.
    It is `None` for a vertex that no evidence reaches.
    """

    vertex: Any
    label: Any
    probability: float
    rival: Any
    edges: tuple[EdgeReason, ...]
    known: tuple[LabelReason, ...]


class Advisor(Protocol):
    """What answers a result's questions. Vertices are positions."""

    def explain(self, position: int, limit: int) -> Explanation: ...

    def suggest(self, count: int) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Labelling(Result):
    """A label for each vertex. The attributes from `expected_accuracy` on are the default method's.

    Attributes:
        labels: The user's own values; `None` where no evidence reaches.
        known: Which labels were given. They come back unchanged.
        reached: Which vertices are connected to a known label, or have features.
        confidence: 1 if known, 0 if not reached. Otherwise the probability that the label is right
            or, from the other methods, the winning class's share of the evidence.
        scores: A column for each of `classes`: probabilities, or another method's raw scores.
        expected_accuracy: Over the reached vertices that were not known; `None` if too few labels
            could be held out to tell.
        suspects: The known labels that look wrong, most doubtful first.
        importance: For a table, each column's share in telling the classes apart, largest first.
        edge_weights: For a table, the weights of the edges times those learned for their columns.
        model: For a table, what scores new rows; `hw.extend` uses it.

    Example:
        >>> h = hw.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d"]])
        >>> result = hw.label(h, {"a": "left", "d": "right"})
        >>> result.labels.tolist(), result.explain("b").rival
        (['left', 'left', 'right', 'right'], 'right')
    """

    vertices: np.ndarray
    labels: np.ndarray
    known: np.ndarray
    reached: np.ndarray
    confidence: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    expected_accuracy: float | None = None
    suspects: tuple[Suspect, ...] = ()
    importance: Mapping[Any, float] = field(default_factory=dict)
    edge_weights: np.ndarray | None = None
    model: "Predictor | None" = None
    advisor: Advisor | None = None

    def explain(self, vertex: Any, limit: int = 5) -> Explanation:
        """The `limit` edges and known labels that did most to decide a vertex, given by its id."""
        position = int(require(self.vertices, as_ids([vertex]), "vertex")[0])
        return self._advisor("explain").explain(position, check_count("limit", limit))

    def suggest(self, count: int) -> np.ndarray:
        """The ids of the `count` vertices most worth labelling next, best first."""
        return self.vertices[self._advisor("suggest").suggest(check_count("count", count))]

    def _advisor(self, verb: str) -> Advisor:
        if self.advisor is None and self.data is None:
            raise InputError(f"to {verb} needs the data, which a result loses when it is pickled")
        if self.advisor is None:
            raise InputError(
                f"the method {self.method!r} cannot {verb}; the default method can, on data "
                "that is not sharded and has no directions or pin weights"
            )
        return self.advisor

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "advisor": None}  # It holds the hypergraph.

    @property
    def codes(self) -> np.ndarray:
        """Each label's position in `classes`; -1 where no evidence reaches."""
        numbers = {name: number for number, name in enumerate(self.classes.tolist())}
        return np.array([numbers.get(name, -1) for name in self.labels.tolist()])

    def _columns(self) -> dict[str, np.ndarray]:
        answer = {"label": self.labels, "confidence": self.confidence, "known": self.known}
        return {"vertex": self.vertices, **answer}

    def _facts(self) -> list[str]:
        unreached, accuracy = np.count_nonzero(~self.reached), self.expected_accuracy
        return [
            counted(len(self.labels), "vertex", "vertices"),
            counted(len(self.classes), "class", "classes"),
            f"{np.count_nonzero(self.known):,} known",
            f"{unreached:,} not reached" if unreached else "",
            "" if accuracy is None else f"expected accuracy {accuracy:.0%}",
        ]
