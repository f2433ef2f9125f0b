"""A minimum that is either known or enclosed."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hyperweft.basics.errors import InputError


@dataclass(frozen=True, eq=False)
class Bounds:
    """The minimum lies from `lower` to `upper`, and `witness` attains `upper`.

    Example:
        >>> hw.structure.expansion([[0, 1], [1, 2], [0, 2]]).exact
        True
    """

    lower: float
    upper: float
    witness: np.ndarray = field(repr=False)

    @classmethod
    def between(cls, lower: float, upper: float, witness: np.ndarray) -> Self:
        """Bounds that differ only by rounding are one value."""
        return cls(float(upper if lower >= upper * (1 - 1e-9) else lower), float(upper), witness)

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    @property
    def value(self) -> float:
        """The minimum itself. It is an error to ask when only bounds are known."""
        if not self.exact:
            raise InputError(
                f"only bounds are known: use .lower ({self.lower:g}) or .upper ({self.upper:g})"
            )
        return self.upper
