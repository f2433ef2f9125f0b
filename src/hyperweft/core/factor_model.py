"""A score for every labelling: the product of one entry from each of many small tables."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hyperweft.basics.checks import check_choice, counted, listing, plain
from hyperweft.basics.errors import InputError
from hyperweft.core.construction import flatten
from hyperweft.core.ids import as_ids, distinct_ids, encode, require
from hyperweft.core.pins import read_only

MAX_ENTRIES = 2 * 10**8
# Sums of logs must stay finite.
MAX_LOG = 1e100

POLYNOMIAL_VALUES = {"spin": (-1, 1), "binary": (0, 1)}


@dataclass(frozen=True, eq=False, repr=False)
class FactorModel:
    """Discrete variables, and factors that each score the labels of a few. Immutable.

    Build one with `from_tables` or `from_polynomial`, or read a UAI file.

    Attributes:
        variables: The variable ids. Every assignment is in this order.
        domain_sizes: How many labels each variable has.
        starts: Factor f is over `members[starts[f]:starts[f + 1]]`.
        members: Positions in `variables`.
        log_entries: The natural logs of all tables, end to end, with the last variable of a scope
            changing fastest. Minus infinity forbids a combination.
        values: What labels 0, 1, ... stand for, if not for themselves.
        sign: -1 if the log score is minus a polynomial that is to be minimised, else 1.
        notes: What looked wrong in the file that it came from.

    Example:
        >>> hw.FactorModel.from_polynomial({("a", "b"): 2.0}).log_score({"a": 1, "b": -1})
        2.0
    """

    variables: np.ndarray
    domain_sizes: np.ndarray
    starts: np.ndarray
    members: np.ndarray
    log_entries: np.ndarray
    values: tuple[int, ...] | None = None
    sign: int = 1
    notes: tuple[str, ...] = ()
    offsets: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        # Kernels index with these arrays and do not check.
        if len(self.domain_sizes) != len(self.variables) or (self.domain_sizes < 1).any():
            raise InputError("every variable needs a domain size of at least 1")
        if self.starts[0] or self.starts[-1] != len(self.members) or (self.orders < 0).any():
            raise InputError("the starts do not divide the members into scopes")
        if ((self.members < 0) | (self.members >= self.n_variables)).any():
            raise InputError("a scope holds a position that no variable has")
        if (pin := first_repeat(self.starts, self.members)) is not None:
            name = plain(self.variables[self.members[pin]])
            raise InputError(f"factor {row_of(self.starts, pin)} names variable {name!r} twice")
        offsets = table_offsets(self.domain_sizes, self.starts, self.members)
        if self.log_entries.shape != (offsets[-1],):
            raise InputError(f"the scopes call for {offsets[-1]:,} table entries")
        usable = (np.abs(self.log_entries) <= MAX_LOG) | (self.log_entries == -np.inf)
        if not usable.all():
            raise InputError(
                f"factor {row_of(offsets, usable.argmin())} has an entry that is NaN, infinite or "
                f"has a log beyond ±{MAX_LOG:g}"
            )
        object.__setattr__(self, "offsets", read_only(offsets))
        for array in self.variables, self.domain_sizes, self.starts, self.members, self.log_entries:
            read_only(array)

    @classmethod
    def from_tables(
        cls,
        scopes: Iterable[Iterable[Any]],
        tables: Iterable[ArrayLike],
        *,
        log: bool = False,
        variables: Iterable[Any] | None = None,
    ) -> Self:
        """From a list of variable ids for each factor, and a table with an axis for each of them.

        Entries multiply, and a zero forbids its combination. With `log`, they are scores that add,
        and `-inf` forbids. Factors of one shape may come as two arrays, with a factor on each row.
        `variables` sets the order of the variables; one that is in no factor gets the label 0.
        """
        starts, members, ids = _positions(scopes, variables)
        try:
            axes, entries = _flatten_tables(tables, np.diff(starts))
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"tables must be rectangular arrays of numbers: {error}") from None
        sizes = np.ones(len(ids), np.int64)
        sizes[members] = axes
        if len(clashes := np.flatnonzero(sizes[members] != axes)):
            pin, variable = clashes[0], members[clashes[0]]
            raise InputError(
                f"variable {plain(ids[variable])!r} has {counted(axes[pin], 'label')} in factor "
                f"{row_of(starts, pin)}, but {sizes[variable]:,} in a later one"
            )
        if not log:
            if (entries < 0).any():
                factor = row_of(table_offsets(sizes, starts, members), (entries < 0).argmax())
                raise InputError(
                    f"factor {factor} has a negative entry; for scores that add, pass log=True"
                )
            with np.errstate(divide="ignore"):
                np.log(entries, out=entries)
        return cls(ids, sizes, starts, members, entries)

    @classmethod
    def from_polynomial(
        cls,
        terms: Mapping[Any, float] | Iterable[tuple[Iterable[Any], float]],
        kind: str = "spin",
        *,
        maximise: bool = False,
        variables: Iterable[Any] | None = None,
    ) -> Self:
        """From `{(variable, ...): coefficient}`, or such pairs, to be minimised unless `maximise`.

        Variables are ±1 if `kind` is `"spin"`, and 0 or 1 if it is `"binary"`. The empty tuple is
        the constant term. A repeated variable is a power: s² = 1 and x² = x.
        """
        values = POLYNOMIAL_VALUES[check_choice("kind", kind, POLYNOMIAL_VALUES)]
        try:
            pairs = list(terms.items() if isinstance(terms, Mapping) else terms)
            coefficients = np.array([float(coefficient) for _, coefficient in pairs])
        except TypeError, ValueError:
            raise InputError("terms must map tuples of variables to numbers") from None
        if not np.isfinite(coefficients).all():
            culprit = pairs[np.isfinite(coefficients).argmin()][0]
            raise InputError(f"the coefficient of {culprit!r} is not finite")
        starts, members, ids = _positions((term for term, _ in pairs), variables)

        pins, powers = np.unique(_owners(starts) * len(ids) + members, return_counts=True)
        term, members = np.divmod(pins[powers % 2 == 1] if kind == "spin" else pins, len(ids))
        starts = np.searchsorted(term, np.arange(len(pairs) + 1))
        sizes = np.full(len(ids), 2)
        offsets = table_offsets(sizes, starts, members)
        lengths = np.diff(offsets)

        # Counted from the end of its table, an entry's bits mark the variables at their low value.
        lows = np.bitwise_count(np.repeat(offsets[1:] - 1, lengths) - np.arange(offsets[-1]))
        sign = 1 if maximise else -1
        entries = np.repeat(sign * coefficients, lengths) * np.int8(values[0]) ** lows.view(np.int8)
        return cls(ids, sizes, starts, members, entries, values, sign)

    @property
    def n_variables(self) -> int:
        return len(self.variables)

    @property
    def n_factors(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def orders(self) -> np.ndarray:
        """The number of variables in each factor."""
        return read_only(np.diff(self.starts))

    @cached_property
    def strides(self) -> np.ndarray:
        """For each of `members`, how far apart its consecutive labels lie in the factor's table."""
        sizes = self.domain_sizes[self.members]
        strides = np.ones(len(sizes), np.int64)
        factors = np.flatnonzero(self.orders > 1)
        pins = self.starts[factors + 1] - 1
        while len(pins):
            strides[pins - 1] = strides[pins] * sizes[pins]
            more = pins - 1 > self.starts[factors]
            factors, pins = factors[more], pins[more] - 1
        return read_only(strides)

    def log_score(self, assignment: ArrayLike | Mapping[Any, int]) -> float:
        """The natural log of the product of the entries that a full assignment picks."""
        if not isinstance(assignment, Mapping):
            given = np.ravel(assignment).tolist()
            if len(given) != self.n_variables:
                raise InputError(f"an assignment needs {counted(self.n_variables, 'value')}")
            assignment = dict(zip(self.variables.tolist(), given, strict=True))
        labels = self.labels_of(assignment)
        if (labels < 0).any():
            raise InputError(f"there is no value for {listing(self.variables[labels < 0])}")
        return self.log_score_of_labels(labels)

    def log_score_of_labels(self, labels: np.ndarray) -> float:
        steps = np.concatenate([[0], np.cumsum(labels[self.members] * self.strides)])
        return float(self.log_entries[self.offsets[:-1] + np.diff(steps[self.starts])].sum())

    def labels_of(self, values: Mapping[Any, int]) -> np.ndarray:
        """The label, counted from 0, of each variable that `values` names; -1 for the others."""
        labels = np.full(self.n_variables, -1)
        positions = require(self.variables, as_ids(values), "variable")
        sizes = self.domain_sizes[positions].tolist()
        for position, size, (name, given) in zip(positions, sizes, values.items(), strict=True):
            allowed, value = self.values or range(size), plain(given)
            if not isinstance(value, Real) or value not in allowed:
                span = " or ".join(map(str, allowed)) if size <= 2 else f"0 to {size - 1}"
                raise InputError(f"variable {plain(name)!r} can be {span}, not {value!r}")
            labels[position] = allowed.index(int(given))
        return labels

    def __repr__(self) -> str:
        variables = counted(self.n_variables, "variable")
        return f"FactorModel({variables}, {counted(self.n_factors, 'factor')})"


def table_lengths(sizes: np.ndarray, starts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The number of entries that each scope calls for, as floats, which cannot wrap around."""
    with np.errstate(over="ignore"):
        products = np.multiply.reduceat(np.append(sizes[members], 1.0), starts[:-1])
    return np.where(np.diff(starts) > 0, products, 1.0)


def table_offsets(sizes: np.ndarray, starts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Where each table starts among all entries. Refuses more than `MAX_ENTRIES`."""
    lengths = table_lengths(sizes, starts, members)
    check_entry_count(lengths.clip(max=1e200).sum())
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def check_entry_count(count: float) -> None:
    if count > MAX_ENTRIES:
        amount = f"{count:,.0f}" if count < 1e15 else "over 10^15"
        raise InputError(
            f"the tables would hold {amount} entries, and the limit is {MAX_ENTRIES:,}; a table "
            "grows exponentially with its number of variables, so split the largest factors"
        )


def first_repeat(starts: np.ndarray, members: np.ndarray) -> int | None:
    """The first pin whose variable its scope has already named."""
    keys = _owners(starts) * (members.max(initial=0) + 1) + members
    if np.diff(np.sort(keys)).all():
        return None
    order = np.argsort(keys, kind="stable")
    return int(order[1:][np.diff(keys[order]) == 0].min())


def row_of(starts: np.ndarray, position: Any) -> int:
    return int(np.searchsorted(starts, position, side="right")) - 1


def _owners(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _positions(
    scopes: Iterable[Iterable[Any]], variables: Iterable[Any] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each scope starts, the positions of its members, and the variable ids."""
    starts, mentions = flatten(scopes)
    if variables is None:
        ids, members = encode(mentions)
        return starts, members, ids
    ids = distinct_ids(variables, "variable")
    return starts, require(ids, mentions, "declared variable"), ids


def _flatten_tables(tables: Any, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of every axis of every table, and a fresh array of all their entries."""
    stacked = isinstance(tables, np.ndarray) and tables.dtype != object
    arrays = [tables] if stacked else [np.asarray(table) for table in tables]
    if (count := len(tables if stacked else arrays)) != len(orders):
        raise InputError(f"there are {counted(len(orders), 'scope')} but {counted(count, 'table')}")
    ranks = np.full(count, tables.ndim - 1) if stacked else np.array([a.ndim for a in arrays])
    if len(wrong := np.flatnonzero(ranks != orders)):
        factor = wrong[0]
        raise InputError(
            f"factor {factor} has {counted(orders[factor], 'variable')}, but its table has "
            f"{counted(ranks[factor], 'axis', 'axes')}"
        )
    check_entry_count(sum(math.prod(array.shape) for array in arrays))
    axes = np.tile(tables.shape[1:], count) if stacked else [n for a in arrays for n in a.shape]
    entries = np.concatenate([np.empty(0), *arrays], axis=None, dtype=float)
    return np.asarray(axes, np.int64), entries
