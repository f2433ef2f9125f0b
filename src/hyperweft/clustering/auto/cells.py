"""A table's cells as a mixture reads them, and which columns have anything to say."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.tables.table import EncodedTable

# No cluster is narrower than this, as a share of its column's variance.
LEAST_VARIANCE = 0.003
# Only a column's commonest values are tested for dependence.
TESTED_VALUES = 24
# A column is dependent if it beats chance by this many deviations, and more among many columns.
SIGNIFICANT = 2.3
# Nats a row that a cut must save for a column to be lumpy. An even spread saves none.
LUMPY = 0.12
# A column can determine another by chance, unless its values have about this many rows each.
ROWS_PER_VALUE = 10
# The odds of a value, or a cluster, cannot be learned from fewer rows.
LEAST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of a table.

    Attributes:
        numbers: Standard scores, rows by columns; NaN where missing.
        values: The incidence of the rows on the edges of categories.
        columns: For each of those edges, the position of its column in the table.
    """

    numbers: np.ndarray
    values: sp.csr_array
    columns: np.ndarray

    @classmethod
    def of(cls, table: EncodedTable) -> Self:
        columns = table.encoder.edge_columns[table.encoder.edges_of_kind("category")]
        scores = np.where(table.missing, np.nan, table.scores).astype(float)
        return cls(scores, table.incidence("category").astype(float), columns)

    def __len__(self) -> int:
        return len(self.numbers)

    def keeping(self, numbers: np.ndarray, values: np.ndarray) -> Self:
        """Only the marked columns of `numbers` and of `values`."""
        return replace(
            self,
            numbers=self.numbers[:, numbers],
            values=self.values[:, np.flatnonzero(values)],
            columns=self.columns[values],
        )

    @cached_property
    def missing(self) -> np.ndarray:
        return np.isnan(self.numbers)

    @cached_property
    def filled(self) -> np.ndarray:
        """The numbers, with the mean for a missing one."""
        return np.nan_to_num(self.numbers)

    @cached_property
    def holders(self) -> sp.csr_array:
        return sp.csr_array(self.values.T)

    @cached_property
    def gaps(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each count of missing numbers: the sets of columns, the rows, and each row's set."""
        missing, gaps = self.missing, []
        counts = missing.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            columns = missing[rows].nonzero()[1].reshape(-1, count)
            sets, which = np.unique(columns, axis=0, return_inverse=True)
            gaps.append((sets, rows, which.ravel()))
        return gaps

    @cached_property
    def blur(self) -> np.ndarray:
        """The variance that rounding hides in each column. Without it, ties would be clusters."""
        ties = [np.unique(each[~np.isnan(each)], return_counts=True)[1] for each in self.numbers.T]
        return LEAST_VARIANCE + 2 * np.array([np.sum((t / max(t.sum(), 1)) ** 3) for t in ties])


def repeating(cells: Cells) -> dict[int, int]:
    """Each column of categories that follows from another, as a country from a city, and that."""
    together = (cells.holders @ cells.values).tocoo()
    sizes, width = together.diagonal(), cells.columns.max(initial=0) + 1
    pairs = cells.columns[together.row] * width + cells.columns[together.col]
    combinations = np.bincount(pairs, minlength=width**2).reshape(width, width)
    shared = np.bincount(pairs, together.data, width**2).reshape(width, width)
    counts, rows = combinations.diagonal(), shared.diagonal()
    largest = np.zeros(width)
    np.maximum.at(largest, cells.columns, sizes)
    follows = (combinations == counts[:, None]) & (shared == rows[:, None]) & (shared == rows)
    follows &= (ROWS_PER_VALUE * counts <= rows)[:, None] & (rows - largest >= ROWS_PER_VALUE)
    # Of two that follow from each other, the first stays.
    follows &= ~np.tril(follows.T)
    return {int(b): int(follows[:, b].argmax()) for b in np.flatnonzero(follows.any(axis=0))}


def telling(cells: Cells, left_out: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the numbers and values whose column depends on another, or falls into lumps.

    The rest can only mislead: any cut along a coin flip, or an even spread, looks tidy.
    """
    names = np.setdiff1d(cells.columns, list(left_out))
    features = [np.column_stack([each, each * each]) for each in cells.filled.T]
    for name in names:
        own = cells.values[:, np.flatnonzero(cells.columns == name)]
        features.append(own[:, np.argsort(-own.sum(axis=0))[:TESTED_VALUES]].toarray())
    kept, width = _dependent(features), cells.numbers.shape[1]
    lumpy = [_lumpiness(*each) > LUMPY for each in zip(cells.numbers.T, cells.blur, strict=True)]
    values = np.isin(cells.columns, names[kept[width:]]) & (cells.values.sum(axis=0) >= LEAST_ROWS)
    return kept[:width] | np.array(lumpy, bool), values


def _dependent(features: list[np.ndarray]) -> np.ndarray:
    """χ² tests of the canonical correlations of each column with each other, and with all."""
    bases = []
    for block in features:
        centred = block - block.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        bases.append(centred @ (axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6])))
    widths, basis = np.array([each.shape[1] for each in bases]), np.hstack(bases)
    owners = np.repeat(np.eye(len(widths)), widths, axis=0)
    others = 1 - np.eye(len(widths))
    squares = len(basis) * owners.T @ np.square(basis.T @ basis) @ owners * others
    freedoms = np.outer(widths, widths) * others
    squares, freedoms = (np.column_stack([each, each.sum(axis=1)]) for each in (squares, freedoms))
    # Wilson and Hilferty's cube root makes χ² normal.
    spread = 2 / 9 / freedoms.clip(min=1)
    deviations = (np.cbrt(squares / freedoms.clip(min=1)) - 1 + spread) / np.sqrt(spread)
    return deviations.max(axis=1) > np.sqrt(SIGNIFICANT**2 + 2 * np.log(len(widths)))


def _lumpiness(column: np.ndarray, blur: float) -> float:
    """The nats a row saved by the best cut into two bell curves, less those that name the side."""
    ordered = np.sort(column[~np.isnan(column)])
    if (n := len(ordered)) < 4:
        return 0.0
    counts = np.arange(1, n + 1)

    def costs(values: np.ndarray) -> np.ndarray:
        variances = np.cumsum(values * values) / counts - (np.cumsum(values) / counts) ** 2
        return counts * (np.log(variances + blur + 1 / counts) / 2 - np.log(counts / n))

    below, above = costs(ordered), costs(ordered[::-1])
    return float(below[-1] - (below[:-1] + above[-2::-1]).min()) / n
