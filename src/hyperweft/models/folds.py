"""Stratified cross-validation by groups: which known labels are held out together.

A held-out label should stand as far from the other labels as an unlabelled row does. Where labels
lie nearer each other than that, as repeated measures do, neighbours are held out as one group
(Milà, Mateu, Pebesma and Meyer 2022, Nearest neighbour distance matching leave-one-out
cross-validation for map validation).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.progress import report
from hyperweft.basics.threads import in_parallel
from hyperweft.models.algebra import inverse_of
from hyperweft.tables.neighbours import nearest_among, nearest_neighbours

LINKS, LARGEST_GROUP = 8, 1_000
# The one-sided Kolmogorov–Smirnov statistic that counts, times √labels. Labels are near in pairs.
SIGNIFICANT = 2.0


@dataclass(frozen=True)
class Folds:
    """Each label's fold and group.

    Attributes:
        order: The labels, group by group, so that every prefix has each stratum in about its share.
    """

    order: np.ndarray
    numbers: np.ndarray
    groups: np.ndarray

    @classmethod
    def deal(
        cls,
        strata: np.ndarray,
        count: int,
        rng: np.random.Generator,
        groups: np.ndarray | None = None,
    ) -> Self:
        """`count` folds, or fewer if groups are fewer. Each stratum is dealt out evenly."""
        given = np.arange(len(strata)) if groups is None else groups
        _, firsts, members = np.unique(given, return_index=True, return_inverse=True)
        strata = strata[firsts]
        dealt, sizes = np.lexsort((rng.random(len(strata)), strata)), np.bincount(strata)
        places = np.argsort(dealt)
        ranks = (places - (np.cumsum(sizes) - sizes)[strata]) / sizes[strata]
        return cls(np.lexsort((members, ranks[members])), places[members] % count, members)

    @cached_property
    def leaders(self) -> np.ndarray:
        """A mask of one label in each group."""
        mask = np.zeros(len(self.groups), bool)
        mask[np.unique(self.groups, return_index=True)[1]] = True
        return mask

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold, the labels outside it and those in it, both in `order`."""
        for fold in np.unique(self.numbers):
            held = self.numbers[self.order] == fold
            yield self.order[~held], self.order[held]

    def held_out(
        self, score: Callable[[np.ndarray, np.ndarray], np.ndarray], at_once: bool = False
    ) -> np.ndarray:
        """Variants by labels by outputs, from `score(training, held)` for each fold.

        A `score` that has no threads of its own may take the folds `at_once`.
        """
        folds, parts = list(self), []
        for done in range(0, len(folds), step := len(folds) if at_once else 1):
            report("Holding out labels", done / len(folds))
            parts += in_parallel(lambda fold: score(*fold), folds[done : done + step])
        return np.concatenate(parts, axis=1)[:, np.argsort(np.concatenate([h for _, h in folds]))]


def left_out_errors(
    groups: np.ndarray,
    residuals: np.ndarray,
    diagonal: np.ndarray,
    block: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The errors of a linear smoother that is fitted without each label's group.

    If its `residuals` are M·y, those are M[G, G]⁻¹·(M·y)[G] on a group G. `block` gives M[G, G].
    """
    errors, order = residuals / diagonal[:, None], np.argsort(groups, kind="stable")
    if len(np.unique(groups)) < len(groups):
        for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            if len(members) > 1:
                errors[members] = np.linalg.solve(block(members), residuals[members])
    return errors


def linear_fit(
    design: np.ndarray, targets: np.ndarray, ridge: float, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients of a ridge regression, and its scores for labels that are held out."""
    design = design.astype(float)
    solved = design @ inverse_of(design.T @ design + ridge * np.eye(design.shape[1]))[0]
    coefficients = solved.T @ targets
    return coefficients, targets - left_out_errors(
        np.arange(len(targets)) if groups is None else groups,
        targets - design @ coefficients,
        1 - np.einsum("ij,ij->i", solved, design),
        lambda group: np.eye(len(group)) - solved[group] @ design[group].T,
    )


def mean_of_others(targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each label, the mean of those outside its group."""
    sums = np.zeros((groups.max() + 1, targets.shape[1]))
    np.add.at(sums, groups, targets)
    counts = (len(groups) - np.bincount(groups)).clip(min=1)
    return ((sums.sum(axis=0) - sums) / counts[:, None])[groups].astype(np.float32)


def distance_matched_groups(
    labelled: np.ndarray, others: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A group for each labelled point, given a sample of the unlabelled ones."""
    from scipy.sparse.csgraph import connected_components

    count, alone = len(labelled), np.arange(len(labelled))
    if count < 4 or not len(others):
        return alone
    nearest = nearest_neighbours(labelled, LINKS, rng)
    gaps = np.array([np.linalg.norm(labelled - labelled[each], axis=1) for each in nearest.T]).T
    reach = np.linalg.norm(others - labelled[nearest_among(others, labelled, 1, rng)[:, 0]], axis=1)
    radii = np.sort(gaps[:, 0])
    of_labels, of_others = (
        np.searchsorted(each, radii, "right") / len(each) for each in (radii, np.sort(reach))
    )
    widest = np.argmax(of_labels - of_others)
    if (of_labels - of_others)[widest] < SIGNIFICANT * np.sqrt(1 / count + 1 / len(others)):
        return alone
    # Anywhere short of the next unlabelled row will do, and a group's far side needs the room.
    radius = (radii[widest] + reach[reach > radii[widest]].min()) / 2
    rows, ranks = np.nonzero(gaps <= radius)
    links = sp.coo_array((np.ones(len(rows)), (rows, nearest[rows, ranks])), (count, count))
    n_groups, groups = connected_components(links, directed=False)
    # Some rows do have a label that near, and so must some labels. A whole class is no repeat.
    sizes = np.bincount(groups)[groups]
    kept = rng.random(n_groups)[groups] >= of_others[widest] / of_labels[widest]
    whole = np.zeros(n_groups, bool)
    pairs, shared = np.unique(np.column_stack([groups, strata]), axis=0, return_counts=True)
    whole[pairs[2 * shared > np.bincount(strata)[pairs[:, 1]], 0]] = True
    return np.where(kept & ~whole[groups] & (sizes <= LARGEST_GROUP), count + groups, alone)
