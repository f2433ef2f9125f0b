"""Results as an Excel workbook. Text is written as text, so no cell is ever a formula."""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.errors import InputError
from hyperweft.basics.signals import Scratch
from hyperweft.io.table import as_text
from hyperweft.tables.text import is_text, matches

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 2**20, 2**14, 2**15 - 1
# What a spreadsheet keeps as it is: up to 15 digits, with no zero in front.
EXACT_NUMBER = r"^(-?(0|[1-9]\d*)(\.\d+)?)?$"
TOO_PRECISE = r"(\d\.?){16}"
WIDEST = 45


@dataclass(frozen=True)
class Styled:
    """A value with XlsxWriter's format properties."""

    value: Any
    style: Mapping[str, Any]


Sheets = Mapping[str, Sequence[Sequence[Any]]]
"""The rows of some further sheets, by name. The first row is a header."""


def check_fits_sheet(rows: int, columns: Mapping[str, Any], spare_columns: int = 0) -> None:
    """`rows` counts the header too."""
    advice = "write .csv or .parquet"
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (len(columns) + spare_columns, MAX_COLUMNS, "columns"),
    ):
        if count > limit:
            raise InputError(
                f"a sheet holds {limit:,} {what}, and the result has {count:,}; {advice}"
            )
    for name, cells in columns.items():
        if hasattr(cells, "type") and is_text(cells) and cells.nbytes > MAX_CHARACTERS:
            _check_length(name, pc.max(pc.utf8_length(cells)).as_py() or 0)


def write_workbook(
    heading: Sequence[Sequence[str]],
    batches: Iterator[pa.RecordBatch],
    sheets: Sheets,
    stream: IO[bytes],
) -> None:
    """The sheet "Results" has the rows of the `heading` and of the `batches`."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()
    with TemporaryDirectory(prefix="hyperweft-") as folder:
        scratch = Scratch(folder)
        options = {"constant_memory": True, "tmpdir": scratch.path, "use_zip64": True}
        book = xlsxwriter.Workbook(packed, options | {"default_date_format": "yyyy-mm-dd"})
        rows = (row for batch in batches for row in _rows(batch))
        _fill(book, "Results", heading, rows, filtered=True)
        for name, (titles, *others) in sheets.items():
            _fill(book, name, [titles], others)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    stream.write(packed.getbuffer())


def _fill(
    book: Any,
    name: str,
    heading: Sequence[Sequence[Any]],
    rows: Iterable[Sequence[Any]],
    filtered: bool = False,
) -> None:
    sheet, formats = book.add_worksheet(name), {}

    def format_of(style: Mapping[str, Any]) -> Any:
        if (key := tuple(style.items())) not in formats:
            formats[key] = book.add_format(dict(style))
        return formats[key]

    writers: dict[type, Callable[..., Any]] = {
        str: sheet.write_string,
        int: sheet.write_number,
        float: sheet.write_number,
        bool: sheet.write_boolean,
    }
    bold = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"}
    titles = ([Styled(cell or None, bold) for cell in row] for row in heading)
    widths, number = [9] * len(heading[0]), 0
    for number, row in enumerate(chain(titles, rows)):
        if number >= MAX_ROWS or len(row) > MAX_COLUMNS:
            check_fits_sheet(number + 1, dict.fromkeys(map(str, range(len(row)))))
        for place, cell in enumerate(row):
            value, style = (
                (cell.value, format_of(cell.style)) if type(cell) is Styled else (cell, None)
            )
            if value is None or value == "" or (type(value) is float and not math.isfinite(value)):
                continue
            if isinstance(value, date):
                sheet.write_datetime(number, place, value, style)
            elif type(value) is str and value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would take it for markup of its own.
                sheet.write_rich_string(number, place, value[:1], value[1:2], value[2:])
            elif writers[type(value)](number, place, value, style):
                _check_length(heading[0][place], len(value))
            if number < 200:
                widths[place] = max(
                    widths[place], len(f"{value:.6g}" if type(value) is float else str(value)) + 2
                )
    for place, width in enumerate(widths):
        sheet.set_column(place, place, min(width, WIDEST if len(widths) > 1 else 3 * WIDEST))
    sheet.freeze_panes(len(heading), 0)
    if filtered:
        sheet.autofilter(len(heading) - 1, 0, number, len(widths) - 1)


def _rows(batch: pa.RecordBatch) -> Iterator[Sequence[Any]]:
    return zip(*map(_values, batch.columns), strict=True)


def _values(column: pa.Array) -> list[Any]:
    """Numbers as numbers only if the whole column can be, so that no code loses a digit."""
    kind = column.type
    if pa.types.is_boolean(kind):
        return column.to_pylist()
    texts = as_text(column)
    if pa.types.is_floating(kind) and not matches(texts.drop_null(), r"(?i)inf|^-?\d{16}").any():
        return column.cast(pa.float64()).to_pylist()
    if pa.types.is_date(kind) and not matches(texts.drop_null(), "^(-|0|1[0-8])").any():
        return column.to_pylist()  # Excel has no day before 1900.
    filled = texts.drop_null()
    if matches(filled, EXACT_NUMBER).all() and not matches(filled, TOO_PRECISE).any():
        return [float(each) if each else None for each in texts.to_pylist()]
    return texts.to_pylist()


def _check_length(name: Any, length: int) -> None:
    if length > MAX_CHARACTERS:
        raise InputError(
            f"a cell of a sheet holds {MAX_CHARACTERS:,} characters, and the column {name!r} has "
            f"one of {length:,}; write .csv or .parquet"
        )
