"""Large moves: relabel many variables at once, exactly, while the others keep their labels."""

import numpy as np

from hyperweft.inference.elimination import eliminate
from hyperweft.inference.factors import Factors
from hyperweft.inference.ordering import plan_part
from hyperweft.inference.search import Search

# The tables of one move take about this many entries, on top of the model's own.
MOVE_ENTRIES = 2**22


def relabel(
    factors: Factors, labels: np.ndarray, candidates: np.ndarray, rng: np.random.Generator
) -> None:
    """Optimise over as many of the candidates as small tables allow. The score never falls."""
    if not len(candidates):
        return
    pairwise = int(factors.sizes[candidates].max()) ** 2
    max_table = max(pairwise, int(np.clip(MOVE_ENTRIES // len(candidates), 32, 512)))
    # Shuffling within a window keeps the walk through memory local.
    line = candidates[np.argsort(np.arange(len(candidates)) + 4096 * rng.random(len(candidates)))]
    max_entries = MOVE_ENTRIES + len(factors.entries)
    eliminate(factors, plan_part(factors, line, min(max_table, max_entries), max_entries), labels)


def fuse(search: Search, labels: np.ndarray) -> None:
    """Offer the labels, and then the best mixture of them and those of the search."""
    differing = np.flatnonzero(labels != search.labels)
    search.offer(labels)
    if search.feasible and not search.over:
        mixture = search.labels.copy()
        relabel(search.factors, mixture, differing, search.rng)
        search.offer(mixture)
