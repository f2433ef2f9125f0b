"""Random hypergraphs and observations with a planted truth."""

from hyperweft.generators.parities import (
    complete_edges,
    noisy_parities,
    observations_needed,
    random_edges,
    regular_edges,
)
from hyperweft.generators.planted import planted_partition

__all__ = [
    "complete_edges",
    "noisy_parities",
    "observations_needed",
    "planted_partition",
    "random_edges",
    "regular_edges",
]
