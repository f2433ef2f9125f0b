"""How good a division of the vertices is: by its cuts, against a truth, and in words."""

from hyperweft.metrics.agreement import (
    accuracy,
    adjusted_rand_index,
    matching_error,
    normalized_mutual_information,
    purity,
)
from hyperweft.metrics.cuts import cut, modularity, ncut, volume
from hyperweft.metrics.profiles import Trait, traits

__all__ = [
    "Trait",
    "accuracy",
    "adjusted_rand_index",
    "cut",
    "matching_error",
    "modularity",
    "ncut",
    "normalized_mutual_information",
    "purity",
    "traits",
    "volume",
]
