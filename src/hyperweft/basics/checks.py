"""Checks of arguments, which return the argument in its plain Python type."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np

from hyperweft.basics.errors import InputError

RandomState = int | np.random.Generator | np.random.RandomState | None


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices, limit=20)}, not {value!r}")
    return value


def check_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_between(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Require a number strictly between `low` and `high`."""
    if not isinstance(value, Real) or not low < float(value) < high:
        span = f"above {low:g}" if high == math.inf else f"above {low:g} and below {high:g}"
        raise InputError(f"{name} must be a finite number {span}, not {value!r}")
    return float(value)


def check_random_state(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_count("random_state", random_state, least=0))


def listing(values: Iterable[object], limit: int = 8) -> str:
    """Quote the first few values, for a message."""
    items = list(values)
    shown = ", ".join(repr(plain(item)) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def counted(count: int | np.integer, singular: str, plural: str | None = None) -> str:
    """'1 edge', '2,000 edges'."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def plain(value: object) -> object:
    """A NumPy scalar as the Python value that the user would have typed."""
    return value.item() if isinstance(value, np.generic) else value


def is_missing(value: object) -> bool:
    """Whether a value is `None`, NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)
