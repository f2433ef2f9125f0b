"""A sharded input with its labels, and the way back from results to its rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hyperweft.backends.pool import Pool
from hyperweft.basics.errors import NotDistributedError
from hyperweft.io.dataset import Dataset, column_labels, label_sources
from hyperweft.io.formats import naming
from hyperweft.io.numbering import Numbering
from hyperweft.io.options import ReadOptions
from hyperweft.io.roles import roles_in
from hyperweft.io.table import FileTable
from hyperweft.sharding.pieces import Fetched, pieces_of
from hyperweft.sharding.source import shard_pieces


@dataclass(frozen=True)
class ShardedDataset(Dataset):
    """`pieces` reads a table's rows again, a run at a time; `None` if they are memberships."""

    pieces: Callable[[], Iterator[FileTable]] | None = None

    @property
    def is_table(self) -> bool:
        return self.pieces is not None

    def with_results(self, results: Mapping[str, Any]) -> Any:
        if self.pieces is None:
            return super().with_results(results)
        return self._runs(self.pieces(), results)

    def _runs(self, pieces: Iterator[FileTable], results: Mapping[str, Any]) -> Iterator[Any]:
        start = 0
        for piece in pieces:
            rows = slice(start, start := start + len(piece))
            yield piece.beside({name: values[rows] for name, values in results.items()})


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
        pieces = pieces_of(path, pool, options)
        sources = label_sources(pieces.head.columns, labels)
        held_out = [each for each in sources.values() if isinstance(each, str)]
        is_long = roles_in(pieces.head, options, held_out)
        if is_long and held_out:
            raise NotDistributedError(f"the column {held_out[0]!r}, in place of a file of labels,")
        h = shard_pieces(pool, pieces, options, held_out)
        table = FileTable({name: pieces.column(pool, name) for name in held_out})
        held = {name: column_labels(table, name, {}, options) for name in held_out}
    numbering = Numbering(base or 0, False) if is_long else Numbering(None, True)
    columns, head = ({}, {}) if is_long else (Fetched(pieces, pool), pieces.head.columns)
    data = ShardedDataset.labelled(
        path, h, None, numbering, sources, held, options, columns, head, base=base
    )
    return data if is_long else replace(data, pieces=partial(pieces.in_turn, pool))
