"""The results of a table too long for memory, made and written one piece at a time."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hyperweft.api.new_rows import Model
from hyperweft.api.sampling import runs_of
from hyperweft.backends.pool import Pool
from hyperweft.basics.arrow import from_numpy, whole
from hyperweft.cli.new_results import Tally, result_columns
from hyperweft.io.table import FileTable
from hyperweft.sharding.pieces import Pieces

if TYPE_CHECKING:
    from hyperweft.sharding.table import ShardedTable


def applied_pieces(
    pool: Pool, pieces: Pieces, model: Model, probabilities: bool, names: bool, tally: Tally
) -> Iterator[FileTable]:
    """Each piece with its results, which are added to `tally` as they come."""
    for piece, results, own in pieces.in_turn(pool, _placed, shared=(model, probabilities, names)):
        tally.add(own)
        tally.skipped += piece.skipped
        yield piece.beside(results)


def completed_pieces(
    table: "ShardedTable", fitted: Mapping[str, Any], model: Model | None
) -> Iterator[FileTable]:
    """Each piece with the `fitted` columns: as they are for the rows at hand, else by `model`."""
    columns = FileTable(dict(fitted)).arrow
    wanted = any(name.startswith("p_") for name in fitted), "cluster_name" in fitted
    runs = table.runs(_placed, model, *wanted)
    for first, (rows, (piece, placed, _)) in zip(table.firsts.tolist(), runs, strict=False):
        order, places = np.arange(len(piece)), table.positions[rows] - first
        order[places] = len(piece) + np.arange(len(places))
        results = {}
        for name in fitted:
            kept = whole(columns[name][rows])
            # No model says `known`: the rows that are not at hand have no label.
            others = placed.get(name, from_numpy(np.zeros(len(piece), bool)))
            both = pa.concat_arrays([whole(others).cast(kept.type), kept])
            results[name] = both.take(from_numpy(order))
        yield piece.beside(results)


def _placed(
    piece: FileTable, model: Model | None, probabilities: bool, names: bool
) -> tuple[FileTable, dict[str, Any], Tally]:
    tally, tables = Tally(), []
    for columns in runs_of(piece) if model else ():
        assert model is not None
        tally.add(Tally.of(new := model(columns), model))
        tables.append(FileTable(result_columns(new, model, probabilities, names)).arrow)
    joined = pa.concat_tables(tables, promote_options="permissive") if tables else pa.table({})
    results = {name: whole(joined[name]) for name in joined.column_names}
    return piece, results, tally
