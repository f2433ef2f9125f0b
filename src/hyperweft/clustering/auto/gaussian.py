"""A mixture in which each cluster has normal numbers, and its own odds for each category."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hyperweft.clustering.auto.cells import Cells
from hyperweft.clustering.auto.refinement import softmax

# How numbers vary together inside a cluster: not at all, alike in all clusters, or in its own way.
SHAPES = ("independent", "shared", "own")
# Each cluster is drawn towards the average by this many imagined rows.
PRIOR_ROWS = 3.0
# A fit has settled when a step gains fewer nats a row than this.
SETTLED = 2e-4


class Guess(NamedTuple):
    """What the rows are taken to be, with a first axis for the clusters.

    Attributes:
        numbers: With each missing one as that cluster would expect it.
        doubts: The variance of those expectations, summed over the cluster's rows.
    """

    memberships: np.ndarray
    numbers: np.ndarray
    doubts: np.ndarray
    log_likelihood: float = -np.inf

    @classmethod
    def of(cls, cells: Cells, memberships: np.ndarray) -> Self:
        doubts = (memberships @ cells.missing)[:, None] * np.eye(len(cells.blur))
        return cls(memberships, cells.filled[None], doubts)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """The parameters, with a first axis for the clusters; `freedom` counts them."""

    sizes: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    blur: np.ndarray
    log_odds: np.ndarray
    freedom: float

    @classmethod
    def of(cls, cells: Cells, guess: Guess, shape: str) -> Self:
        weights, (k, width) = guess.memberships, guess.doubts.shape[:2]
        sizes = weights.sum(axis=1) + 1e-9
        means = (weights[:, None] @ guess.numbers)[:, 0] / sizes[:, None]
        centred = (guess.numbers - means[:, None]) * np.sqrt(weights)[:, :, None]
        scatter = centred.mT @ centred + guess.doubts
        if shape == "independent":
            scatter *= np.eye(width)
        pooled = scatter.sum(axis=0) / sizes.sum()
        prior = {"independent": PRIOR_ROWS, "shared": 1e12, "own": PRIOR_ROWS + width}[shape]
        covariances = (scatter + prior * pooled) / (sizes + prior)[:, None, None]
        pairs = width * (width + 1) / 2
        spreads = {"independent": k * width, "shared": pairs, "own": k * pairs}[shape]

        counts = cells.holders @ weights.T
        same = cells.columns[:, None] == np.unique(cells.columns)
        totals = counts.sum(axis=1) + 1e-3
        counts += (PRIOR_ROWS * totals / (same @ (totals @ same)))[:, None]
        log_odds = np.log(counts / (same @ (same.T @ counts))).T
        freedom = k * (1 + width + same.shape[0] - same.shape[1]) + spreads
        covariances += np.diag(cells.blur)
        return cls(sizes, means, covariances, cells.blur, log_odds, freedom)

    def guess(self, cells: Cells) -> Guess:
        precisions = np.linalg.inv(self.covariances)
        offsets = cells.filled - self.means[:, None]
        diagonal = np.count_nonzero(self.covariances) == self.means.size
        fill = _fill_independent if diagonal else _fill_correlated
        costs, doubts_of = fill(cells, precisions, offsets)
        costs += np.einsum("knd,knd->kn", offsets @ precisions, offsets)
        blurring = np.einsum("kdd->kd", precisions) @ self.blur
        costs += (np.linalg.slogdet(self.covariances)[1] + blurring)[:, None]
        scores = (cells.values @ self.log_odds.T).T - costs / 2
        scores += np.log(self.sizes / self.sizes.sum())[:, None]
        memberships = softmax(scores)
        total = float(np.sum(scores.max(axis=0) - np.log(memberships.max(axis=0))))
        numbers = offsets + self.means[:, None] if cells.missing.any() else cells.filled[None]
        return Guess(memberships, numbers, doubts_of(memberships), total)


Filling = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


def _fill_correlated(cells: Cells, precisions: np.ndarray, offsets: np.ndarray) -> Filling:
    """Move the missing `offsets` to where the others put them.

    Returns the log determinant of each row's missing precisions, and the way from memberships to
    `Guess.doubts`.
    """
    costs, inverses = np.zeros(offsets.shape[:2]), []
    for sets, rows, which in cells.gaps:
        blocks = precisions[:, sets[:, :, None], sets[:, None]]
        inverses.append(np.linalg.inv(blocks))
        pulls = np.take_along_axis(offsets[:, rows] @ precisions, sets[which][None], axis=2)
        moves = np.einsum("krij,krj->kri", inverses[-1][:, which], pulls)
        offsets[:, rows[:, None], sets[which]] -= moves
        costs[:, rows] = np.linalg.slogdet(blocks)[1][:, which]

    def doubts_of(memberships: np.ndarray) -> np.ndarray:
        doubts = np.zeros_like(precisions)
        for (sets, rows, which), inverse in zip(cells.gaps, inverses, strict=True):
            weights = np.array([np.bincount(which, each) for each in memberships[:, rows]])
            places: Any = slice(None), sets[:, :, None], sets[:, None]
            np.add.at(doubts, places, weights[:, :, None, None] * inverse)
        return doubts

    return costs, doubts_of


def _fill_independent(cells: Cells, precisions: np.ndarray, offsets: np.ndarray) -> Filling:
    """The same for diagonal `precisions`, with nothing to invert."""
    offsets[:, cells.missing] = 0
    own = np.einsum("kdd->kd", precisions)
    return (
        np.log(own) @ cells.missing.T,
        lambda memberships: (memberships @ cells.missing / own)[:, None] * np.eye(own.shape[1]),
    )


class Fitted(NamedTuple):
    """A mixture, and its `score`: the log likelihood, less Schwarz's price for the parameters.

    The last of its `steps` made a `gain` of so many nats a row.
    """

    score: float
    shape: str
    model: Gaussians
    guess: Guess
    steps: int
    gain: float


def fitted(cells: Cells, guess: Guess, shape: str, steps: int) -> Fitted:
    """Up to so many `steps` of expectation–maximisation."""
    before, gain, taken = -np.inf, np.inf, 0
    while taken < steps and gain >= SETTLED:
        model = Gaussians.of(cells, guess, shape)
        guess = model.guess(cells)
        gain, before = (guess.log_likelihood - before) / len(cells), guess.log_likelihood
        taken += 1
    price = model.freedom * np.log(len(cells)) / 2
    return Fitted(guess.log_likelihood - price, shape, model, guess, taken, max(float(gain), 0.0))
