"""Random hypergraphs and observations with a planted truth."""
