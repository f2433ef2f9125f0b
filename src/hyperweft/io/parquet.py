"""Tables in Parquet files, or in folders of them. Columns keep their types."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote
from uuid import UUID

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import from_numpy, from_strings
from hyperweft.basics.errors import FormatError
from hyperweft.io.files import FilePath, check_room, parsing, read_bytes
from hyperweft.io.header import name_columns
from hyperweft.io.limits import check_unpacked
from hyperweft.io.locations import located
from hyperweft.io.table import FileTable

STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# What shows that only a log knows which of a folder's files are still current.
LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# A cell may take less than a bit on disk, so Parquet is allowed to unpack further than the rest.
EXTRA_PACKING = 20
LEAST_CELL_BYTES = 8


@dataclass(frozen=True)
class Part:
    """One file of a table.

    Attributes:
        partitions: The columns that the names of its folders give, as in `year=2024`.
        is_alone: Whether it is the only one. Each of several has an index that starts anew.
    """

    path: Path
    partitions: dict[str, int | str | None]
    is_alone: bool

    @classmethod
    def all_in(cls, path: Path) -> list[Self]:
        """A file, or those under a folder, with part-2 before part-10."""
        if not path.is_dir():
            return [cls(path, {}, True)]
        for pattern, kind in LOGS.items():
            if any(path.glob(pattern)):
                cause = f"this is a {kind} table, whose files may have been superseded"
                raise FormatError(path, f"{cause}; export its current rows as Parquet")
        # As in Arrow and Spark, names that start with a dot or an underscore are not data.
        files = [
            each
            for each in path.rglob("*")
            if not each.is_dir()
            and all(part[0] not in "._" or "=" in part for part in each.relative_to(path).parts)
        ]
        if not files:
            raise FormatError(path, "there are no Parquet files in this folder")
        files.sort(key=lambda each: (each.parent, len(each.name), each.name))
        pairs = [
            [f.split("=", 1) for f in each.parent.relative_to(path).parts if "=" in f]
            for each in files
        ]
        texts = {
            key
            for own in pairs
            for key, value in own
            if not re.fullmatch(rf"0|-?[1-9]\d{{0,17}}|{NO_PARTITION}", value)
        }

        def typed(key: str, value: str) -> int | str | None:
            return None if value == NO_PARTITION else unquote(value) if key in texts else int(value)

        return [
            cls(file, {unquote(key): typed(key, value) for key, value in own}, len(files) == 1)
            for file, own in zip(files, pairs, strict=True)
        ]

    def open(self, source: Any = None) -> Any:
        from pyarrow import parquet

        # In nanoseconds, the year 9999 would overflow.
        return parquet.ParquetFile(
            source or str(getattr(self.path, "path", self.path)),
            filesystem=None if source else getattr(self.path, "fs", None),
            coerce_int96_timestamp_unit="us",
        )

    def completed(self, stored: pa.Table, first_row: int = 0) -> FileTable:
        """Some of its rows, with their partitions and their pandas index as columns."""
        titles = stored.column_names
        columns = list(map(_plain, stored.schema, stored.columns))
        for key, value in self.partitions.items():
            if key not in titles:
                one = pa.nulls(1) if value is None else from_numpy(np.array([value]))
                titles.append(key)
                columns.append(one.take(from_numpy(np.zeros(len(stored), np.int32))))
        index = [title for title in titles if STORED_INDEX.fullmatch(title)]
        described = json.loads((stored.schema.metadata or {}).get(b"pandas", "{}"))
        for level in described.get("index_columns", []):
            if isinstance(level, str):
                index += [level] * (level in titles and level not in index)
            elif self.is_alone and (level["name"], level["start"], level["step"]) != (None, 0, 1):
                rows = first_row + np.arange(len(stored))
                name = str(level["name"] or "__index_level_0__")
                if name not in titles:
                    titles.append(name)
                    columns.append(from_numpy(level["start"] + level["step"] * rows))
                    index.append(name)
        names, notes = name_columns(titles)
        return FileTable(dict(zip(names, columns, strict=True)), tuple(notes), True, tuple(index))


def read_parquet(path: FilePath) -> FileTable:
    parts = Part.all_in(located(path))
    if len(parts) > 1:
        check_room(path, sum(each.path.stat().st_size for each in parts))
    readers, cells, packed = [], 0, 0
    for part in parts:
        data = read_bytes(part.path)
        with parsing(part.path, "Parquet"):
            readers.append(reader := part.open(pa.BufferReader(data)))
            cells += reader.metadata.num_rows * reader.metadata.num_columns
        packed += EXTRA_PACKING * len(data)
    check_unpacked(path, 4 * cells, packed)
    check_room(path, LEAST_CELL_BYTES * cells)
    tables = [_unpacked(*each, packed) for each in zip(parts, readers, strict=True)]
    if not tables[0].columns:
        raise FormatError(path, "there are no columns")
    return joined(path, parts, tables)


def joined(path: FilePath, parts: list[Part], tables: list[FileTable]) -> FileTable:
    """The rows of each of `parts`, in turn."""
    first = tables[0]
    for part, table in zip(parts, tables, strict=True):
        if table.columns.keys() != first.columns.keys():
            cause = f"its columns are {list(table.columns)}"
            raise FormatError(part.path, f"{cause}, but other files have {list(first.columns)}")
    with parsing(path, "a set of Parquet files with matching columns"):
        arrow = [each.arrow for each in tables]
        whole = pa.concat_tables(arrow, promote_options="permissive") if arrow[1:] else arrow[0]
    return FileTable(
        {name: whole[name] for name in first.columns}, first.notes, True, first.row_names
    )


def _unpacked(part: Part, reader: Any, packed: int) -> FileTable:
    with parsing(part.path, "Parquet"):
        batches, size = [], 0
        for batch in reader.iter_batches():
            check_unpacked(part.path, size := size + batch.nbytes, packed)
            batches.append(batch)
        table = pa.Table.from_batches(batches, reader.schema_arrow)
        table.validate(full=True)
        return part.completed(table)


def _plain(field: pa.Field, column: pa.ChunkedArray) -> Any:
    """As text, where what is stored means nothing without its type: periods, intervals, UUIDs."""
    if "_view" in str(field.type):  # As Polars writes text. Few of Arrow's functions take it.
        return column.cast(_without_views(field.type))
    if isinstance(field.type, pa.BaseExtensionType):
        name, details = (
            field.type.extension_name,
            getattr(field.type, "__arrow_ext_serialize__", bytes)(),
        )
        stored = pa.chunked_array(
            [chunk.storage for chunk in column.chunks], field.type.storage_type
        )
    else:
        notes, stored = field.metadata or {}, column
        name = notes.get(b"ARROW:extension:name", b"").decode()
        details = notes.get(b"ARROW:extension:metadata", b"")
    if name not in ("pandas.period", "pandas.interval", "arrow.uuid"):
        return column
    import pandas as pd

    about, cells = json.loads(details or "{}"), stored.to_pylist()

    def spell(cell: Any) -> str:
        if name == "pandas.period":
            return str(pd.Period(ordinal=cell, freq=about["freq"]))
        return str(
            UUID(bytes=cell)
            if name == "arrow.uuid"
            else pd.Interval(**cell, closed=about["closed"])
        )

    spelled = from_strings(
        ["" if cell is None else spell(cell) for cell in cells],
        np.array([c is not None for c in cells], bool),
    )
    return spelled.dictionary_encode() if name == "pandas.interval" else spelled


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_without_views(kind.value_type))
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(
        kind, kind
    )
