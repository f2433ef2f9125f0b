"""The vertices most worth labelling next.

A label is worth the chance that it surprises, times the doubt that it would lift from the vertices
like it: the fall in a Gaussian process's variance, summed with their doubts as weights, given the
known labels and the earlier picks. So picks are doubtful, typical and unlike each other.
"""

from collections.abc import Callable

import numpy as np

from hyperweft.core.known import KnownLabels
from hyperweft.models.algebra import inverse_of, some

POOL, MAX_KNOWN = 2_000, 1_000
# Later picks go by doubt alone.
MAX_PICKS = 500
NOISE = 0.03


def suggest(
    known: KnownLabels,
    likeness_of: Callable[[np.ndarray], np.ndarray],
    doubts: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The positions of `count` unlabelled vertices, or of all if they are fewer; best first."""
    unknown = np.flatnonzero(known.all_codes() < 0)
    doubts = doubts.clip(min=1e-6)
    # A sample without replacement, in proportion to doubt.
    pool = unknown[np.argsort(rng.exponential(size=len(unknown)) / doubts[unknown])[:POOL]]
    weights = np.maximum(doubts[pool], doubts[unknown].sum() / POOL)
    given = known.positions[some(len(known.codes), MAX_KNOWN, rng)]

    likeness = likeness_of(np.append(given, pool))
    across, split = likeness[: len(given), len(given) :], len(given)
    precision = inverse_of(likeness[:split, :split] + NOISE * np.eye(split))[0]
    covariances = likeness[split:, split:] - across.T @ (precision @ across)
    picks = pool[_greedy(covariances, weights, doubts[pool], min(count, MAX_PICKS, len(pool)))]
    rest = np.setdiff1d(unknown, picks, assume_unique=True)
    return np.append(picks, rest[np.argsort(-doubts[rest], kind="stable")])[:count]


def with_audits(
    picks: np.ndarray, others: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """With a `share` of the later picks giving way to a random sample of `others`.

    Doubtful rows say nothing of how often the sure ones are right, which on hard data is the
    question. There, too, a random label teaches as much as a chosen one.
    """
    spare = np.setdiff1d(others, picks, assume_unique=True)
    count = min(int(share * len(picks)), len(spare))
    return np.append(picks[: len(picks) - count], rng.choice(spare, count, replace=False))


def _greedy(
    covariances: np.ndarray, weights: np.ndarray, doubts: np.ndarray, count: int
) -> list[int]:
    """A pivoted Cholesky factorisation, whose pivots lower the weighted variance most."""
    factor = np.zeros((count, len(weights)))
    variances, reach = covariances.diagonal().copy(), weights @ np.square(covariances)
    picks: list[int] = []
    for turn in range(count):
        gains = doubts * reach / (variances + NOISE)
        gains[picks] = -np.inf
        picks.append(pick := int(gains.argmax()))
        done = factor[:turn]
        new = (covariances[pick] - done[:, pick] @ done) / np.sqrt(variances[pick] + NOISE)
        weighted = weights * new
        image = covariances @ weighted - (done @ weighted) @ done
        reach += new * (new * (weighted @ new) - 2 * image)
        variances -= new * new
        factor[turn] = new
    return picks
