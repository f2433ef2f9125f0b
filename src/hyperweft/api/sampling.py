"""The verbs on a table too long for memory: learn from some rows, and place all the others."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import NotDistributedError
from hyperweft.basics.threads import slices
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Clustering, Embedding

if TYPE_CHECKING:
    import pyarrow as pa

    from hyperweft.api.new_rows import Model, NewRows
    from hyperweft.io.table import FileTable
    from hyperweft.sharding.table import ShardedTable

# A model's working memory grows with the rows that it is given at once.
RUN_ROWS = 2**15


def is_sharded_table(data: Any) -> bool:
    """Without importing the sharding, which most jobs never need."""
    return type(data).__name__ == "ShardedTable"


def on_sample(
    verb: Callable[..., Any], table: "ShardedTable", known: Any = None, **arguments: Any
) -> Any:
    """`verb` on the table's sample, and its labelled rows, with a result for every row."""
    from hyperweft.api.extension import extend

    if arguments.pop("features", None) is not None:
        raise NotDistributedError("features")
    vertices = table.vertices
    if known is not None:
        named = table.options.id is not None or bool(table.cells.row_names)
        given = KnownLabels.read(known, vertices, named=named, keep_case=arguments["keep_case"])
        table = table.including(partial(_is_among, given.positions))
        arguments["known"] = dict(
            zip(
                vertices[given.positions].tolist(), given.classes[given.codes].tolist(), strict=True
            )
        )
    h = replace(table.hypergraph(), _vertices=vertices[table.positions])
    result = verb(h, **arguments)
    placed = [run for _, runs in table.runs(placed_runs, extend(h, result)) for run in runs]

    def whole(name: str) -> Any:
        """The rows that were learned from keep the results that they had."""
        if (own := getattr(result, name)) is None:
            return None
        name = {"scores": "probabilities"}.get(name, name)
        if getattr(placed[0], name) is None:
            values = np.zeros((len(vertices), *own.shape[1:]), own.dtype)
        else:
            values = np.concatenate([getattr(each, name) for each in placed])
        values = values.astype(np.result_type(values, own), copy=False)
        values[table.positions] = own
        return values

    result = replace(result, sample=result, vertices=vertices, data=None)
    sample = result.sample
    if isinstance(result, Embedding):
        return replace(result, coordinates=whole("coordinates"))
    if isinstance(result, Clustering):
        labels, memberships = whole("labels"), None
        if sample.memberships is not None:
            memberships = sp.vstack([sp.csr_array(each.probabilities) for each in placed], "csr")
        levels = (labels,) * bool(sample.levels)
        changes = {"confidence": whole("confidence"), "given_names": dict(enumerate(sample.names))}
        return replace(result, labels=labels, memberships=memberships, levels=levels, **changes)
    is_known = np.zeros(len(vertices), bool)
    is_known[table.positions] = sample.known
    names = "labels", "confidence", "reached", "scores", "interval", "unfamiliar"
    return replace(result, known=is_known, advisor=None, **{name: whole(name) for name in names})


def placed_runs(piece: "FileTable", model: "Model") -> "list[NewRows]":
    return [model(columns) for columns in runs_of(piece)]


def runs_of(piece: "FileTable") -> Iterator[dict[str, Any]]:
    for rows in slices(len(piece), max(len(piece) // RUN_ROWS, 1)) if len(piece) else ():
        yield {name: cells[rows] for name, cells in piece.columns.items()}


def _is_among(wanted: np.ndarray, _: "pa.Table", positions: np.ndarray) -> np.ndarray:
    return np.isin(positions, wanted)
