"""Files of labels: `vertex,label` lines, or one label a line for the vertices 0, 1, ..."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hyperweft.basics.errors import FormatError
from hyperweft.io.delimited import parse_delimited
from hyperweft.io.files import FilePath, read_text
from hyperweft.io.layout import SEPARATORS
from hyperweft.tables.arrow import from_strings

VERTEX_TITLES = {"vertex", "id", "node", "row", "item", "name"}
LABEL_TITLES = {"label", "labels", "class", "cluster", "truth", "target", "category"}
INTEGER = re.compile(r"-?\d+")


@dataclass(frozen=True)
class LabelFile:
    """Text cells; an empty label is unknown. `vertices` is `None` for one label a line."""

    vertices: pa.Array | None
    labels: pa.Array


def read_labels(path: FilePath, ids: np.ndarray) -> LabelFile:
    """The data's vertex `ids` help to tell a header from a row, and two columns from one."""
    text = read_text(path).removesuffix("\n")
    lines = [line.strip() for line in text.split("\n")]
    sample = [line for line in lines[:1000] if line]
    if not sample:
        raise FormatError(path, "the file is empty")
    if 2 * sum(any(mark in line for mark in SEPARATORS) for line in sample) > len(sample):
        return _pairs(path, text, ids)
    firsts = [line.split()[0] for line in sample if " " in line]
    if 2 * len(set(firsts)) > len(sample) and firsts[-1] in set(map(str, ids.tolist())):
        return _pairs(path, "\n".join(re.sub(" +", "\t", line, count=1) for line in lines), ids)

    labels = [line.rstrip(SEPARATORS).strip('"') for line in lines]
    if labels[0].casefold() in LABEL_TITLES and labels.count(labels[0]) == 1:
        del labels[0]
    elif (
        len(sample) > 3
        and not INTEGER.fullmatch(labels[0] or "0")
        and all(INTEGER.fullmatch(label) for label in labels[1:] if label)
    ):
        raise FormatError(
            path, f"{labels[0][:40]!r} looks like a title above numbers; delete it", 1
        )
    return LabelFile(None, from_strings(labels))


def _pairs(path: FilePath, text: str, ids: np.ndarray) -> LabelFile:
    columns = list(parse_delimited(path, text, header=False).columns.values())
    if len(columns) < 2:
        raise FormatError(path, "there are no labels beside the vertices")
    titles = [column[0].as_py().casefold() for column in columns]
    first = columns[0][0].as_py()
    named = titles[0] in VERTEX_TITLES or titles[1] in LABEL_TITLES
    if ids.dtype == object:
        header = named and first not in ids.tolist()
    else:
        header = not INTEGER.fullmatch(first)
    chosen = next((i for i in range(1, len(titles)) if header and titles[i] in LABEL_TITLES), None)
    if chosen is None and len(columns) > 2:
        raise FormatError(path, "of its several columns, none is headed 'label'")
    return LabelFile(columns[0][int(header) :], columns[chosen or 1][int(header) :])
