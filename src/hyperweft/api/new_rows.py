"""`extend`: results for new rows, without fitting again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.api.data import as_hypergraph
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.models.predictor import Predictor
from hyperweft.operators.extension import EdgeVotes, Nystrom, Twins
from hyperweft.tables.drift import range_notes
from hyperweft.tables.encoder import Encoder
from hyperweft.tables.table import EncodedTable


@dataclass(frozen=True, kw_only=True, eq=False)
class NewRows:
    """The result for some new rows: coordinates for an embedding, and else the other three.

    Attributes:
        reached: Which rows share an edge with the rows that have a result.
        codes: A cluster, or a position in the labelling's `classes`; -1 if not reached.
        probabilities: A column for each cluster or class; all 0 if not reached.
        labels: A cluster, or the user's own label; -1 or `None` if not reached.
        coordinates: The origin if not reached.
        notes: Sentences about values that could not be used, or are unlike the old ones.
    """

    reached: np.ndarray
    notes: tuple[str, ...]
    codes: Any = None
    probabilities: Any = None
    labels: Any = None
    coordinates: Any = None

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each row's own cluster or label."""
        return self.probabilities[np.arange(len(self.codes)), self.codes] * self.reached


@dataclass(frozen=True, eq=False)
class Extension:
    """Call it with new rows: a table with the same columns, or an incidence on the same edges."""

    encoder: Encoder | None
    n_edges: int
    model: Predictor
    classes: np.ndarray | None = None
    twins: Twins | None = None

    def __call__(self, rows: Any) -> NewRows:
        table = self._encode(rows)
        notes = table.notes + range_notes(table)
        if isinstance(self.model, Nystrom):
            reached = table.incidence() @ self.model.shares > 0
            coordinates = self.model.predict(table)
            return NewRows(reached=reached, notes=notes, coordinates=coordinates)
        probabilities = np.asarray(self.model.predict(table), float)
        labels = codes = np.where(probabilities.any(axis=1), probabilities.argmax(axis=1), -1)
        if self.twins is not None:
            labels = codes = self.twins.overrule(table.incidence(), codes)
        if self.classes is not None:
            labels = self.classes[codes]
            if (codes < 0).any():
                labels = np.where(codes < 0, np.array(None), labels.astype(object))
        return NewRows(
            reached=codes >= 0, notes=notes, codes=codes, probabilities=probabilities, labels=labels
        )

    def _encode(self, rows: Any) -> EncodedTable:
        if self.encoder is not None and not sp.issparse(rows):
            return EncodedTable.of(rows, self.encoder)
        if self.encoder is not None or not sp.issparse(rows) or rows.shape[1] != self.n_edges:
            columns = f"a sparse matrix with {counted(self.n_edges, 'column')}, one for each edge"
            raise InputError(f"new rows must be {'a table' if self.encoder else columns}")
        return EncodedTable.of_incidence(Hypergraph.from_incidence(rows).incidence)


def extend(data: Any, result: Clustering | Labelling | Embedding) -> Extension:
    """Prepare to give new rows what `result` gave the rows of `data`.

    A new row joins the edges that its values name; a value not seen before names none. Its result
    comes from the model that the method fitted or, if it fitted none, from those edges. A row just
    like an old one gets that one's cluster or coordinates. The extension can be pickled.
    """
    hypergraph = as_hypergraph(data)
    if not isinstance(result, Clustering | Labelling | Embedding):
        raise InputError("only a result of cluster, label or embed can be extended")
    if not np.array_equal(result.vertices, hypergraph.vertices):
        raise InputError("the result is of other vertices than the data has")
    if not hypergraph.is_plain:
        raise InputError("a result cannot be extended where there are directions or pin weights")
    encoder = hypergraph.table.encoder if hypergraph.table else None
    shape, model = (encoder, hypergraph.n_edges), getattr(result, "model", None)
    if isinstance(result, Embedding):
        kind = result.parameters["laplacian"]
        return Extension(
            *shape, Nystrom.fit(hypergraph, kind, result.eigenvalues, result.coordinates)
        )
    if isinstance(result, Clustering):
        model = model or EdgeVotes.fit(hypergraph, result.labels, result.n_clusters)
        return Extension(*shape, model, twins=Twins.fit(hypergraph, result.labels))
    model = model or EdgeVotes.fit(hypergraph, result.codes, len(result.classes))
    return Extension(*shape, model, result.classes)
