"""`infer`: the best labelling under tables of scores."""

import os
from collections.abc import Mapping
from typing import Any

from hyperweft.basics.checks import RandomState, check_between, check_choice, check_random_state
from hyperweft.basics.errors import InputError
from hyperweft.core.factor_model import FactorModel
from hyperweft.core.results.inference import Inference
from hyperweft.inference.solve import METHODS, solve
from hyperweft.io.files import FilePath
from hyperweft.io.uai import read_evidence, read_uai


def infer(
    model: FactorModel | FilePath,
    evidence: Mapping[Any, int] | FilePath | None = None,
    method: str = "auto",
    *,
    time_limit: float | None = None,
    random_state: RandomState = 0,
) -> Inference:
    """The assignment with the highest product of table entries (MAP, or MPE).

    Args:
        model: A `FactorModel`, or the path of a UAI file.
        evidence: Values that are fixed, by variable id, or the path of a UAI evidence file.
        method: `"auto"` runs the others in turn until one proves the optimum: `"elimination"`,
            `"message-passing"`, `"local-search"` and, if it is installed, `"toulbar2"`.
        time_limit: Seconds to search for, unless a proof comes sooner. Without it each method
            does a fixed amount of work, and toulbar2 gets 10 seconds.

    Returns:
        An `Inference`, with the `assignment` and whether it is `proved` optimal.

    Raises:
        InfeasibleError: It is proved that every assignment picks a zero entry.
        ConvergenceError: No assignment without a zero entry was found, and no such proof.

    Example:
        >>> hw.infer(hw.FactorModel.from_tables([["a", "b"]], [[[1, 5], [2, 1]]])).as_dict()
        {'a': 0, 'b': 1}

    References:
        Dechter (1999), Bucket elimination. Artificial Intelligence 113.
    """
    check_choice("method", method, METHODS)
    seconds = None if time_limit is None else check_between("time_limit", time_limit, 0)
    rng = check_random_state(random_state)
    if isinstance(model, str | os.PathLike):
        model = read_uai(model)
    elif not isinstance(model, FactorModel):
        raise InputError(f"model must be a FactorModel or a path, not a {type(model).__name__}")

    if isinstance(evidence, str | os.PathLike):
        observed = model.labels_of({})
        for position, label in read_evidence(evidence, model).items():
            observed[position] = label
    elif evidence is None or isinstance(evidence, Mapping):
        observed = model.labels_of(evidence or {})
    else:
        raise InputError("evidence must map variables to values, or be the path of a file")
    return solve(model, observed, method, seconds, rng)
