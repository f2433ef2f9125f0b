"""Incidence matrices whose entries carry the weights: a row a vertex, a column an edge."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins
from hyperweft.core.records import with_entries
from hyperweft.io.files import FilePath
from hyperweft.io.limits import check_declared


def check_shape(path: FilePath, shape: Any, size: int) -> None:
    if len(shape) != 2:
        raise FormatError(path, "an incidence matrix has two dimensions: vertices by edges")
    for count, what in zip(shape, ("rows", "columns"), strict=True):
        check_declared(path, int(count), what, size)


def hypergraph_of_matrix(path: FilePath, matrix: Any) -> Hypergraph:
    """Every non-zero entry is a pin."""
    if matrix.dtype.kind not in "biuf":
        raise FormatError(path, f"the entries must be real numbers, not {matrix.dtype.name}")
    edges = sp.csr_array(matrix.T).astype(float, copy=False)
    edges.sum_duplicates()
    edges.eliminate_zeros()
    pins = Pins(by_edge=Pattern.of_rows(edges.indptr, edges.indices, edges.shape[1]))
    return with_entries(Hypergraph(pins), edges.data)


def matrix_of_hypergraph(hypergraph: Hypergraph) -> sp.csc_array:
    """Each entry is the weight of its pin, if pins have weights, or else that of its edge."""
    edges = hypergraph.pins.by_edge.matrix()
    edges.data = np.repeat(hypergraph.weights, hypergraph.edge_sizes)
    if np.any((of_pins := hypergraph.pin_attributes.get("weight", 1)) != 1):
        if (edges.data != 1).any():
            raise InputError("a matrix cannot hold weights of both edges and pins; write HIF")
        edges.data = np.asarray(of_pins, float)
    if not edges.data.all():
        raise InputError("in a matrix, a weight of 0 would remove a member; write HIF (.json)")
    return edges.T
