"""Result tables, as CSV, TSV, JSON, Parquet or a workbook."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, zip_longest
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_strings, text_bytes, to_numpy
from hyperweft.basics.checks import listing
from hyperweft.basics.errors import FormatError
from hyperweft.basics.threads import in_order
from hyperweft.io.files import FilePath, extension, writing
from hyperweft.io.formulas import disarm, may_hold_formulas
from hyperweft.io.json_text import NEXT_ITEM, json_cells, json_objects, write_list
from hyperweft.io.spreadsheet import Sheets, write_workbook
from hyperweft.io.table import FileTable, as_text
from hyperweft.tables.text import holds_any

Columns = Mapping[str, Any] | FileTable | Iterator[FileTable]
"""Named NumPy or Arrow arrays of one length, or a table; or, for a large one, runs of its rows."""

BATCH_ROWS = 2**16
ROW_GROUP_ROWS = 2**20


def write_table(columns: Columns, path: FilePath, sheets: Sheets | None = None) -> None:
    """Replace `path` whole or not at all, in the format that its extension names.

    A workbook gets the further `sheets` too.
    """
    write = table_writer(path)
    with writing(path) as stream:
        (partial(_write_sheets, sheets=sheets) if is_workbook(path) else write)(columns, stream)


def is_workbook(path: FilePath | None) -> bool:
    return path is not None and extension(path) == ".xlsx"


def table_writer(path: FilePath) -> Callable[[Columns, Any], None]:
    if extension(path) not in WRITERS:
        cause = f"an output file must end in {listing(filter(None, WRITERS))}"
        raise FormatError(path, cause)
    return WRITERS[extension(path)]


def write_csv(columns: Columns, stream: IO[bytes], separator: str = ",") -> None:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    _, batches, heading = _batches(columns, BATCH_ROWS)
    for row in heading:
        stream.write(
            f"{separator.join(_cells(from_strings(row), separator).to_pylist())}\n".encode()
        )
    comma, newline, nothing = from_strings([separator, "\n", ""])

    def lines(batch: pa.RecordBatch) -> np.ndarray:
        cells = [_cells(each, separator).fill_null(nothing) for each in batch.columns]
        cells[-1] = pc.binary_join_element_wise(cells[-1], newline, nothing)
        return text_bytes(pc.binary_join_element_wise(*cells, comma))

    stream.writelines(each.data for each in in_order(lines, batches))


def _cells(column: pa.Array, separator: str) -> pa.Array:
    texts = as_text(column)
    if pa.types.is_primitive(column.type):
        return texts
    # Semicolons and tabs too: a spreadsheet may split there, and find a formula after one.
    marks = f'"\r\n\t;{separator}'
    if not holds_any(texts, marks) and not may_hold_formulas(texts):
        return texts
    encoded = texts.dictionary_encode()
    texts = disarm(encoded.dictionary)
    special = pc.match_substring_regex(texts, f"[{marks}]")
    if to_numpy(special).any():
        quote, nothing = from_strings(['"', ""])
        doubled = pc.replace_substring(texts, '"', '""')
        quoted = pc.binary_join_element_wise(quote, doubled, quote, nothing)
        texts = pc.if_else(special, quoted, texts)
    return texts.take(encoded.indices)


def _write_json(columns: Columns, stream: IO[bytes]) -> None:
    """A list with an object for each row."""

    def records(batch: pa.RecordBatch) -> pa.Array:
        cells = (json_cells(each).fill_null(from_strings(["null"])[0]) for each in batch.columns)
        return json_objects(dict(zip(batch.column_names, cells, strict=True)), NEXT_ITEM)

    stream.write(b"[")
    has_rows = write_list(in_order(records, _batches(columns, BATCH_ROWS)[1]), stream)
    stream.write(b"\n]\n" if has_rows else b"]\n")


def _write_sheets(columns: Columns, stream: IO[bytes], sheets: Sheets | None = None) -> None:
    _, batches, heading = _batches(columns, BATCH_ROWS)
    write_workbook(heading, batches, sheets or {}, stream)


def write_parquet(columns: Columns, stream: IO[bytes]) -> None:
    from pyarrow import parquet

    schema, batches, _ = _batches(columns, ROW_GROUP_ROWS)
    with parquet.ParquetWriter(stream, schema) as writer:
        for batch in batches:
            writer.write(batch if batch.schema == schema else batch.cast(schema))


def _batches(
    columns: Columns, rows: int
) -> tuple[pa.Schema, Iterator[pa.RecordBatch], list[tuple[str, ...]]]:
    """Also the rows of the header, as a file had them."""
    columns = FileTable(dict(columns)) if isinstance(columns, Mapping) else columns
    runs = iter([columns]) if isinstance(columns, FileTable) else columns
    first = next(runs)
    tables = chain([opening := first.arrow], (each.arrow for each in runs))
    cells = (first.heading.get(name, [name]) for name in first.columns)
    heading = list(zip_longest(*cells, fillvalue=""))
    return opening.schema, (b for table in tables for b in table.to_batches(rows)), heading


WRITERS: dict[str, Callable[[Columns, Any], None]] = {
    "": write_csv,
    ".csv": write_csv,
    ".tsv": partial(write_csv, separator="\t"),
    ".json": _write_json,
    ".parquet": write_parquet,
    ".xlsx": _write_sheets,
}
