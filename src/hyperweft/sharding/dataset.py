"""A sharded input with its labels. Of a table, only a sample and the labelled rows are fetched."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.backends.pool import Pool
from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.core.known import KnownLabels
from hyperweft.io.dataset import Dataset, Sources, label_sources
from hyperweft.io.formats import naming
from hyperweft.io.labels import LabelFile, read_labels
from hyperweft.io.matching import Keys, Rows
from hyperweft.io.numbering import Numbering
from hyperweft.io.options import ReadOptions
from hyperweft.io.rows import id_column
from hyperweft.io.table import id_texts
from hyperweft.sharding.pieces import pieces_of
from hyperweft.sharding.source import shard_pieces
from hyperweft.sharding.table import ShardedTable
from hyperweft.tables.text import floats, is_filled, matches, replaced


class SampleResults(NamedTuple):
    """The result columns of the rows at hand. A model is to give the other rows theirs."""

    table: ShardedTable
    results: Mapping[str, Any]


@dataclass(frozen=True)
class SampledDataset(Dataset):
    """The rows at hand of the table `source`."""

    source: Any = None

    @property
    def length(self) -> int:
        return self.source.n_vertices

    def with_results(self, results: Mapping[str, Any]) -> SampleResults:
        return SampleResults(self.source, results)


def load_sharded(
    pool: Pool,
    path: Path,
    labels: Mapping[str, Any],
    options: ReadOptions,
    *,
    n_vertices: int | None = None,
    base: int | None = None,
) -> Dataset:
    """As `Dataset.load`."""
    if n_vertices is not None:
        raise NotDistributedError("--features")
    with naming(path):
        pieces = pieces_of(path, pool, options)
        sources = label_sources(pieces.head.columns, labels)
        held_out = [each for each in sources.values() if isinstance(each, str)]
        found = shard_pieces(pool, pieces, options, held_out)
        if isinstance(found, ShardedTable):
            return _sampled(path, found, sources, base or 0)
        if held_out:
            raise NotDistributedError(f"the column {held_out[0]!r}, in place of a file of labels,")
    return Dataset.labelled(path, found, None, Numbering(base or 0, False), sources, {}, options)


def _sampled(path: Path, table: ShardedTable, sources: Sources, base: int) -> SampledDataset:
    def rows_of(table: ShardedTable, vertices: np.ndarray) -> Rows:
        named, columns = id_column(table.cells, table.options) is not None, table.cells.columns
        return Rows(
            vertices, np.arange(len(vertices)), named, columns, base * (not named), table.positions
        )

    rows = rows_of(table, table.positions)
    files = {
        name: _given(read_labels(s, rows)) for name, s in sources.items() if isinstance(s, Path)
    }
    marks = {name: _marks(table.rows[s]) for name, s in sources.items() if isinstance(s, str)}
    names = [
        name
        for name, cells in rows.columns.items()
        if len(pc.unique(id_texts(cells))) == len(cells)
    ]
    for name, source in sources.items():
        if name in marks and name != "truth":
            table = table.including(partial(_is_labelled, str(source), marks[name]))
        elif name != "truth":
            table = table.including(partial(_is_named, _Wanted.of(files[name], base), names))
    h = table.hypergraph([each for each in sources.values() if isinstance(each, str)])

    for name, source in sources.items():
        if isinstance(source, str):
            cells = id_texts(table.rows[source])
            blanked = pc.if_else(pc.is_in(cells, marks[name]), from_strings([""])[0], cells)
            files[name] = LabelFile(blanked)
            if len(marks[name]) > 1:
                note = f"Took {listing(marks[name].to_pylist()[1:])} in {source!r} as unknown."
                h = replace(h, notes=(*h.notes, note))
        else:
            with naming(source):
                files[name] = _at_hand(files[name], table, names, base, strict=name != "truth")
    data = SampledDataset.matched(
        path, h, table.cells, rows_of(table, h.vertices), sources, files, table.options
    )
    return replace(data, source=table)


def _marks(cells: Any) -> pa.Array:
    """What stands for unknown in a column, as its sample shows: an empty cell, and then others."""
    texts = id_texts(cells).to_pylist()
    labels = KnownLabels.of(texts, np.arange(len(texts)))
    return from_strings(["", *filter(None, labels.classes[labels.marks()].tolist())])


def _is_labelled(name: str, marks: pa.Array, rows: pa.Table, _: np.ndarray) -> np.ndarray:
    return ~to_numpy(pc.is_in(id_texts(rows[name]), marks))


def _given(file: LabelFile) -> LabelFile:
    """Without the rows that have ids and no label, which need not be fetched."""
    return file if file.vertices is None else _taken(file, np.flatnonzero(is_filled(file.labels)))


def _taken(file: LabelFile, rows: np.ndarray) -> LabelFile:
    chosen, keys = from_numpy(rows), file.keys
    if keys is not None:
        cells = {name: each.take(chosen) for name, each in keys.cells.items()}
        keys = Keys(None if keys.ids is None else keys.ids.take(chosen), keys.title, cells)
    return LabelFile(file.labels.take(chosen), keys)


class _Wanted(NamedTuple):
    """Every row that a file may mean: by its number, or by a cell that no other row has."""

    numbers: np.ndarray
    texts: pa.Array

    @classmethod
    def of(cls, file: LabelFile, base: int) -> "_Wanted":
        if file.keys is None or file.keys.ids is None:
            return cls(np.flatnonzero(is_filled(file.labels)), from_strings([]))
        ids = _bare(file.keys.ids)
        numbers = floats(ids, matches(ids, r"^\d+$"))
        texts = [ids, *(_bare(each) for each in file.keys.cells.values())]
        return cls(np.append(numbers, numbers - base), pc.unique(pa.concat_arrays(texts)))


def _is_named(
    wanted: _Wanted, names: list[str], rows: pa.Table, positions: np.ndarray
) -> np.ndarray:
    found = np.isin(positions, wanted.numbers)
    for name in names if len(wanted.texts) else ():
        found |= to_numpy(pc.is_in(_bare(rows[name]), wanted.texts))
    return found


def _bare(cells: Any) -> pa.Array:
    """As ids are compared: with no zeros in front of a number, and no point after it."""
    texts = id_texts(cells)
    return texts if pa.types.is_integer(cells.type) else replaced(texts, r"^0*(\d+)(\.0)?$", r"\1")


def _at_hand(
    file: LabelFile, table: ShardedTable, names: list[str], base: int, strict: bool
) -> LabelFile:
    """The file's rows for the rows at hand. Unless it is `strict`, it may have others too."""
    if file.keys is None or file.keys.ids is None:
        n = table.n_vertices
        if len(file.labels) < n or is_filled(file.labels[n:]).any():
            cause = f"there are {counted(len(file.labels), 'label')} for {n:,} vertices"
            raise InputError(f"{cause}; give one a line, or use vertex,label lines")
        return _taken(file, table.positions)
    if strict:
        return file
    ids = _bare(file.keys.ids)
    found = np.isin(floats(ids, matches(ids, r"^\d+$")), table.positions + base)
    for name in names if file.keys.title != "row" else ():
        found |= to_numpy(pc.is_in(ids, _bare(table.rows[name])))
    return _taken(file, np.flatnonzero(found))
