"""What is settled before and after a search: separate components, and identical vertices."""

import numpy as np

from hyperweft.clustering.communities.level import Level
from hyperweft.embedding.components import SMALL_SHARE

# A component with this many vertices may have communities of its own, whatever the others' size.
SEARCHED = 100


def searched_components(sizes: np.ndarray) -> int:
    """How many of the components, in descending order of size, are searched."""
    least = min(SMALL_SHARE * min(sizes.sum() / 2, sizes[0]), SEARCHED)
    return int(np.count_nonzero(sizes >= least))


def placed(level: Level, inside: np.ndarray, components: np.ndarray) -> Level:
    """From the vertices `inside` to all that have a component. Each other one is a cluster."""
    inside, components = inside[components >= 0], components[components >= 0]
    if components[inside].any():
        level = level.within(components[inside])
    if inside.all():
        return level
    others = Level.certain(components[~inside] - components[~inside].min())
    return level.beside(others, inside)


def large_enough(level: Level, components: np.ndarray) -> np.ndarray:
    """A mask without the components under a tenth of an average cluster's size."""
    sizes, homes = np.bincount(components), np.zeros(level.k, int)
    homes[level.labels] = components
    averages = np.cumsum(sizes) / np.cumsum(np.bincount(homes, minlength=len(sizes)))
    return np.logical_and.accumulate(sizes >= SMALL_SHARE * averages)[components]


def with_twins_together(
    level: Level, later: np.ndarray, originals: np.ndarray, k: int | None
) -> Level:
    """Each `later` vertex goes with its original. A given k is then made up again."""
    if not len(later) and level.k >= (k or 0):
        return level
    twins = np.arange(len(level.labels))
    firsts, labels = np.delete(twins, later), level.labels
    twins[later] = originals
    empty = np.flatnonzero(np.bincount(labels[firsts], minlength=k or 0) == 0)
    if k and len(empty):
        order = firsts[np.argsort(-level.confidence[firsts], kind="stable")]
        # Each cluster keeps its surest vertex, and the least sure fill the empty ones.
        spare = np.delete(order, np.unique(labels[order], return_index=True)[1])[::-1][: len(empty)]
        labels = labels.copy()
        labels[spare] = empty[: len(spare)]
    return level.relabelled(labels[twins], level.memberships[twins])
