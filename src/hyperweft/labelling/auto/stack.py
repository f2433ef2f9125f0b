"""Weigh the candidates, and calibrate their sum, by how they score the labels held out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hyperweft.basics.chunks import rowwise
from hyperweft.labelling.auto.problem import Candidate, Problem
from hyperweft.labelling.auto.rows import RowView
from hyperweft.models.algebra import nearest_distances, some, squared_distances
from hyperweft.models.ard_gaussian_process import MAX_LABELS
from hyperweft.models.conformal_interval import ConformalInterval
from hyperweft.models.folds import Folds
from hyperweft.models.hot_deck import MAX_DONORS, HotDeck
from hyperweft.models.novelty import Novelty, Trend
from hyperweft.models.platt_scaling import PlattScaling
from hyperweft.models.ridge_regression import RidgeRegression
from hyperweft.models.stacked_rows import Link, StackedRows
from hyperweft.models.stacking import stacked_held_out, stacking_weights, thinned
from hyperweft.models.temperature_scaling import TemperatureScaling
from hyperweft.solvers import blocks

# Weights and calibration have few parameters, so a sample of this many scores fits them.
SAMPLE_ROWS, SAMPLE_SCORES = 3_000, 60_000
# Scores smaller than this are rounding error, which must not be scaled up to a verdict.
LEAST_SIZE = 1e-4
# A variant with a smaller part of the weight is not worth the time that it takes to predict.
LEAST_PART = 0.005
# On a table this long, nor is a model that the rest can stand in for, to this share of the error.
LONG_TABLE, LEAST_GAIN = 50_000, 0.005
# To be unfamiliar, a row must pass the labels by this share of the usual distance between rows,
# and a vertex must be this much fainter in the logarithm of the mass that walks to it.
LEAST_MARGIN, LEAST_FAINTNESS = 0.12, 0.3
# Of a coordinate; a whole column has about 0.25.
SMALL_VARIANCE, FEW_LABELS = 0.02, 10


@dataclass(frozen=True, eq=False)
class Stack:
    """Scores are vertices, or known labels, by outputs. They are not yet calibrated.

    Attributes:
        weights: For each candidate, those of its variants.
        shares: Each candidate's part in the whole, largest first.
        judges: The known labels that calibrated it: one of each group that could be held out.
        familiarity: For each vertex, from 1 down to near 0 if it is unlike all labelled ones. It
            is 0 where no evidence reaches.
        hidden: For each vertex, the variance of its scores that its empty cells hide.
    """

    candidates: list[Candidate]
    weights: list[np.ndarray]
    shares: dict[str, float]
    rows: StackedRows | None
    link: Link
    scores: np.ndarray
    held_out: np.ndarray
    judges: np.ndarray
    familiarity: np.ndarray
    hidden: np.ndarray

    @classmethod
    def fit(cls, problem: Problem, candidates: list[Candidate], view: RowView | None) -> Self:
        mean, rng = problem.mean, problem.rng
        most = int(np.clip(SAMPLE_SCORES // len(mean), 500, SAMPLE_ROWS))
        judges = _judges(problem, candidates, most)
        weights, shares, held_out = _weigh(problem, candidates, judges)
        rows, novelty = None, Novelty()
        hidden = distances = np.zeros(problem.known.n_vertices)
        if view is None:
            scores = np.tile(mean, (len(distances), 1))
            if seen := [each.remoteness for each in candidates if each.remoteness]:
                distances, novelty = (
                    seen[0][0],
                    Novelty.fit(seen[0][1], seen[0][0][problem.unknown], LEAST_FAINTNESS),
                )
            familiarity = rowwise(novelty.familiarity, distances)
        else:
            models, unfitted = tuple(c.model for c in candidates if c.model), PlattScaling(1, mean)
            # The Gaussian process, which is first, also measures novelty.
            used = [i for i in range(len(models)) if weights[i].any() or not i]
            kept = tuple(models[i] for i in used), tuple(weights[i] for i in used)
            rows = StackedRows(view.layout, *kept, mean, unfitted, novelty)
            scales = rows.process.scales
            deck = _deck(problem, view, scales, held_out) if problem.hypergraph.table else None
            rows = replace(rows, novelty=_novelty(problem, view, scales), deck=deck)
            if problem.kind == "number":
                ridge = next(each for each in models if isinstance(each, RidgeRegression))
                points = view.known.points, view.unlabelled.points
                rows = replace(rows, trend=Trend.fit(ridge.coefficients[0, :, 0], *points))
            scores, hidden, familiarity = rows.scores(view.table, view.features)
        for each, own in zip(candidates, weights, strict=True):
            for weight, variant in zip(own, () if each.model else each.scores, strict=False):
                blocks.add_multiple(scores, weight, variant)

        familiarity *= problem.reached
        familiarity[problem.known.positions] = 1
        usual = problem.unknown[familiarity[problem.unknown] > 0.5]
        others = scores[usual[some(len(usual), most, rng)]] if len(usual) else held_out
        link = _link(problem, held_out[judges], judges, others)
        rows = replace(rows, link=link) if rows else None
        return cls(
            candidates, weights, shares, rows, link, scores, held_out, judges, familiarity, hidden
        )


def _judges(problem: Problem, candidates: list[Candidate], most: int) -> np.ndarray:
    """A class's only label cannot be predicted from the others, nor can one that none reaches."""
    fair, strata = problem.folds(1).leaders, problem.strata
    fair = fair & (np.bincount(strata, fair)[strata] > 1)
    heard = [each.held_out.any(axis=(0, 2)) for each in candidates if each.name != "class shares"]
    found = np.flatnonzero(fair & np.any(heard, axis=0))
    return found[some(len(found), most, problem.rng)]


def _weigh(
    problem: Problem, candidates: list[Candidate], judges: np.ndarray
) -> tuple[list[np.ndarray], dict[str, float], np.ndarray]:
    """The weights, the shares, and the stacked held-out scores of all known labels."""
    held, rng = np.concatenate([each.held_out for each in candidates]), problem.rng
    sizes = np.concatenate([_sizes(each.scores, rng) for each in candidates])
    units = (sizes > LEAST_SIZE) * _sizes(problem.targets[None], rng) / sizes.clip(LEAST_SIZE)
    priors = np.concatenate([each.priors for each in candidates])
    evidence = (
        held[:, judges] * units[:, None, None],
        problem.targets[judges],
        priors / priors.sum(),
    )
    parts = stacking_weights(*evidence)
    parts *= parts >= LEAST_PART * parts.sum()
    held_out = np.tensordot(parts * units, held, 1)
    if len(judges):
        held_out[judges] = stacked_held_out(*evidence, Folds.deal(problem.strata[judges], 10, rng))
    counts = [len(each.priors) for each in candidates]
    if problem.hypergraph.table and all(each.model for each in candidates):
        error = np.square(held_out - problem.targets).sum(axis=1).mean()
        allowed = LEAST_GAIN * error * min(problem.known.n_vertices / LONG_TABLE, 1) ** 2
        sample = np.concatenate([each.scores for each in candidates]) * units[:, None, None]
        parts = thinned(sample, parts, np.arange(len(counts)).repeat(counts), allowed)
    ends = np.cumsum(counts[:-1], dtype=int)
    totals = [float(each.sum() / (parts.sum() or 1)) for each in np.split(parts, ends)]
    shares = {candidates[i].name: round(totals[i], 3) for i in np.argsort(totals)[::-1]}
    return np.split((parts * units).astype(np.float32), ends), shares, problem.mean + held_out


def _novelty(problem: Problem, view: RowView, scales: np.ndarray) -> Novelty:
    """From each label's distance to the nearest that the models keep, outside its own group."""
    # Distance counts more in a column where the labelled rows vary less than all rows do, since
    # others may hide there, and in one that decides the label.
    overall, count = view.sample.points.var(axis=0), len(view.known.points)
    labelled = (count * view.known.points.var(axis=0) + FEW_LABELS * overall) / (count + FEW_LABELS)
    narrow = ((overall + SMALL_VARIANCE) / (labelled + SMALL_VARIANCE)).clip(min=1)
    relevance = np.square(scales) * overall.sum() / max(np.square(scales) @ overall, 1e-30)
    stretch = np.sqrt(narrow * (narrow + relevance) / 2, dtype=np.float32)
    folds, points = problem.folds(1), view.known.points * stretch
    kept, chosen = folds.order[:MAX_LABELS], some(len(points), SAMPLE_ROWS, problem.rng)
    squares = squared_distances(points[chosen], points[kept])
    squares[folds.groups[chosen, None] == folds.groups[kept]] = np.inf
    typical = np.sqrt(2 * overall.sum())
    held_out = np.sqrt(squares.min(axis=1))
    others = nearest_distances(view.unlabelled.points * stretch, points[kept])
    return replace(Novelty.fit(held_out, others, LEAST_MARGIN * typical), stretch=stretch)


def _deck(problem: Problem, view: RowView, scales: np.ndarray, held_out: np.ndarray) -> HotDeck:
    # Shuffled, so that ties between donors do not follow the order of the file.
    donors = np.random.default_rng(0).permutation(len(held_out))[:MAX_DONORS]
    error = float(np.square(held_out - problem.labels).sum(axis=1).mean())
    cells = view.table[problem.known.positions[donors]]
    return HotDeck.fit(view.layout, cells, view.known.take(donors), scales, error)


def _link(problem: Problem, held_out: np.ndarray, judges: np.ndarray, others: np.ndarray) -> Link:
    known, labels = problem.known, problem.labels[judges]
    if problem.kind == "number":
        return ConformalInterval.fit(problem.scale, held_out, labels, problem.values)
    if problem.kind == "tags":
        return PlattScaling.fit(held_out, labels, problem.mean)
    # Labels that come in repeats were not drawn at random, and make the models surer than is due.
    repeats = 1 / problem.folds(1).leaders.mean()
    return TemperatureScaling.fit(held_out, known.codes[judges], others, repeats)


def _sizes(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each variant, the root-mean-square length of its scores, where it has any."""
    squares = np.square(scores[:, some(scores.shape[1], 20_000, rng)]).sum(axis=2, dtype=float)
    return np.sqrt(squares.sum(axis=1) / np.count_nonzero(squares, axis=1).clip(min=1))
