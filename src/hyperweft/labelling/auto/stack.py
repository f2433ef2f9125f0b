"""Weigh the candidates, and calibrate their sum, by how they score the labels held out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.labelling.auto.rows import RowView
from hyperweft.models.algebra import some
from hyperweft.models.folds import Folds
from hyperweft.models.stacked_rows import StackedRows
from hyperweft.models.stacking import stacked_held_out, stacking_weights
from hyperweft.models.temperature_scaling import TemperatureScaling

# Weights and calibration have few parameters, so a sample of this many scores fits them.
SAMPLE_ROWS, SAMPLE_SCORES = 3_000, 60_000
# Scores smaller than this are rounding error, which must not be scaled up to a verdict.
LEAST_SIZE = 1e-4


@dataclass(frozen=True, eq=False)
class Stack:
    """Scores are vertices, or known labels, by outputs. They are not yet calibrated.

    Attributes:
        weights: For each candidate, those of its variants.
        shares: Each candidate's part in the whole, largest first.
        judges: The known labels that could be held out.
    """

    candidates: list[Candidate]
    weights: list[np.ndarray]
    shares: dict[str, float]
    rows: StackedRows | None
    link: TemperatureScaling
    scores: np.ndarray
    held_out: np.ndarray
    judges: np.ndarray

    @classmethod
    def fit(cls, problem: Problem, candidates: list[Candidate], view: RowView | None) -> Self:
        known, mean, rng = problem.known, problem.mean, problem.rng
        most = int(np.clip(SAMPLE_SCORES // len(mean), 300, SAMPLE_ROWS))
        held = np.concatenate([each.held_out for each in candidates])
        # A class's only label cannot be predicted from the others, nor can one that none reaches.
        fair = np.flatnonzero((np.bincount(known.codes)[known.codes] > 1) & held.any(axis=(0, 2)))
        judges = fair[some(len(fair), most, rng)]

        sizes = np.concatenate([_sizes(each.scores, rng) for each in candidates])
        units = (sizes > LEAST_SIZE) * _sizes(problem.targets[None], rng) / sizes.clip(LEAST_SIZE)
        priors = np.concatenate([each.priors for each in candidates])
        evidence = held[:, judges] * units[:, None, None], problem.targets[judges]
        parts = stacking_weights(*evidence, priors := priors / priors.sum())
        held_out = mean + np.tensordot(parts * units, held, 1)
        if len(judges):
            folds = Folds.deal(known.codes[judges], 10, rng)
            held_out[judges] = mean + stacked_held_out(*evidence, priors, folds)
        ends = np.cumsum([len(each.priors) for each in candidates[:-1]], dtype=int)
        weights = np.split((parts * units).astype(np.float32), ends)

        link = TemperatureScaling(1, 0, 0 * mean)
        if view is None:
            rows, scores = None, np.tile(mean, (known.n_vertices, 1))
        else:
            models = tuple(each.model for each in candidates if each.model)
            rows = StackedRows(view.layout, models, tuple(weights[: len(models)]), mean, link)
            scores = rows.scores(view.table, view.features)
        for each, own in zip(candidates, weights, strict=True):
            for weight, variant in zip(own, () if each.model else each.scores, strict=False):
                scores += weight * variant
        unknown = np.flatnonzero(problem.reached & (known.all_codes() < 0))
        others = scores[unknown[some(len(unknown), most, rng)]] if len(unknown) else held_out
        link = TemperatureScaling.fit(held_out[judges], known.codes[judges], others)
        totals = [float(each.sum() / parts.sum()) for each in np.split(parts, ends)]
        shares = {candidates[i].name: round(totals[i], 3) for i in np.argsort(totals)[::-1]}
        rows = replace(rows, link=link) if rows else None
        return cls(candidates, weights, shares, rows, link, scores, held_out, judges)


def _sizes(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each variant, the root-mean-square length of its scores, where it has any."""
    squares = np.square(scores[:, some(scores.shape[1], 20_000, rng)]).sum(axis=2, dtype=float)
    return np.sqrt(squares.sum(axis=1) / np.count_nonzero(squares, axis=1).clip(min=1))
