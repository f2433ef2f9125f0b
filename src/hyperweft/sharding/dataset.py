"""A sharded input with its labels, and the way back from results to its rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from hyperweft.backends.pool import Pool
from hyperweft.basics.errors import NotDistributedError
from hyperweft.io.dataset import Dataset, Numbering, column_labels, label_sources
from hyperweft.io.formats import naming
from hyperweft.io.labels import LabelFile, read_labels
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable
from hyperweft.sharding.pieces import pieces_of
from hyperweft.sharding.source import long_columns, shard_pieces


@dataclass(frozen=True)
class ShardedDataset(Dataset):
    """`pieces` reads a table's rows again, a run at a time; `None` if they are memberships."""

    pieces: Callable[[], Iterator[pa.Table]] | None = None

    @property
    def is_table(self) -> bool:
        return self.pieces is not None

    def with_results(self, results: Mapping[str, Any]) -> Any:
        if self.pieces is None:
            return super().with_results(results)
        return self._runs(self.pieces(), results)

    def _runs(self, pieces: Iterator[pa.Table], results: Mapping[str, Any]) -> Iterator[Any]:
        start = 0
        for piece in pieces:
            table = FileTable(dict(zip(piece.column_names, piece.columns, strict=True)))
            rows = slice(start, start := start + len(piece))
            run = replace(self, table=table, pieces=None)
            yield run.with_results({name: values[rows] for name, values in results.items()})


def load_sharded(
    pool: Pool,
    path: Path,
    labels: Mapping[str, Any],
    options: ReadOptions,
    *,
    n_vertices: int | None = None,
    base: int | None = None,
) -> ShardedDataset:
    """As `Dataset.load`. Only columns of labels and ids come to this process."""
    if n_vertices is not None:
        raise NotDistributedError("--features")
    with naming(path):
        pieces = pieces_of(path, pool, options.header)
        sources, is_long = label_sources(pieces.names, labels), long_columns(pieces, options)
        held_out = [each for each in sources.values() if isinstance(each, str)]
        if is_long and held_out:
            raise NotDistributedError(f"the column {held_out[0]!r}, in place of a file of labels,")
        h = shard_pieces(pool, pieces, options, held_out)
        table = FileTable({name: pieces.column(pool, name) for name in held_out})
        files: dict[str, LabelFile] = {
            name: read_labels(each, h.vertices, options.id)
            if isinstance(each, Path)
            else column_labels(table, each, options)
            for name, each in sources.items()
        }
    numbering = Numbering(base or 0, False) if is_long else Numbering(None, True)
    data = ShardedDataset.labelled(path, h, None, numbering, sources, files, options)
    return data if is_long else replace(data, pieces=partial(pieces.in_turn, pool))
