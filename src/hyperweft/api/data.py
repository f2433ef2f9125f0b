"""What the verbs share: taking in data, and calling a method by name."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.api.sampling import is_sharded_table
from hyperweft.basics.checks import check_choice, listing
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.interop.libraries import of_other_library

# A dense array of 0 and 1 with fewer ones than this marks members; it holds no yes-or-no answers.
SPARSE_SHARE = 0.2


def as_hypergraph(data: Any) -> Hypergraph:
    """A matrix of few ones is an incidence; a data frame or another 2-D array is a table."""
    if isinstance(data, Hypergraph):
        hypergraph = data
    elif is_sharded_table(data):
        raise InputError("only cluster, label and embed take a table that is too long for memory")
    elif is_incidence(data):
        hypergraph = Hypergraph.from_incidence(data)
    elif isinstance(data, str | os.PathLike):
        raise InputError(f"to use a file, read it first: hw.read({os.fspath(data)!r})")
    elif (converted := of_other_library(data)) is not None:
        hypergraph = converted
    elif isinstance(data, Mapping | list | tuple | set):
        raise InputError(
            f"data must be a Hypergraph, a sparse matrix, a data frame or a 2-D array, not a "
            f"{type(data).__name__}; for lists of members, use Hypergraph.from_edges, and for "
            "columns, Hypergraph.from_table"
        )
    else:
        hypergraph = Hypergraph.from_table(data)
    if not hypergraph.n_pins:
        raise InputError("the data is empty: no vertex is in any edge")
    return hypergraph


def is_incidence(data: Any) -> bool:
    if type(data) is not np.ndarray or data.ndim != 2 or data.dtype.kind not in "biuf":
        return sp.issparse(data)
    ones = int(np.count_nonzero(data == 1))
    return 0 < ones < SPARSE_SHARE * data.size and ones == int(np.count_nonzero(data))


def as_evidence(data: Any) -> Hypergraph:
    """As `as_hypergraph`, for the verbs that need something to tell the vertices apart by."""
    hypergraph = as_hypergraph(data)
    table = hypergraph.table
    if table is not None and len(table) > 1 and (table.edge_sizes == len(table)).all():
        raise InputError("there is nothing to learn from: all the rows are the same")
    if hypergraph.n_pins <= hypergraph.n_edges and not hypergraph.edge_sizes.max() > 1:
        cause = "no edge has two members" if table is None else "no two rows share a value"
        raise InputError(f"there is nothing to learn from: {cause}")
    return hypergraph


def run_method(
    methods: Mapping[str, str], name: str, hypergraph: Hypergraph, *arguments: Any, **options: Any
) -> Any:
    """Call `methods[name]`, a "module:function" path, with the options that are not `None`."""
    module, _, attribute = methods[check_choice("method", name, methods)].partition(":")
    method: Callable[..., Any] = getattr(import_module(f"hyperweft.{module}"), attribute)
    given = {option: value for option, value in options.items() if value is not None}
    parameters = inspect.signature(method).parameters.values()
    accepted = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    if foreign := [option for option in given if option not in accepted]:
        hint = "; the number of clusters is n_clusters" * ("k" in foreign)
        others = listing(accepted, 20) or "none"
        raise InputError(
            f"the method {name!r} has no option {listing(foreign)}; it has {others}{hint}"
        )
    try:
        result = method(hypergraph, *arguments, **given)
    except NotDistributedError as error:
        if error.args:
            raise
        chosen = "".join(
            f", {k}={v!r}" if isinstance(v, str) else f", {k}" for k, v in given.items()
        )
        raise NotDistributedError(f"the method {name!r}{chosen}{',' * bool(chosen)}") from None
    return replace(result, notes=hypergraph.notes + result.notes, data=hypergraph)
