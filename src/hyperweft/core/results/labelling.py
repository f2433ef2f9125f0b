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
    from hyperweft.models.decision_rule import DecisionRule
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
    It is `None` for a vertex that no evidence reaches. Numbers and tags have no rival: effects are
    then in the number's own unit, or on the summed log-odds of the tags.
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

    Expectations are over the reached vertices that were not known. They are `None`, or empty, if
    too few labels could be held out to tell, and where they do not suit the `kind`.

    Attributes:
        kind: `"category"`, `"number"` or `"tags"`.
        labels: The user's own values, floats for numbers, and a tuple each for tags. Where no
            evidence reaches they are `None`, or NaN for numbers.
        interval: For numbers, two columns that hold the true value for 90% of the vertices.
        known: Which labels were given. They come back unchanged.
        reached: Which vertices are connected to a known label, or have features.
        unfamiliar: Which vertices are unlike every labelled one. Their confidence is low.
        confidence: 1 if known, 0 if not reached. Otherwise the probability that the label is right:
            for tags, all of them; for a number, its interval. From the other methods, it is the
            winning class's share of the evidence.
        scores: A column for each of `classes`: probabilities, or another method's raw scores.
        classes: The classes or the tags; empty for numbers.
        expected_accuracy: The mean confidence, for classes and tags.
        accuracy_interval: Where the real accuracy lies, nine times in ten.
        baseline_accuracy: What always guessing the commonest class would get.
        expected_recall: For each class or tag, the share of its vertices that were given it.
        expected_precision: And the share of those given it that truly have it.
        expected_f1: For tags, the F1 score over all of them together.
        expected_r2: For numbers, the share of their variance that is explained.
        expected_error: For numbers, the mean absolute error.
        suspects: The known labels that look wrong, most doubtful first.
        importance: For a table, each column's share in telling the labels apart, largest first.
        edge_weights: For a table, the weights of the edges times those learned for their columns.
        model: For a table, what scores new rows; `hw.extend` uses it, and `rule` for the answers.

    Example:
        >>> h = hw.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d"]])
        >>> result = hw.label(h, {"a": "left", "d": "right"})
        >>> result.labels.tolist(), result.explain("b").rival
        (['left', 'left', 'right', 'right'], 'right')
    """

    vertices: np.ndarray
    kind: str = "category"
    labels: np.ndarray
    interval: np.ndarray | None = None
    known: np.ndarray
    reached: np.ndarray
    unfamiliar: np.ndarray
    confidence: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    expected_accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None
    baseline_accuracy: float | None = None
    expected_recall: Mapping[Any, float | None] = field(default_factory=dict)
    expected_precision: Mapping[Any, float | None] = field(default_factory=dict)
    expected_f1: float | None = None
    expected_r2: float | None = None
    expected_error: float | None = None
    suspects: tuple[Suspect, ...] = ()
    importance: Mapping[Any, float] = field(default_factory=dict)
    edge_weights: np.ndarray | None = None
    model: "Predictor | None" = None
    rule: "DecisionRule | None" = None
    advisor: Advisor | None = None

    def explain(self, vertex: Any, limit: int = 5) -> Explanation:
        """The `limit` edges and known labels that did most to decide a vertex, given by its id."""
        if self.sample is not None:
            return self.sample.explain(vertex, limit)
        position = int(require(self.vertices, as_ids([vertex]), "vertex")[0])
        return self._advisor("explain").explain(position, check_count("limit", limit))

    def suggest(self, count: int) -> np.ndarray:
        """The ids of the `count` vertices most worth labelling next, best first."""
        if self.sample is not None:
            return self.sample.suggest(count)
        return self.vertices[self._advisor("suggest").suggest(check_count("count", count))]

    def _advisor(self, verb: str) -> Advisor:
        if self.advisor is None and self.data is None:
            raise InputError(f"to {verb} needs the data, which a result loses when it is pickled")
        if self.advisor is None:
            raise InputError(
                f"the method {self.method!r} cannot {verb}; the default method can, on data "
                "that is not sharded"
            )
        return self.advisor

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "advisor": None}  # It holds the hypergraph.

    @property
    def codes(self) -> np.ndarray:
        """Each label's position in `classes`; -1 where no evidence reaches."""
        if self.kind != "category":
            raise InputError(
                f"only classes have codes, and these labels are of the kind {self.kind!r}"
            )
        numbers = {name: number for number, name in enumerate(self.classes.tolist())}
        return np.array([numbers.get(name, -1) for name in self.labels.tolist()])

    def _columns(self) -> dict[str, np.ndarray]:
        columns = {"vertex": self.vertices, "label": self.labels}
        if self.interval is not None:
            columns |= {"low": self.interval[:, 0], "high": self.interval[:, 1]}
        columns |= {"confidence": self.confidence, "known": self.known}
        return columns | ({"unfamiliar": self.unfamiliar} if self.rule else {})

    def _facts(self) -> list[str]:
        unreached, accuracy = np.count_nonzero(~self.reached), self.expected_accuracy
        unfamiliar = np.count_nonzero(self.unfamiliar)
        names = {"category": ("class", "classes"), "tags": ("tag", "tags")}
        return [
            counted(len(self.labels), "vertex", "vertices"),
            counted(len(self.classes), *names[self.kind]) if self.kind in names else "numbers",
            f"{np.count_nonzero(self.known):,} known",
            f"{unreached:,} not reached" if unreached else "",
            f"{unfamiliar:,} unfamiliar" if unfamiliar else "",
            "" if accuracy is None or self.kind == "tags" else f"expected accuracy {accuracy:.0%}",
            "" if self.expected_f1 is None else f"expected F1 {self.expected_f1:.2f}",
            "" if self.expected_r2 is None else f"expected R² {self.expected_r2:.2f}",
        ]
