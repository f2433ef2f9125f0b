"""Tests of dependence between variables of any kind: χ² on their canonical correlations."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import chdtrc

from hyperweft.clustering.tables.amounts import LEAST_ROWS
from hyperweft.models.cells import Cells

# Only a variable's commonest values are tested.
TESTED_VALUES = 32
# Two variables are twins if one holds this share of the other.
TWINS = 0.7
# So many variables at a time are compared with all, which bounds the memory.
PANEL = 256
SHUFFLES, POWER_STEPS = 8, 25


class Chances(NamedTuple):
    """P-values: of each variable, of each without its `twins`, and of the whole table."""

    variables: np.ndarray
    without_twins: np.ndarray
    twins: np.ndarray
    whole: float


@dataclass(frozen=True, eq=False)
class Contrasts:
    """An orthonormal `basis` for each variable, side by side, of so many vectors."""

    basis: np.ndarray
    widths: np.ndarray

    @classmethod
    def of(cls, cells: Cells, degree: int) -> Self:
        """Powers of each amount's ranks up to `degree`, and indicators of values."""
        blocks = []
        for numbers, seen in zip(cells.numbers, cells.observed, strict=True):
            ordered = np.sort(numbers[seen])
            ranks = np.searchsorted(ordered, numbers) + np.searchsorted(ordered, numbers, "right")
            blocks.append(
                _orthonormal(np.vander(ranks / len(ordered) - 1, degree + 1)[:, :-1], seen)
            )
        values = (cells.values > 0).tocsc()
        sizes = np.diff(values.indptr)
        for own in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(cells.owners)) + 1):
            if len(own):
                common = own[np.argsort(-sizes[own], kind="stable")[:TESTED_VALUES]]
                block = values[:, common[sizes[common] >= LEAST_ROWS]].toarray()
                blocks.append(_orthonormal(block, block.any(axis=1)))
        basis = np.hstack([np.zeros((len(cells), 0)), *blocks], dtype=np.float32)
        return cls(basis, np.array([each.shape[1] for each in blocks], int))

    @cached_property
    def _owned(self) -> sp.csr_array:
        """Variables by their vectors."""
        count, starts = self.basis.shape[1], np.append(0, self.widths.cumsum())
        return sp.csr_array(
            (np.ones(count, np.float32), np.arange(count), starts), (len(self.widths), count)
        )

    def against(self, labels: np.ndarray) -> np.ndarray:
        """The p-value of each variable's independence from some clusters."""
        clusters = _orthonormal(np.eye(labels.max() + 1)[labels], np.ones(len(labels), bool))
        squares = len(labels) * self._owned @ np.square(clusters.T @ self.basis).sum(axis=0)
        return _chances(squares, clusters.shape[1] * self.widths)

    def among(self, columns: np.ndarray) -> Chances:
        """Each variable against its closest and against all, but those of its own column."""
        rows, leverage, parts = len(self.basis), self._owned @ np.square(self.basis.T), []
        for first in range(0, len(columns), PANEL):
            panel = slice(first, first + PANEL)
            own, widths = self._owned[panel], self.widths[panel, None]
            products = np.square(self.basis[:, own.indices].T @ self.basis)
            shared = own[:, own.indices] @ products @ self._owned.T
            freedoms = widths * self.widths * (columns[panel, None] != columns)
            # Chance gives more than χ² where cells are missing together.
            excess = (rows * leverage[panel] @ leverage.T / freedoms.clip(min=1)).clip(min=1)
            squares = rows * shared / excess * (freedoms > 0)
            twins = (shared > TWINS * np.minimum(widths, self.widths)) & (freedoms > 0)
            both = _least(squares, freedoms), _least(squares * ~twins, freedoms * ~twins)
            parts.append([*both, twins.sum(axis=1), squares.sum(axis=1), freedoms.sum(axis=1)])
        variables, without_twins, twins, squares, freedoms = np.hstack(parts)
        whole = _chances(squares.sum() / 2, freedoms.sum() / 2)
        return Chances(variables, without_twins, twins, float(whole))

    def share_a_factor(self, rng: np.random.Generator) -> bool:
        """Whether the leading eigenvalue stands out from those of shuffled tables (Horn 1965).

        That shows what a great many variables each say too faintly for any other test.
        """
        blocks = np.split(self.basis, self.widths.cumsum()[:-1], axis=1)
        tables = (np.hstack([rng.permutation(each) for each in blocks]) for _ in range(SHUFFLES))
        chance = [_leading_eigenvalue(each, rng) for each in tables]
        return bool(
            _leading_eigenvalue(self.basis, rng) > np.mean(chance) + 6 * np.std(chance) + 1e-3
        )


def _leading_eigenvalue(basis: np.ndarray, rng: np.random.Generator) -> float:
    vectors = rng.standard_normal((basis.shape[1], 4), np.float32)
    for _ in range(POWER_STEPS):
        vectors = np.linalg.qr(basis.T @ (basis @ vectors))[0]
    return float(np.linalg.norm(basis @ vectors, 2) ** 2)


def _least(squares: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    """The lesser p-value of each row's most extreme entry and of its sum, after Bonferroni."""
    # Wilson and Hilferty's cube root finds the extreme without a special function for each pair.
    spread = 2 / 9 / freedoms.clip(min=1)
    extreme = ((np.cbrt(squares / freedoms.clip(min=1)) - 1 + spread) / np.sqrt(spread)).argmax(1)
    at = np.arange(len(squares)), extreme
    closest = _chances(squares[at], freedoms[at]) * squares.shape[1]
    return 2 * np.minimum(closest, _chances(squares.sum(axis=1), freedoms.sum(axis=1)))


def _orthonormal(block: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Centred on the rows that are `seen`, and 0 on the others."""
    centred = (block - seen @ block.astype(float) / max(seen.sum(), 1)) * seen[:, None]
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return centred @ (axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6]))


def _chances(squares: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    return np.where(freedoms > 0, chdtrc(np.maximum(freedoms, 1), squares.astype(float)), 1)
