"""A factor model as the kernels read it, and what is left of it once some labels are fixed."""

from typing import NamedTuple, Self

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.core.factor_model import FactorModel
from hyperweft.core.pins import read_only

FREE = -1


class Factors(NamedTuple):
    """Log tables over variables 0, 1, 2, ... A pin is one variable's place in one scope.

    Attributes:
        sizes: The number of labels of each variable.
        starts: Factor f has the pins `starts[f]` to `starts[f + 1]`.
        members: The variable of each pin.
        strides: The step in its table from one label of a pin to the next.
        owners: The factor of each pin.
        offsets: Factor f has the entries `offsets[f]` to `offsets[f + 1]`.
        entries: The log tables.
        pin_starts: Variable v has `pins[pin_starts[v]:pin_starts[v + 1]]`.
    """

    sizes: np.ndarray
    starts: np.ndarray
    members: np.ndarray
    strides: np.ndarray
    owners: np.ndarray
    offsets: np.ndarray
    entries: np.ndarray
    pin_starts: np.ndarray
    pins: np.ndarray

    @classmethod
    def of_model(cls, model: FactorModel, labels: np.ndarray) -> tuple[Self, float]:
        """The factors over the variables whose label is `FREE`, and the log score of the rest."""
        free = labels == FREE
        kept = free[model.members]
        all_owners = np.repeat(np.arange(model.n_factors), model.orders)
        orders = np.bincount(all_owners[kept], minlength=model.n_factors)
        steps = np.where(kept, 0, labels[model.members] * model.strides)
        corners = model.offsets[:-1] + np.bincount(all_owners, steps, model.n_factors).astype(int)
        constant = float(model.log_entries[corners[orders == 0]].sum())

        sizes = model.domain_sizes[free].astype(np.int32)
        starts = running_total(orders[orders > 0])
        members = (np.cumsum(free, dtype=np.int32) - 1)[model.members[kept]]
        lengths = np.multiply.reduceat(sizes[members], starts[:-1])
        offsets, strides = running_total(lengths), model.strides[kept].astype(np.int32)
        entries = model.log_entries
        if offsets[-1] < len(entries):
            corners = corners[orders > 0]
            entries = entries[_slices(sizes[members], starts, strides, offsets, corners)]
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), np.diff(starts))
        by_variable = running_total(np.bincount(members, minlength=len(sizes)))
        pins = np.argsort(members, kind="stable").astype(np.int32)
        tables = offsets, read_only(np.ascontiguousarray(entries, float))
        return cls(sizes, starts, members, strides, owners, *tables, by_variable, pins), constant

    @property
    def sweep_cost(self) -> int:
        """Roughly the steps that it takes to read each table once for each of its variables."""
        return int(np.diff(self.starts) @ (np.diff(self.offsets) + np.int64(8)))

    def maxima(self) -> np.ndarray:
        return np.maximum.reduceat(self.entries, self.offsets[:-1])

    def hard(self) -> np.ndarray:
        """Which factors forbid some combination."""
        return np.minimum.reduceat(self.entries, self.offsets[:-1]) == -np.inf

    def spreads(self) -> np.ndarray:
        """The distance between the best and the worst allowed entry of each table."""
        allowed = np.where(self.entries > -np.inf, self.entries, np.inf)
        return (self.maxima() - np.minimum.reduceat(allowed, self.offsets[:-1])).clip(min=0)

    def picked(self, labels: np.ndarray) -> np.ndarray:
        """The place in `entries` that each factor picks."""
        return _picked(self, labels)

    def score(self, labels: np.ndarray) -> float:
        return float(self.entries[self.picked(labels)].sum())


def running_total(lengths: np.ndarray) -> np.ndarray:
    """Where consecutive runs of these lengths start, and where the last one ends."""
    totals = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=totals[1:])
    return totals


@kernel
def _picked(factors: Factors, labels: np.ndarray) -> np.ndarray:
    places = np.empty(len(factors.starts) - 1, np.int32)
    for factor in range(len(places)):
        place = factors.offsets[factor]
        for pin in range(factors.starts[factor], factors.starts[factor + 1]):
            place += labels[factors.members[pin]] * factors.strides[pin]
        places[factor] = place
    return places


@kernel
def _slices(
    sizes: np.ndarray,
    starts: np.ndarray,
    strides: np.ndarray,
    offsets: np.ndarray,
    corners: np.ndarray,
) -> np.ndarray:
    """The old place of each entry of the sliced tables. `strides` become those of the slices."""
    places = np.empty(offsets[-1], np.int32)
    for factor in range(len(corners)):
        first, length = offsets[factor], 1
        places[first] = corners[factor]
        for pin in range(starts[factor + 1] - 1, starts[factor] - 1, -1):
            for place in range(first, first + length * (sizes[pin] - 1)):
                places[place + length] = places[place] + strides[pin]
            strides[pin] = length
            length *= sizes[pin]
    return places
