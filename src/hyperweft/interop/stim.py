"""The matrices that `decode` takes, from a stim circuit. stim itself is never imported."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import InputError


def from_stim(source: Any) -> tuple[sp.csr_array, np.ndarray, sp.csr_array]:
    """The decoding problem of a `stim.Circuit` or a `stim.DetectorErrorModel`.

    Each bit is an error mechanism, and each check a detector. Mechanisms with the same effects are
    merged, and one that the model splits with `^` stays whole.

    Returns:
        `checks` and `priors` for `decode`, and `observables` for its result's `flips`.

    Example:
        >>> import stim
        >>> model = stim.DetectorErrorModel("error(0.1) D0 L0 \\n error(0.2) D0 D1")
        >>> checks, priors, observables = hw.from_stim(model)
        >>> checks.toarray().tolist(), priors.tolist(), observables.toarray().tolist()
        ([[1, 1], [0, 1]], [0.1, 0.2], [[1, 0]])
    """
    model = source
    if hasattr(source, "detector_error_model"):
        model = source.detector_error_model(approximate_disjoint_errors=True)
    if not hasattr(model, "num_errors"):
        kind = type(source).__name__
        raise InputError(f"from_stim takes a stim.Circuit or DetectorErrorModel, not a {kind}")
    first_observable = model.num_detectors
    chances: dict[frozenset[int], float] = {}
    for error in (each for each in model.flattened() if each.type == "error"):
        rows: frozenset[int] = frozenset()
        for target in error.targets_copy():
            if not target.is_separator():
                rows ^= {target.val + first_observable * target.is_logical_observable_id()}
        one, other = error.args_copy()[0], chances.get(rows, 0.0)
        chances[rows] = one * (1 - other) + other * (1 - one)
    starts, members = np.cumsum([0, *map(len, chances)]), [row for each in chances for row in each]
    shape = first_observable + model.num_observables, len(chances)
    effects = sp.csc_array((np.ones(len(members), np.uint8), members, starts), shape).tocsr()
    return effects[:first_observable], np.array([*chances.values()]), effects[first_observable:]
