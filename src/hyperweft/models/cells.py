"""A table as a mixture reads it: amounts on a chosen scale, and nominal variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.tables.table import EncodedTable

COMMON_VALUES = 200
# Standard scores beyond this are drawn in, lest their squares swamp the rest in single precision.
FAR = 100


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows. They lie along the last axis, so that NumPy's inner loops are long.

    Attributes:
        numbers: Standard scores, amounts by rows; 0 where not `observed`.
        blur: For each amount, the variance that rounding hides. Without it, ties would be clusters.
        values: How much each row counts for each value of the nominal variables and bags.
        owners: For each value, the number of its variable, ascending from 0.
        weight: How much the numbers count beside the values.
    """

    numbers: np.ndarray
    observed: np.ndarray
    blur: np.ndarray
    values: sp.csr_array
    owners: np.ndarray
    weight: float = 1.0

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: np.ndarray) -> Self:
        numbers, observed = self.numbers.take(rows, 1), self.observed.take(rows, 1)
        return replace(self, numbers=numbers, observed=observed, values=self.values[rows])

    @cached_property
    def powers(self) -> np.ndarray:
        """The powers 0, 1 and 2 of the observed numbers: the sufficient statistics."""
        squares = np.square(self.numbers) + self.blur[:, None] * self.observed
        return np.vstack([self.observed, self.numbers, squares], dtype=np.float32)

    @cached_property
    def counts(self) -> np.ndarray | sp.csr_array:
        """`values`, dense if that multiplies faster."""
        return (
            self.values.toarray()
            if len(self) * len(self.owners) <= 12 * self.values.nnz
            else self.values
        )

    @cached_property
    def widths(self) -> np.ndarray:
        """How many numbers each row has."""
        return self.observed.sum(axis=0)

    @cached_property
    def incomplete(self) -> np.ndarray:
        """The rows that lack numbers, in ascending order of their `widths`."""
        return np.argsort(self.widths, kind="stable")[
            : np.count_nonzero(self.widths < len(self.blur))
        ]

    @cached_property
    def missing(self) -> np.ndarray:
        """Amounts by `incomplete` rows: 1 where there is no number."""
        return 1 - self.observed.take(self.incomplete, 1).astype(np.float32)

    @cached_property
    def odds(self) -> np.ndarray:
        """Each value's share of its variable, over all rows."""
        totals = self.values.sum(axis=0) + 0.5
        return totals / self.by_variable(totals)

    def by_variable(self, by_value: np.ndarray) -> np.ndarray:
        """In place of each value's entry, on the last axis, the sum over its variable's values."""
        return np.add.reduceat(by_value, self._firsts, axis=-1).take(self.owners, axis=-1)

    @cached_property
    def _firsts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    @cached_property
    def common_values(self) -> np.ndarray:
        """The commonest columns of `values`, dense."""
        common = np.argsort(-self.values.sum(axis=0), kind="stable")[:COMMON_VALUES]
        return self.values[:, common].toarray()


@dataclass(frozen=True, eq=False)
class Amount:
    """A number, date or ordered answer. Its score is (log(1 + (x − origin)/bend) − centre)/spread.

    Attributes:
        column: Its position in the table.
        ranks: For ordered answers, the number that each stands for; else empty.
        atoms: Values that are no amounts, such as the 0 of "none" or the 99 of "no answer".
        bend: Negative to draw in the lower tail. If it is not `curved`, there is no logarithm.
        fences: The scores beyond which a cell is taken for a mistake, unless its row has another.
    """

    column: int
    ranks: np.ndarray
    atoms: np.ndarray
    origin: float = 0.0
    bend: float = 1.0
    curved: bool = False
    centre: float = 0.0
    spread: float = 1.0
    blur: float = 0.0
    fences: tuple[float, float] = (-1e9, 1e9)

    def read(self, table: EncodedTable) -> np.ndarray:
        if len(self.ranks):
            return np.append(self.ranks, np.nan)[table.codes_of(self.column)]
        return np.asarray(table.cells[self.column])

    def amounts(self, table: EncodedTable) -> np.ndarray:
        """NaN for a missing cell or an atom."""
        values = self.read(table)
        return np.where(np.isin(values, self.atoms), np.nan, values) if len(self.atoms) else values

    def scores(self, amounts: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = amounts / self.bend - self.origin / self.bend
        if self.curved:
            sizes = np.minimum(np.abs(values), 1e38).astype(np.float32)
            values = np.copysign(np.log(sizes + 1), values)
        return ((values - self.centre) / self.spread).clip(-1e6, 1e6)


@dataclass(frozen=True, eq=False)
class Nominal:
    """A category, a bag of tags or words, or which of the `atoms` a number is.

    Attributes:
        reading: What each of the column's values counts for each of this variable's. Two more
            rows stand for a number that is no atom, and for an empty cell.
    """

    column: int
    atoms: np.ndarray
    reading: sp.csr_array

    def keeping(self, values: np.ndarray) -> Self:
        return replace(self, reading=self.reading[:, np.flatnonzero(values)])

    def codes(self, table: EncodedTable) -> np.ndarray:
        if not len(self.atoms):
            return table.codes_of(self.column)
        numbers = np.asarray(table.cells[self.column])
        cases = [*(numbers == atom for atom in self.atoms), np.isnan(numbers)]
        return np.select(cases, [*range(len(self.atoms)), -1], -2)


@dataclass(frozen=True, eq=False)
class Variables:
    """What a mixture reads of a table. See `Cells` for `weight`."""

    amounts: tuple[Amount, ...]
    nominals: tuple[Nominal, ...]
    weight: float = 1.0

    @property
    def columns(self) -> np.ndarray:
        """The column of each amount, and then of each nominal."""
        return np.array([a.column for a in self.amounts] + [n.column for n in self.nominals], int)

    def keeping(self, mask: np.ndarray) -> Self:
        """`mask` is in the order of `columns`."""
        nominals = tuple(compress(self.nominals, mask[len(self.amounts) :]))
        return replace(self, amounts=tuple(compress(self.amounts, mask)), nominals=nominals)

    def cells(self, table: EncodedTable) -> Cells:
        scores = [each.scores(each.amounts(table)) for each in self.amounts]
        numbers = np.array(scores, np.float32).reshape(len(scores), len(table))
        low, high = np.reshape([each.fences for each in self.amounts], (-1, 2, 1)).swapaxes(0, 1)
        wild = (numbers < low) | (numbers > high)
        observed = ~np.isnan(numbers) & ~(wild & (wild.sum(axis=0) == 1))
        far = np.abs(numbers) > FAR
        numbers[far] = np.copysign(
            FAR * (1 + np.log(np.abs(numbers[far]) / FAR) / 10), numbers[far]
        )
        widths = [each.reading.shape[1] for each in self.nominals]
        return Cells(
            np.where(observed, numbers, 0),
            observed,
            np.array([each.blur for each in self.amounts], np.float32),
            values_of(self.nominals, table),
            np.repeat(np.arange(len(widths)), widths),
            self.weight,
        )


def values_of(nominals: Sequence[Nominal], table: EncodedTable) -> sp.csr_array:
    """Rows by the values of these variables."""
    blocks = []
    for are_bags, run in groupby(nominals, lambda each: sp.issparse(table.cells[each.column])):
        alike = list(run)
        if are_bags:
            blocks += [table.cells[each.column] @ each.reading[:-2] for each in alike]
        else:
            blocks.append(_categories(alike, table))
    if len(blocks) == 1:
        return blocks[0].astype(np.float32, copy=False)
    return sp.hstack([sp.csr_array((len(table), 0)), *blocks], "csr", np.float32)


def _categories(nominals: list[Nominal], table: EncodedTable) -> sp.csr_array:
    """A cell has one value at most, so all rows can be laid out alike."""
    shape, first = (len(nominals), len(table)), 0
    places, weights = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for row, nominal in enumerate(nominals):
        reading, codes = nominal.reading, nominal.codes(table).astype(np.intp)
        held = np.where(np.diff(reading.indptr), reading.indptr[:-1], -1)
        places[row] = (first + np.append(reading.indices, 0)[held]).astype(np.int32).take(codes)
        weights[row] = np.append(reading.data, 0)[held].astype(np.float32).take(codes)
        first += reading.shape[1]
    starts = np.arange(len(table) + 1, dtype=np.int32 if places.size < 2**31 else int) * len(
        nominals
    )
    values = sp.csr_array((weights.T.ravel(), places.T.ravel(), starts), (len(table), first))
    values.eliminate_zeros()
    return values
