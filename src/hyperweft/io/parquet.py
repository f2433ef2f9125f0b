"""Tables in Parquet files, or in folders of them. Columns keep their types."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from hyperweft.basics.errors import FormatError
from hyperweft.io.delimited import name_columns
from hyperweft.io.files import FilePath, check_room, parsing, read_bytes
from hyperweft.io.limits import check_unpacked
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable

STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# A cell may take less than a bit on disk, so Parquet is allowed to unpack further than the rest.
EXTRA_PACKING = 20
LEAST_CELL_BYTES = 8


def read_parquet(path: FilePath, options: ReadOptions) -> FileTable:
    from pyarrow import parquet

    files = parquet_files(Path(path))
    if len(files) > 1:
        check_room(path, sum(each.stat().st_size for each in files))
    readers, cells, packed = {}, 0, 0
    for file in files:
        data = read_bytes(file)
        with parsing(file, "Parquet"):
            reader = readers[file] = parquet.ParquetFile(pa.BufferReader(data))
            cells += reader.metadata.num_rows * reader.metadata.num_columns
            check_same_columns(
                file, reader.schema_arrow.names, readers[files[0]].schema_arrow.names
            )
        packed += EXTRA_PACKING * len(data)
    check_unpacked(path, 4 * cells, packed)
    check_room(path, LEAST_CELL_BYTES * cells)

    tables = [_unpacked(file, reader, packed) for file, reader in readers.items()]
    with parsing(path, "a set of Parquet files with matching columns"):
        table = pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    names, notes = name_columns(table.column_names)
    if not names:
        raise FormatError(path, "there are no columns")
    notes += partition_notes(Path(path), files)
    columns = dict(zip(names, table.columns, strict=True))
    return FileTable(columns, tuple(notes), True, tuple(filter(STORED_INDEX.fullmatch, names)))


def parquet_files(path: Path) -> list[Path]:
    """A file, or those under a folder, with part-2 before part-10."""
    if not path.is_dir():
        return [path]
    # As in Arrow and Spark, names that start with a dot or an underscore are not data.
    files = [
        each
        for each in path.rglob("*")
        if not each.is_dir() and all(part[0] not in "._" for part in each.relative_to(path).parts)
    ]
    if not files:
        raise FormatError(path, "there are no Parquet files in this folder")
    return sorted(files, key=lambda each: (each.parent, len(each.name), each.name))


def partition_notes(path: Path, files: list[Path]) -> tuple[str, ...]:
    folder = str(files[0].relative_to(path).parent)
    return (f"Did not read the names of folders, such as {folder!r}, as columns.",) * (
        "=" in folder
    )


def check_same_columns(file: Path, columns: list[str], others: list[str]) -> None:
    if set(columns) != set(others):
        raise FormatError(file, f"its columns are {columns}, but other files have {others}")


def _unpacked(file: Path, reader: Any, packed: int) -> pa.Table:
    with parsing(file, "Parquet"):
        batches, size = [], 0
        for batch in reader.iter_batches():
            check_unpacked(file, size := size + batch.nbytes, packed)
            batches.append(batch)
        table = pa.Table.from_batches(batches, reader.schema_arrow)
        table.validate(full=True)
        return table
