"""An input file with the labels that go with it, and the way back from results to its rows."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc

from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import locate
from hyperweft.io.files import FilePath
from hyperweft.io.formats import format_name, hypergraph_in, is_table, naming, read_table
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.labels import LabelFile, read_labels
from hyperweft.io.memberships import membership_columns
from hyperweft.io.options import ReadOptions
from hyperweft.io.shape import cut, reinterpret
from hyperweft.io.table import FileTable, filled_text, free_name, is_filled
from hyperweft.tables.arrow import from_numpy, from_strings, to_numpy
from hyperweft.tables.categories import Categories, categorise, merge_notes
from hyperweft.tables.frames import find_column
from hyperweft.tables.text import PLACEHOLDER, matches


@dataclass(frozen=True)
class Dataset:
    """A hypergraph, and labels held out of it.

    Attributes:
        table: The table whose rows are the vertices, if there is one.
        labels: For each name given to `load`, a label or `None` for each vertex.
        rows: For each vertex, its row in a matrix that has a row for every vertex of the file.
        n_rows: The rows of such a matrix: the vertices before any were left out.
    """

    hypergraph: Hypergraph
    table: FileTable | None
    labels: Mapping[str, np.ndarray]
    rows: np.ndarray
    n_rows: int = 0
    options: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def load(
        cls,
        path: FilePath,
        labels: Mapping[str, str | Path | None],
        options: ReadOptions | None = None,
        *,
        n_vertices: int | None = None,
        base: int | None = None,
    ) -> Self:
        """Each of `labels` is a file's `Path`, a column's name, or `None` for not given.

        A name that is no column but is a file means the file. Only the labels called "truth"
        may name vertices that the data lacks, and only they must not be empty.

        Args:
            n_vertices: The rows of a matrix of features, which declare vertices as the lines
                of a file with one label a line do.
            base: The vertex that the first such row or line stands for: 0, or 1 in hMETIS.
        """
        options = options or ReadOptions()
        if base is None:
            base = int(format_name(path, options.format) == "hgr" and not options.dual)
        with naming(path):
            table = read_table(path, options) if is_table(path, options) else None
            sources = label_sources(table.columns if table else None, labels)
            held_out = [each for each in sources.values() if isinstance(each, str)]
            h = reinterpret(hypergraph_in(path, table, options, held_out), options)
            files = {
                name: read_labels(each, h.vertices, options.id)
                if isinstance(each, Path)
                else column_labels(table, each, options)
                for name, each in sources.items()
            }
            if table is None or options.dual or membership_columns(table, options):
                table, numbering = None, Numbering(base, _sets_order(path, options))
            else:
                numbering = Numbering(None, True)
            if n_vertices is not None:
                h = numbering.declare(h, n_vertices, "a matrix of features")
        return cls.labelled(path, h, table, numbering, sources, files, options)

    @classmethod
    def labelled(
        cls,
        path: FilePath,
        h: Hypergraph,
        table: FileTable | None,
        numbering: "Numbering",
        sources: Mapping[str, str | Path],
        files: Mapping[str, LabelFile],
        options: ReadOptions,
    ) -> Self:
        """Match the labels in `files`, which were read from `sources`, to the vertices."""
        origins = {name: each if isinstance(each, Path) else path for name, each in sources.items()}
        for name, file in files.items():
            if file.vertices is None:
                with naming(origins[name]):
                    h = numbering.declare(h, numbering.count(file, h), "one label a line")
        found, notes, rows = {}, h.notes, numbering.rows(h)
        for name, file in files.items():
            categories = categorise(file.labels, options.keep_case)
            notes += merge_notes(str(sources[name]), categories)
            with naming(origins[name]):
                if name == "truth" and not categories.values:
                    raise InputError(f"there is no label in {str(sources[name])!r}")
                if name != "truth":
                    notes += _placeholder_notes(sources[name], categories)
                cells = categories.cells()
                found[name] = _place(file, cells, h, rows, table, strict=name != "truth")

        with naming(path):
            h, kept = cut(replace(h, notes=notes), options)
        if table is not None and len(kept) < len(rows):
            columns = {name: each.take(from_numpy(kept)) for name, each in table.columns.items()}
            table = replace(table, columns=columns)
        found = {name: each[kept] for name, each in found.items()}
        return cls(h, table, found, rows[kept], len(rows), options)

    @property
    def is_table(self) -> bool:
        return self.table is not None

    def with_results(self, results: Mapping[str, Any]) -> Any:
        """The table's own columns, or the vertex ids, and then the results under free names."""
        own = self.table.columns if self.table else {"vertex": self.hypergraph.vertices}
        return beside(own, results)


def beside(own: Mapping[str, Any], results: Mapping[str, Any]) -> dict[str, Any]:
    columns = dict(own)
    for wanted, values in results.items():
        name = free_name(wanted, {each.casefold() for each in columns})
        columns[name] = from_numpy(values) if isinstance(values, np.ndarray) else values
    return columns


@dataclass(frozen=True)
class Numbering:
    """Which vertex line i of a file stands for: the id `base` + i, or else simply the i-th.

    Attributes:
        base: `None` for the rows of a table.
        is_ordered: Whether the input puts its vertices in an order of its own.
    """

    base: int | None
    is_ordered: bool

    def count(self, file: LabelFile, h: Hypergraph) -> int:
        """The labels in a file. Blank lines after an unbroken list are not unknown labels."""
        filled = is_filled(file.labels)
        count = int(np.count_nonzero(filled))
        if not filled[:count].all():
            return len(filled)
        lowest = h.vertices.min() if h.vertices.dtype != object and h.n_vertices else 0
        # Where ids run from 1, a stray blank line would pass for a label and shift all the others.
        short = self._ids_fit(h, len(filled)) and not self._ids_fit(h, count)
        return len(filled) if short and (lowest == self.base or len(filled) > count + 1) else count

    def declare(self, h: Hypergraph, count: int, what: str) -> Hypergraph:
        """With the vertices that `count` lines stand for, whether or not they are in edges."""
        if self.base is not None and self._ids_fit(h, count):
            ids = range(self.base, self.base + count)
            return h if count == h.n_vertices else h.with_vertices(ids)
        if self.base is None or self.is_ordered:
            return h
        outside = h.vertices[locate(self.base + np.arange(count), h.vertices) < 0].tolist()[-1]
        advice = "say --base 1" if (self.base, outside) == (0, count) else "use vertex,label lines"
        raise InputError(
            f"{what} stands for the vertices {self.base} to {self.base + count - 1}, but the "
            f"data has the vertex {outside!r}; {advice}"
        )

    def rows(self, h: Hypergraph) -> np.ndarray:
        if self.base is not None and self._ids_fit(h, h.n_vertices):
            return h.vertices - self.base
        return np.arange(h.n_vertices)

    def _ids_fit(self, h: Hypergraph, count: int) -> bool:
        if self.base is None or h.vertices.dtype == object:
            return False
        return bool(((h.vertices >= self.base) & (h.vertices < self.base + count)).all())


def _sets_order(path: FilePath, options: ReadOptions) -> bool:
    return format_name(path, options.format) in ("json", "hif", "hgr", "mtx", "npz")


def label_sources(
    columns: Collection[str] | None, labels: Mapping[str, str | Path | None]
) -> dict[str, str | Path]:
    """The file or the column that each of the given labels comes from."""
    return {name: _source(columns, each) for name, each in labels.items() if each}


def _source(columns: Collection[str] | None, given: str | Path) -> str | Path:
    if isinstance(given, Path):
        return given
    try:
        if columns is None:
            raise InputError(f"there is no file {given!r}, and only a table has columns")
        return str(find_column(columns, given))
    except InputError:
        if Path(given).exists():
            return Path(given)
        raise


def column_labels(table: FileTable | None, name: str, options: ReadOptions) -> LabelFile:
    """In a table of memberships, a row's label belongs to its vertex."""
    assert table is not None
    labels = filled_text(table.columns[name])
    if parts := membership_columns(table, options):
        vertices = filled_text(table.columns[parts["edge" if options.dual else "vertex"]])
        named = from_numpy(is_filled(vertices))
        return LabelFile(vertices.filter(named), labels.filter(named))
    if options.dual:
        raise InputError(f"the column {name!r} labels rows, but --dual makes the rows edges")
    return LabelFile(None, labels)


def _placeholder_notes(source: str | Path, labels: Categories) -> tuple[str, ...]:
    """`N/A` may be a class. But if it is most of a column that has no gap, it stands for one."""
    marked = matches(from_strings(list(map(str, labels.values))), PLACEHOLDER)
    if "+" in labels.values:
        marked = marked & [each != "-" for each in labels.values]
    if not marked.any():
        return ()
    words = [labels.values[code] for code in np.flatnonzero(marked)]
    count = np.count_nonzero(np.append(marked, False)[labels.codes])
    where = f"{listing(words)} in {counted(count, 'row')} of {str(source)!r}"
    answers = {each.casefold() for each in words} <= {"none", "nil"}
    is_full = isinstance(source, str) and labels.codes.min() >= 0
    if is_full and 2 * count > len(labels.codes) and not answers:
        raise InputError(
            f"there is nothing to fill, as only an empty cell is unknown; empty the cells with "
            f"{where}, or rename that value if it is a class"
        )
    return (f"Took {where} as a label; only an empty cell is unknown.",)


def _id_advice(table: FileTable | None, vertex: Any) -> str:
    """Point to the column that holds a name which is no vertex's."""
    for name, cells in table.columns.items() if table else ():
        texts = filled_text(cells)
        holds = to_numpy(pc.equal(texts, from_strings([str(vertex)])[0])).any()
        if holds and len(pc.unique(texts)) == len(texts):
            return f"; to name the rows by the column that holds it, add --id {shlex.quote(name)}"
    return ""


def _place(
    file: LabelFile,
    cells: np.ndarray,
    h: Hypergraph,
    rows: np.ndarray,
    table: FileTable | None,
    strict: bool,
) -> np.ndarray:
    """A file's labels in the order of the vertices."""
    n, given = h.n_vertices, np.not_equal(cells, np.array(None))
    if file.vertices is None:
        if len(cells) < n or given[n:].any():
            cause = f"there are {counted(len(cells), 'label')} for {n:,} vertices"
            raise InputError(f"{cause}; give one a line, or use vertex,label lines")
        return cells[rows]
    ids, cells = parse_ids_like(file.vertices, h.vertices)[given], cells[given]
    positions = locate(h.vertices, ids)
    present = positions >= 0
    if not (present.all() or (present.any() and not strict)):
        stray = ids[~present].tolist()[0]
        raise InputError(f"the data has no vertex {stray!r}{_id_advice(table, stray)}")
    labels = np.full(n, None)
    labels[positions[present]] = cells[present]
    if (clashes := present & (labels[positions] != cells)).any():
        raise InputError(f"vertex {ids[clashes].tolist()[0]!r} has two different labels")
    return labels
