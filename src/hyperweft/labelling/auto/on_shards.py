"""The default method on shards: the best, by held-out error, of the methods that run there."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from hyperweft.basics.errors import ConvergenceError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling
from hyperweft.labelling.cross_validation import validation_errors
from hyperweft.labelling.p_laplacian import p_laplacian
from hyperweft.labelling.spread import spread

Method = Callable[..., Labelling]

USUAL = partial(spread, alpha=0.9)
# In order of cost. A rival is tried only while the best error so far is above `ENOUGH`.
RIVALS = {
    "spreading less far": partial(spread, alpha=0.5),
    "the p-Laplacian": partial(p_laplacian, p=1.5, mu=0.1),
}
ENOUGH = 0.05


def on_shards(
    hypergraph: Hypergraph, known: KnownLabels, can_judge: bool, rng: np.random.Generator
) -> Labelling:
    """`can_judge` says whether the labels are enough to tell the methods apart."""
    seed = int(rng.integers(2**63))
    best, error, account = USUAL, None, "had too few labels to hold out, and spread them"
    if can_judge:
        error = _error(USUAL, hypergraph, known, seed)
        tried = [f"spreading {error:.1%}"]
        for name, rival in RIVALS.items():
            if error <= ENOUGH:
                break
            found = math.inf
            with suppress(InputError, ConvergenceError):  # It may not fit in memory.
                found = _error(rival, hypergraph, known, seed)
            tried.append(f"{name} {found:.1%}" if found < math.inf else f"{name} could not run")
            if found < error:
                best, error = rival, found
        account = f"chose by held-out error ({'; '.join(tried)})"
    result = best(hypergraph, known, rng)
    note = f"On shards the default stacks no models: it {account}. Confidence is not calibrated."
    expected = None if error is None else 1 - error
    return replace(result, expected_accuracy=expected, reason=note, notes=(*result.notes, note))


def _error(method: Method, hypergraph: Hypergraph, known: KnownLabels, seed: int) -> float:
    """The same `seed` gives the same folds."""
    rng = np.random.default_rng(seed)

    def guesses(training: KnownLabels) -> np.ndarray:
        # A fold may take a class's only label with it.
        present, codes = np.unique(training.codes, return_inverse=True)
        training = replace(training, codes=codes, classes=present)
        result = method(hypergraph, training, rng)
        return np.where(result.reached, result.labels, -1).astype(int)

    return validation_errors(known, [0], lambda sets: [(0, [guesses(*sets)])], 1, rng)[0]
