"""Which variables have anything to say: those that depend on others, or fall into lumps.

The rest can only mislead, since any cut along a coin flip or an even spread looks tidy.
"""

import numpy as np

from hyperweft.clustering.tables.amounts import lumpiness
from hyperweft.clustering.tables.dependence import Contrasts
from hyperweft.models.cells import Cells

# Rings and waves show only in higher powers of the ranks, which cost time in a wide table.
CURVED_DEGREE, MOST_CURVED = 5, 300
# The chance of finding dependence in a table that has none, and the false discovery rate.
FALSE_ALARMS, FALSE_DISCOVERIES = 0.005, 0.05
# Up to this many variables that agree closely, and with nothing else, are one fact.
ONE_FACT = 3
# Nats a row that a cut must save for a column to be lumpy. An even spread saves none.
LUMPY = 0.12
# With no more values than this, a number's lumps are only its values.
FEW_VALUES = 12


class Relevance:
    """Masks of the variables: the amounts and then the nominals, which are of these `columns`."""

    def __init__(self, cells: Cells, columns: np.ndarray) -> None:
        self.cells, self.columns, self.contrasts = cells, columns, Contrasts.of(cells, 2)

    def telling(self, rng: np.random.Generator) -> np.ndarray:
        """None, if the variables are unrelated and smooth."""
        cells, lumpy = self.cells, np.zeros(len(self.columns), bool)
        amounts = zip(cells.numbers, cells.observed, cells.blur, strict=True)
        lumpy[: len(cells.blur)] = [_is_lumpy(x[seen], blur) for x, seen, blur in amounts]
        return lumpy | self._dependent(rng) if self.contrasts.basis.size else lumpy

    def told_by(self, labels: np.ndarray) -> np.ndarray:
        """Those that differ between clusters."""
        return _discoveries(self.contrasts.against(labels))

    def _dependent(self, rng: np.random.Generator) -> np.ndarray:
        count, tests = len(self.columns), [self.contrasts.among(self.columns)]
        if 0 < len(self.cells.blur) <= MOST_CURVED:
            tests.append(Contrasts.of(self.cells, CURVED_DEGREE).among(self.columns))
        chances = np.min([each.variables for each in tests], axis=0) * len(tests)
        found = _discoveries(chances)
        if min(*(each.whole for each in tests), chances.min() * count) > FALSE_ALARMS:
            return np.full(count, self.contrasts.share_a_factor(rng))
        apart = np.min([each.without_twins for each in tests], axis=0) * len(tests)
        facts = found & (apart > FALSE_ALARMS) & (tests[0].twins > 0) & (tests[0].twins < ONE_FACT)
        if np.count_nonzero(found & ~facts) > tests[0].twins[facts].max(initial=1):
            return found & ~facts
        return found if found.sum() > 1 else np.ones(count, bool)


def _discoveries(chances: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule: the more columns have a little to say, the more lenient."""
    ordered = np.sort(chances)
    limits = FALSE_DISCOVERIES * np.arange(1, len(chances) + 1) / len(chances)
    return chances <= ordered[ordered <= limits].max(initial=-1)


def _is_lumpy(column: np.ndarray, blur: float) -> bool:
    """As a whole or, since many lumps are as good as an even spread to one cut, in most parts."""
    ordered = np.sort(column).astype(float)
    if np.count_nonzero(np.diff(ordered)) < FEW_VALUES:
        return False
    parts = [lumpiness(each, blur) for each in np.array_split(ordered, 5)]
    return bool(max(lumpiness(ordered, blur), np.median(parts)) > LUMPY)
