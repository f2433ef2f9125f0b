"""The vertices most worth labelling next.

A label is worth the chance that it surprises, times the doubt that it would lift from the vertices
like it: the fall in a Gaussian process's variance, summed with their doubts as weights, given the
known labels and the earlier picks. So picks are doubtful, typical and unlike each other.
"""

import numpy as np

from hyperweft.labelling.auto.ensemble import Ensemble
from hyperweft.labelling.auto.models.base import inverse_of, lengths_of, some
from hyperweft.labelling.auto.models.walks import Walker

POOL, MAX_KNOWN = 2_000, 1_000
# Later picks go by doubt alone.
MAX_PICKS = 500
NOISE = 0.03
PROBES, PROBE_STEPS = 48, 8
# For rows, the part of their likeness that comes from neighbourhoods; the rest, from the columns.
NEIGHBOURLY = 0.2


def suggest(
    ensemble: Ensemble, doubts: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The positions of `count` unlabelled vertices, or of all if they are fewer; best first."""
    known = ensemble.known
    unknown = np.flatnonzero(known.all_codes() < 0)
    doubts = doubts.clip(min=1e-6)
    # A sample without replacement, in proportion to doubt.
    pool = unknown[np.argsort(rng.exponential(size=len(unknown)) / doubts[unknown])[:POOL]]
    weights = np.maximum(doubts[pool], doubts[unknown].sum() / POOL)
    given = known.positions[some(len(known.codes), MAX_KNOWN, rng)]

    likeness = _likeness(ensemble, np.append(given, pool), rng)
    across, split = likeness[: len(given), len(given) :], len(given)
    precision = inverse_of(likeness[:split, :split] + NOISE * np.eye(split))[0]
    covariances = likeness[split:, split:] - across.T @ (precision @ across)
    picks = pool[_greedy(covariances, weights, doubts[pool], min(count, MAX_PICKS, len(pool)))]
    rest = np.setdiff1d(unknown, picks, assume_unique=True)
    return np.append(picks, rest[np.argsort(-doubts[rest], kind="stable")])[:count]


def _likeness(ensemble: Ensemble, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Prior covariances between some vertices: the mean over the kinds of model in use."""
    hypergraph, parts = ensemble.hypergraph, []
    if models := ensemble.rows:
        rows = models.layout.rows(hypergraph.incidence, ensemble.numbers, positions)
        directions = models.neighbourhoods.directions(rows)
        by_columns = models.relevance.covariances(rows.points, rows.points)
        parts.append(NEIGHBOURLY * directions @ directions.T + (1 - NEIGHBOURLY) * by_columns)
    else:
        # Noise that has walked is alike at vertices that are alike. The power damps chance.
        walker = Walker.of(hypergraph)
        noise = rng.standard_normal((hypergraph.n_vertices, PROBES), np.float32)
        smooth = walker.walk(walker.walk(noise, PROBE_STEPS), PROBE_STEPS)
        smooth -= np.outer(walker.roots, walker.roots @ smooth / (walker.roots @ walker.roots or 1))
        parts.append(_cosines(smooth[positions]) ** 3)
    parts += [
        _cosines(d) ** 3 for m in ensemble.others if (d := m.directions(positions)) is not None
    ]
    return np.mean(parts, axis=0, dtype=float)


def _cosines(points: np.ndarray) -> np.ndarray:
    directions = points / lengths_of(points)
    return directions @ directions.T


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
