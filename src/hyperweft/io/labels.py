"""Files of labels: `vertex,label` lines, one label a line, or a table of results."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hyperweft.basics.errors import FormatError
from hyperweft.io.delimited import parse_delimited
from hyperweft.io.files import FilePath, extension, read_text
from hyperweft.io.formats import read_table
from hyperweft.io.hif import load_json
from hyperweft.io.layout import SEPARATORS, find_layout
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import filled_text
from hyperweft.tables.arrow import from_strings

VERTEX_TITLES = ("vertex", "id", "node", "row", "item", "name")
LABEL_TITLES = ("label", "cluster", "labels", "class", "truth", "target", "category")
INTEGER = re.compile(r"-?\d+")


@dataclass(frozen=True)
class LabelFile:
    """Text cells; an empty label is unknown. `vertices` is `None` for one label a line."""

    vertices: pa.Array | None
    labels: pa.Array


def read_labels(path: FilePath, ids: np.ndarray, id_column: str | None = None) -> LabelFile:
    """The data's vertex `ids` help to tell a header from a row, and two columns from one."""
    if extension(path) == ".json":
        return _choose(path, _json_columns(path), id_column, ids)
    if extension(path) == ".parquet":
        columns = {name: filled_text(each) for name, each in read_table(path).columns.items()}
        return _choose(path, columns, id_column, ids)
    if extension(path) == ".xlsx":
        table = read_table(path, ReadOptions(header=False))
        return _from_rows(path, list(table.columns.values()), id_column, ids)

    text = read_text(path).removesuffix("\n")
    lines = [line.strip() for line in text.split("\n")]
    sample = [line for line in lines[:1000] if line]
    if not any(lines):
        raise FormatError(path, "the file is empty")
    if 2 * sum(any(mark in line for mark in SEPARATORS) for line in sample) <= len(sample):
        firsts = [line.split()[0] for line in sample if " " in line]
        if 2 * len(set(firsts)) <= len(sample) or firsts[-1] not in set(map(str, ids.tolist())):
            return _one_a_line(path, [line.rstrip(SEPARATORS).strip('"') for line in lines])
        text = "\n".join("\t".join([*line.split(None, 1), "", ""][:2]) for line in lines)
    # Titles are skipped here, since the table below is parsed as if it had no header.
    first = find_layout(path, text, header=True).first
    if any(cell.strip().casefold() in VERTEX_TITLES + LABEL_TITLES for cell in first.cells):
        text = "\n" * (first.line - 1) + text.split("\n", first.line - 1)[-1]
    table = parse_delimited(path, text, header=False)
    return _from_rows(path, list(table.columns.values()), id_column, ids)


def _one_a_line(path: FilePath, labels: list[str]) -> LabelFile:
    if labels[0].casefold() in LABEL_TITLES and labels.count(labels[0]) == 1:
        del labels[0]
    elif (
        sum(map(bool, labels)) > 3
        and not INTEGER.fullmatch(labels[0] or "0")
        and all(INTEGER.fullmatch(label) for label in labels[1:] if label)
    ):
        cause = f"{labels[0][:40]!r} looks like a title above numbers; delete it"
        raise FormatError(path, cause, 1)
    return LabelFile(None, from_strings(labels))


def _from_rows(
    path: FilePath, columns: list[pa.Array], id_column: str | None, ids: np.ndarray
) -> LabelFile:
    """From columns whose first row may or may not be a header."""
    titles = [column[0].as_py() for column in columns]
    if len(columns) == 1:
        return _one_a_line(path, columns[0].to_pylist())
    if len(columns) == 2:
        named = titles[0].casefold() in (*VERTEX_TITLES, str(id_column).casefold())
        named |= titles[1].casefold() in LABEL_TITLES
        if ids.dtype == object:
            header = named and titles[0] not in map(str, ids.tolist())
        else:
            header = not INTEGER.fullmatch(titles[0])
        if not header:
            return LabelFile(*columns)
    # Where titles repeat, the first column wins.
    titled = {title: columns[titles.index(title)][1:] for title in titles}
    return _choose(path, titled, id_column, ids)


def _choose(
    path: FilePath, columns: dict[str, pa.Array], id_column: str | None, ids: np.ndarray
) -> LabelFile:
    """The labels in a table, and their vertices unless it simply has a row for each."""
    names = list(columns)
    by_title = {name.casefold(): name for name in reversed(names)}
    label = _result_column(names)
    label = label or next((by_title[each] for each in LABEL_TITLES if each in by_title), None)
    if label is None and len(names) not in (1, 2):
        raise FormatError(path, "of its several columns, none is headed 'label'")
    label = label or names[-1]
    if names[0].casefold() == "vertex" or id_column is None or id_column.casefold() not in by_title:
        vertex = next((name for name in names if name != label), None)
    else:
        vertex = by_title[id_column.casefold()]
    # A table of results has the data's own columns, which need not name the rows.
    unnamed = vertex is None or (
        len(names) > 2
        and vertex.casefold() not in ("vertex", str(id_column).casefold())
        and len(columns[label]) == len(ids)
        and set(columns[vertex].to_pylist()) != set(map(str, ids.tolist()))
    )
    return LabelFile(None if vertex is None or unnamed else columns[vertex], columns[label])


def _result_column(names: list[str]) -> str | None:
    """The column that `cluster` or `label` added, under whatever name was free."""
    ending = " ".join(re.sub(r"_\d+$", "", name) for name in names[-3:])
    if ending == "label confidence known":
        return names[-3]
    return names[-1] if ending.endswith(" cluster") and names[1:2] != ["label"] else None


def _json_columns(path: FilePath) -> dict[str, pa.Array]:
    rows = load_json(path)
    if isinstance(rows, dict):
        rows = [{"vertex": vertex, "label": label} for vertex, label in rows.items()]
    if not (rows and isinstance(rows, list) and all(isinstance(r, dict) and r for r in rows)):
        raise FormatError(path, "give an object that maps vertices to labels, or a list of rows")
    return {
        name: from_strings(["" if row.get(name) is None else str(row[name]) for row in rows])
        for name in rows[0]
    }
