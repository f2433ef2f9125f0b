"""Labels and features that name the rows of a table by a column which was left out of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import as_ids, locate


def labels_by_vertex(known: Any, hypergraph: Hypergraph) -> Any:
    """`known` with vertex ids in place of such keys, and as a Series if it is a frame."""
    if isinstance(known, Mapping):
        if not hypergraph.key_columns or (locate(hypergraph.vertices, as_ids(known)) >= 0).all():
            return known
        return dict(
            zip(_vertices(list(known), None, hypergraph).tolist(), known.values(), strict=True)
        )
    known = by_vertex(known, hypergraph)
    if hasattr(known, "iloc") and known.ndim == 2:
        if known.shape[1] != 1:
            raise InputError(
                f"the labels are a frame of {listing(known.columns)}; give one column of it, "
                "indexed by the rows' ids"
            )
        return known.iloc[:, 0]
    return known


def by_vertex(data: Any, hypergraph: Hypergraph) -> Any:
    """A pandas object that shares a key with the table, indexed by vertex id; others as given."""
    if not hasattr(data, "iloc"):
        return data
    keys = [*hypergraph.key_columns, *[hypergraph.id_column] * (hypergraph.id_column is not None)]
    if shared := [name for name in keys if name in getattr(data, "columns", ())]:
        data = data.set_index(shared[0])
    if data.index.name not in hypergraph.key_columns:
        return data
    return data.set_axis(_vertices(data.index, data.index.name, hypergraph), axis=0)


def _vertices(ids: Any, title: Any, hypergraph: Hypergraph) -> np.ndarray:
    from hyperweft.io.matching import Keys, Rows
    from hyperweft.io.table import id_texts
    from hyperweft.tables.text import as_arrow

    columns = {str(name): as_arrow(cells) for name, cells in hypergraph.key_columns.items()}
    rows = Rows(hypergraph.vertices, np.arange(hypergraph.n_vertices), True, columns)
    keys = Keys(id_texts(as_arrow(ids)), None if title is None else str(title))
    return hypergraph.vertices[rows.find(keys, np.ones(len(ids), bool), strict=True)[0]]
