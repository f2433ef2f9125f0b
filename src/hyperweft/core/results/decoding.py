"""What `decode` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.basics.memory import check_fits
from hyperweft.core.bits import bit_matrix
from hyperweft.core.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Decoding(Result):
    """An error for each syndrome. For a single syndrome, each array lacks the axis of rows.

    Attributes:
        met: Whether the error causes its syndrome. If not, it is the likeliest error a priori.
        eliminated: Whether the error came from elimination, since belief propagation found none as
            likely. In a classical code, those rows are the ones to doubt.
        packed: `errors`, eight bits to a byte with the first lowest, as stim packs them.
        n_bits: The length of an error.

    Example:
        >>> result = hw.decode([[1, 1, 0], [0, 1, 1]], [[1, 0], [1, 1]], 0.1)
        >>> result
        Decoding(2 syndromes, all met, method 'belief-propagation+ordered-statistics')
        >>> result.flips([[1, 0, 0]]).tolist()
        [[1], [0]]
    """

    met: np.ndarray
    eliminated: np.ndarray
    packed: np.ndarray
    n_bits: int

    @cached_property
    def errors(self) -> np.ndarray:
        """A row of 0 and 1 for each syndrome, with a byte for each bit."""
        check_fits(8 * self.packed.size, "a byte for each bit", advice="use flips(), or packed")
        return np.unpackbits(self.packed, axis=-1, count=self.n_bits, bitorder="little")

    def flips(self, observables: Any) -> np.ndarray:
        """`errors @ observables.T % 2`, without unpacking the errors.

        Args:
            observables: A dense or sparse 0/1 matrix, with a column for each bit.
        """
        rows = bit_matrix("observables", observables)
        if rows.shape[1] != self.n_bits:
            raise InputError(f"observables need {self.n_bits:,} columns, not {rows.shape[1]:,}")
        flips = np.empty((*self.met.shape, rows.shape[0]), np.uint8)
        for i in range(rows.shape[0]):
            mask = np.packbits(rows[[i]].toarray()[0], bitorder="little")
            used = np.flatnonzero(mask)
            shared = np.bitwise_xor.reduce(self.packed[..., used] & mask[used], axis=-1)
            flips[..., i] = np.bitwise_count(shared) % 2
        return flips

    def _columns(self) -> dict[str, np.ndarray]:
        weights = np.bitwise_count(self.packed).sum(axis=-1)
        answer = {"met": self.met, "eliminated": self.eliminated, "weight": weights}
        return {"syndrome": np.arange(self.met.size), **{k: v.ravel() for k, v in answer.items()}}

    def _facts(self) -> list[str]:
        unmet = np.count_nonzero(~self.met)
        return [counted(self.met.size, "syndrome"), f"{unmet:,} not met" if unmet else "all met"]
