"""Convex measures of roughness, one a file, in the forms that `solvers.energy` asks for."""

import math
from numbers import Real

from hyperweft.basics.errors import InputError


def check_power(p: object) -> float:
    if isinstance(p, bool) or not isinstance(p, Real) or not 1 <= float(p) < math.inf:
        raise InputError(
            f"p must be a finite number of at least 1, not {p!r}: below 1 the energy is not convex"
        )
    return float(p)
