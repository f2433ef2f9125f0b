"""Fitted models with their weights: how their scores add up, for old vertices and new rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.labelling.auto.blend import Blend
from hyperweft.labelling.auto.models.base import Model, VertexModel, size_of, some, targets_of
from hyperweft.labelling.auto.models.table import RowModels
from hyperweft.tables.table import EncodedTable

# The blend has few parameters, so a sample of this many held-out scores is enough to fit it.
MAX_JUDGES, MAX_JUDGED_SCORES = 3_000, 30_000
SAMPLE = 20_000


class ClassSizes:
    """The model that looks at nothing: a common class is likelier than a rare one."""

    name = "class sizes"
    priors: tuple[float, ...] = (0.05,)

    def __init__(self, known: KnownLabels) -> None:
        targets = targets_of(known)
        self.scores = targets.mean(axis=0)
        self.held_out = (self.scores + (self.scores - targets) / max(len(targets) - 1, 1))[None]


@dataclass(frozen=True, eq=False, repr=False)
class RowScorer:
    """Scores rows of a table, whether or not they were there when it was fitted."""

    rows: RowModels
    weights: Sequence[np.ndarray]
    offsets: np.ndarray
    blend: Blend

    uses_neighbours = True

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """A column for each class. A row that is in no edge gets zeros."""
        incidence, numbers = (
            rows.incidence(),
            rows.scores if len(rows.encoder.number_columns) else None,
        )
        logits = self.rows.all_logits(self.weights, incidence, numbers) + self.offsets
        return self.blend.probabilities(logits.astype(float)) * (incidence.sum(axis=1) > 0)[:, None]

    def __repr__(self) -> str:
        return "RowScorer()"


class NeedsFeatures:
    """Stands in for a `RowScorer` where the labels rest on features, which new rows lack."""

    uses_neighbours = True

    def predict(self, rows: EncodedTable) -> np.ndarray:
        raise InputError("labels that rest on features cannot be extended to new rows")


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A vertex's logits are the weighted scores of all models, plus `offsets`.

    Attributes:
        numbers: The numeric columns that the models of rows were given.
        row_weights, other_weights: For each model of `rows` and of `others`, its variants' weights.
        names: The model of each of the blend's variants.
        judges: How many held-out labels the blend was fitted to.
    """

    hypergraph: Hypergraph
    numbers: np.ndarray | None
    known: KnownLabels
    rows: RowModels | None
    others: Sequence[VertexModel]
    row_weights: Sequence[np.ndarray]
    other_weights: Sequence[np.ndarray]
    offsets: np.ndarray
    blend: Blend
    names: Sequence[str]
    judges: int

    @classmethod
    def fit(
        cls,
        hypergraph: Hypergraph,
        numbers: np.ndarray | None,
        known: KnownLabels,
        rows: RowModels | None,
        others: Sequence[VertexModel],
        reached: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """The ensemble, the logits of every vertex, and the held-out logits of the known."""
        unknown = np.flatnonzero(reached & (known.all_codes() < 0))
        sample = unknown[some(len(unknown), SAMPLE, rng)] if len(unknown) else known.positions
        by_size, row_models = ClassSizes(known), rows.models if rows else ()
        used = rows.used if rows else np.arange(len(known.codes))
        models: list[Model] = [*row_models, *others, by_size]
        held_out = np.concatenate(
            [each.held_out for each in row_models]
            + [each.held_out[:, used] for each in models[len(row_models) :]]
        )
        sizes = [*(rows.sizes if rows else ()), *(size_of(m.scores[:, sample]) for m in others)]

        # A class's only label cannot be predicted from the others, nor can one that none reaches.
        fair = (np.bincount(known.codes)[known.codes[used]] > 1) & held_out[:-1].any(axis=(0, 2))
        most = np.clip(MAX_JUDGED_SCORES // len(known.classes), 300, MAX_JUDGES)
        judges = np.flatnonzero(fair)[some(int(fair.sum()), most, rng)]
        blend = Blend.fit(
            held_out[:, judges],
            known.codes[used[judges]],
            np.concatenate([*sizes, [1.0]]),
            np.concatenate([each.priors for each in models]),
        )
        weights = np.split(blend.weights, np.cumsum([len(each.priors) for each in models[:-1]]))
        row_weights, other_weights = weights[: len(row_models)], weights[len(row_models) : -1]

        if rows:
            logits = rows.all_logits(row_weights, hypergraph.incidence, numbers)
        else:
            logits = np.zeros((known.n_vertices, len(known.classes)), np.float32)
        held = logits[known.positions] + weights[-1] * by_size.scores
        for model, each in zip(others, other_weights, strict=True):
            held += np.tensordot(each, model.held_out, 1)
            for weight, scores in zip(each, model.scores, strict=True):
                logits += weight * scores
        held[used] = np.tensordot(blend.weights, held_out, 1)

        offsets = weights[-1] * by_size.scores
        offsets += _shift(blend, logits[sample] + offsets, held[used[judges]])
        logits += offsets
        names = [each.name for each in models for _ in each.priors]
        parts = rows, others, row_weights, other_weights, offsets, blend, names, len(judges)
        return cls(hypergraph, numbers, known, *parts), logits, held

    def shares(self) -> dict[str, float]:
        """Each model's part in the blend, largest first."""
        totals = dict.fromkeys(self.names, 0.0)
        for name, share in zip(self.names, self.blend.shares.tolist(), strict=True):
            totals[name] += share
        return {name: round(totals[name], 3) for name in sorted(totals, key=lambda n: -totals[n])}

    def scorer(self) -> RowScorer | None:
        """What can score new rows, if no model needs them all at once."""
        if self.rows is None or self.others or self.hypergraph.table is None:
            return None
        return RowScorer(self.rows, self.row_weights, self.offsets, self.blend)


def _shift(blend: Blend, unknown: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Logits that correct for known labels that are not a fair sample, such as ten of each class.

    This is one step of EM for the classes' shares, damped where few labels were held out.
    """
    overall, damping = blend.probabilities(unknown).mean(axis=0), 2 * unknown.shape[1]
    labelled = blend.probabilities(held_out).sum(axis=0) + damping * overall
    return np.log(overall * (len(held_out) + damping) / labelled)
