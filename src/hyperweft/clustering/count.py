"""How many clusters: gaps between eigenvalues propose, and description length decides."""

from dataclasses import dataclass

import numpy as np

from hyperweft.clustering.background import fit_background
from hyperweft.clustering.likelihood import Likelihood
from hyperweft.clustering.refinement import Fit, refine
from hyperweft.clustering.search import is_wide, start_from
from hyperweft.embedding.spectrum import eigenpairs
from hyperweft.operators.laplacian import Laplacian
from hyperweft.solvers.eigen import Eigenpairs

# The second, longer spectrum is computed only if the first has no wide gap.
SPECTRUM_LENGTHS = (14, 64)
PROPOSALS = 3
TOLERANCE = 0.3
# A division must save this many nats to count as more than chance.
LEAST_SAVING = 2.0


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


def judged_saving(fit: Fit, model: Likelihood, judge: Likelihood) -> float:
    """Before a division is put down to chance, allow that most edges may ignore it."""
    saving = fit.saving if judge is model else judge.evidence(fit.labels).saving
    if saving > LEAST_SAVING:
        return saving
    return max(saving, fit_background(judge, fit.labels, fit.memberships.shape[1]).saving)


def choose_count(
    laplacian: Laplacian, model: Likelihood, judge: Likelihood, rng: np.random.Generator
) -> Count:
    """Each component is at least one cluster. `model` refines a proposal, and `judge` scores it."""
    components, room = int(laplacian.components.max()) + 1, int(model.active.sum())
    for length in SPECTRUM_LENGTHS:
        pairs = eigenpairs(laplacian, min(max(length, components), room), TOLERANCE, rng)
        # Entry k is the gap after k eigenvalues. Connected data always has one after the first.
        gaps = np.append(0, np.diff(pairs.values))
        gaps[:2] = 0
        widest = int(gaps.argmax())
        if length >= room or (widest and is_wide(*pairs.values[widest - 1 : widest + 1])):
            break

    savings = {components: judge.evidence(laplacian.components).saving}
    for k in np.argsort(-gaps, kind="stable")[:PROPOSALS].tolist():
        # Beside a gap ten times as wide, a proposal is only noise.
        if k > components and gaps[k] > max(gaps[widest] / 10, 1e-9):
            fit = refine(model, start_from(model, pairs.vectors[:, :k], k, rng))
            saving = judged_saving(fit, model, judge)
            if (found := fit.n_clusters) > components:
                savings[found] = max(saving, savings.get(found, -np.inf))
    k = max(savings, key=lambda k: savings[k] - LEAST_SAVING * (k > components))
    clarity = 1.0
    if 1 < k < len(gaps):
        clarity = float(gaps[k] / (gaps[k] + np.delete(gaps, k).max() + 1e-30))
    return Count(k, clarity, dict(sorted(savings.items())), pairs)
