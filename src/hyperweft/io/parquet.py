"""Tables in Parquet files. Columns keep their types."""

import re

import pyarrow as pa

from hyperweft.basics.errors import FormatError
from hyperweft.io.delimited import name_columns
from hyperweft.io.files import FilePath, parsing, read_bytes
from hyperweft.io.limits import check_unpacked
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable

PANDAS_INDEX = re.compile(r"__index_level_\d+__")
# A cell may take less than a bit on disk, so Parquet is allowed to unpack further than the rest.
EXTRA_PACKING = 20


def read_parquet(path: FilePath, options: ReadOptions) -> FileTable:
    from pyarrow import parquet

    data = read_bytes(path)
    with parsing(path, "Parquet"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        cells = file.metadata.num_rows * file.metadata.num_columns
        check_unpacked(path, 4 * cells, EXTRA_PACKING * len(data))
        batches, size = [], 0
        for batch in file.iter_batches():
            check_unpacked(path, size := size + batch.nbytes, EXTRA_PACKING * len(data))
            batches.append(batch)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        names, notes = name_columns(table.column_names)
    if not names:
        raise FormatError(path, "there are no columns")
    columns = dict(zip(names, table.columns, strict=True))
    return FileTable(columns, tuple(notes), True, tuple(filter(PANDAS_INDEX.fullmatch, names)))
