"""Stratified cross-validation: which known labels are held out together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.basics.progress import report


@dataclass(frozen=True)
class Folds:
    """Labels in a random order in which every prefix has each stratum, in about its share."""

    order: np.ndarray
    numbers: np.ndarray

    @classmethod
    def deal(cls, strata: np.ndarray, count: int, rng: np.random.Generator) -> Self:
        """`count` folds, or fewer if labels are fewer. Each stratum is dealt out evenly."""
        dealt, sizes = np.lexsort((rng.random(len(strata)), strata)), np.bincount(strata)
        places = np.argsort(dealt)
        ranks = (places - (np.cumsum(sizes) - sizes)[strata]) / sizes[strata]
        return cls(np.argsort(ranks, kind="stable"), places % count)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold, the labels outside it and those in it, both in `order`."""
        for fold in np.unique(self.numbers):
            held = self.numbers[self.order] == fold
            yield self.order[~held], self.order[held]

    def held_out(self, score: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """Variants by labels by outputs, from `score(training, held)` for each fold."""
        folds, parts = list(self), []
        for done, (training, held) in enumerate(folds):
            report("Holding out labels", done / len(folds))
            parts.append(score(training, held))
        return np.concatenate(parts, axis=1)[:, np.argsort(np.concatenate([h for _, h in folds]))]
