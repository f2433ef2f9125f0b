"""Files of labels: `vertex,label` lines, one label a line, or a table of results."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.errors import FormatError
from hyperweft.core.ids import locate
from hyperweft.io.delimited import parse_delimited
from hyperweft.io.files import FilePath, extension, read_text
from hyperweft.io.formats import WORKBOOKS, read_table
from hyperweft.io.hif import parse_json
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.layout import SEPARATORS, find_layout, from_line
from hyperweft.io.matching import Keys, Rows
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable, id_texts

VERTEX_TITLES = ("vertex", "id", "node", "row", "item", "name", "index", "")
LABEL_TITLES = ("label", "cluster", "labels", "class", "truth", "target", "category")
INTEGER = re.compile(r"-?\d+(\.0)?")
# What the commands add to a table.
RESULTS = re.compile(
    r"(cluster|cluster_name|label|confidence|known|guess|unfamiliar|low|high|p_.+)(_\d+)?"
)


@dataclass(frozen=True)
class LabelFile:
    """Text cells; an empty label is unknown. There are no `keys` for one label a line."""

    labels: pa.Array
    keys: Keys | None = None

    @property
    def vertices(self) -> pa.Array | None:
        return self.keys.ids if self.keys else None


def read_labels(path: FilePath, data: Rows | np.ndarray) -> LabelFile:
    """The data, or its vertex ids, help to tell a header from a row, and two columns from one."""
    rows = data if isinstance(data, Rows) else Rows(data, np.arange(len(data)))
    kind = extension(path)[1:]
    if kind == "json" and isinstance(mapping := parse_json(path, read_text(path)), dict):
        if not mapping or any(isinstance(each, dict | list) for each in mapping.values()):
            raise FormatError(
                path, "give an object that maps vertices to labels, or a list of rows"
            )
        labels = ["" if each is None else str(each) for each in mapping.values()]
        return LabelFile(from_strings(labels), Keys(from_strings(list(mapping))))
    if kind in ("json", "jsonl", "ndjson", "parquet", "arff"):
        return _of_table(path, read_table(path), rows)
    if kind in WORKBOOKS:
        bare = read_table(path, ReadOptions(header=False))
        return _of_bare(path, bare, rows) or _of_table(path, read_table(path), rows)

    text = read_text(path).removesuffix("\n")
    lines = [line.strip() for line in text.split("\n")]
    sample = [line for line in lines[:1000] if line]
    if not sample and not any(lines):
        raise FormatError(path, "the file is empty")
    if 2 * sum(any(mark in line for mark in SEPARATORS) for line in sample) <= len(sample):
        firsts = [line.split()[0] for line in sample if " " in line]
        if 2 * len(set(firsts)) <= len(sample) or not rows.knows(firsts[-1]):
            return _one_a_line(path, [line.rstrip(SEPARATORS).strip('"') for line in lines])
        text = "\n".join("\t".join([*line.split(None, 1), "", ""][:2]) for line in lines)
    # What follows a vertex parts the cells. Any other mark may part the tags of a label.
    opening = re.match(rf"([^{SEPARATORS}\n]+)([{SEPARATORS}])", text)
    marks = opening[2] if opening and rows.knows(opening[1]) else SEPARATORS
    layout = find_layout(path, text, header=True, marks=marks)
    if layout.width > 2 and len(layout.first.filled) > 2:
        return _of_table(path, parse_delimited(path, text, None, marks), rows)
    if any(_is_title(cell, rows) for cell in layout.first.filled):
        text = from_line(text, layout.first.line)
    bare = parse_delimited(path, text, False, marks)
    found = _of_bare(path, bare, rows)
    return found or _of_table(path, parse_delimited(path, text, True, marks), rows)


def read_ids(path: FilePath, vertices: np.ndarray) -> np.ndarray:
    """Vertices, one a line or in a table's first column. A heading is passed over."""
    if extension(path)[1:] in ("csv", "tsv", *WORKBOOKS):
        cells = id_texts(next(iter(read_table(path, ReadOptions(header=False)).columns.values())))
    else:
        cells = from_strings([line.strip() for line in read_text(path).splitlines()])
    ids = parse_ids_like(from_strings(texts := list(filter(None, cells.to_pylist()))), vertices)
    if len(ids) > 1 and locate(vertices, ids[:1])[0] < 0 and not re.search(r"\d", texts[0]):
        return parse_ids_like(from_strings(texts[1:]), vertices)
    return ids


def _is_title(cell: str, rows: Rows) -> bool:
    return cell.casefold() in VERTEX_TITLES + LABEL_TITLES or rows.column_titled(cell) is not None


def _one_a_line(path: FilePath, labels: list[str]) -> LabelFile:
    if labels[0].casefold() in LABEL_TITLES and labels.count(labels[0]) == 1:
        del labels[0]
    elif (
        sum(map(bool, labels)) > 3
        and re.match(r"(?!NA$|NaN$|nan$|NULL$)[^\W\d]", labels[0])
        and all(INTEGER.fullmatch(label) for label in labels[1:] if label)
    ):
        cause = f"{labels[0][:40]!r} looks like a title above numbers; delete it"
        raise FormatError(path, cause, 1)
    return LabelFile(from_strings(labels))


def _of_bare(path: FilePath, table: FileTable, rows: Rows) -> LabelFile | None:
    """From columns that were read as if they had no header; `None` if they have one."""
    columns = list(table.columns.values())
    if len(columns) == 1:
        return _one_a_line(path, columns[0].to_pylist())
    if len(columns) > 2:
        return None
    (key, *others), (label, *later) = (each[:1000].to_pylist() for each in columns)
    is_named = _is_title(key, rows) or _is_title(label, rows)
    is_odd = bool(others) and rows.knows(others[0]) and label not in later
    if not rows.knows(key) and (is_named or (is_odd and not _are_alike(key, others[0]))):
        return None
    return LabelFile(columns[1], Keys(id_texts(columns[0])))


def _are_alike(one: str, other: str) -> bool:
    """A mistyped id in the first line must not pass for a header."""
    return bool(re.search(r"\d", one)) == bool(re.search(r"\d", other)) and not re.search(
        r"(?i)(id|name|no|number|key)$", one
    )


def _of_table(path: FilePath, table: FileTable, rows: Rows) -> LabelFile:
    """The labels, and what tells their rows: a column of ids, or the data's own columns."""
    names = [name for name in table.columns if name not in table.row_names]
    label = _label_column(names, rows)
    if label is None:
        raise FormatError(path, "of its several columns, none is headed 'label'")
    others = [name for name in names if name != label]
    foreign = [
        name for name in others if not rows.column_titled(name) and not RESULTS.fullmatch(name)
    ]
    titled = [name for name in foreign if name.casefold() in VERTEX_TITLES]
    is_sole = len(others) == 1 and (not table.row_names or rows.column_titled(others[0]))
    if others[:1] == ["vertex"] or is_sole:
        key = others[0]
    else:
        is_joined = any(map(rows.column_titled, others))
        key = next(iter([*titled, *table.row_names, *([] if is_joined else foreign)]), "")
    cells = {n: table.columns[n] for n in others if n != key and not RESULTS.fullmatch(n)}
    labels = id_texts(table.columns[label])
    if not key:
        return LabelFile(labels, Keys(cells=cells) if cells else None)
    is_untitled = key in table.row_names and not any(table.heading.get(key, [key]))
    return LabelFile(
        labels, Keys(id_texts(table.columns[key]), None if is_untitled else key, cells)
    )


def _label_column(names: list[str], rows: Rows) -> str | None:
    """The one that a command added, under whatever name was free; or else the likeliest."""
    if names[:2] == ["vertex", "label"]:
        return "label"
    added = [name for name in names if re.fullmatch(r"(label|cluster)(_\d+)?", name)]
    if new := [name for name in added if not rows.column_titled(name)]:
        return new[-1]
    titles = {name.casefold(): name for name in reversed(names)}
    foreign = [n for n in names if not rows.column_titled(n) and n.casefold() not in VERTEX_TITLES]
    if len(foreign) == 1 and (rows.columns or names[1:] == foreign or names[1:] == ["id"]):
        return foreign[0]
    known = next((titles[each] for each in LABEL_TITLES if each in titles), None)
    return known or (names[-1] if len(names) in (1, 2) else None)
