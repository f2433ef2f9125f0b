"""An input file with the labels that go with it, and the way back from results to its rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.checks import counted
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels, in_one_spelling
from hyperweft.io.cuts import cut, reinterpret
from hyperweft.io.files import FilePath, names_something
from hyperweft.io.formats import format_name, naming, read_content
from hyperweft.io.labels import LabelFile, read_labels
from hyperweft.io.matching import Keys, Rows
from hyperweft.io.numbering import Numbering
from hyperweft.io.options import ReadOptions
from hyperweft.io.roles import roles_in
from hyperweft.io.rows import hypergraph_of_rows
from hyperweft.io.table import FileTable, id_texts
from hyperweft.tables.categories import categorise
from hyperweft.tables.frames import find_column
from hyperweft.tables.text import is_filled

Sources = Mapping[str, str | Path]
"""Where each set of labels comes from: a file, or the name of a column."""


@dataclass(frozen=True)
class Dataset:
    """A hypergraph, and labels held out of it.

    Attributes:
        table: The table whose rows are the vertices, if there is one.
        labels: For each name given to `load`, a label or `None` for each vertex.
        whole: All the vertices, before the options left any out.
        kept: The positions among those of the hypergraph's vertices.
        options: Those that read another file as this one was read.
    """

    hypergraph: Hypergraph
    table: FileTable | None
    labels: Mapping[str, np.ndarray]
    whole: Rows
    kept: np.ndarray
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
        with naming(path):
            kind, content = format_name(path, options.format), read_content(path, options)
            table = content if isinstance(content, FileTable) else None
            sources = label_sources(table.columns if table else None, labels)
            held_out = [each for each in sources.values() if isinstance(each, str)]
            roles = roles_in(table, options, held_out) if table else {}
            if isinstance(content, FileTable):
                content = hypergraph_of_rows(content, roles, options, held_out)
            h = reinterpret(content, options)
            settled = _settled(options, kind, roles, content)
            columns = {each: column_labels(table, each, roles, options) for each in held_out}
            if table is None or options.dual or roles:
                base = int(kind == "hgr" and not options.dual) if base is None else base
                table, numbering = None, Numbering(base, kind in ("hgr", "mtx", "npz"))
            else:
                numbering = Numbering(None, True)
            if n_vertices is not None:
                h = numbering.declare(h, n_vertices, "a matrix of features")
        return cls.labelled(path, h, table, numbering, sources, columns, settled, base)

    @classmethod
    def labelled(
        cls,
        path: FilePath,
        h: Hypergraph,
        table: FileTable | None,
        numbering: Numbering,
        sources: Sources,
        held_out: Mapping[str, LabelFile],
        options: ReadOptions,
        base: int | None = None,
    ) -> Self:
        """Match the labels of each source to the vertices."""

        def rows_of(h: Hypergraph) -> Rows:
            named = h.has_ids or numbering.base is not None
            first = 0 if named else base or 0
            return Rows(h.vertices, numbering.rows(h), named, table.columns if table else {}, first)

        rows = rows_of(h)
        files = {
            name: read_labels(each, rows) if isinstance(each, Path) else held_out[each]
            for name, each in sources.items()
        }
        for name, file in files.items():
            if file.keys is None and numbering.base is not None:
                with naming(_origin(sources[name], path)):
                    count = numbering.count(is_filled(file.labels), h)
                    rows = rows_of(h := numbering.declare(h, count, "one label a line"))
        return cls.matched(path, h, table, rows, sources, files, options)

    @classmethod
    def matched(
        cls,
        path: FilePath,
        h: Hypergraph,
        table: FileTable | None,
        rows: Rows,
        sources: Sources,
        files: Mapping[str, LabelFile],
        options: ReadOptions,
    ) -> Self:
        """As `labelled`, once the `files` are read and all the vertices are known."""
        placed = []
        # The truth comes last, so that the labels keep the spelling of the known ones.
        for name in (names := sorted(files, key="truth".__eq__)):
            with naming(_origin(sources[name], path)):
                source = repr(str(sources[name]))
                placed.append(_placed(files[name], rows, source, name != "truth", options))
                if name == "truth" and not len(placed[-1].classes):
                    raise InputError(f"there is no label in {source}")
        placed = in_one_spelling(placed, options.keep_case)
        notes = h.notes + tuple(note for each in placed for note in each.notes)
        with naming(path):
            h, kept = cut(replace(h, notes=notes), options)
        if table is not None and len(kept) < len(rows.vertices):
            cells = {name: each.take(from_numpy(kept)) for name, each in table.columns.items()}
            table = replace(table, columns=cells, aside=None)
        found = {name: each.cells()[kept] for name, each in zip(names, placed, strict=True)}
        return cls(h, table, found, rows, kept, options)

    @property
    def is_table(self) -> bool:
        return self.table is not None

    @property
    def length(self) -> int:
        """How many vertices get a result."""
        return self.hypergraph.n_vertices

    @property
    def is_sample(self) -> bool:
        return self.length > self.hypergraph.n_vertices

    def with_results(self, results: Mapping[str, Any]) -> Any:
        """The table as it was, or the vertex ids, and then the results under free names."""
        return (self.table or FileTable({"vertex": self.hypergraph.vertices})).beside(results)


def _settled(
    options: ReadOptions, kind: str, roles: Mapping[str, str], h: Hypergraph
) -> ReadOptions:
    """With what was told from the content, which a short file of new rows might not show."""
    if "source" in roles:
        return replace(options, shape="pairs")
    if roles:
        return replace(options, vertex=roles["vertex"], edge=roles["edge"])
    is_baskets = (
        kind in ("csv", "tsv", "txt") and h.is_edge_list and h.edge_sizes.max(initial=0) > 2
    )
    return replace(options, shape="baskets") if is_baskets else options


def _origin(source: str | Path, path: FilePath) -> FilePath:
    return source if isinstance(source, Path) else path


def label_sources(
    columns: Collection[str] | None, labels: Mapping[str, str | Path | None]
) -> Sources:
    return {name: _source(columns, each) for name, each in labels.items() if each}


def _source(columns: Collection[str] | None, given: str | Path) -> str | Path:
    if isinstance(given, Path):
        return given
    try:
        if columns is None:
            raise InputError(f"there is no file {given!r}, and only a table has columns")
        return str(find_column(columns, given))
    except InputError:
        if names_something(given):
            return Path(given)
        raise


def column_labels(
    table: FileTable | None, name: str, roles: Mapping[str, str], options: ReadOptions
) -> LabelFile:
    """In a table of memberships, a row's label belongs to its vertex."""
    assert table is not None
    labels = id_texts(table.columns[name])
    if "vertex" in roles:
        vertices = id_texts(table.columns[roles["edge" if options.dual else "vertex"]])
        named = from_numpy(is_filled(vertices))
        return LabelFile(labels.filter(named), Keys(vertices.filter(named)))
    if roles or options.dual:
        cause = "the rows are links" if roles else "--dual makes the rows edges"
        raise InputError(f"the column {name!r} labels rows, but {cause}")
    return LabelFile(labels)


def _placed(
    file: LabelFile, rows: Rows, source: str, strict: bool, options: ReadOptions
) -> KnownLabels:
    """A file's labels at the positions of their vertices, without the marks for unknown."""
    categories, n = categorise(file.labels, keep_case=True), len(rows.vertices)
    codes, classes = categories.codes, np.array(categories.values, object)
    notes: list[str] = []
    if file.keys is None:
        if len(codes) < n or (codes[n:] >= 0).any():
            cause = f"there are {counted(len(codes), 'label')} for {n:,} vertices"
            raise InputError(f"{cause}; give one a line, or use vertex,label lines")
        positions, codes = np.arange(n), codes[rows.places]
    else:
        positions, joins = rows.find(file.keys, codes >= 0, strict)
        notes += [f"Matched {source} to the rows {how}." for how in joins]
    given = (codes >= 0) & (positions >= 0)
    known = KnownLabels(n, positions[given], codes[given], classes, tuple(notes))
    (known,) = in_one_spelling([known], options.keep_case)
    once = np.full(n, -1)
    once[known.positions] = known.codes
    if (clashes := once[known.positions] != known.codes).any():
        vertex = rows.vertices[known.positions[clashes]].tolist()[0]
        raise InputError(f"vertex {vertex!r} has two different labels")
    known = replace(known, positions=np.flatnonzero(once >= 0), codes=once[once >= 0])
    return known.without(known.marks(), source)
