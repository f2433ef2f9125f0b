"""The stationary distribution of a Markov chain."""

from collections.abc import Callable

import numpy as np

from hyperweft.basics.chunks import group_totals, rowwise
from hyperweft.basics.serial_algebra import serial_algebra

# Each state's inflow must match its own mass to this share, however small that mass is.
BALANCE = 1e-10
ROUNDS = 6
RESTARTS = 30


def stationary(
    step: Callable[[np.ndarray], np.ndarray], classes: np.ndarray, start: np.ndarray
) -> np.ndarray | None:
    """π = step(π), adding up to 1 on each closed class; `None` if it is not found.

    `classes` has each state's, or -1. `start` is a guess, positive on all the classes.
    """
    from scipy.sparse.linalg import LinearOperator, gcrotmk

    def totals(masses: np.ndarray) -> np.ndarray:
        """For each state, that of its class."""
        return rowwise(np.append(group_totals(classes, masses), 0).take, classes)

    def normalised(masses: np.ndarray) -> np.ndarray:
        return masses / np.where(classes >= 0, totals(masses), np.inf)

    def surplus(masses: np.ndarray) -> np.ndarray:
        return masses - step(masses)

    def system(ratios: np.ndarray) -> np.ndarray:
        """In ratios to the present shares, which keeps small masses accurate."""
        masses = shares * ratios
        return surplus(masses) / units + totals(masses)

    shares = normalised(start)
    operator = LinearOperator((len(shares), len(shares)), system, dtype=float)
    limits = {"rtol": 1e-11, "atol": BALANCE / 10 * len(shares) ** 0.5, "maxiter": RESTARTS, "k": 5}
    for _ in range(ROUNDS):
        units = np.where(shares > 0, shares, 1)
        errors = surplus(shares) / units
        if np.abs(errors).max() <= BALANCE:
            return shares
        with np.errstate(all="ignore"), serial_algebra():
            steps = gcrotmk(operator, -errors, **limits)[0]
        limits["atol"] = BALANCE / 10  # In case the error that is left lies on a few states.
        if not np.isfinite(steps).all():
            return None
        shares = normalised(shares * (1 + steps).clip(min=1e-8))
    return None
