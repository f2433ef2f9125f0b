"""Random hypergraphs and observations with a planted truth."""

from hyperweft.generators.planted import planted_partition

__all__ = ["planted_partition"]
