"""How many clusters: gaps between eigenvalues propose, and description length decides."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hyperweft.clustering.auto.background import fit_background
from hyperweft.clustering.auto.refinement import Fit, refine
from hyperweft.clustering.auto.search import rounded_rows, start_from
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.models.dirichlet_multinomial import TINY, DirichletMultinomial
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs

SPECTRUM_LENGTHS = (14, 64, 256)
# A longer spectrum is computed only if its vectors hold at most this many numbers.
MOST_ENTRIES = 2**26
PLATEAU = 0.7
PROPOSALS = 3
MOST_DRAWS = 24
TOLERANCE = 0.3
# A division must save this many nats to count as more than chance.
LEAST_SAVING = 2.0
# A choice of k is clear if its gap is twice as wide as any other.
CLEAR = 2 / 3
HEAD_START = 1.1


@dataclass(frozen=True, eq=False)
class Count:
    """The chosen k, the nats that each k tried saves, and the spectrum that proposed them.

    Attributes:
        clarity: The gap at k, as a share of itself plus the widest other gap.
    """

    k: int
    clarity: float
    savings: dict[int, float]
    pairs: Eigenpairs


def savings_of(
    fit: Fit, model: DirichletMultinomial, judge: DirichletMultinomial, rng: np.random.Generator
) -> Iterator[float]:
    """What the division saves: as it is, if some edges ignore it, and if its labels are vague."""
    yield fit.saving if judge is model else judge.evidence(fit.labels).saving
    yield fit_background(judge, fit.labels, fit.memberships.shape[1]).saving
    yield _vague_saving(judge, fit if judge is model else refine(judge, fit), rng)


def _vague_saving(model: DirichletMultinomial, fit: Fit, rng: np.random.Generator) -> float:
    """Overlapping clusters may not repay the naming of every label, but any likely labels will do.

    So draw them, and refund the nats of the draw. This importance sample of the marginal likelihood
    is no easier to pass by chance.
    """
    bounds, active = np.cumsum(fit.memberships, axis=1), model.active

    def sample() -> float:
        draws = rng.random(len(bounds), np.float32) * bounds[:, -1]
        labels = np.where(active, (bounds < draws[:, None]).sum(axis=1), -1)
        chances = fit.memberships[active, labels[active]].astype(float).clip(min=TINY)
        return model.evidence(labels).saving - np.log(chances).sum()

    # A few nats of luck matter only on small inputs.
    samples = [sample() for _ in range(min(1 + 10_000 // model.backend.n_pins, MOST_DRAWS))]
    orders = math.lgamma(bounds.shape[1] + 1)
    return float(np.logaddexp.reduce(samples)) - math.log(len(samples)) - orders


def choose_count(
    laplacian: Laplacian,
    model: DirichletMultinomial,
    judge: DirichletMultinomial,
    rng: np.random.Generator,
) -> Count:
    """Each component is at least one cluster. `model` refines a proposal, and `judge` scores it."""
    components, room = int(laplacian.components.max()) + 1, int(model.active.sum())
    savings, seen = {components: judge.evidence(laplacian.components).saving}, 0
    for length in np.add(SPECTRUM_LENGTHS, components - 1).tolist():
        pairs = eigenpairs(laplacian, min(length, room), TOLERANCE, rng)
        # Entry k is the gap after k eigenvalues. Connected data always has one after the first.
        gaps = np.append(0, np.diff(pairs.values))
        gaps[:2] = 0
        for k in _proposals(gaps, seen):
            if k > components:
                fit = refine(model, start_from(model, pairs.vectors[:, :k], k, rng))
                saving = max(savings_of(fit, model, judge, rng))
                if (found := fit.n_clusters) > components:
                    savings[found] = max(saving, savings.get(found, -np.inf))
        k = _best(savings, gaps)
        exhausted = length >= room or pairs.values[-1] > 1 - 1e-4
        if exhausted or 4 * length * len(model.active) > MOST_ENTRIES:
            break
        # A third spectrum is costly, and needed only if the second is all one plateau.
        first = pairs.values[min(components, length - 1)]
        if seen and pairs.values[-1] - first > PLATEAU * min(first, 1 - pairs.values[-1]):
            break
        # Only the widest gap can end the first look, and only if no finer division is better.
        if seen or k == max(gaps.argmax(), 2):
            finest = rounded_rows(pairs.vectors, model.active, len(gaps), rng)
            if fit_background(judge, finest, len(gaps)).saving < savings[k]:
                break
        seen = len(gaps)
    return Count(k, _clarity(gaps, k), dict(sorted(savings.items())), pairs)


def _proposals(gaps: np.ndarray, seen: int) -> list[int]:
    """The widest gaps. Past those `seen`, where some fit ever better, only one that stands out."""
    if seen:
        later = np.append(0, gaps[seen:])
        widest = int(later.argmax())
        return [seen + widest - 1] if _clarity(later, widest) >= CLEAR else []
    # Beside a gap ten times as wide, a proposal is only noise.
    widest_first = np.argsort(-gaps, kind="stable")[:PROPOSALS].tolist()
    return [k for k in widest_first if gaps[k] > max(gaps.max() / 10, 1e-9)]


def _best(savings: dict[int, float], gaps: np.ndarray) -> int:
    """The k that saves most. The fewest clusters, and a clear gap, have a head start."""

    def merit(k: int) -> float:
        saving = savings[k] - LEAST_SAVING * (k > min(savings))
        return saving * (HEAD_START if _clarity(gaps, k) >= CLEAR else 1)

    return max(savings, key=merit)


def _clarity(gaps: np.ndarray, k: int) -> float:
    if k >= len(gaps):
        return 1.0
    return float(gaps[k] / (gaps[k] + np.delete(gaps, k).max(initial=0) + 1e-9))
