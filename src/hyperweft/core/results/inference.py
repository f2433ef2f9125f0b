"""What `infer` returns, and what it raises when there is nothing to return."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.results.base import Result


class InfeasibleError(InputError):
    """It is proved that every assignment picks a zero entry from some table."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Inference(Result):
    """The best assignment found. It breaks no hard constraint, and agrees with the evidence.

    `residual` is the gap up to `upper_bound`, and `converged` is the same as `proved`.

    Attributes:
        assignment: A value for each of `variables`.
        log_score: The natural log of the product of the entries that it picks.
        value: The polynomial's value, for a model made from one; else `log_score`.
        upper_bound: No assignment has a higher `log_score`.
        proved: Whether `assignment` is known to be optimal. Others may tie with it.

    Example:
        >>> result = hw.infer(hw.FactorModel.from_polynomial({("a", "b"): 2.0}))
        >>> result.value, result.proved
        (-2.0, True)
    """

    variables: np.ndarray
    assignment: np.ndarray
    log_score: float
    value: float
    upper_bound: float
    proved: bool

    def as_dict(self) -> dict[Any, int]:
        return dict(zip(self.variables.tolist(), self.assignment.tolist(), strict=True))

    def _columns(self) -> dict[str, np.ndarray]:
        return {"variable": self.variables, "value": self.assignment}

    def _facts(self) -> list[str]:
        return [
            counted(len(self.variables), "variable"),
            f"log score {self.log_score:.6g}",
            "proved optimal" if self.proved else "not proved optimal",
        ]
