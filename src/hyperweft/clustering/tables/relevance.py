"""Which variables have anything to say: those that depend on others, or fall into lumps.

The rest can only mislead, since any cut along a coin flip or an even spread looks tidy. Dependence
is tested by χ² on canonical correlations, of each variable with each other and with all of them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import chdtrc, xlogy

from hyperweft.clustering.tables.amounts import LEAST_ROWS
from hyperweft.models.cells import Cells
from hyperweft.models.student_mixture import StudentMixture

# Only a variable's commonest values are tested.
TESTED_VALUES = 32
# Rings and waves show only in higher powers of the ranks, which cost time in a wide table.
CURVED_DEGREE, MOST_CURVED = 5, 300
# The chance of finding dependence in a table that has none, and the false discovery rate.
FALSE_ALARMS, FALSE_DISCOVERIES = 0.005, 0.05
# Nats a row that a cut must save for a column to be lumpy. An even spread saves none.
LUMPY = 0.12
# Clusters restate a variable if they explain this much of it, and only so much without its help.
RESTATED, UNSUPPORTED = 0.8, 0.25


@dataclass(frozen=True, eq=False)
class Relevance:
    """Tests of the variables: the amounts and then the nominals, which are of these `columns`."""

    cells: Cells
    columns: np.ndarray

    def telling(self) -> np.ndarray:
        """A mask, which is empty if the variables are unrelated and smooth."""
        pairs = zip(self.cells.numbers, self.cells.observed, self.cells.blur, strict=True)
        lumpy = np.zeros(len(self.columns), bool)
        lumpy[: len(self.cells.blur)] = [
            _lumpiness(x[seen], blur) > LUMPY for x, seen, blur in pairs
        ]
        return lumpy | self._dependent()

    def told_by(self, labels: np.ndarray) -> np.ndarray:
        """A mask of the variables that differ between clusters."""
        basis, owners = self._basis
        clusters = _orthonormal(np.eye(labels.max() + 1)[labels], np.ones(len(labels), bool))
        squares = len(labels) * np.square(clusters.T @ basis).sum(axis=0) @ owners
        return _discoveries(_chances(squares, clusters.shape[1] * owners.sum(axis=0)))

    def _dependent(self) -> np.ndarray:
        count = len(self.columns)
        bases = [self._basis]
        if 0 < len(self.cells.blur) <= MOST_CURVED:
            bases.append(self._contrasts(CURVED_DEGREE))
        by_variable, wholes = zip(*map(self._tests, bases), strict=True)
        chances = np.min(by_variable, axis=0) * len(bases)
        if min(*wholes, chances.min(initial=1) * count) > FALSE_ALARMS:
            return np.zeros(count, bool)
        found = _discoveries(chances)
        return found if found.sum() > 1 else np.ones(count, bool)

    def _tests(self, contrasts: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, float]:
        """The p-value of each variable, and that of the whole table."""
        (basis, owners), others = contrasts, self.columns[:, None] != self.columns
        squares = len(basis) * owners.T @ np.square(basis.T @ basis) @ owners * others
        leverage, widths = np.square(basis) @ owners, owners.sum(axis=0)
        freedoms = np.outer(widths, widths) * others
        # Chance gives more than χ² where cells are missing together.
        squares /= (len(basis) * leverage.T @ leverage / freedoms.clip(min=1)).clip(min=1)
        closest = _chances(squares, freedoms).min(axis=1, initial=1) * len(others)
        overall = _chances(squares.sum(axis=1), freedoms.sum(axis=1))
        whole = _chances(squares.sum() / 2, freedoms.sum() / 2)
        return 2 * np.minimum(closest, overall), float(whole)

    @cached_property
    def _basis(self) -> tuple[np.ndarray, np.ndarray]:
        return self._contrasts(2)

    def _contrasts(self, degree: int) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal contrasts for each variable, side by side, and a matrix of whose each is."""
        cells, blocks = self.cells, []
        for numbers, seen in zip(cells.numbers, cells.observed, strict=True):
            ordered = np.sort(numbers[seen])
            ranks = np.searchsorted(ordered, numbers) + np.searchsorted(ordered, numbers, "right")
            ranks = ranks / len(ordered) - 1
            blocks.append(_orthonormal(np.vander(ranks, degree + 1)[:, :-1], seen))
        values = (cells.values > 0).tocsc()
        sizes = np.diff(values.indptr)
        for own in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(cells.owners)) + 1):
            if len(own):
                common = own[np.argsort(-sizes[own], kind="stable")[:TESTED_VALUES]]
                block = values[:, common[sizes[common] >= LEAST_ROWS]].toarray()
                blocks.append(_orthonormal(block, block.any(axis=1)))
        widths = [each.shape[1] for each in blocks]
        basis = np.hstack([np.zeros((len(cells), 0)), *blocks], dtype=np.float32)
        return basis, np.repeat(np.eye(len(blocks), dtype=np.float32), widths, axis=0)


def restated(cells: Cells, mixture: StudentMixture, clusters: np.ndarray) -> list[int]:
    """The nominal variables that the clusters follow although the other variables hardly would."""
    scores, found = mixture.log_joint(cells)[0], []
    labels = clusters[scores.argmax(axis=0)]
    for variable in np.flatnonzero(np.bincount(cells.owners) <= TESTED_VALUES).tolist():
        values = cells.values[:, np.flatnonzero(cells.owners == variable)]
        if _explained(values, labels) > RESTATED:
            others = scores - mixture.log_odds[:, cells.owners == variable] @ values.T
            if _explained(values, clusters[others.argmax(axis=0)]) < UNSUPPORTED:
                found.append(variable)
    return found


def _explained(values: sp.csr_array, labels: np.ndarray) -> float:
    """The share of the values' entropy that the labels take away."""
    counts = (labels == np.unique(labels)[:, None]) @ values

    def entropy(rows: np.ndarray) -> float:
        return -xlogy(rows, rows / (rows.sum(axis=-1, keepdims=True) + 1e-9)).sum()

    return 1 - entropy(counts) / (entropy(counts.sum(axis=0)) + 1e-9) if values.nnz else 0.0


def _orthonormal(block: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Centred on the rows that are `seen`, and 0 on the others."""
    centred = (block - seen @ block.astype(float) / max(seen.sum(), 1)) * seen[:, None]
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return centred @ (axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6]))


def _discoveries(chances: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule: the more columns have a little to say, the more lenient."""
    ordered = np.sort(chances)
    limits = FALSE_DISCOVERIES * np.arange(1, len(chances) + 1) / len(chances)
    return chances <= ordered[ordered <= limits].max(initial=-1)


def _chances(squares: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    return np.where(freedoms > 0, chdtrc(np.maximum(freedoms, 1), squares.astype(float)), 1)


def _lumpiness(column: np.ndarray, blur: float) -> float:
    """The nats a row saved by the best cut into two bell curves, less those that name the side."""
    ordered, n = np.sort(column).astype(float), len(column)
    if n < 2 * LEAST_ROWS:
        return 0.0
    counts = np.arange(1, n + 1)

    def costs(values: np.ndarray) -> np.ndarray:
        variances = np.cumsum(values * values) / counts - (np.cumsum(values) / counts) ** 2
        return counts * (np.log(variances + blur + 1 / counts) / 2 - np.log(counts / n))

    below, above = costs(ordered), costs(ordered[::-1])
    return float(below[-1] - (below[:-1] + above[-2::-1]).min() - LEAST_ROWS) / n
