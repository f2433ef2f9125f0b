"""What every result has in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The account of itself that every result gives.

    Attributes:
        method: The method that ran; never `"auto"`.
        parameters: The settings used, whether given or chosen.
        iterations: The solver's passes over the data; 0 for a direct solve.
        residual: The solver's measure of error when it stopped.
        converged: Whether that met the tolerance.
        notes: Sentences about anything that the user should know.
    """

    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    iterations: int = 0
    residual: float = 0.0
    converged: bool = True
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        with np.printoptions(threshold=8, precision=4):
            lines = [f"{each.name}={getattr(self, each.name)!r}," for each in fields(self)]
        body = "\n".join(lines).replace("\n", "\n    ")
        return f"{type(self).__name__}(\n    {body}\n)"
