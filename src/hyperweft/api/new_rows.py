"""`Model`: results for new rows without fitting again, and the file that keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from hyperweft.api.saved_classes import CLASSES
from hyperweft.basics.checks import check_choice, counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.memory import check_fits
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import as_ids, locate
from hyperweft.core.results.clustering import renamed
from hyperweft.io.archive import read_archive, write_archive
from hyperweft.io.files import FilePath, parsing, replacing
from hyperweft.models.decision_rule import DecisionRule
from hyperweft.models.exceptions import Exceptions
from hyperweft.models.harmonic import HarmonicExtension
from hyperweft.models.merged_mixture import MergedMixture
from hyperweft.models.novelty import Novelty
from hyperweft.models.predictor import Predictor
from hyperweft.tables.drift import drift_notes
from hyperweft.tables.encoder import Encoder
from hyperweft.tables.table import EncodedTable

NOT_PLAIN = (
    "a model cannot place rows that have directions or pin weights; drop those with --undirected "
    "or --unweighted, or the methods of the same names"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class NewRows:
    """The result for some new rows: coordinates for an embedding, and else clusters or labels.

    Attributes:
        reached: Which rows share an edge with the rows that have a result.
        codes: A cluster, or a position in the labelling's `classes`; -1 if not reached.
        probabilities: A column for each cluster or class; all 0 if not reached.
        labels: A cluster, or the user's own label; -1 or `None` if not reached.
        confidence: The probability that a row's cluster or label is right, as in `Labelling`.
        interval: For numbers, the two ends of a 90% interval. Numbers and tags have no `codes`.
        unfamiliar: Which rows are unlike every labelled one, from the default `label`; or unlike
            every cluster, from the default `cluster` of a table. Their confidence is low.
        coordinates: The origin if not reached.
        notes: Sentences about values that could not be used, or are unlike the old ones.
        drift: Those of the notes that cast doubt on all the results.

    Example:
        >>> h = hw.Hypergraph.from_table({"sound": ["purr", "purr", "bark", "bark"]})
        >>> new = hw.extend(h, hw.cluster(h, 2))({"sound": ["moo"]})
        >>> new.labels.tolist(), new.notes
        ([-1], ("In column 'sound' of the new rows, passed over 'moo': not seen before.",))
    """

    reached: np.ndarray
    notes: tuple[str, ...]
    drift: tuple[str, ...]
    codes: Any = None
    probabilities: Any = None
    labels: Any = None
    coordinates: Any = None
    confidence: Any = None
    interval: Any = None
    unfamiliar: Any = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """What `extend` and `load_model` return. Call it with new rows, and it returns `NewRows`.

    A model of a table takes a table with the same columns. Any other takes a `Hypergraph`, and
    answers for its vertices in their order. It finds old edges there by their ids or, if it
    learned from edges without ids, old vertices. If edges are known, a sparse matrix with a column
    for each will do as well.

    Attributes:
        verb: `"cluster"`, `"label"` or `"embed"`.
        method: The method whose result it extends.
        encoder: How each column is read; `None` outside a table.
        classes: The label that each column of probabilities stands for.
        names: Those of the clusters.

    Example:
        >>> baskets = hw.Hypergraph.from_edges([["tea", "jam"], ["saw", "axe"]])
        >>> model = hw.extend(baskets, hw.label(baskets, {"tea": "food", "saw": "tool"}))
        >>> model(hw.Hypergraph.from_edges([["bun", "jam"]])).labels.tolist()
        ['food', 'food']
    """

    verb: str
    method: str
    predictor: Predictor | HarmonicExtension
    encoder: Encoder | None = None
    # Outside a table: the ids of the edges or, for a harmonic extension, of the vertices.
    ids: np.ndarray | None = None
    classes: np.ndarray | None = None
    exceptions: Exceptions | None = None
    # With a rule, the predictor's last column is each row's familiarity.
    rule: DecisionRule | None = None
    # Of a mixture's distances.
    novelty: Novelty | None = None
    # The options with which the command reads a file of new rows.
    reading: Mapping[str, Any] = field(default_factory=dict)
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("verb", self.verb, ("cluster", "label", "embed"))

    def __call__(self, rows: Any) -> NewRows:
        if not isinstance(self.predictor, HarmonicExtension):
            table = self._encode(rows)
            return self._answer(self.predictor.predict(table), table)
        if not isinstance(rows, Hypergraph):
            raise InputError("new rows must be a Hypergraph whose edges hold some old vertices")
        needed = 16 * rows.n_vertices * self.predictor.values.shape[1]
        check_fits(needed, "placing these vertices", advice="give them in parts")
        positions = self._locate(rows, rows.vertices)
        return self._answer(self.predictor.predict(rows, positions), None)

    def renamed(self, names: Mapping[int, str]) -> Self:
        """With these names for some of its clusters."""
        if self.verb != "cluster":
            raise InputError("only clusters have names")
        return replace(self, names=renamed(self.names, names))

    def save(self, path: FilePath) -> None:
        """Replace `path`, whole or not at all, with a file that `load_model` reads.

        The file holds arrays and JSON, and no code. Later releases of Hyperweft can read it.
        """
        with replacing(path) as stream:
            write_model(self, stream)

    def __repr__(self) -> str:
        return f"Model({self.verb}, method {self.method!r})"

    def _encode(self, rows: Any) -> EncodedTable:
        if self.encoder is not None:
            if sp.issparse(rows) or isinstance(rows, Hypergraph):
                raise InputError("new rows must be a table, such as a data frame")
            return EncodedTable.of(rows, self.encoder)
        assert self.ids is not None
        if isinstance(rows, Hypergraph):
            return self._on_old_edges(rows, len(self.ids))
        if (
            not (sp.issparse(rows) or isinstance(rows, np.ndarray))
            or rows.shape[1:] != self.ids.shape
        ):
            columns = f"{counted(len(self.ids), 'column')}, one for each edge"
            raise InputError(f"new rows must be a Hypergraph, or an incidence with {columns}")
        return EncodedTable.of_incidence(Hypergraph.from_incidence(rows).incidence)

    def _on_old_edges(self, rows: Hypergraph, count: int) -> EncodedTable:
        if rows.is_edge_list:
            raise InputError(
                "the model knows its edges by their ids, and the new edges have none; if each "
                "lists the edges of one vertex, say --dual, or call .dual()"
            )
        positions = self._locate(rows, rows.edges)
        seen = positions >= 0
        entries = np.ones(seen.sum()), (np.flatnonzero(seen), positions[seen])
        incidence = rows.incidence @ sp.csr_array(entries, (rows.n_edges, count))
        unseen = rows.edges[~seen].tolist()
        note = f"In the new rows, passed over {listing(unseen, 4)}: not seen before."
        if not seen.any():
            note += " A model places new vertices on old edges; perhaps the two should be swapped."
        return replace(EncodedTable.of_incidence(incidence), notes=(note,) if unseen else ())

    def _locate(self, rows: Hypergraph, new: np.ndarray) -> np.ndarray:
        """7 stands for "7": a file's ids are read as integers only if all of them are."""
        if rows.table is not None:
            raise InputError(
                "the new rows are a table, but the model learned from memberships; say --shape, "
                "or --vertex and --edge"
            )
        if not rows.is_plain:
            raise InputError(NOT_PLAIN)
        assert self.ids is not None
        old = self.ids
        if old.dtype != new.dtype:
            old, new = (as_ids(map(str, each.tolist())) for each in (old, new))
        return locate(old, new) if len(old) else np.full(len(new), -1)

    def _answer(self, values: np.ndarray, table: EncodedTable | None) -> NewRows:
        drift = () if table is None or self.encoder is None else drift_notes(table)
        new = partial(NewRows, notes=() if table is None else table.notes + drift, drift=drift)
        if self.verb == "embed":
            reached = np.count_nonzero(values, axis=1) > 0
            return new(reached=reached, coordinates=values)
        if self.rule is not None and self.classes is not None:
            answers = self.rule.answers(values[:, :-1], values[:, -1], self.classes)
            return new(
                reached=values[:, -1] > 0,
                codes=answers.chosen if self.rule.kind == "category" else None,
                probabilities=answers.scores,
                labels=answers.labels,
                confidence=answers.confidence,
                interval=answers.interval,
                unfamiliar=answers.unfamiliar,
            )
        labels = codes = likeliest(values)
        if self.exceptions is not None and table is not None:
            labels = codes = self.exceptions.overrule(table, codes)
        if self.classes is not None:
            labels = self.classes[codes]
            if (codes < 0).any():
                labels = np.where(codes < 0, np.array(None), labels.astype(object))
        probabilities = np.asarray(values, float)
        confidence = (probabilities * (codes[:, None] == np.arange(values.shape[1]))).sum(axis=1)
        unfamiliar = None
        if self.novelty and table is not None and isinstance(self.predictor, MergedMixture):
            familiarity = self.novelty.familiarity(self.predictor.distances(table))
            unfamiliar = (codes >= 0) & (familiarity < 0.5)
            confidence[unfamiliar] *= familiarity[unfamiliar]
        return new(
            reached=codes >= 0,
            codes=codes,
            probabilities=probabilities,
            labels=labels,
            confidence=confidence,
            unfamiliar=unfamiliar,
        )


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    return np.where(probabilities.any(axis=1), probabilities.argmax(axis=1), -1)


def write_model(model: Model, stream: IO[bytes], estimator: Any = None) -> None:
    write_archive([model, estimator], CLASSES, stream)


def read_model(path: FilePath) -> tuple[Model, Any]:
    """The model, and what an estimator saved with it. A trial shows that its parts fit together."""
    content = read_archive(path, CLASSES)
    with parsing(path, "a saved model; its parts do not fit together"):
        model, estimator = content
        if model.encoder is not None:
            model({column.name: pa.nulls(1) for column in model.encoder.columns})
        else:
            first = model.ids[:1].tolist()
            model(Hypergraph.from_edges(dict.fromkeys(first, first)))
    return model, estimator


def load_model(path: FilePath) -> Any:
    """Read what `Model.save`, an estimator's `save` or `--save-model` wrote.

    No code in the file can run. One that is cut short, damaged, not a model, or from a newer
    release in a form that this one does not know raises `FormatError`.

    Returns:
        The `Model`, or the fitted estimator if an estimator saved the file.

    Example:
        >>> h = hw.read("examples/customers.csv", ignore=["segment"])
        >>> hw.extend(h, hw.embed(h)).save("map.hwm")
        >>> import pandas as pd
        >>> hw.load_model("map.hwm")(pd.read_csv("examples/customers.csv")).coordinates.shape
        (500, 2)
    """
    model, estimator = read_model(path)
    if estimator is None:
        return model
    with parsing(path, "a saved estimator"):
        return estimator.restored(model)
