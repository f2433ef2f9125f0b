"""Expansion and the Laplacian tensor of a uniform hypergraph, after Ke and Honorio (2023)."""

from hyperweft.structure.bounds import Bounds
from hyperweft.structure.cheeger import expansion, is_expander
from hyperweft.structure.eigenvalue import lambda_2
from hyperweft.structure.forms import (
    adjacency_form,
    degree_form,
    laplacian_form,
    rayleigh_quotient,
    zeta,
)
from hyperweft.structure.formulas import epsilon_1, epsilon_2, expander_degree
from hyperweft.structure.halves import boundary, hypervertices, regular_degree, set_expansion

__all__ = [
    "Bounds",
    "adjacency_form",
    "boundary",
    "degree_form",
    "epsilon_1",
    "epsilon_2",
    "expander_degree",
    "expansion",
    "hypervertices",
    "is_expander",
    "lambda_2",
    "laplacian_form",
    "rayleigh_quotient",
    "regular_degree",
    "set_expansion",
    "zeta",
]
