"""Check matrices, as dense arrays with a row for each check."""

import numpy as np


def planar_code(distance):
    """One type of check of an unrotated surface code, and the logical operator that it guards."""
    chain = np.eye(distance - 1, distance, dtype=int) + np.eye(distance - 1, distance, 1, dtype=int)
    across, down = np.eye(distance, dtype=int), np.eye(distance - 1, dtype=int)
    checks = np.hstack([np.kron(chain, across), np.kron(down, chain.T)])
    return checks, 1 * (np.arange(checks.shape[1]) < distance)[None]


def random_code(n_bits, seed):
    """Gallager's: each bit is in three checks of six."""
    rng, band = np.random.default_rng(seed), np.repeat(np.eye(n_bits // 6, dtype=int), 6, axis=1)
    return np.vstack([rng.permutation(band, axis=1) for _ in range(3)])
