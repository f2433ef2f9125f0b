"""Weka's ARFF tables, dense or sparse."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError
from hyperweft.io.files import FilePath, read_text
from hyperweft.io.grid import split_rows
from hyperweft.io.header import name_columns
from hyperweft.io.limits import check_declared
from hyperweft.io.table import FileTable

QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+["]"""
ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)")
ENTRY = re.compile(rf"(\d+)\s+({QUOTED}|[^,}}\s]+)")


def read_arff(path: FilePath) -> FileTable:
    """Nominal attributes are categories, even if their values are numbers; `?` is missing."""
    text = re.sub(r"(?m)^[ \t]*%.*", "", read_text(path, swell=4))
    opening = re.search(r"(?im)^[ \t]*@data\b", text)
    if opening is None or not (declared := ATTRIBUTE.findall(text[: opening.start()])):
        raise FormatError(path, "an ARFF file has @attribute lines, and then @data")
    if any(kind.lower().startswith("relational") for _, kind in declared):
        raise FormatError(path, "a relational attribute is a table of its own, and cannot be read")
    body = "\n" * text.count("\n", 0, opening.end()) + text[opening.end() :]
    if body.lstrip().startswith("{"):
        check_declared(path, len(declared) * body.count("{") / 100, "hundreds of cells", len(text))
        body = _dense(path, body, [kind for _, kind in declared])
    body = re.sub(f"(?<![^\\s,])(?:{QUOTED})", _as_csv, body)
    grid = split_rows(path, body, "," if "," in body or len(declared) == 1 else "\t")
    for row in np.flatnonzero((grid.filled > 0) & (grid.widths != len(declared)))[:1]:
        cause = f"{counted(grid.widths[row], 'cell')} for {counted(len(declared), 'attribute')}"
        raise FormatError(path, f"this row has {cause}", int(grid.lines[row]))
    names, notes = name_columns([_unquoted(name) for name, _ in declared])
    columns = {}
    for number, (name, (_, kind)) in enumerate(zip(names, declared, strict=True)):
        cells = grid.column(number).filter(from_numpy(grid.filled > 0))
        cells = pc.if_else(
            pc.equal(cells, from_strings(["?"])[0]), pa.nulls(len(cells), cells.type), cells
        )
        columns[name] = cells.dictionary_encode() if kind.startswith("{") else cells
    return FileTable(columns, tuple(notes))


def _dense(path: FilePath, body: str, kinds: list[str]) -> str:
    """What a sparse row leaves out is 0, or the first of a nominal attribute's values."""
    firsts = (re.match(rf"\{{\s*({QUOTED}|[^,}}]*)", kind) for kind in kinds)
    defaults, lines = [first[1] if first else "0" for first in firsts], body.split("\n")
    for number, line in enumerate(lines):
        if line.strip():
            cells = defaults.copy()
            for place, value in ENTRY.findall(line):
                if len(place) > 9 or int(place) >= len(cells):
                    raise FormatError(path, f"there is no attribute {place[:20]}", number + 1)
                cells[int(place)] = value
            lines[number] = ",".join(cells)
    return "\n".join(lines)


def _unquoted(word: str) -> str:
    if not re.fullmatch(QUOTED, word):
        return word
    return re.sub(r"\\(.)", lambda m: {"n": " ", "r": " ", "t": " "}.get(m[1], m[1]), word[1:-1])


def _as_csv(quoted: re.Match[str]) -> str:
    return '"{}"'.format(_unquoted(quoted[0]).replace('"', '""'))
