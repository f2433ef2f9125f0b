"""The stationary distribution of a Markov chain that is given in two factors."""

import numpy as np
import scipy.sparse as sp

# Each state's inflow must match its own mass to this share, however small that mass is.
BALANCE = 1e-10
ROUNDS = 6
RESTARTS = 30


def stationary(
    exits: sp.csr_array, entries: sp.csr_array, classes: sp.csr_array, start: np.ndarray
) -> np.ndarray | None:
    """π = πP for P = exits·entriesᵀ, adding up to 1 on each closed class; `None` if not found.

    `classes` has a 0/1 column for each class. `start` is a guess, positive on all of them.
    """
    from scipy.sparse.linalg import LinearOperator, gcrotmk

    def normalised(masses: np.ndarray) -> np.ndarray:
        return masses * (classes @ (1 / (classes.T @ masses)))

    def surplus(masses: np.ndarray) -> np.ndarray:
        return masses - entries @ (exits.T @ masses)

    def system(ratios: np.ndarray) -> np.ndarray:
        """In ratios to the present shares, which keeps small masses accurate."""
        return surplus(shares * ratios) / units + classes @ (classes.T @ (shares * ratios))

    shares = normalised(start)
    operator = LinearOperator((len(shares), len(shares)), system, dtype=float)
    for _ in range(ROUNDS):
        units = np.where(shares > 0, shares, 1)
        errors = surplus(shares) / units
        if np.abs(errors).max() <= BALANCE:
            return shares
        with np.errstate(all="ignore"):
            steps = gcrotmk(operator, -errors, rtol=1e-8, atol=BALANCE / 10, maxiter=RESTARTS, k=5)[
                0
            ]
        if not np.isfinite(steps).all():
            return None
        shares = normalised(shares * (1 + steps).clip(min=1e-8))
    return None
